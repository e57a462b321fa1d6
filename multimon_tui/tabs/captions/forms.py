"""Auditing captions, judging the findings, and handing them on."""

from functools import partial
from typing import Any

from multimon_core.captions.export import cleaned_sentence
from multimon_core.captions.inputs import load_vocabulary
from multimon_core.captions.jobs import AUDIT, CHAIR, WRITE, AuditArgs
from multimon_core.captions.queries import correct_sentence, last_audit
from multimon_core.captions.results import LAST_AUDIT, LAST_CHAIR, Audited, Chair, Evidence, Written
from multimon_core.errors import InputError
from multimon_core.handovers import from_captions as handovers
from multimon_core.jobs import queue
from multimon_core.jobs.arguments import Arguments
from multimon_core.settings import MODEL, OPTIONS, resolve
from multimon_core.store.cases import Label
from multimon_core.store.findings import Finding, FindingVerdict, judge_finding
from multimon_core.store.sessions import Key
from multimon_core.text.strings import inert
from multimon_tui.figures import counted
from multimon_tui.tabs.captions.screen import CaptionsScreen
from multimon_tui.tabs.captions.views import chair_tables
from multimon_tui.triage import forms, labelling
from multimon_tui.triage.dialogs import Field, Form, Outcome, tables_page

# A table that a model has written, and that has not been audited yet.
_WRITTEN = Key[str]("written captions")
_VERDICTS = {Label.KEEP: FindingVerdict.CONFIRMED, Label.REJECT: FindingVerdict.REJECTED, None: None}
_SOURCES = ("table", "images", "objects", "references", "synonyms", "column", "detector")


def _finding(screen: CaptionsScreen) -> Finding[Evidence]:
    if screen.finding is None:
        raise InputError("Choose a finding first, with [ and ].")
    return screen.finding


def judge(screen: CaptionsScreen, name: Label | None) -> Outcome:
    """The finding, where its list has the focus, and otherwise the sentence."""
    if screen.focused is not screen.groups:
        return labelling.label(screen, name)
    judge_finding(screen.session, _finding(screen), _VERDICTS[name])
    screen.changed()
    screen.groups.action_step(1 if name else 0)
    return None


def edit(screen: CaptionsScreen) -> Outcome:
    case, audited = labelling.current_case(screen), AuditArgs.from_keywords(last_audit(screen.session)["arguments"])
    original = case.caption[slice(*case.sentence)]
    proposed = cleaned_sentence([case], load_vocabulary(audited.synonyms, audited.encoding))

    async def save(sentence: str) -> None:
        await labelling.write(screen, "Saving", 1, lambda session: correct_sentence(session, case.id, sentence))
        screen.changed([case.id])

    note = f"{inert(original)}\nThe cleaned export has your wording in its place. An empty one removes the sentence."
    return screen.app.ask(Form("Edit the sentence", [Field("Sentence", proposed or original)], save, note))


def _last_given(screen: CaptionsScreen, names: tuple[str, ...]) -> dict[str, Any]:
    """These fields as the last audit had them, with the table that a model has written since, if one has."""
    earlier = screen.session.get(LAST_AUDIT)
    values = earlier["arguments"] | earlier["settings"] if earlier else {}
    if written := screen.session.get(_WRITTEN):
        values["table"] = written
    return {name: values[name] for name in names if name in values}


def _audited(screen: CaptionsScreen, result: Audited) -> None:
    screen.session.set(_WRITTEN, None)
    if count := len(result["findings"]):
        screen.status.say(f"{counted(count, 'finding')} in {result['images']:,} images. Tab goes to them.", 30)


def audit(screen: CaptionsScreen) -> Outcome:
    names = (*_SOURCES, "vlm", "llm_url")
    note = "The detector checks objects. The checker, a vision-language model, checks the rest. Either can be none."
    values, done = _last_given(screen, names), partial(_audited, screen)
    return forms.job_form(
        screen, AUDIT, "Audit captions", names, values=values, labels={"vlm": "Checker"}, note=note, then=done
    )


def refocus(screen: CaptionsScreen) -> Outcome:
    earlier, names = last_audit(screen.session), ("focus", "min_rate", "min_cases", "alpha", "top")
    note = "Audits the same captions again. Labels and confirmed findings stay, and nothing is computed twice."
    values, done = earlier["arguments"] | earlier["settings"], partial(_audited, screen)
    return forms.job_form(screen, AUDIT, "Focus and limits", names, values=values, note=note, then=done)


def write(screen: CaptionsScreen) -> Outcome:
    def done(result: Written) -> None:
        screen.session.set(_WRITTEN, result["out"])
        screen.status.say(f"Wrote {result['captions']:,} captions. Ctrl+N audits them.", 60)

    names, remember = ("pool", *MODEL, "question", "out"), partial(forms.remember_asked, screen)
    values = forms.last_asked(screen) | {"out": forms.named_after(screen, "-captions.jsonl")}
    return forms.job_form(screen, WRITE, "Write captions", names, values=values, prepare=remember, then=done)


def chair(screen: CaptionsScreen) -> Outcome:
    def done(result: Chair) -> None:
        if "reason" in result:
            screen.status.fail(result["reason"])
            return
        screen.status.say(f"CHAIR_I {result['chair_i']:.1%}, CHAIR_S {result['chair_s']:.1%}. = shows the objects.", 60)

    note = "How many of the objects named are not there. Without lists of objects, the detector decides."
    return forms.job_form(screen, CHAIR, "CHAIR", _SOURCES, values=_last_given(screen, _SOURCES), note=note, then=done)


def show_chair(screen: CaptionsScreen) -> Outcome:
    if not (result := screen.session.get(LAST_CHAIR)):
        return chair(screen)
    note = f"{result['table']}, against {result['checked_by']}."
    return screen.app.ask(tables_page("CHAIR", chair_tables(result), note))


def export(screen: CaptionsScreen) -> Outcome:
    last_audit(screen.session)  # With no audit, say so before asking for anything.
    return forms.export_form(screen, "-audit.jsonl")


def to_probes(screen: CaptionsScreen) -> Outcome:
    session, finding = screen.session, _finding(screen)

    def submit(model: dict[str, str]) -> Outcome:
        settings = resolve(screen.app.flags | model, session.settings)
        forms.remember_asked(screen, Arguments(), settings)
        asking = handovers.to_probes(session, finding, settings.model)
        queue.create_job(session, handovers.ASK_STORED, asking, settings)
        return screen.app.show_tab(session, "probes", asking.set_id)

    options, values = [OPTIONS[name] for name in MODEL], vars(screen.settings) | forms.last_asked(screen)
    return screen.app.ask(forms.option_form("The model to probe", options, values, submit))


def to_topic(screen: CaptionsScreen) -> Outcome:
    session = screen.session
    topic = handovers.to_topic(session, _finding(screen))
    if indexing := handovers.pool_to_index(session):
        settings = resolve(screen.app.flags | last_audit(session)["settings"], session.settings)
        queue.create_or_rejoin(session, handovers.INDEX, indexing, settings)
    return screen.app.show_tab(session, "images", topic.id)
