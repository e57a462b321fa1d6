"""Exporting topics with their images: a Hugging Face image folder, a contact sheet, or AdaVision's tree."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from multimon_core.config.paths import check_new_folder, check_target, file_sha256, filling, replacing
from multimon_core.errors import InputError
from multimon_core.export.formats import write_json_lines
from multimon_core.export.manifest import describe_images, manifest_path, write_manifest
from multimon_core.images.queries import ImageTest, select_tests
from multimon_core.images.topics import Topic, find_topic, list_topics
from multimon_core.images.tree_file import GUESSER, IMAGE_MARK, TOPIC_MARK
from multimon_core.media.pictures import BrokenImage
from multimon_core.store.labels import FAIL, PASS
from multimon_core.store.sessions import Session
from multimon_core.text.strings import guard_cell

FORMATS = {"FOLDER": "a Hugging Face image folder", ".html": "a contact sheet", ".csv": "AdaVision's tree"}
MOST_ON_A_SHEET = 2000


def check_export_target(session: Session, path: Path) -> None:
    if not path.suffix or path.is_dir():
        return check_new_folder(path)
    check_target(path)
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"The ending of {path.name} names no format. Use .html, .csv, or none for an image folder.")
    if path.resolve() in (Path(source).resolve() for pool in session.recorded("pool") for source in pool["sources"]):
        raise InputError(f"{path} is this session's pool. Export under another name.")
    return None


def export_images(session: Session, path: Path, everything: bool = False, topic: Sequence[str] = ()) -> dict[str, Any]:
    """What a person passed or failed or, with `everything`, each image shown. A tree also has the off-topic ones."""
    check_export_target(session, path)
    roots, ending = [find_topic(session, name) for name in topic], "" if path.is_dir() else path.suffix.lower()
    topics = [found for found in list_topics(session) if not roots or any(root.holds(found.name) for root in roots)]
    where = "1" if everything else "label IS NOT NULL" if ending == ".csv" else f"label IN ('{FAIL}', '{PASS}')"
    tests = {found.id: list(select_tests(session, f"finding_id = ? AND {where}", [found.id])) for found in topics}
    manifest = describe_images(session, topics) | {"selection": "all" if everything else "labelled"}
    everyone = [test for group in tests.values() for test in group]
    if not ending:
        with filling(path) as scratch:
            missing = _write_folder(scratch / "train", everyone)
            write_manifest(scratch / "manifest.json", manifest)
        return {"written": len(everyone) - missing, "missing": missing, "files": [str(path)]}
    with replacing(path) as scratch, replacing(manifest_path(path)) as manifest_scratch:
        if ending == ".csv":
            _write_tree(scratch, topics, tests)
        else:
            _write_sheet(scratch, topics, tests, manifest)
        write_manifest(manifest_scratch, manifest | {"file": path.name, "sha256": file_sha256(scratch)})
    written = len(everyone) if ending == ".csv" else min(len(everyone), MOST_ON_A_SHEET)
    return {"written": written, "missing": 0, "files": [str(path), str(manifest_path(path))]}


def _write_folder(folder: Path, tests: Sequence[ImageTest]) -> int:
    """The files' own bytes, under names of ours. Returns how many could not be read."""
    folder.mkdir()
    rows = []
    for test in tests:
        name = f"{test.content}{Path(test.picture.short_name).suffix.lower()}"
        try:
            (folder / name).write_bytes(test.picture.read())
        except BrokenImage:
            continue
        fields = test.as_json()
        # The loader makes a column `image` of its own.
        rows.append({"file_name": name, "origin": fields.pop("image"), **fields})
    write_json_lines(folder / "metadata.jsonl", rows)
    return len(tests) - len(rows)


def _write_tree(path: Path, topics: Sequence[Topic], tests: dict[int, list[ImageTest]]) -> None:
    def rows() -> Iterator[list[str]]:
        for topic in topics:
            name = f"/{quote(topic.name)}"
            yield [f"topic{topic.id}", name, "", "", TOPIC_MARK, "anonymous", "", topic.expected or ""]
            for test in tests[topic.id]:
                label = (test.label or test.guess or "").replace("-", "_")
                said = test.output.text, label, test.labelled_by or GUESSER, test.note or ""
                yield [f"test{test.id}", name, IMAGE_MARK + test.picture.name, *said, ""]

    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, quoting=csv.QUOTE_ALL)
        writer.writerow(["", "topic", "input", "output", "label", "labeler", "description", "expected"])
        writer.writerows(map(guard_cell, row) for row in rows())


def _write_sheet(
    path: Path, topics: Sequence[Topic], tests: dict[int, list[ImageTest]], manifest: dict[str, Any]
) -> None:
    """Failures first, and they are the last to be left off a full sheet."""
    from multimon_core.export.documents import render

    ranked = sorted((test for group in tests.values() for test in group), key=lambda test: test.label != FAIL)
    shown = ranked[:MOST_ON_A_SHEET]
    sections = [(topic, [test for test in shown if test.topic_id == topic.id]) for topic in topics]
    page = render(
        "sheet.html.jinja",
        sections=sections,
        left_out=len(ranked) - len(shown),
        manifest=manifest,
    )
    path.write_text(page, encoding="utf-8")
