"""The layouts that people in the field use, and the files that could be read in two ways."""

import json
import re
import shlex

import pyarrow
import pyarrow.parquet
import pytest

from multimon_core.pairs.scoring.pair_files import read_pairs
from multimon_core.readers.captions import read_captions
from multimon_core.readers.cells import texts_in, with_texts
from multimon_core.readers.corpus import read_corpus
from multimon_core.readers.image_names import ImageFinder
from multimon_core.readers.pool import read_pool
from multimon_core.sets.set_files import read_members
from multimon_core.store import jobs
from support.pictures import as_bytes, drawn, write_shard

TEXTS = ["a heron in reeds", "two mugs, one chipped", "an open gate"]
A, B, C = TEXTS
SENTENCES = [{"tokens": text.split(), "raw": text} for text in TEXTS]


def turns(speaker, text, *roles):
    return [{speaker: role, text: said} for role, said in zip(roles, ["What is it?", A, "And?", B], strict=False)]


LAYOUTS = {
    "tokens.token": f"7.jpg#0\t{A}\n7.jpg#1\t{B}\n8.JPG#0\t{C}\n",
    "tokens.txt": f"7.jpg#0\t{A}\n\n7.jpg#1\t{B}\r\n8.jpg#0\t{C}",
    "tab-at-the-end.tsv": f"7.jpg#0\t{A}\t\n7.jpg#1\t{B}\t\n8.jpg#0\t{C}\t\n",
    "captions.txt": f'image,caption\n7.jpg,{A}\n7.jpg,"{B}"\n8.jpg,{C}\n',
    "bars.csv": f"image_name| comment_number| comment\n7.jpg| 0| {A}\n7.jpg| 1| {B}\n8.jpg| 0| {C}",
    "no-header.csv": f'7.jpg,{A}\n7.jpg,"{B}"\n8.jpg,{C}',
    "pandas.csv": f'image,captions\n7.jpg,"{[A, B]}"\n8.jpg,{[C]}',
    "numpy.csv": f"image,captions\n7.jpg,\"['{A}'\n '{B}']\"\n8.jpg,['{C}']",
    "wide.csv": f'image,caption_0,caption_1\n7.jpg,{A},"{B}"\n8.jpg,{C},',
    "karpathy.json": json.dumps(
        {
            "images": [
                {"filename": "7.jpg", "sentences": SENTENCES[:2]},
                {"filename": "8.jpg", "sentences": SENTENCES[2:]},
            ]
        }
    ),
    "llava.json": json.dumps(
        [
            {"image": "7.jpg", "conversations": turns("from", "value", "human", "gpt", "human", "gpt")},
            {"image": "8.jpg", "conversations": [{"from": "gpt", "value": C}]},
        ]
    ),
    "chat.jsonl": json.dumps(
        {"image": "7.jpg", "messages": turns("role", "content", "user", "assistant", "user", "assistant")}
    )
    + "\n"
    + json.dumps({"image": "8.jpg", "messages": [{"role": "assistant", "content": [{"type": "text", "text": C}]}]}),
}


def saved(tmp_path, name, content):
    (tmp_path / name).write_text(content, newline="")
    return tmp_path / name


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_gives_the_same_as_a_corpus_and_as_captions(tmp_path, name):
    path = saved(tmp_path, name, LAYOUTS[name])
    assert list(read_corpus([str(path)]).records) == TEXTS
    assert [(one.image.lower(), one.text) for one in read_captions(path)] == [("7.jpg", A), ("7.jpg", B), ("8.jpg", C)]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            "a.txt",
            "a cat\nlogo, text, sign\nlogo,text,sign\na dog",
            ["a cat", "logo, text, sign", "logo,text,sign", "a dog"],
        ),
        ("a.txt", "logo, text, sign\na cat", ["logo, text, sign", "a cat"]),
        ("a.txt", "a cat\n\ntext\n\na dog", ["a cat", "text", "a dog"]),
        ("a.csv", "caption\na cat\nlogo, text, sign\na dog", ["a cat", "logo, text, sign", "a dog"]),
        ("a.csv", "Captions\nid,caption\n1,a cat", ["a cat"]),
        ("a.csv", "id,text\n1,[red] light\n2,[1]\n3,['open] quote]", ["[red] light", "[1]", "['open] quote]"]),
        ("a.tsv", f"{A}\thttp://127.0.0.1/1.jpg\ntext\thttps://127.0.0.1/2", [A, "text"]),
        ("a.tsv", 'n\ttext\n1\t"a 2 m pole\n2\ta cat\n3\ta bar of 9"', ['"a 2 m pole', "a cat", 'a bar of 9"']),
        ("a.tsv", 'n\ttext\n1\t"two\nlines"\n2\t"a ""cat"""', ["two\nlines", 'a "cat"']),
    ],
)
def test_data_is_never_taken_for_a_header_nor_a_text_for_a_structure(tmp_path, name, content, expected):
    assert list(read_corpus([str(saved(tmp_path, name, content))]).records) == expected


