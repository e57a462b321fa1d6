"""The Images tab's pool, model, fix and files."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from multimon_core.config.paths import check_new_folder
from multimon_core.errors import InputError
from multimon_core.images.queries import SUBJECT_SETTINGS, check_model
from multimon_core.settings import resolve
from multimon_core.store.images import pool_facts
from multimon_tui.figures import finetuning_note, finetuning_table
from multimon_tui.triage.dialogs import Field, Form, Outcome, table_page
from multimon_tui.triage.forms import existing, export_to, file_stem, number, one_of, optional, settings_with

if TYPE_CHECKING:
    from multimon_tui.tabs.images.screen import ImagesScreen


def index(screen: "ImagesScreen") -> Outcome:
    def done(result: dict[str, Any]) -> None:
        skipped = f" {result['skipped']:,} were skipped: J lists them in the log." * bool(result["skipped"])
        screen.status.say(f"{result['images']:,} images.{skipped} N names a topic.", 30)

    def submit(pool: str, vectors: str, encoder: str, column: str) -> None:
        settings = settings_with(screen, encoder=encoder or None)
        given = {"embeddings": optional(vectors), "column": column or None}
        screen.enqueue("images-index", done, settings, pool=[existing(pool)], **given)

    facts = screen.session.get("pool", {})
    fields = [
        Field("Pool", facts.get("sources", [""])[0], "a folder, a table of paths, or a .tar shard"),
        Field("Vectors", facts.get("embeddings") or "", "only if you have them: FILE.npy"),
        Field("Encoder", screen.settings.encoder),
        Field("Column", "", "only if it is not obvious"),
    ]
    return screen.app.ask(Form("Index a pool of images", fields, submit))


def choose_model(screen: "ImagesScreen", then: Callable[[], Outcome] = lambda: None) -> Outcome:
    session, now = screen.session, screen.settings

    def submit(*values: str) -> Outcome:
        if not values[0]:
            raise InputError("Name a model, such as timm/resnet18.a1_in1k.")
        chosen = resolve(dict(zip(SUBJECT_SETTINGS, values, strict=True)))
        check_model(session, chosen.model)
        session.set("settings", session.settings | {key: getattr(chosen, key) for key in SUBJECT_SETTINGS})
        return then()

    fields = [
        Field("Model", now.model, "such as timm/resnet18.a1_in1k"),
        Field("Its server", now.model_url, "only for openai:MODEL"),
        Field("Classes", now.classes, "only for a zero-shot classifier: cat, dog"),
        Field("Question", now.question),
    ]
    note = "A classifier, detector or captioner by id or folder, openai:MODEL, or python:FILE.py:FUNCTION."
    return screen.app.ask(Form("The model under test", fields, submit, note))


def finetune(screen: "ImagesScreen") -> Outcome:
    pool_facts(screen.session)

    def submit(out: str, topic: str) -> None:
        check_new_folder(Path(out).expanduser())
        screen.enqueue(
            "images-finetune",
            lambda _: screen.status.say("The model is trained: = shows before and after.", 60),
            out=out,
            topic=[topic] * bool(topic),
        )

    chosen = screen.topics.current
    fields = [
        Field("Save in", f"{file_stem(screen)}-fixed"),
        Field("Topic", chosen.name if chosen else "", "every topic that has a class"),
    ]
    note = "Trains a copy on the passed and failed images, and holds some out. Other topics serve as controls."
    return screen.app.ask(Form("Fine-tune", fields, submit, note))


def show_finetuning(screen: "ImagesScreen") -> Outcome:
    if not (result := screen.session.get("finetuning")):
        return finetune(screen)
    return screen.app.ask(table_page("Fine-tuning", *finetuning_table(result), finetuning_note(result)))


def blind_pairs(screen: "ImagesScreen") -> Outcome:
    pool_facts(screen.session)

    def done(result: dict[str, Any]) -> None:
        if result["pairs"]:
            screen.status.say(f"{len(result['pairs']):,} blind pairs are in the Pairs tab: press 1.", 60)

    def submit(alike: str, apart: str, vlm: str) -> None:
        limits = {"threshold": number(alike, "Alike", -1, 1), "below": number(apart, "Apart", -1, 1)}
        settings = settings_with(screen, vlm=vlm or "none")
        screen.enqueue("blind-pairs", done, settings, **limits)

    fields = [
        Field("Alike", "0.95"),
        Field("Apart", "0.6"),
        Field("Sorted by", "none" if screen.settings.vlm == "auto" else screen.settings.vlm),
    ]
    note = (
        "Images whose cosine is at least Alike for the encoder, and below Apart for DINOv2. "
        "A vision-language model, by id or as openai:MODEL, can sort them."
    )
    return screen.app.ask(Form("Blind pairs", fields, submit, note))


def export(screen: "ImagesScreen") -> Outcome:
    from multimon_core.images.export import FORMATS, check_export_target, export_images

    def submit(name: str, which: str, topic: str) -> Outcome:
        path, everything = Path(name).expanduser(), one_of(which, "Images", "labelled", "all") == "all"
        check_export_target(screen.session, path)
        return export_to(screen, path, "images", lambda s: export_images(s, path, everything, [topic] * bool(topic)))

    fields = [
        Field("To", f"{file_stem(screen)}-images"),
        Field("Images", "labelled", "labelled or all"),
        Field("Topic", "", "every topic"),
    ]
    note = "\n".join(f"{ending:7} {meaning}" for ending, meaning in FORMATS.items())
    return screen.app.ask(Form("Export", fields, submit, note))


def import_tree(screen: "ImagesScreen") -> Outcome:
    def done(result: dict[str, Any]) -> None:
        missing = f" {result['missing']:,} are not on this machine." * bool(result["missing"])
        screen.status.say(f"Imported {result['imported']:,} images in {result['topics']:,} topics.{missing}", 15)

    def submit(table: str) -> None:
        screen.enqueue("images-import", done, table=existing(table))

    return screen.app.ask(Form("Import an AdaVision tree", [Field("File", "", "TREE.csv")], submit))
