"""An exported suite of tests: AdaVision's tree, which is a CSV file, or an image folder."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from multimon_core.errors import InputError
from multimon_core.export.manifest import manifest_path
from multimon_core.readers.cells import checked_text
from multimon_core.readers.image_files import located
from multimon_core.readers.kinds import TREE
from multimon_core.readers.reading import PLAINLY, Reading
from multimon_core.readers.records import Record
from multimon_core.readers.tables import read_table
from multimon_core.text.strings import unguard_cell

IMAGE_MARK, TOPIC_MARK, GUESSER = "__IMAGE=", "topic_marker", "imputed"
# An exported folder calls three of a tree's columns otherwise.
_FOLDER = TREE.changed("input", sure=("file_name",)).changed("labeler", sure=("labelled_by",))
_FOLDER = _FOLDER.changed("description", sure=("note",))
_LABELS = {
    "pass": "pass",
    "fail": "fail",
    "unclear": "unclear",
    "off_topic": "off-topic",
    "off-topic": "off-topic",
    "": "",
    TOPIC_MARK: "",
}


class TreeRow(NamedTuple):
    topic: str
    # Empty in a row that only names a topic.
    image: str
    output: str
    label: str
    labeler: str
    description: str
    expected: str
    # Whose output it is. Empty if the file does not say.
    model: str


def read_suite(path: Path, reading: Reading = PLAINLY) -> list[TreeRow]:
    """Where no row names a model, the outputs are those of the manifest's."""
    rows = list(_read_folder(path) if path.is_dir() else _read_tree(path, reading))
    if not rows:
        raise InputError(f"{path} is empty: it holds no topics.")
    if any(row.model for row in rows):
        return rows
    model = _model_in(path / "manifest.json" if path.is_dir() else manifest_path(path))
    return [row._replace(model=model) for row in rows]


def _model_in(manifest: Path) -> str:
    if not manifest.is_file():
        return ""
    try:
        return str(json.loads(manifest.read_bytes()).get("model") or "")
    except (ValueError, AttributeError):
        raise InputError(f"{manifest} is not a manifest. Restore it, or remove it.") from None


def _read_folder(folder: Path) -> Iterator[TreeRow]:
    table = folder / "train" / "metadata.jsonl"
    if not table.is_file():
        raise InputError(f"{folder} has no train/metadata.jsonl. Give a folder that `multimon images export` wrote.")
    for record in read_table(table, _FOLDER):
        cells = _texts(record)
        yield TreeRow(
            topic=cells["topic"],
            image=located(cells["input"], table),
            output=cells["output"],
            label=_label(cells["label"], record.where),
            labeler=cells["labeler"],
            description=cells["description"],
            expected=cells["expected"],
            model=cells["model"],
        )


def _texts(record: Record) -> dict[str, str]:
    return {role.name: checked_text(record.get(role.name), record.where) for role in TREE.roles}


def _label(cell: str, where: str) -> str:
    if (label := cell.strip().casefold()) not in _LABELS:
        raise InputError(f"{where}, has the label {label[:30]!r}. Use pass, fail, off_topic or {TOPIC_MARK}.")
    return _LABELS[label]


def _read_tree(path: Path, reading: Reading) -> Iterator[TreeRow]:
    for record in read_table(path, TREE, reading):
        cells = {role: unguard_cell(text) for role, text in _texts(record).items()}
        label, image = cells["label"].strip().casefold(), cells["input"].strip()
        # A slash within a name would read as a level of the tree.
        topic = "/".join(unquote(part).replace("/", " or ") for part in cells["topic"].strip().strip("/").split("/"))
        if "__suggestions__" in topic or (label == TOPIC_MARK and not topic):
            continue
        verdict = _label(label, record.where)
        if label != TOPIC_MARK and not image.startswith(IMAGE_MARK):
            raise InputError(f"{record.where}, has an input that is no image. Write it as {IMAGE_MARK}PATH.")
        image = image.removeprefix(IMAGE_MARK)
        if image.startswith("file://"):
            image = unquote(urlsplit(image).path)
        image = "" if label == TOPIC_MARK else located(image, path)
        details = cells["labeler"].strip(), cells["description"], cells["expected"].strip(), cells["model"].strip()
        yield TreeRow(topic or "unsorted", image, cells["output"], verdict, *details)


def precheck_tree(args: Any) -> None:
    read_suite(Path(args.table), args.reading)