@pytest.mark.parametrize(
    ("name", "content", "remedies"),
    [
        ("a.csv", "id,title\n1,a cat\n2,Description\n3,a dog", {"--column title": ["a cat", "Description", "a dog"]}),
        (
            "a.csv",
            "a cat\ntext\na dog",
            {"--lines": ["a cat", "text", "a dog"], "--column 1": ["a cat", "text", "a dog"]},
        ),
        ("a.tsv", "a cat\tun chat\na dog\tun chien", {"--column 2": ["un chat", "un chien"]}),
        (
            "a.txt",
            "a cat\tx y\na dog\tz w",
            {"--column 1": ["a cat", "a dog"], "--lines": ["a cat\tx y", "a dog\tz w"]},
        ),
        ("a.txt", "Tokens\n1.jpg#0\ta cat\n2.jpg#0\ta dog", {"--column 2": ["a cat", "a dog"]}),
        ("a.txt", "style, text\noil, a cat", {"--column text": ["a cat"], "--lines": ["style, text", "oil, a cat"]}),
        ("a.csv", "Caption,caption\na cat,a dog", {"--column caption": ["a dog"], "--column Caption": ["a cat"]}),
        ("a.csv", "n,answer1,answer2\n1,a cat,a dog", {"--column 'answer*'": ["a cat", "a dog"]}),
        ("a.txt", "a cat".encode("utf-16-le").decode(), {"--encoding utf-16le": ["a cat"]}),
    ],
)
def test_a_doubtful_file_is_refused_and_the_flag_that_the_message_names_works(cli, tmp_path, name, content, remedies):
    error = cli("corpus", path := saved(tmp_path, name, content), status=2)["error"]
    for flags, texts in remedies.items():
        assert flags.split()[0] in error
        assert cli("corpus", path, *shlex.split(flags))["texts"] == texts


def test_a_wide_table_by_several_names_by_a_pattern_and_joined(cli, tmp_path):
    path = saved(
        tmp_path, "a.csv", "clip,A.1do,A.1why,A.2do,A.2why\nv1,It stops,at a light,It goes,\nv2,It turns,to park,,"
    )
    assert cli("corpus", path, "--column", "A.1do", "--column", "a.2do")["texts"] == ["It stops", "It goes", "It turns"]
    for pattern in ("A.*do", r"A\.\d+do"):
        joined = cli("corpus", path, "--column", pattern, "--join", "A.*why")
        assert (joined["texts"], joined["records"]) == (["It stops at a light", "It goes", "It turns to park"], 3)
    assert "nope" in cli("corpus", path, "--column", "A.1do", "--column", "nope", status=2)["error"]
    assert "as many" in cli("corpus", path, "--column", "A.*do", "--join", "A.1why", status=2)["error"]
    assert "once" in cli("captions", "audit", path, "--column", "A.1do", "--column", "A.2do", status=2)["error"]


def test_the_driving_descriptions(shared):
    corpus = read_corpus([str(shared / "bddx/annotations.csv")], "Answer.*action", join=["Answer.*justification"])
    assert corpus.texts[0] == "The car accelerates because the light has turned green."
    assert json.loads(corpus.cells[0])["Input.Video"] == "06d501fd-a9ffc960.mov"


@pytest.mark.parametrize(
    ("name", "content", "named"),
    [
        ("a.csv", "ID,Prompt 1,Prompt 2\n1,up,down", None),
        ("a.json", '{"k_1": {"image_file": "1.jpg", "caption": "up", "foil": "down"}}', None),
        ("a.jsonl", '{"id": 0, "caption_0": "up", "caption_1": "down", "tag": "x"}', None),
        ("a.csv", "text_a,Good,note\ndown,up,x", ("good", "text_a")),
        ("a.tsv", "7\tup\tdown", ("2", "3")),
    ],
)
def test_pairs(tmp_path, name, content, named):
    (row,) = read_pairs(saved(tmp_path, name, content), named=named)
    assert (row.text_a, row.text_b) == ("up", "down")


