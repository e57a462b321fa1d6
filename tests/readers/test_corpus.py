import csv
import gzip
import io
import json

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from multimon_core.data import SAMPLE_CAPTIONS
from multimon_core.errors import InputError
from multimon_core.readers.corpus import read_corpus
from multimon_core.readers.reading import Reading

TEXTS = ["A dog, wet and happy", "Un café à 5 €; très chaud", 'A "stop" sign', "犬が走る 🚗"]


def table(separator=",", header=("id", "caption"), end="\n", above=""):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, lineterminator=end).writerows([header, *enumerate(TEXTS)])
    return above + stream.getvalue()


def read(tmp_path, name, content, **options):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_corpus([str(path)], **options)


SAVED_AS = {
    "plain.txt": "\n".join(TEXTS),
    "no-ending": "\n".join(TEXTS),
    "windows.TXT": "\ufeff" + "\r\n\r\n".join(f" {text} " for text in TEXTS) + "\r\n",
    "mac.txt": "\r".join(TEXTS),
    "zipped.txt.gz": gzip.compress("\n".join(TEXTS).encode()),
    "commas.csv": table(),
    "semicolons.csv": table(";", end="\r\n"),
    "pipes.csv": table("|"),
    "tabs.tsv": table("\t"),
    "unquoted.tsv": "caption\tid\n" + "".join(f"{text}\t1\n" for text in TEXTS),
    "spreadsheet.txt": table("\t", end="\r\n").encode("utf-16"),
    "header-case.csv": table(header=("ID", " Caption ")),
    "titled.csv": table(above="Street photos, May\n\n"),
    "titled-like-a-column.csv": table(above="Captions,\n,\n"),
    "excel-hint.csv": table(";", above="sep=;\n"),
    "empty-rows.csv": table(end="\n,\n\n"),
    "fenced.csv": "```csv\ncaption\n" + "\n".join(TEXTS) + "\n```\n",
    "array-as.jsonl": json.dumps(TEXTS, indent=1),
    "joined.csv": table() + table(),
    "one-column.csv": "text\n" + "\n".join(TEXTS),
    "index-column.csv": table(header=("", "prompt")),
    "zipped.csv.gz": gzip.compress(table().encode()),
    "lines.jsonl": "\n\n".join(json.dumps({"id": 1, "Caption": text}) for text in TEXTS),
    "strings.jsonl": "\n".join(map(json.dumps, TEXTS)),
    "lines-as.txt": "\n".join(json.dumps({"text": text}) for text in TEXTS),
    "lines-as.json": "\n".join(json.dumps({"text": text}) for text in TEXTS),
    "lists.jsonl": json.dumps({"captions": TEXTS[:3]}) + "\n" + json.dumps({"captions": TEXTS[3:]}),
    "array.json": json.dumps([{"prompt": text} for text in TEXTS], indent=2),
    "coco.json": json.dumps({"info": {}, "images": [], "annotations": [{"caption": f"{t}\n"} for t in TEXTS]}),
    "snli.jsonl": "\n".join(json.dumps({"sentence1": text, "sentence2": "no"}) for text in TEXTS for _ in range(3)),
    "snli.txt": "gold_label\tsentence1\tsentence2\n" + "".join(f"neutral\t{text}\tno\n" for text in TEXTS),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_every_way_of_saving_gives_the_same_texts(tmp_path, name):
    assert list(read(tmp_path, name, SAVED_AS[name]).texts) == TEXTS


def test_parquet_plain_and_gzipped_with_another_file(tmp_path):
    pyarrow.parquet.write_table(pyarrow.table({"n": [1, 2, 3], "TEXT": [*TEXTS[:2], None]}), tmp_path / "a.parquet")
    (tmp_path / "b.parquet.gz").write_bytes(gzip.compress((tmp_path / "a.parquet").read_bytes()))
    (tmp_path / "c.txt").write_text("\n".join(TEXTS))
    corpus = read_corpus([str(tmp_path / name) for name in ("a.parquet", "b.parquet.gz", "c.txt")])
    assert (list(corpus.texts), list(corpus.rows), len(corpus.records)) == (TEXTS, [0, 1, 8, 9], 10)


def test_case_spacing_and_a_final_full_stop_count_once(tmp_path):
    corpus = read(
        tmp_path, "a.txt", "A dog, running.\na  DOG , running\nA dog, running .\nA dog, running?\n1.5 m\n15 m"
    )
    assert list(corpus.texts) == ["A dog, running.", "A dog, running?", "1.5 m", "15 m"]


def test_no_text_is_dropped_for_its_words(tmp_path):
    texts = ["caption", "text", "NA", "null", "None", "nan", "# a hash", "0", "no cars", "prompt, please", "."]
    assert list(read(tmp_path, "a.txt", "\n".join(texts)).texts) == texts
    rows = "".join(f'{n},"{text}"\n' for n, text in enumerate(texts))
    assert list(read(tmp_path, "a.csv", f"id,caption\n{rows}").texts) == texts
    assert list(read(tmp_path, "b.csv", "caption\n" + "\n".join(texts)).texts) == texts


def test_a_tsv_text_may_open_with_a_quote(tmp_path):
    assert list(read(tmp_path, "a.tsv", 'text\tn\n"Stop" sign\t1\nnext\t2').texts) == ['"Stop" sign', "next"]


def test_column_and_encoding_can_be_named(tmp_path):
    content = "Bild;Beschreibung\n1;Straße".encode("cp1252")
    corpus = read(tmp_path, "a.csv", content, column="beschreibung", reading=Reading("windows-1252"))
    assert list(corpus.texts) == ["Straße"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", "", "empty"),
        ("a.csv", "id,caption\n", "empty"),
        ("a.txt", "café au lait".encode("cp1252"), "--encoding"),
        ("a.txt", "dog".encode("utf-16-le"), "zero bytes"),
        ("a.csv", "id,what\n1,dog", "--column"),
        ("a.csv", "caption,text\ndog,cat", "more than one column"),
        ("a.csv", "id,caption\n1,a dog\n2,a cat, sleeping", "line 3"),
        ("a.csv", 'id,caption\n1,"a dog\n2,a cat', "line 2"),
        ("a.jsonl", '{"text": "dog"}\n{"text": "ca', "line 2"),
        ("a.jsonl", '{"text": "dog"}\n{"txet": "cat"}', "line 2"),
        ("a.jsonl", '{"text": "\\ud83d"}', "surrogate"),
        ("a.jsonl", '{"text": {"en": "dog"}}', "dict"),
        ("a.json", "[" * 100_000, "nested"),
        ("a.txt.gz", gzip.compress(b"a dog\n" * 999)[:-12], "gzip"),
        ("a.txt.gz", gzip.compress(b"a" * 30_000_000), "1,000,000 characters"),
        ("a.txt", "word " * 5000, "limit is 20,000"),
        ("a.parquet", "not parquet", "Parquet"),
        ("a.xlsx", "PK", "not a whole .xlsx"),
        ("a.ods", "PK", "saved as CSV"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_bad_input_names_its_cause(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, name, content)


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1).filter(str.strip), min_size=1),
    st.sampled_from(",;\t"),
)
def test_what_a_csv_writer_wrote_is_read_back(tmp_path_factory, texts, separator):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator).writerows([("id", "caption"), *enumerate(texts)])
    corpus = read(tmp_path_factory.getbasetemp(), "any.csv", stream.getvalue())
    assert list(corpus.records) == [text.strip() for text in texts]


def test_real_files(shared):
    sizes = {"coco/captions_val2017.json": 25_014, "flickr30k/train-145k.txt.gz": 145_000, "snli/snli-sample.jsonl": 20}
    assert {name: len(read_corpus([str(shared / name)]).records) for name in sizes} == sizes


def test_the_bundled_sample_has_800_distinct_captions():
    assert len(read_corpus([str(SAMPLE_CAPTIONS)]).texts) == 800
