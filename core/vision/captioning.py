"""Captions that a vision-language model writes for a folder of photos that has none."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from multimon_core.config.paths import captions_folder, replacing
from multimon_core.errors import ModelError
from multimon_core.export.formats import write_table
from multimon_core.export.manifest import manifest_path, write_manifest
from multimon_core.jobs.work import Work
from multimon_core.media.pictures import Picture
from multimon_core.readers.image_files import picture_at
from multimon_core.readers.reading import PLAINLY, Reading
from multimon_core.readers.texts import uncaptioned_photos
from multimon_core.store.written_captions import WrittenCaptions, record_written
from multimon_core.text.languages import ENGLISH, language_name
from multimon_core.text.strings import digest, storable
from multimon_core.vision.captioner import Captioner
from multimon_core.vision.intake import readable
from multimon_core.vision.questions import VisualQA

_TOKENS = 120
# Models open most captions alike, which would make any two of them embed alike.
_OPENING = re.compile(
    r"(?:in th(?:is|e) (?:image|picture|photo),? (?:(?:we|i) can see|there (?:is|are))"
    r"|th(?:is|e) (?:image|picture|photo) (?:shows|depicts|features|captures)) (?=\w)",
    re.IGNORECASE,
)


def captioned(work: Work, source: str, reading: Reading = PLAINLY) -> str:
    """The source itself or, for a folder or shard with no caption at all, a table of captions that a model writes.

    Each caption is stored as it comes, so no photo is shown twice, in any session of the database.
    """
    rows = uncaptioned_photos(Path(source), reading)
    table = _write_captions(work, source, rows) if rows else source
    # Such a table is still model-written when it is named itself.
    with suppress(OSError, ValueError, LookupError, TypeError):
        facts = json.loads(manifest_path(Path(table)).read_bytes())["model_written_captions"]
        record_written(work.session, facts | {"table": table})
    return table


def _write_captions(work: Work, source: str, rows: list[dict[str, Any]]) -> str:
    work.progress.note(f"The photos in {source} have no captions, so a vision-language model (--vlm) writes them.")
    pictures: list[Picture] = [picture_at(row["image"], Path(source)) for row in rows]
    images, _ = readable(work, pictures)
    work.progress.update("loading the vision-language model")
    vqa, language = VisualQA.helper(work), work.settings.language or ENGLISH
    question = vqa.prompt("caption_photo", language=None if language == ENGLISH else language_name(language))
    captioner = Captioner(work, vqa, question, _TOKENS)
    by_content = {image.content: image for image in images.values()}
    outputs = captioner.known(list(by_content))
    outputs |= captioner.caption([by_content[one] for one in by_content if one not in outputs], "writing captions")
    if not outputs:
        work.replies.report_unanswered()
        raise ModelError("The model gave no whole caption. Read its replies with `multimon calls`, or try another.")
    work.record_model("captioner", vqa.model)
    texts = {
        picture: _without_opening(outputs[image.content].text)
        for picture, image in images.items()
        if image.content in outputs
    }
    # A photo with no caption keeps its row, since rows of image vectors go by the table's order.
    rows = [
        row | {"image": storable(picture.name), "caption": texts.get(picture, "")}
        for row, picture in zip(rows, pictures, strict=True)
    ]
    # The name changes with the contents, so the table of an earlier result is never replaced by another.
    table = captions_folder() / f"{Path(source).stem[:80]}-{digest(vqa.model.name, repr(rows))[:8]}.jsonl"
    facts = WrittenCaptions(
        model=vqa.model.name,
        revision=vqa.model.revision,
        source=source,
        table=str(table),
        captions=len(texts),
        left_out=len(set(pictures)) - len(texts),
        caveat=f"The captions are model-written, by {vqa.model.name}, and may be wrong about the photos.",
    )
    write_table(table, rows)
    with replacing(manifest_path(table)) as scratch:
        write_manifest(scratch, {"model_written_captions": facts})
    work.progress.note(f"{len(texts):,} model-written captions are in {table}.")
    return str(table)


def _without_opening(caption: str) -> str:
    if not (opening := _OPENING.match(caption)):
        return caption
    rest = caption[opening.end() :]
    return rest[0].upper() + rest[1:]
