"""Every reader of tables, on every format and way of saving; and seeded properties of readers, exports and replies."""

import csv
import gzip
import io
import json
from contextlib import suppress

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from multimon_core.errors import InputError
from multimon_core.images.tree_file import read_suite
from multimon_core.pairs.categorizing.replies import name_and_description, text_pairs, yes_or_no
from multimon_core.pairs.exports.export import PairsExportArgs
from multimon_core.pairs.queries import save_pairs
from multimon_core.pairs.scoring.pair_files import read_pairs
from multimon_core.pairs.tool import TOOL
from multimon_core.probes.mmmu_files import read_items
from multimon_core.probes.pope_files import read_answers, read_questions
from multimon_core.readers.captions import read_captions
from multimon_core.readers.corpus import read_corpus
from multimon_core.readers.objects import read_objects
from multimon_core.readers.pool import read_pool
from multimon_core.readers.reading import Reading
from multimon_core.sets.drawing_files import read_drawings
from multimon_core.sets.set_files import read_members
from multimon_core.store.connection import Store
from multimon_core.store.sessions import open_session
from multimon_core.text.chat import Reply
from multimon_core.triage import actions
from multimon_core.triage.exporting import export_cases
from support.made_up import pair

SEEDED = settings(derandomize=True, deadline=None, database=None)
TEXTS = ['Un café à 5 €; "très" chaud', "two lines,\nin a cell", "犬が走る 🚗 كلب"]


# Each reader's row for a text, and how to get those texts back.
READERS = {
    "corpus": (lambda t: {"caption": t}, lambda p, e: list(read_corpus([str(p)], reading=e).texts)),
    "pairs": (lambda t: {"text_a": "a", "text_b": t}, lambda p, e: [row.text_b for row in read_pairs(p, e)]),
    "pool": (lambda t: {"image": "a.png", "label": t}, lambda p, e: [row.label for row in read_pool([p], None, e)]),
    "captions": (lambda t: {"image": "a.png", "caption": t}, lambda p, e: [c.text for c in read_captions(p, None, e)]),
    "objects": (lambda t: {"image": t, "objects": "dog"}, lambda p, e: list(read_objects(p, e))),
    "questions": (
        lambda t: {"image": "a.png", "text": t, "label": "yes"},
        lambda p, e: [question.text for question in read_questions(p, e)],
    ),
    "answers": (lambda t: {"answer": t}, lambda p, e: [answer.record.get("reply") for answer in read_answers(p, e)]),
    "mmmu": (
        lambda t: {"id": t[:2], "question": t},
        lambda p, e: [item.question for item in read_items([str(p)], None, e)],
    ),
    "tree": (
        lambda t: {"topic": "/dogs", "input": "__IMAGE=a.png", "label": "fail", "output": t},
        lambda p, e: [row.output for row in read_suite(p, e)],
    ),
    "set": (
        lambda t: {"image": "a.png", "prompt": t},
        lambda p, e: [member.prompt for member in read_members(str(p), None, e)],
    ),
    "drawings": (
        lambda t: {"image": "a.png", "text_a": "a", "text_b": t, "drawn": "B"},
        lambda p, e: [drawing.texts[1] for drawing in read_drawings(p, None, e)],
    ),
}


def delimited(rows, separator=",", end="\n", above="", name=str):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, lineterminator="\r\n").writerows(
        [["row", *map(name, rows[0])], *([number, *row.values()] for number, row in enumerate(rows))]
    )
    return above + stream.getvalue().replace("\r\n", end)


def json_lines(rows, end="\n"):
    return "".join(json.dumps(row, ensure_ascii=False) + end for row in rows)


def parquet(rows):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), stream := io.BytesIO())
    return stream.getvalue()


def spreadsheet(rows):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me"])
    sheet = workbook.create_sheet("Data")
    for row in (["Our survey"], [], list(rows[0]), *(list(row.values()) for row in rows)):
        sheet.append(row)
    workbook.save(stream := io.BytesIO())
    return stream.getvalue()


SAVED_AS = {
    "second-sheet.xlsx": spreadsheet,
    "plain.csv": lambda rows: delimited(rows).encode(),
    "excel.CSV": lambda rows: delimited(rows, ";", "\r\n", "sep=;\r\n", str.title).encode("utf-8-sig"),
    "unicode.tsv": lambda rows: delimited(rows, "\t", "\r\n").encode("utf-16"),
    "titled.csv": lambda rows: delimited(rows, end="\n,,\n\n", above="Our survey, May\n\n", name=str.upper).encode(),
    "zipped.csv.gz": lambda rows: gzip.compress(delimited(rows).encode()),
    "windows.jsonl": lambda rows: json_lines(rows, "\r\n\r\n").encode("utf-8-sig"),
    "powershell.json": lambda rows: json.dumps(rows, indent=2, ensure_ascii=False).encode("utf-16"),
    "capitals.parquet": lambda rows: parquet([{k.upper(): v for k, v in row.items()} for row in rows]),
}


