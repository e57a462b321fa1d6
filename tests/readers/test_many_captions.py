"""A table past the limit is refused before its captions are held, and one at the limit is read."""

import json
import tracemalloc

import pyarrow
import pyarrow.parquet
import pytest

from multimon_core.errors import InputError
from multimon_core.readers.captions import read_captions
from support.captioned import write_lines

LIMIT = 600
# Long captions make what is held stand out from the readers' buffers.
TEXT = "A dog runs. " * 250


def lines(rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def in_threes(rows):
    return [{"image": "a.jpg", "captions": [TEXT] * len(rows[at : at + 3])} for at in range(0, len(rows), 3)]


LAYOUTS = {
    "titled.csv": lambda rows: "A title\n\nimage,caption\n,\n" + f'a.jpg,"{TEXT}\nIt barks."\n' * len(rows),
    "lines.jsonl": lines,
    "lists.jsonl": lambda rows: lines(in_threes(rows)),
    "array.json": lambda rows: json.dumps(rows, indent=1),
    "coco.json": lambda rows: json.dumps({"info": {"year": 1}, "images": [{"id": 1}] * 700, "annotations": rows}),
    "lists.json": lambda rows: json.dumps({"images": in_threes(rows)}),
    "keyed.json": lambda rows: json.dumps(dict(enumerate(rows))),
    "lines.json": lines,
}


@pytest.fixture(autouse=True)
def low_limit(monkeypatch):
    monkeypatch.setattr("multimon_core.readers.captions.MAX_CAPTIONS", LIMIT)
    monkeypatch.setattr("multimon_core.readers.files._CHUNK_BYTES", 10_000)


def peak_while_refusing(path, cause, **limits):
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=cause):
            read_captions(path, **limits)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", [*LAYOUTS, "table.parquet"])
def test_too_many_captions(tmp_path, name):
    def table(count):
        rows = [{"image": "a.jpg", "caption": TEXT}] * count
        if name in LAYOUTS:
            (tmp_path / name).write_text(LAYOUTS[name](rows))
        else:
            pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / name)
        return tmp_path / name

    assert len(read_captions(table(LIMIT))) == LIMIT
    assert peak_while_refusing(table(LIMIT + 1), "over 600 captions") < LIMIT * len(TEXT) / 2


def test_too_many_images_for_an_audit(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("multimon_core.captions.collection.MAX_IMAGES", 500)
    table = write_lines(tmp_path / "c.jsonl", [{"image": f"{n}.jpg", "caption": TEXT} for n in range(LIMIT)])
    assert "over 500 images" in cli("captions", "audit", table, status=2)["error"]
    assert peak_while_refusing(table, "over 500 images", most_images=500) < LIMIT * len(TEXT) / 2
