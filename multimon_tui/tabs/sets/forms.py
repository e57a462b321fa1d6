"""Scoring sets of generated images, and drawing pairs."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.text import Text

from multimon_core.errors import InputError
from multimon_core.export.formats import check_table_target
from multimon_core.sets import export as exporting
from multimon_core.sets.downstream import describe_sets, picture_sets
from multimon_core.sets.queries import PICTURES, SCORECARD
from multimon_core.store.labels import KEEP, NEITHER, REJECT
from multimon_tui.figures import rate_with_evidence
from multimon_tui.tabs.sets import views as scorecards
from multimon_tui.triage import forms
from multimon_tui.triage import labelling as triage
from multimon_tui.triage.dialogs import Field, Form, Outcome, Page, menu, tables_page

if TYPE_CHECKING:
    from multimon_tui.tabs.sets.screen import SetsScreen


def agree(screen: "SetsScreen") -> Outcome:
    return triage.accept_guess(screen, "a, b, n and s") if screen.blind else triage.label(screen, KEEP)


def disagree(screen: "SetsScreen") -> Outcome:
    return triage.label(screen, NEITHER if screen.blind else REJECT)


def _score(screen: "SetsScreen") -> Form:
    def done(result: dict[str, Any]) -> None:
        failures = ", ".join(dict.fromkeys(axis for card in result["sets"] for axis in card["failures"]))
        screen.status.say(f"{f'Fails in {failures}' if failures else 'No failure found'}. = shows the scorecard.", 60)

    def submit(generated: str, reference: str, train: str, features: str, encoder: str, inception: str) -> None:
        names = [generated] if Path(generated).expanduser().exists() else map(str.strip, generated.split(","))
        sets = {"reference": forms.optional(reference), "train": forms.optional(train)}
        settings = forms.settings_with(screen, encoder=encoder or None, inception=inception or None)
        screen.enqueue(
            "imageset",
            done,
            settings,
            generated=list(map(forms.existing, names)),
            features=features or "encoder",
            **sets,
        )

    earlier = next((g.evidence for g in reversed(screen.sets.items) if g.evidence.get("kind") == SCORECARD), {})
    fields = [
        Field("Generated", "", "a set, or several with commas"),
        Field("Real", earlier.get("reference") or "", "optional: for quality and variety"),
        Field("Training", earlier.get("train") or "", "optional: to look for copies"),
        Field("Features", "encoder", "encoder, dinov2, or a model's id"),
        Field("Encoder", screen.settings.encoder),
        Field("FID weights", screen.settings.inception, "auto, download, none, or their file"),
    ]
    note = (
        "A set is a folder, a table with image and prompt, or a .npy of features.\n"
        "Features: encoder or dinov2. FID weights: download fetches them (96 MB)."
    )
    return Form("Score generated images", fields, submit, note)


def _check_contamination(screen: "SetsScreen") -> Form:
    def submit(benchmark: str, train: str, compare: str, column: str) -> None:
        screen.enqueue(
            "contamination",
            lambda result: screen.status.say(result["description"], 60),
            benchmark=forms.existing(benchmark),
            train=forms.existing(train),
            texts=forms.one_of(compare, "Compare", "images", "texts") == "texts",
            column=column or None,
        )

    fields = [
        Field("Benchmark", "", "a folder or a table"),
        Field("Training", "", "a folder or a table"),
        Field("Compare", "images"),
        Field("Column", "", "of texts, only if it is not obvious"),
    ]
    return Form("Look for a benchmark in a training set", fields, submit, "Compare: images or texts.")


def _draw(screen: "SetsScreen") -> Form:
    def done(result: dict[str, Any]) -> None:
        screen.status.say(f"{result['pictures']:,} pictures. Label each with a, b, n or s.", 60)

    def submit(generator: str, url: str, seeds: str, steps: str, guidance: str, size: str) -> None:
        if not generator:
            raise InputError("Name a diffusers pipeline, by id or folder, or openai:MODEL.")
        screen.enqueue(
            "pictures-draw",
            done,
            forms.settings_with(screen, generator=generator, generator_url=url),
            seeds=int(forms.number(seeds, "Seeds", 1, 100)),
            steps=int(forms.number(steps, "Steps", 1, 1000)) if steps else None,
            guidance=forms.number(guidance, "Guidance", 0, 100) if guidance else None,
            size=int(forms.number(size, "Size", 8, 4096)) if size else None,
        )

    fields = [
        Field("Generator", screen.settings.generator, "a diffusers pipeline, or openai:MODEL"),
        Field("Its server", screen.settings.generator_url, "only for openai:MODEL"),
        Field("Seeds", "2"),
        *(Field(name, "", "the generator's own") for name in ("Steps", "Guidance", "Size")),
    ]
    return Form("Draw the kept pairs", fields, submit, "Both texts of a pair get the same seeds. Controls are added.")


def _write_prompts(screen: "SetsScreen") -> Form:
    def done(result: dict[str, Any]) -> None:
        screen.status.say(f"Wrote {result['written']:,} prompts. Save each picture under its row's name.", 60)

    def submit(out: str) -> Outcome:
        check_table_target(path := Path(out).expanduser())
        return forms.replacing_file(screen, path, lambda: screen.enqueue("pictures-prompts", done, out=out))

    return Form("Write prompts to draw elsewhere", [Field("Save as", f"{forms.file_stem(screen)}-prompts.csv")], submit)


def _import(screen: "SetsScreen") -> Form:
    def done(result: dict[str, Any]) -> None:
        screen.status.say(f"{result['pictures']:,} pictures, {result['skipped']:,} skipped. a, b, n and s label.", 60)

    def submit(table: str, images: str) -> None:
        screen.enqueue("pictures-import", done, table=forms.existing(table), images=forms.optional(images))

    fields = [
        Field("Prompts", "", "the table or .txt list that they were drawn from"),
        Field("Images", "", "their folder, if paths are not from the table's"),
    ]
    return Form("Import pictures of pairs", fields, submit)


def _opening(make: Callable[["SetsScreen"], Form]) -> Callable[["SetsScreen"], Outcome]:
    return lambda screen: screen.app.ask(make(screen))


draw, import_pictures = _opening(_draw), _opening(_import)


def new_set(screen: "SetsScreen") -> Outcome:
    makers = {
        "Score generated images": _score,
        "Look for a benchmark in a training set": _check_contamination,
        "Pairs: draw the kept ones": _draw,
        "Pairs: write prompts to draw elsewhere": _write_prompts,
        "Pairs: import their pictures": _import,
    }
    return screen.app.ask(menu("Sets", list(makers), lambda name: screen.app.ask(makers[name](screen))))


def guess(screen: "SetsScreen") -> Outcome:
    picture_sets(screen.session)

    def done(result: dict[str, Any]) -> None:
        screen.status.say(f"Guessed {result['guessed']:,} of {result['pictures']:,}. y confirms one.", 60)

    def submit(vlm: str, url: str) -> None:
        screen.enqueue("pictures-guess", done, forms.settings_with(screen, vlm=vlm or None, llm_url=url))

    fields = [
        Field("Model", screen.settings.vlm),
        Field("Its server", screen.settings.llm_url, "only for openai:MODEL"),
    ]
    return screen.app.ask(Form("Guess first", fields, submit, "Guesses are counted apart from your labels."))


def show_figures(screen: "SetsScreen") -> Outcome:
    """Every set of the chosen one's kind, side by side."""
    kind = triage.chosen_set(screen).evidence["kind"]
    alike = [one for one in describe_sets(screen.session) if one["kind"] == kind]
    if kind == SCORECARD:
        return screen.app.ask(Page("Scorecard", Text("\n").join(scorecards.scorecard_lines(alike))))
    if kind == PICTURES:
        tables = list(map(scorecards.downstream_table, alike))
        return screen.app.ask(tables_page("Pictures of pairs", tables, scorecards.DOWNSTREAM_NOTE))
    rows = [[one["name"], one["compared"], rate_with_evidence(one)] for one in alike]
    return screen.app.ask(tables_page("Contamination", [(["", "compared", "in the training set"], rows)], ""))


def export(screen: "SetsScreen") -> Outcome:
    def submit(name: str, which: str) -> Outcome:
        path, everything = Path(name).expanduser(), forms.one_of(which, "Which", "flagged", "all") == "all"
        exporting.check_export_target(screen.session, path)
        return forms.export_to(screen, path, "cases", lambda session: exporting.export_sets(session, path, everything))

    fields = [Field("To", f"{forms.file_stem(screen)}-sets.html"), Field("Which", "flagged")]
    note = "Which: flagged and not rejected, or all.\n.html is a report with plots. .jsonl .json .csv .tsv .parquet"
    return screen.app.ask(Form("Export", fields, submit, note))