@pytest.mark.parametrize("reader", READERS)
def test_every_way_of_saving_gives_the_same_rows(reader, tmp_path):
    row, read = READERS[reader]
    for name, save in SAVED_AS.items():
        (tmp_path / name).write_bytes(save(list(map(row, TEXTS))))
        assert read(tmp_path / name, Reading("utf-8")) == TEXTS, name


@pytest.mark.parametrize("reader", READERS)
def test_a_windows_code_page_is_read_when_named_and_never_guessed(reader, tmp_path):
    (row, read), texts = READERS[reader], [*TEXTS[:2], "Straße"]
    (path := tmp_path / "old.csv").write_bytes(delimited(list(map(row, texts)), ";").encode("cp1252"))
    assert read(path, Reading("windows-1252")) == texts
    with pytest.raises(InputError, match="--encoding"):
        read(path, Reading("utf-8"))


def test_two_columns_of_one_name_are_ambiguous(tmp_path):
    (tmp_path / "a.csv").write_text("text_a,text_b,label,Label\nup,down,keep,reject")
    with pytest.raises(InputError, match="more than one column that could be meant as the label"):
        read_pairs(tmp_path / "a.csv")


NAMES = st.sampled_from(sorted({name for row, _ in READERS.values() for name in row("")} | {"options", "annotations"}))
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.sampled_from(["yes", "[", "['a'", "{}"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=4),
    max_leaves=6,
)


@pytest.mark.parametrize("reader", READERS)
@settings(SEEDED, max_examples=60)
@given(changes=st.dictionaries(NAMES, VALUES, max_size=2), name=st.sampled_from(sorted(SAVED_AS)), data=st.data())
def test_odd_values_and_damaged_files_are_read_or_refused(reader, tmp_path_factory, changes, name, data):
    (row, read), folder = READERS[reader], tmp_path_factory.getbasetemp()
    content = SAVED_AS[name](list(map(row, TEXTS)))
    # A share of the length, because a workbook holds the time, and so its length varies between runs.
    cut = data.draw(st.integers(0, 1000)) * len(content) // 1000
    damaged = content[:cut] + data.draw(st.binary(max_size=4)) + content[cut + data.draw(st.integers(0, 40)) :]
    for path, saved in ((folder / "odd.json", json.dumps([row("a") | changes] * 3).encode()), (folder / name, damaged)):
        path.write_bytes(saved)
        with suppress(InputError):
            assert all(text is None or isinstance(text, str) for text in read(path, Reading("utf-8")))


ANY_TEXT = st.text(st.characters(codec="utf-8") | st.sampled_from("'\"=+-@\t\r\n,; \0␀␛"), min_size=1)


@pytest.mark.parametrize("ending", ["jsonl", "csv", "tsv", "parquet", "json"])
@settings(SEEDED, max_examples=40)
@given(texts=st.tuples(*[ANY_TEXT.filter(str.strip)] * 3))
def test_any_text_survives_an_export_and_import(tmp_path_factory, ending, texts):
    folder = tmp_path_factory.getbasetemp()
    with Store(folder / "exports.db") as store:
        session = open_session(store, str(store.value("SELECT count(*) FROM sessions")))
        actions.set_label(session, ids := save_pairs(session, [pair(*texts[:2])]), "keep")
        actions.set_note(session, ids, texts[2])
        export_cases(session, TOOL, PairsExportArgs(path=folder / f"set.{ending}"))
    assert [(row.text_a, row.text_b, row.note) for row in read_pairs(folder / f"set.{ending}")] == [texts]


@SEEDED
@given(
    st.lists(st.text() | st.sampled_from(['{"a": "', '", "b": "', '"}', "A: ", "\nB: ", "\\ud83d", "<think>", ": "]))
)
def test_any_reply_gives_only_texts_that_can_be_stored(parts):
    reply = Reply("".join(parts))
    for text in (*(text for found in text_pairs(reply) for text in found), *(name_and_description(reply) or ())):
        assert text.encode().decode() == " ".join(text.split())
    assert yes_or_no(reply) in (True, False, None)
