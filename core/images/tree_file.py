"""AdaVision's tree of tests, a CSV file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from multimon_core.errors import InputError
from multimon_core.readers.columns import Columns
from multimon_core.readers.image_files import located
from multimon_core.readers.tables import checked_text, read_table
from multimon_core.text.strings import unguard_cell

IMAGE_MARK, TOPIC_MARK, GUESSER = "__IMAGE=", "topic_marker", "imputed"
_COLUMNS = Columns(
    {name: ((name,),) for name in ("topic", "input", "label")},
    "A tree needs the columns topic, input and label.",
    ("output", "labeler", "description", "expected"),
)
_LABELS = {"pass": "pass", "fail": "fail", "off_topic": "off-topic", "off-topic": "off-topic", "": "", TOPIC_MARK: ""}


class TreeRow(NamedTuple):
    topic: str
    # Empty in a row that only names a topic.
    image: str
    output: str
    label: str
    labeler: str
    description: str
    expected: str


def read_tree(path: Path, encoding: str = "utf-8") -> Iterator[TreeRow]:
    for record in read_table(path, _COLUMNS, encoding):
        cells = {
            name: unguard_cell(checked_text(record.fields.get(name), record.where))
            for name in (*_COLUMNS.required, *_COLUMNS.optional)
        }
        label, image = cells["label"].strip().casefold(), cells["input"].strip()
        # A slash within a name would read as a level of the tree.
        topic = "/".join(unquote(part).replace("/", " or ") for part in cells["topic"].strip().strip("/").split("/"))
        if "__suggestions__" in topic or (label == TOPIC_MARK and not topic):
            continue
        if label not in _LABELS:
            raise InputError(
                f"{record.where}, has the label {label[:30]!r}. Use pass, fail, off_topic or {TOPIC_MARK}."
            )
        if label != TOPIC_MARK and not image.startswith(IMAGE_MARK):
            raise InputError(f"{record.where}, has an input that is no image. Write it as {IMAGE_MARK}PATH.")
        image = image.removeprefix(IMAGE_MARK)
        if image.startswith("file://"):
            image = unquote(urlsplit(image).path)
        image = "" if label == TOPIC_MARK else located(image, path)
        details = cells["labeler"].strip(), cells["description"], cells["expected"].strip()
        yield TreeRow(topic or "unsorted", image, cells["output"], _LABELS[label], *details)


def look_at_tree(args: Any) -> None:
    list(read_tree(Path(args.table), args.encoding))
