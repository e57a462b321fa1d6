import io
import json
import os
import zipfile

import pytest

from multimon_core.errors import ModelError
from multimon_core.progress import Progress
from multimon_core.readers.corpus import read_corpus
from multimon_core.readers.downloads import NAMED_CORPORA
from support.chat_server import send, serving


def archive(name):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as zipped:
        zipped.writestr("../outside.txt", "unwanted")
        for member in NAMED_CORPORA[name][1]:
            record = {"annotations": [{"caption": member}]} if name == "coco" else {"sentence1": member}
            zipped.writestr(member, json.dumps(record))
    return stream.getvalue()


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


@pytest.mark.parametrize("name", NAMED_CORPORA)
def test_a_named_corpus_is_downloaded_once_with_progress(name, tmp_path, monkeypatch):
    hits, stages = [], []
    progress = Progress()
    progress.update = lambda stage, *_: stages.append(stage)
    with serving(lambda handler: (hits.append(1), send(handler, 200, archive(name)))) as url:
        monkeypatch.setenv(f"MULTIMON_{name.upper()}_URL", url)
        for _ in range(2):
            assert list(read_corpus([name], progress=progress).texts) == list(NAMED_CORPORA[name][1])
    assert len(hits) == 1
    assert stages[0].startswith(f"downloading {name}")
    assert not list(tmp_path.rglob("outside.txt"))


@pytest.mark.parametrize(("status", "body", "length"), [(404, b"", 0), (200, b"<html>", 0), (200, b"PK", 999)])
def test_a_failed_download_leaves_nothing_behind(status, body, length, tmp_path, monkeypatch):
    with serving(lambda handler: send(handler, status, body, length)) as url:
        monkeypatch.setenv("MULTIMON_COCO_URL", url)
        with pytest.raises(ModelError, match="Cannot download coco"):
            read_corpus(["coco"])
    assert not list(tmp_path.rglob("*.json*"))


@pytest.mark.parametrize("share", [0, 0.5])
@pytest.mark.parametrize("name", NAMED_CORPORA)
def test_a_cut_download_is_fetched_again(name, share, tmp_path, monkeypatch):
    with serving(lambda handler: send(handler, 200, archive(name))) as url:
        monkeypatch.setenv(f"MULTIMON_{name.upper()}_URL", url)
        read_corpus([name])
        for file in (tmp_path / "multimon" / name).iterdir():
            os.truncate(file, int(share * file.stat().st_size))
            assert list(read_corpus([name]).texts) == list(NAMED_CORPORA[name][1])