PICTURES = [as_bytes(drawn(size=(40 + n, 40))) for n in range(3)]


def with_side_cars(folder):
    for n, (data, text) in enumerate(zip(PICTURES, TEXTS, strict=True)):
        (folder / f"00{n}.png").write_bytes(data)
        (folder / f"00{n}.json").write_text(json.dumps({"key": n, "caption": text if n else "stale"}))
    (folder / "000.txt").write_text(f"{A}\n")
    (folder / "00000_stats.json").write_text("{}")
    return folder


def in_a_shard(folder):
    (loose := folder / "loose").mkdir()
    write_shard(folder / "0.tar", {path.name: path.read_bytes() for path in sorted(with_side_cars(loose).iterdir())})
    return folder / "0.tar"


def in_a_folder_of_shards(folder):
    (folder / "shards").mkdir()
    return in_a_shard(folder).rename(folder / "shards" / "0.tar").parent


def as_imagefolder(folder):
    (folder / "train" / "a").mkdir(parents=True)
    for n, data in enumerate(PICTURES):
        (folder / "train" / "a" / f"{n}.png").write_bytes(data)
    rows = [json.dumps({"file_name": f"a/{n}.png", "text": text}) for n, text in enumerate(TEXTS)]
    (folder / "train" / "metadata.jsonl").write_text("\n".join(reversed(rows)))
    return folder


def in_parquet(folder):
    images = [{"bytes": data, "path": None} for data in PICTURES]
    features = {"info": {"features": {"label": {"names": ["bird", "cup"], "_type": "ClassLabel"}}}}
    table = pyarrow.table(
        {"image": images, "text": TEXTS, "label": [0, 1, 0]}, metadata={"huggingface": json.dumps(features)}
    )
    (folder / "data").mkdir()
    pyarrow.parquet.write_table(table, folder / "data" / "train.parquet", row_group_size=2)
    return folder / "data" / "train.parquet"


def in_a_folder_of_parquet(folder):
    return in_parquet(folder).parent.parent


@pytest.mark.parametrize(
    "save", [with_side_cars, in_a_shard, in_a_folder_of_shards, as_imagefolder, in_parquet, in_a_folder_of_parquet]
)
def test_images_with_captions_are_the_same_in_every_tool(tmp_path, save):
    path, expected = save(tmp_path), list(zip(PICTURES, TEXTS, strict=True))
    find = ImageFinder(path, None)
    assert [(find(one.image).read(), one.text) for one in read_captions(path)] == expected
    assert [(one.picture.read(), one.prompt) for one in read_members(str(path))] == expected
    assert [entry.picture.read() for entry in read_pool([str(path)])] == PICTURES
    corpus = read_corpus([str(path)])
    assert [
        (find(json.loads(cells)["image"]).read(), text)
        for cells, text in zip(corpus.cells, corpus.records, strict=True)
    ] == expected


def test_a_class_in_parquet_comes_by_its_name_and_a_path_without_bytes_is_a_path(tmp_path):
    assert [entry.label for entry in read_pool([str(in_parquet(tmp_path))])] == ["bird", "cup", "bird"]
    kind = pyarrow.struct([("bytes", pyarrow.binary()), ("path", pyarrow.string())])
    pyarrow.parquet.write_table(
        pyarrow.table({"image": pyarrow.array([{"path": "a.png"}], kind)}), tmp_path / "b.parquet"
    )
    assert [entry.picture.name for entry in read_pool([str(tmp_path / "b.parquet")])] == [str(tmp_path / "a.png")]


def test_a_cleaned_conversation_keeps_its_questions():
    cell = turns("from", "value", "human", "gpt", "human", "gpt")
    cleaned = with_texts(cell, [A, "two mugs"], "")
    assert texts_in(cleaned, "") == [A, "two mugs"] and cleaned[:3] == cell[:3]


@pytest.mark.parametrize("words", [["run"], ["harm"], ["captions", "audit"], ["images", "index"], ["imageset"]])
@pytest.mark.parametrize("content", ["id,what\n1,a cat", None])
def test_a_bad_file_is_refused_before_a_worker_starts(cli, session, tmp_path, words, content):
    path = saved(tmp_path, "a.csv", content) if content else tmp_path / "a.csv"
    assert re.search("no column|does not exist", cli(*words, path, "--detach", status=2)["error"])
    assert jobs.session_jobs(session) == []
