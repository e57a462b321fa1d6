"""Auditing captions, judging the findings, and handing them on."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from multimon_core.captions import export as exporting
from multimon_core.captions.queries import last_audit
from multimon_core.errors import InputError
from multimon_core.export.formats import check_table_target
from multimon_core.handovers import from_captions as handovers
from multimon_core.jobs import queue
from multimon_core.settings import Settings
from multimon_core.store.groups import CONFIRMED, REJECTED, Group, judge_group
from multimon_core.store.labels import KEEP, REJECT
from multimon_tui.tabs.probes.views import chair_tables
from multimon_tui.triage import forms
from multimon_tui.triage import labelling as triage
from multimon_tui.triage.dialogs import Field, Form, Outcome, tables_page

if TYPE_CHECKING:
    from multimon_tui.tabs.captions.screen import CaptionsScreen

_VERDICTS = {KEEP: CONFIRMED, REJECT: REJECTED, None: None}


def _finding(screen: "CaptionsScreen") -> Group:
    if screen.finding is None:
        raise InputError("Choose a finding first, with [ and ].")
    return screen.finding


def judge(screen: "CaptionsScreen", name: str | None) -> Outcome:
    """The finding, where its list has the focus, and otherwise the sentence."""
    if screen.focused is not screen.findings:
        return triage.label(screen, name)
    judge_group(screen.session, _finding(screen), _VERDICTS[name])
    screen.changed()
    screen.findings.action_step(bool(name))
    return None


def _last_models(screen: "CaptionsScreen") -> Settings:
    return forms.settings_with(screen, **screen.session.get("audit", {}).get("settings", {}))


def _source_fields(screen: "CaptionsScreen") -> list[Field]:
    earlier = screen.session.get("audit", {}).get("arguments", {})
    table = screen.session.get("written captions") or earlier.get("table") or ""
    return [
        Field("Captions", table, "a table with the columns image and caption"),
        Field("Images", earlier.get("images") or "", "their folder, if paths are not from the table's"),
        Field("Objects", earlier.get("objects") or "", "optional: COCO instances, or lists"),
        Field("References", earlier.get("references") or "", "optional: trusted captions"),
        Field("Vocabulary", earlier.get("synonyms") or "", "optional: your objects and their synonyms"),
        Field("Column", earlier.get("column") or "", "only if it is not obvious"),
        Field("Detector", _last_models(screen).detector),
    ]


def _sources(table: str, images: str, objects: str, references: str, synonyms: str, column: str) -> dict[str, Any]:
    paths = {"images": images, "objects": objects, "references": references, "synonyms": synonyms}
    return {"table": forms.existing(table), "column": column or None} | {k: forms.optional(v) for k, v in paths.items()}


def _start_audit(screen: "CaptionsScreen", arguments: dict[str, Any], **settings: str) -> None:
    def done(result: dict[str, Any]) -> None:
        screen.session.set("written captions", None)
        if count := len(result["findings"]):
            screen.status.say(
                f"{count} finding{'s' * (count > 1)} in {result['images']:,} images. Tab goes to them.", 30
            )

    screen.enqueue("captions-audit", done, forms.settings_with(screen, **settings), **arguments)


def audit(screen: "CaptionsScreen") -> Outcome:
    def submit(*values: str) -> None:
        _start_audit(
            screen, _sources(*values[:6]), detector=values[6] or "none", vlm=values[7] or "none", llm_url=values[8]
        )

    models = _last_models(screen)
    checker = Field("Checker", models.vlm, "none"), Field("Its server", models.llm_url, "only for openai:MODEL")
    fields = [*_source_fields(screen), *checker]
    note = "The detector checks objects. The checker, a vision-language model, checks the rest. Either can be none."
    return screen.app.ask(Form("Audit captions", fields, submit, note))


def refocus(screen: "CaptionsScreen") -> Outcome:
    earlier = last_audit(screen.session)
    given = earlier["arguments"]

    def submit(focus: str, rate: str, cases: str, alpha: str, top: str) -> None:
        limits = {
            "min_rate": forms.number(rate, "Least rate", 0, 1),
            "min_cases": int(forms.number(cases, "Fewest cases", 2, 100_000)),
            "alpha": forms.number(alpha, "Alpha", 1e-12, 1),
            "top": int(forms.number(top, "Most findings", 1, 1000)),
        }
        _start_audit(screen, given | limits | {"focus": focus}, **earlier["settings"])

    names = {"Least rate": "min_rate", "Fewest cases": "min_cases", "Alpha": "alpha", "Most findings": "top"}
    fields = [
        Field("Focus", given["focus"], "such as vehicles, night"),
        *(Field(k, str(given[v])) for k, v in names.items()),
    ]
    note = "Audits the same captions again. Labels and confirmed findings stay, and nothing is computed twice."
    return screen.app.ask(Form("Focus and limits", fields, submit, note))


def write(screen: "CaptionsScreen") -> Outcome:
    def done(result: dict[str, Any]) -> None:
        screen.session.set("written captions", result["out"])
        screen.status.say(f"Wrote {result['captions']:,} captions. Ctrl+N audits them.", 60)

    def submit(pool: str, model: str, url: str, question: str, out: str) -> Outcome:
        path, sources = Path(out).expanduser(), [forms.existing(pool)]
        check_table_target(path, sources)
        settings = forms.asking(screen, model, url, question=question or None)
        return forms.replacing_file(
            screen, path, lambda: screen.enqueue("captions-write", done, settings, pool=sources, out=out)
        )

    fields = [
        Field("Images", "", "a folder, or a table of paths"),
        *forms.model_fields(screen),
        Field("Question", screen.settings.question),
        Field("Save as", f"{forms.file_stem(screen)}-captions.jsonl"),
    ]
    return screen.app.ask(Form("Write captions", fields, submit))


def chair(screen: "CaptionsScreen") -> Outcome:
    def done(result: dict[str, Any]) -> None:
        screen.status.say(f"CHAIR_I {result['chair_i']:.1%}, CHAIR_S {result['chair_s']:.1%}. = shows the objects.", 60)

    def submit(*values: str) -> None:
        screen.enqueue(
            "captions-chair", done, forms.settings_with(screen, detector=values[6] or "none"), **_sources(*values[:6])
        )

    note = "How many of the objects named are not there. Without lists of objects, the detector decides."
    return screen.app.ask(Form("CHAIR", _source_fields(screen), submit, note))


def show_chair(screen: "CaptionsScreen") -> Outcome:
    if not (result := screen.session.get("chair")):
        return chair(screen)
    return screen.app.ask(
        tables_page("CHAIR", chair_tables(result), f"{result['table']}, against {result['checked_by']}.")
    )


def export(screen: "CaptionsScreen") -> Outcome:
    last_audit(screen.session)

    def submit(name: str, what: str, which: str) -> Outcome:
        path = Path(name).expanduser()
        exporting.check_export_target(screen.session, path)
        cleaned = forms.one_of(what, "What", "cases", "cleaned") == "cleaned"
        everything = forms.one_of(which, "Which", "confirmed", "all") == "all"
        noun = "records" if cleaned else "cases"
        return forms.export_to(screen, path, noun, lambda s: exporting.export_captions(s, path, cleaned, everything))

    fields = [
        Field("To", f"{forms.file_stem(screen)}-audit.jsonl"),
        Field("What", "cases"),
        Field("Which", "confirmed"),
    ]
    note = (
        "What: cases, or cleaned for the data set without those sentences.\n"
        "Which: confirmed, or all that you have not rejected.\n.jsonl .json .csv .tsv .parquet"
    )
    return screen.app.ask(Form("Export", fields, submit, note))


def to_probes(screen: "CaptionsScreen") -> Outcome:
    """It asks for a model only the first time."""
    finding, fields = _finding(screen), forms.model_fields(screen)

    def submit(model: str, url: str) -> Outcome:
        settings = forms.asking(screen, model, url)
        set_id = handovers.to_probes(screen.session, finding, settings.model)
        queue.create_job(screen.session, "probes-ask", {"set_id": set_id}, settings)
        return screen.app.show_tab(screen.session, "probes", set_id)

    if screen.session.get("last asked"):
        return submit(*(field.value for field in fields))
    return screen.app.ask(Form("The model to probe", fields, submit))


def to_topic(screen: "CaptionsScreen") -> Outcome:
    session = screen.session
    topic = handovers.to_topic(session, _finding(screen))
    if (indexing := handovers.pool_to_index(session)) and not queue.is_under_way(session, "images-index", indexing):
        queue.create_job(session, "images-index", indexing, _last_models(screen))
    return screen.app.show_tab(session, "images", topic.id)
