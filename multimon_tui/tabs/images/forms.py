"""The Images tab's pool, model, fix and files."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from multimon_core.errors import InputError
from multimon_core.images import jobs
from multimon_core.images.pool_queries import POOL, pool_facts
from multimon_core.images.queries import ImageTest, check_model
from multimon_core.settings import OPTIONS, resolve
from multimon_tui.tabs.images.views import finetuning_note, finetuning_table
from multimon_tui.triage.dialogs import Outcome, tables_page
from multimon_tui.triage.forms import job_form, named_after, option_form
from multimon_tui.triage.screen import TriageScreen


def index(screen: TriageScreen[ImageTest]) -> Outcome:
    def done(result: jobs.Indexed) -> None:
        skipped = f" {result['skipped']:,} were skipped: J lists them in the log." if result["skipped"] else ""
        screen.status.say(f"{result['images']:,} images.{skipped} N names a topic.", 30)

    facts, names = screen.session.get(POOL), ["pool", "embeddings", "encoder", "column"]
    values = {"pool": facts["sources"][0], "embeddings": facts["embeddings"]} if facts else {}
    return job_form(screen, jobs.INDEX, "Index a pool of images", names, values=values, then=done)


def choose_model(screen: TriageScreen[ImageTest], then: Callable[[], Outcome] = lambda: None) -> Outcome:
    def submit(typed: dict[str, Any]) -> Outcome:
        if not typed["model"]:
            raise InputError("Name a model, such as timm/resnet18.a1_in1k.")
        chosen = resolve(typed)
        check_model(screen.session, chosen.model)
        screen.session.remember({name: getattr(chosen, name) for name in typed})
        return then()

    model, *others = (OPTIONS[name] for name in jobs.MODEL_UNDER_TEST)
    options = [replace(model, hint="such as timm/resnet18.a1_in1k"), *others]
    note = "A classifier, detector or captioner by id or folder, openai:MODEL, or python:FILE.py:FUNCTION."
    return screen.app.ask(option_form("The model under test", options, vars(screen.settings), submit, note))


def finetune(screen: TriageScreen[ImageTest]) -> Outcome:
    def done(result: jobs.Finetuned) -> None:
        screen.status.say("The model is trained: = shows before and after.", 60)

    pool_facts(screen.session)
    topic = screen.groups.current
    values = {"out": named_after(screen, "-fixed"), "topic": topic.name if topic else None}
    note = "Trains a copy on the passed and failed images, and holds some out. Other topics serve as controls."
    return job_form(screen, jobs.FINETUNE, "Fine-tune", ["out", "topic"], values=values, note=note, then=done)


def show_finetuning(screen: TriageScreen[ImageTest]) -> Outcome:
    if not (result := screen.session.get(jobs.LAST_FINETUNING)):
        return finetune(screen)
    return screen.app.ask(tables_page("Fine-tuning", [finetuning_table(result)], finetuning_note(result)))


def blind_pairs(screen: TriageScreen[ImageTest]) -> Outcome:
    def done(result: jobs.BlindPairs) -> None:
        if result["pairs"]:
            screen.status.say(f"{len(result['pairs']):,} blind pairs are in the Pairs tab: press 1.", 60)

    pool_facts(screen.session)
    names, labels = ["threshold", "below", "vlm"], {"vlm": "Sorted by"}
    values = {"vlm": "none"} if screen.settings.vlm == "auto" else {}
    note = (
        "Images whose cosine is at least Alike for the encoder, and below Apart for DINOv2. "
        "A vision-language model, by id or as openai:MODEL, can sort them."
    )
    return job_form(screen, jobs.BLIND_PAIRS, "Blind pairs", names, values=values, labels=labels, note=note, then=done)


def import_tree(screen: TriageScreen[ImageTest]) -> Outcome:
    def done(result: jobs.Imported) -> None:
        missing = f" {result['missing']:,} are not on this machine." if result["missing"] else ""
        screen.status.say(f"Imported {result['imported']:,} images in {result['topics']:,} topics.{missing}", 15)

    return job_form(screen, jobs.IMPORT, "Import an AdaVision tree", ["table"], then=done)
