"""The Images tab's pool, model, fix and files."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from multimon_core.errors import InputError
from multimon_core.images import jobs, true_labels
from multimon_core.images.comparing import compare_models
from multimon_core.images.pool_queries import POOL, pool_facts
from multimon_core.images.queries import CASES, ImageTest, check_model
from multimon_core.readers import kinds
from multimon_core.readers.roles import roles_of
from multimon_core.settings import OPTIONS, resolve
from multimon_core.triage.views import View, view_ids
from multimon_core.vision.photo_table import LAST_PHOTOS
from multimon_tui.tabs.images.views import MODELS_NOTE, check_summary, finetuning_note, finetuning_table, models_table
from multimon_tui.triage.dialogs import Outcome, tables_page
from multimon_tui.triage.forms import job_form, named_after, option_form
from multimon_tui.triage.screen import Place, TriageScreen


def index(screen: TriageScreen[ImageTest]) -> Outcome:
    def done(result: jobs.Indexed) -> None:
        skipped = f" {result['skipped']:,} were skipped: J lists them in the log." if result["skipped"] else ""
        screen.status.say(f"{result['images']:,} images.{skipped} N names a topic.", 30)

    values: dict[str, Any] = {}
    if last := screen.session.get(LAST_PHOTOS):
        values = {"pool": last["table"], "images": last["images"], "image_embeddings": last["image_embeddings"]}
        values |= {"encoder": last["encoder"], "encoding": last["encoding"]}
        values["role"] = roles_of(last["role"], kinds.POOL, last["table"])
    if (facts := screen.session.get(POOL)) and facts["sources"][0] != values.get("pool"):
        values = {"pool": facts["sources"][0], "image_embeddings": facts["embeddings"]}
    names = ["pool", "image_embeddings", "encoder", "column", "images"]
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
    def done(result: jobs.TreeImported) -> None:
        missing = f" {result['missing']:,} are not on this machine." if result["missing"] else ""
        foreign = " Those marked » are another model's: X runs them on yours." if result.get("foreign") else ""
        imported = f"Imported {result['imported']:,} images in {result['topics']:,} topics."
        screen.status.say(imported + missing + foreign, 30)

    return job_form(screen, jobs.IMPORT, "Import tests", ["table", "outputs_of"], then=done)


def check(screen: TriageScreen[ImageTest]) -> Outcome:
    def done(result: jobs.SuiteChecked) -> None:
        if result["undecided"]:
            screen.go_to(Place(View(screen.TOOL, f'label:none model:"{result["model"]}"'), None))
        screen.status.say(" ".join([check_summary(result), *result["reasons"], "M shows topics × models."]), 60)

    note = "Runs the labelled images of an export on a model. What cannot be decided is listed for you to label."
    return job_form(screen, jobs.CHECK, "Check a model", ["table", *jobs.MODEL_UNDER_TEST], note=note, then=done)


def show_models(screen: TriageScreen[ImageTest]) -> Outcome:
    if len(models := compare_models(screen.session)) < 2:
        raise InputError("There is no second model yet. Ctrl+E exports the labelled images, and X runs them on one.")
    return screen.app.ask(tables_page("Topics × models", [models_table(models)], MODELS_NOTE))


def label_from_pool(screen: TriageScreen[ImageTest]) -> None:
    listed = CASES.get(screen.session, list(view_ids(screen.session, screen.cases.view)))
    done = true_labels.label_from_pool(screen.session, listed)
    counts = f"{done['failed']:,} fail, {done['passed']:,} pass, {done['off_topic']:,} off-topic"
    screen.status.say(f"From the true classes: {counts}. u undoes it.", 15)
    screen.changed()
