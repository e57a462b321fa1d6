"""Building, asking, scoring and explaining probes."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from multimon_core.errors import InputError
from multimon_core.jobs.kinds import JobKind
from multimon_core.probes import jobs
from multimon_core.probes.comparing import compare_sets
from multimon_core.probes.queries import ProbeSetKind, list_sets
from multimon_core.probes.results import Built, Explained, MmmuScores, PopeScores
from multimon_core.settings import MODEL, OPTIONS, Settings
from multimon_core.store.sessions import Key
from multimon_tui.tabs.probes.screen import ProbesScreen
from multimon_tui.tabs.probes.views import comparison_tables, comparison_verdict, mmmu_tables, pope_tables
from multimon_tui.triage.dialogs import Entry, Outcome, menu, tables_page
from multimon_tui.triage.forms import job_form, last_asked, named_after, remember_asked
from multimon_tui.triage.labelling import chosen_set

# The file of POPE questions that was last built, and its images' folder.
_BUILT = Key[list[str]]("built questions")


def new_set(screen: ProbesScreen) -> Outcome:
    def scored(result: PopeScores | MmmuScores) -> None:
        screen.show_new_set(result["set"])
        if result["accuracy"] is None:
            screen.status.fail(f"{result['reason']} L shows the replies.")
        else:
            screen.status.say(f"Accuracy {result['accuracy']:.1%}. = shows the scores, and C compares.", 60)

    def ask(kind: JobKind[Any, Any], title: str, values: dict[str, str]) -> Outcome:
        names = ["questions", "images", *MODEL, "out", *(["key"] if kind is jobs.POPE_ASK else [])]
        prepare = partial(remember_asked, screen)
        return job_form(screen, kind, title, names, values=values | last_asked(screen), prepare=prepare, then=scored)

    def score(kind: JobKind[Any, Any], title: str, *names: str) -> Outcome:
        return job_form(screen, kind, title, names, then=scored)

    built = dict(zip(("questions", "images"), screen.session.get(_BUILT) or (), strict=False))
    entries = [
        Entry("POPE: build questions", lambda: _build(screen)),
        Entry("POPE: ask a model", lambda: ask(jobs.POPE_ASK, "Ask POPE questions", built)),
        Entry(
            "POPE: score answers",
            lambda: score(
                jobs.POPE_SCORE, "Score POPE answers", "questions", "answers", "images", "parser", "key", "in_order"
            ),
        ),
        Entry("MMMU: ask a model", lambda: ask(jobs.MMMU_ASK, "Ask MMMU questions", {})),
        Entry(
            "MMMU: score outputs",
            lambda: score(jobs.MMMU_SCORE, "Score MMMU outputs", "outputs", "answers", "questions", "images"),
        ),
    ]
    return screen.app.ask(menu("Probes", entries))


def _build(screen: ProbesScreen) -> Outcome:
    source = Path()

    def note_source(args: jobs.BuildArgs, _: Settings) -> jobs.BuildArgs:
        nonlocal source
        source = Path(args.portable().objects)
        return args

    def done(result: Built) -> None:
        screen.session.set(_BUILT, [result["out"], str(source if source.is_dir() else source.parent)])
        screen.status.say(f"Wrote {result['questions']:,} questions. Ctrl+N asks them.", 60)

    names, values = ["objects", "sampling", "count", "out"], {"out": named_after(screen, "-pope.jsonl")}
    return job_form(
        screen, jobs.POPE_BUILD, "Build POPE questions", names, values=values, prepare=note_source, then=done
    )


def explain(screen: ProbesScreen) -> Outcome:
    if (chosen := chosen_set(screen)).evidence["kind"] != ProbeSetKind.MMMU:
        raise InputError("Only the errors of an MMMU set are sorted by kind. Choose one with [ and ].")

    def done(result: Explained) -> None:
        counts = ", ".join(f"{kind} {count:,}" for kind, count in result["errors"].items())
        screen.status.say(f"Guessed: {counts}. y confirms one.", 60)

    llm = replace(OPTIONS["llm"], empty="none")
    model = replace(OPTIONS["model"], label="Model under test", hint="optional: to ask it again without the image")
    values = {"set_id": chosen.id, "limit": min(50, chosen.tally.failures), "model": chosen.evidence.get("model", "")}
    return job_form(
        screen,
        jobs.EXPLAIN,
        "Explain errors",
        ["limit", llm, "llm_url", model, "model_url"],
        values=last_asked(screen) | values,
        note="Every kind is a model's guess until you confirm it.",
        prepare=lambda args, settings: replace(args, retest=bool(settings.model)),
        then=done,
    )


def show_scores(screen: ProbesScreen) -> Outcome:
    facts = (chosen := chosen_set(screen)).evidence
    if "scores" not in facts:
        raise InputError("Not every question has been asked yet. J shows the job, and resumes it.")
    tables = pope_tables(facts["scores"]) if facts["kind"] == ProbeSetKind.POPE else mmmu_tables(facts["scores"])[::-1]
    return screen.app.ask(tables_page(chosen.name, tables, "With 95% intervals. Your labels change no score."))


def compare(screen: ProbesScreen) -> Outcome:
    """The chosen set is b, the later run."""
    chosen = chosen_set(screen)

    def show(earlier_id: int) -> Outcome:
        result = compare_sets(screen.session, earlier_id, chosen.id)
        return screen.app.ask(tables_page("Two runs", comparison_tables(result), "", lead=comparison_verdict(result)))

    others = [
        one
        for one in list_sets(screen.session)
        if one.id != chosen.id and one.evidence["kind"] == chosen.evidence["kind"]
    ]
    if not others:
        raise InputError("There is no other set of this kind. Ctrl+N asks or scores another model.")
    if len(others) == 1:
        return show(others[0].id)
    entries = [Entry(one.name, partial(show, one.id), f"id {one.id}") for one in others]
    return screen.app.ask(menu(f"Compare {chosen.name} with", entries))
