"""Building, asking, scoring and explaining probes."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from multimon_core.errors import InputError
from multimon_core.export.formats import check_table_target
from multimon_core.probes import export as exporting
from multimon_core.probes.pope_files import SAMPLINGS
from multimon_core.probes.queries import MMMU, POPE
from multimon_core.text.yes_no import PARSERS
from multimon_tui.tabs.probes.views import mmmu_tables, pope_tables
from multimon_tui.triage import forms
from multimon_tui.triage import labelling as triage
from multimon_tui.triage.dialogs import Field, Form, Outcome, menu, tables_page

if TYPE_CHECKING:
    from multimon_tui.tabs.probes.screen import ProbesScreen

_IMAGES_HINT = "their folder, if paths are not from the file's"


def _scored(screen: "ProbesScreen") -> Callable[[dict[str, Any]], None]:
    return lambda result: screen.status.say(f"Accuracy {result['accuracy']:.1%}. = shows the scores.", 60)


def _build(screen: "ProbesScreen") -> Form:
    def submit(objects: str, sampling: str, count: str, out: str) -> Outcome:
        def done(result: dict[str, Any]) -> None:
            screen.session.set("built questions", [result["out"], folder])
            screen.status.say(f"Wrote {result['questions']:,} questions. Ctrl+N asks them.", 60)

        source, path = Path(forms.existing(objects)).expanduser().absolute(), Path(out).expanduser()
        folder = str(source if source.is_dir() else source.parent)
        check_table_target(path, [source])
        chosen = forms.one_of(sampling, "Sampling", *SAMPLINGS, "all")
        arguments: dict[str, Any] = {
            "sampling": SAMPLINGS if chosen == "all" else [chosen],
            "count": int(forms.number(count, "Images", 0, 1_000_000)),
        }
        return forms.replacing_file(
            screen, path, lambda: screen.enqueue("pope-build", done, objects=objects, out=out, **arguments)
        )

    fields = [
        Field("Objects", "", "COCO instances, lists, or a folder of images"),
        Field("Sampling", "all"),
        Field("Images", "500"),
        Field("Save as", f"{forms.file_stem(screen)}-pope.jsonl"),
    ]
    return Form("Build POPE questions", fields, submit, f"Sampling: {', '.join(SAMPLINGS)} or all.")


def _ask(screen: "ProbesScreen", kind: str) -> Form:
    def submit(questions: str, images: str, model: str, url: str, out: str) -> Outcome:
        arguments = {"questions": forms.existing(questions), "images": forms.optional(images), "out": out or None}
        if out:
            check_table_target(Path(out).expanduser(), [questions])
        settings = forms.asking(screen, model, url)
        return forms.replacing_file(
            screen,
            Path(out).expanduser(),
            lambda: screen.enqueue(f"{kind}-ask", _scored(screen), settings, **arguments),
        )

    built, folder = (screen.session.get("built questions") if kind == POPE else None) or ("", "")
    fields = [Field("Questions", built), Field("Images", folder, _IMAGES_HINT), *forms.model_fields(screen)]
    return Form(f"Ask {kind.upper()} questions", [*fields, Field("Save as", "", "optional: ANSWERS.jsonl")], submit)


def _score_pope(screen: "ProbesScreen") -> Form:
    def submit(questions: str, answers: str, images: str, parser: str) -> None:
        files = {
            "questions": forms.existing(questions),
            "answers": forms.existing(answers),
            "images": forms.optional(images),
        }
        screen.enqueue("pope-score", _scored(screen), None, parser=forms.one_of(parser, "Parser", *PARSERS), **files)

    fields = [
        Field("Questions"),
        Field("Answers"),
        Field("Images", "", "optional: their folder"),
        Field("Parser", "strict"),
    ]
    return Form("Score POPE answers", fields, submit)


def _score_mmmu(screen: "ProbesScreen") -> Form:
    def submit(outputs: str, answers: str, questions: str, images: str) -> None:
        files = {
            "answers": forms.optional(answers),
            "questions": forms.optional(questions),
            "images": forms.optional(images),
        }
        screen.enqueue("mmmu-score", _scored(screen), None, outputs=[forms.existing(outputs)], **files)

    fields = [
        Field("Outputs", "", "a file or a folder"),
        Field("Key", "", "only if the outputs lack it"),
        Field("Questions", "", "optional: for their texts and images"),
        Field("Images", "", _IMAGES_HINT),
    ]
    return Form("Score MMMU outputs", fields, submit)


def new_set(screen: "ProbesScreen") -> Outcome:
    makers: dict[str, Callable[[], Form]] = {
        "POPE: build questions": lambda: _build(screen),
        "POPE: ask a model": lambda: _ask(screen, POPE),
        "POPE: score answers": lambda: _score_pope(screen),
        "MMMU: ask a model": lambda: _ask(screen, MMMU),
        "MMMU: score outputs": lambda: _score_mmmu(screen),
    }
    return screen.app.ask(menu("Probes", list(makers), lambda name: screen.app.ask(makers[name]())))


def explain(screen: "ProbesScreen") -> Outcome:
    if (chosen := triage.chosen_set(screen)).evidence["kind"] != MMMU:
        raise InputError("Only the errors of an MMMU set are sorted by kind. Choose one with [ and ].")

    def done(result: dict[str, Any]) -> None:
        counts = ", ".join(f"{kind} {count:,}" for kind, count in result["errors"].items())
        screen.status.say(f"Guessed: {counts}. y confirms one.", 60)

    def submit(limit: str, llm: str, llm_url: str, model: str, url: str) -> None:
        settings = forms.settings_with(screen, llm=llm or "none", llm_url=llm_url, model=model, model_url=url)
        screen.enqueue(
            "mmmu-explain",
            done,
            settings,
            set_id=chosen.id,
            retest=bool(model),
            limit=int(forms.number(limit, "Errors", 0, 1e6)),
        )

    fields = [
        Field("Errors", str(min(50, chosen.tally.failures)), "0 for all"),
        Field("Language model", screen.settings.llm),
        Field("Its server", screen.settings.llm_url, "only for a compatible server"),
        Field("Model under test", chosen.evidence.get("model", ""), "optional: to ask it again without the image"),
        forms.model_fields(screen)[1],
    ]
    return screen.app.ask(Form("Explain errors", fields, submit, "Every kind is a model's guess until you confirm it."))


def next_image(screen: "ProbesScreen") -> None:
    screen.image_number += 1
    screen.redraw()


def show_scores(screen: "ProbesScreen") -> Outcome:
    facts = (chosen := triage.chosen_set(screen)).evidence
    if "scores" not in facts:
        raise InputError("Not every question has been asked yet. J shows the job, and resumes it.")
    tables = pope_tables(facts["scores"]) if facts["kind"] == POPE else mmmu_tables(facts["scores"])[::-1]
    return screen.app.ask(tables_page(chosen.name, tables, "With 95% intervals. Your labels change no score."))


def export(screen: "ProbesScreen") -> Outcome:
    def submit(name: str, which: str) -> Outcome:
        path, everything = Path(name).expanduser(), forms.one_of(which, "Which", "confirmed", "all") == "all"
        exporting.check_export_target(screen.session, path)
        return forms.export_to(
            screen, path, "probes", lambda session: exporting.export_probes(session, path, everything)
        )

    fields = [Field("To", f"{forms.file_stem(screen)}-probes.jsonl"), Field("Which", "confirmed")]
    note = "Which: the confirmed failures, or all the questions.\n.jsonl .json .csv .tsv .parquet"
    return screen.app.ask(Form("Export", fields, submit, note))
