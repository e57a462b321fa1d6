"""The forms of the Sets tab, and its page of figures."""

from functools import partial

from rich.text import Text

from multimon_core.errors import InputError
from multimon_core.export.manifest import Exported
from multimon_core.sets import jobs
from multimon_core.sets.downstream import check_has_pictures, picture_rates
from multimon_core.sets.queries import sets_of_kind
from multimon_core.sets.records import SetKind
from multimon_core.settings import HELPER, Settings
from multimon_tui.figures import rate_with_evidence
from multimon_tui.tabs.sets.screen import SetsScreen
from multimon_tui.tabs.sets.views import DOWNSTREAM_NOTE, downstream_table, scorecard_lines
from multimon_tui.triage.dialogs import Entry, Outcome, Page, menu, tables_page
from multimon_tui.triage.forms import job_form, named_after
from multimon_tui.triage.labelling import chosen_set


def _score(screen: SetsScreen) -> Outcome:
    def done(result: jobs.ScoredSets) -> None:
        failures = ", ".join(dict.fromkeys(axis for card in result["sets"] for axis in card["failures"]))
        found = f"Fails in {failures}" if failures else "No failure found"
        screen.show_new_set(result["id"])
        screen.status.say(f"{found}. = shows the scorecard.", 60)

    earlier = sets_of_kind(screen.session, SetKind.SCORECARD)
    return job_form(
        screen,
        jobs.IMAGESET,
        "Score generated images",
        ["generated", "reference", "train", "features", "encoder", "inception"],
        values={name: earlier[-1].evidence[name] for name in ("reference", "train")} if earlier else None,
        labels={"reference": "Real", "train": "Training"},
        note="A set is a folder, a table with image and prompt, or a .npy of features.\n"
        "Features: encoder or dinov2. FID weights: download fetches them (96 MB).",
        then=done,
    )


def _check_contamination(screen: SetsScreen) -> Outcome:
    def done(result: jobs.ContaminationChecked) -> None:
        screen.show_new_set(result["id"])
        screen.status.say(result["description"], 60)

    return job_form(
        screen,
        jobs.CONTAMINATION,
        "Look for a benchmark in a training set",
        ["benchmark", "train", "texts", "column"],
        labels={"texts": "Compare"},
        note="Compare: images or texts.",
        then=done,
    )


def draw(screen: SetsScreen) -> Outcome:
    def check(args: jobs.DrawArgs, settings: Settings) -> jobs.DrawArgs:
        if not settings.generator:
            raise InputError("Name a diffusers pipeline, by id or folder, or openai:MODEL.")
        return args

    def done(result: jobs.Drawn) -> None:
        screen.show_new_set(result["id"])
        screen.status.say(f"{result['pictures']:,} pictures. Label each with a, b, n or s.", 60)

    fields = ["generator", "generator_url", "seeds", "steps", "guidance", "size"]
    note = "Both texts of a pair get the same seeds. Controls are added."
    return job_form(screen, jobs.DRAW, "Draw the kept pairs", fields, note=note, prepare=check, then=done)


def _write_prompts(screen: SetsScreen) -> Outcome:
    def done(result: Exported) -> None:
        screen.status.say(f"Wrote {result['written']:,} prompts. Save each picture under its row's name.", 60)

    values = {"out": named_after(screen, "-prompts.csv")}
    return job_form(screen, jobs.PROMPTS, "Write prompts to draw elsewhere", ["out"], values=values, then=done)


def import_pictures(screen: SetsScreen) -> Outcome:
    def done(result: jobs.PicturesImported) -> None:
        screen.show_new_set(result["id"])
        screen.status.say(f"{result['pictures']:,} pictures, {result['skipped']:,} skipped. a, b, n and s label.", 60)

    labels = {"table": "Prompts"}
    return job_form(screen, jobs.IMPORT, "Import pictures of pairs", ["table", "images"], labels=labels, then=done)


def new_set(screen: SetsScreen) -> Outcome:
    entries = [
        Entry("Score generated images", partial(_score, screen)),
        Entry("Look for a benchmark in a training set", partial(_check_contamination, screen)),
        Entry("Pairs: draw the kept ones", partial(draw, screen)),
        Entry("Pairs: write prompts to draw elsewhere", partial(_write_prompts, screen)),
        Entry("Pairs: import their pictures", partial(import_pictures, screen)),
    ]
    return screen.app.ask(menu("Sets", entries))


def guess(screen: SetsScreen) -> Outcome:
    def done(result: jobs.Guessed) -> None:
        screen.status.say(f"Guessed {result['guessed']:,} of {result['pictures']:,}. y confirms one.", 60)

    check_has_pictures(screen.session)
    note = "Guesses are counted apart from your labels."
    return job_form(screen, jobs.GUESS, "Guess first", HELPER, labels={"vlm": "Model"}, note=note, then=done)


def show_figures(screen: SetsScreen) -> Outcome:
    """Every set of the chosen one's kind, side by side."""
    kind = chosen_set(screen).evidence["kind"]
    if kind == SetKind.PICTURES:
        tables = [downstream_table(rates) for rates in picture_rates(screen.session)]
        return screen.app.ask(tables_page("Pictures of pairs", tables, DOWNSTREAM_NOTE))
    alike = sets_of_kind(screen.session, kind)
    if kind == SetKind.SCORECARD:
        return screen.app.ask(Page("Scorecard", Text("\n").join(scorecard_lines([one.evidence for one in alike]))))
    rows = [[one.name, one.evidence["compared"], rate_with_evidence(one.evidence)] for one in alike]
    return screen.app.ask(tables_page("Contamination", [(["", "compared", "in the training set"], rows)], ""))
