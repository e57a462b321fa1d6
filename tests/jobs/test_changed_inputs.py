"""Inputs are known by their contents, and a job that is come back to has the settings that were asked for."""

import os
import shutil

import numpy as np
import pytest
import torch
import transformers

from multimon_core.api import Multimon
from multimon_core.config import contents
from multimon_core.errors import Cancelled, InputError
from multimon_core.images.pool_queries import POOL
from multimon_core.jobs import queue
from multimon_core.jobs.kinds import JobKind
from multimon_core.jobs.runner import Runner
from multimon_core.media.pictures import Picture
from multimon_core.models.loading import revision_of
from multimon_core.pairs.jobs import RunArgs
from multimon_core.pairs.launching import begin_run
from multimon_core.store import jobs
from multimon_core.store.connection import Store
from multimon_core.store.jobs import State
from multimon_core.tools import JOB_KINDS
from multimon_core.vision.intake import readable
from support.pictures import OWN_MODEL, as_bytes, drawn
from support.processes import wait_for


def forge(path, data):
    """Other contents, of the same size and time."""
    before = path.stat()
    assert len(data) == before.st_size and data != path.read_bytes()
    path.write_bytes(data)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def copy_over(path):
    """The same contents, in another file with another time."""
    os.replace(shutil.copyfile(path, f"{path}.copy"), path)


@pytest.fixture
def body(monkeypatch):
    """Gives every kind of job this function."""
    return lambda function: monkeypatch.setattr(JobKind, "function", lambda _: lambda work, _: function(work) or {})


def stop(work):
    raise Cancelled


def save_encoder(folder, seed):
    folder.mkdir(exist_ok=True)
    (folder / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na\ndog\n")
    transformers.BertTokenizer.from_pretrained(folder).save_pretrained(folder)
    torch.manual_seed(seed)
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    transformers.BertModel(transformers.BertConfig(vocab_size=7, pooling="mean", **sizes)).save_pretrained(folder)
    return folder


@pytest.mark.parametrize("changed", ["table.csv", "outputs/deep/a.json", "model/weights.py", "photo.bmp"])
def test_a_job_resumes_only_on_the_contents_that_it_began_with(multimon, body, tmp_path, changed):
    for name in ("table.csv", "outputs/deep/a.json", "model/weights.py"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(OWN_MODEL + "# 1")
    drawn().save(tmp_path / "photo.bmp")

    def read(work):
        work.models.under_test()
        readable(work, [Picture(str(tmp_path / "photo.bmp"))])

    body(lambda work: read(work) or stop(work))
    model = f"python:{tmp_path}/model/weights.py:look"
    with pytest.raises(Cancelled):
        multimon.job("mmmu-score", outputs=[tmp_path / "outputs"], answers=tmp_path / "table.csv", model=model)
    body(read)
    old = (path := tmp_path / changed).read_bytes()
    forge(path, old[:-1] + b"2")
    for _ in range(2):
        with pytest.raises(InputError, match="has changed since job 1 began"):
            multimon.resume(1)
    path.write_bytes(old)
    copy_over(path)
    assert multimon.resume(1) == {"read": []}


def test_a_job_that_refused_its_file_resumes_once_the_file_is_mended(multimon, tmp_path):
    (vectors := tmp_path / "vectors.npy").write_text("damaged")
    with pytest.raises(InputError):
        multimon.job("search", vectors=vectors)
    np.save(vectors, np.ones((3, 4), dtype=np.float32))
    assert multimon.resume(1)["count"] == 3


def test_no_cache_serves_a_checkpoint_s_old_contents(multimon, tmp_path):
    (corpus := tmp_path / "texts.txt").write_text("a dog\n")
    first, second = save_encoder(tmp_path / "first", 1), save_encoder(tmp_path / "second", 2)

    def vector(encoder):
        multimon.job("embed", corpus=[corpus], out=tmp_path / "out.npy", encoder=encoder)
        return np.load(tmp_path / "out.npy")

    assert not np.allclose(vector(first), vector(second))
    forge(first / "model.safetensors", (second / "model.safetensors").read_bytes())
    assert np.allclose(vector(first), vector(second))


def test_a_model_that_was_touched_copied_or_trained_beside_is_the_same(tmp_path):
    revision = revision_of(str(folder := save_encoder(tmp_path / "model", 1)))
    copy_over(folder / "model.safetensors")
    save_encoder(folder / "checkpoint-500", 2)
    assert revision_of(str(folder)) == revision_of(str(shutil.copytree(folder, tmp_path / "copy"))) == revision


def test_large_weights_are_read_once_until_they_change(tmp_path, monkeypatch):
    monkeypatch.setattr(contents, "_SETTLED_SECONDS", -1)
    (weights := tmp_path / "weights.pt").write_bytes(bytes(2_000_000))
    blocks = []
    first = contents.file_contents(weights, lambda: blocks.append(1))
    assert (contents.file_contents(weights, lambda: blocks.append(2)), blocks) == (first, [1, 1])
    forge(weights, b"x" * 2_000_000)
    assert contents.file_contents(weights) != first


@pytest.fixture
def pool(multimon, tmp_path):
    """Two photos with supplied vectors. Gives the keywords of a round."""
    (tmp_path / "photos").mkdir()
    for shape in ("circle", "square"):
        drawn(shape).save(tmp_path / "photos" / f"{shape}.bmp")
    np.save(tmp_path / "v.npy", np.eye(2, 768, dtype=np.float32))
    (tmp_path / "mine.py").write_text(OWN_MODEL)
    multimon.job("images-index", pool=[tmp_path / "photos"], embeddings=tmp_path / "v.npy")
    return {"topic": "shape", "model": f"python:{tmp_path / 'mine.py'}:look"}


def test_a_photo_is_known_by_its_contents(multimon, pool, tmp_path):
    copy_over(tmp_path / "photos/square.bmp")
    assert len(multimon.job("images-round", **pool)["tests"]) == 2
    forge(tmp_path / "photos/circle.bmp", as_bytes(drawn("square", "blue"), "BMP"))
    assert multimon.export(tmp_path / "suite", True, "images")["written"] == 1
    with pytest.raises(InputError, match=r"circle\.bmp has changed"):
        multimon.job("images-round", **pool | {"topic": "other"})
    multimon.job("images-index", pool=[tmp_path / "photos"], embeddings=tmp_path / "v.npy")
    tests = multimon.job("images-round", **pool | {"topic": "other"})["tests"]
    assert [test["output"] for test in tests] == ["square", "square"]


@pytest.mark.parametrize("from_a_release", [False, True])
def test_a_pool_s_vectors_are_known_by_their_contents(multimon, pool, tmp_path, from_a_release):
    vectors = tmp_path / "v.npy"
    if from_a_release:
        facts = {name: value for name, value in multimon.session.get(POOL).items() if name != "embeddings_sha256"}
        stamp = f"{vectors.stat().st_size} {vectors.stat().st_mtime_ns}"
        multimon.session.set(POOL, facts | {"embeddings_stamp": stamp})
        multimon.store.execute("UPDATE images SET stamp = '27702 1'")
        assert len(multimon.job("images-round", **pool | {"topic": "first"})["tests"]) == 2
    copy_over(vectors)
    assert len(multimon.job("images-round", **pool)["tests"]) == 2
    forge(vectors, vectors.read_bytes()[:-4] + np.float32(1).tobytes())
    with pytest.raises(InputError, match=r"v\.npy has changed"):
        multimon.job("images-round", **pool)


def test_a_running_job_that_is_rejoined_goes_on_with_the_new_language_model(session, body, corpus, chat_server):
    args, used = RunArgs(corpus=(str(corpus),)), []
    begin_run(session.store, "test", args, chat_server.settings)

    def generate(work):
        used.append(work.settings.llm)
        if len(used) == 1:
            begin_run(session.store, "test", args, {"llm": "none"})
            wait_for(work.progress.tick, 10)

    body(generate)
    Runner(session.store, JOB_KINDS).execute(1)
    assert used == ["openai:scripted", "none"]
    assert [job.state for job in jobs.session_jobs(session)] == [State.DONE]


def test_a_job_that_cannot_take_on_the_settings_or_the_corpus_makes_way(session, body, tmp_path):
    (corpus := tmp_path / "corpus.txt").write_text("A dog.")
    args = RunArgs(corpus=(str(corpus),))
    for flags in ({"seed": 1}, {"seed": 1}, {"seed": 2}):
        begin_run(session.store, "test", args, flags)
    assert [(job.settings["seed"], job.active) for job in jobs.session_jobs(session)] == [(2, True), (1, False)]

    def scrape(work):
        forge(corpus, b"A cat.")
        begin_run(session.store, "test", args, {"seed": 2})
        stop(work)

    body(scrape)
    with pytest.raises(Cancelled):
        Runner(session.store, JOB_KINDS).execute(2)
    assert [job.id for job in queue.under_way(session)] == [3]


def test_resuming_heeds_a_variable_that_was_set_since_and_no_other(multimon, body, chat_server, monkeypatch):
    used = []
    body(lambda work: used.append(work.settings.llm) or stop(work))
    monkeypatch.setenv("MULTIMON_LLM", "local:overruled")
    with pytest.raises(Cancelled):
        multimon.generate(**chat_server.settings)
    with Multimon(db=multimon.store.path) as again:
        for value in ("local:overruled", "none"):
            monkeypatch.setenv("MULTIMON_LLM", value)
            with pytest.raises(Cancelled):
                again.resume(1)
        assert used == ["openai:scripted", "openai:scripted", "none"]
        monkeypatch.setenv("MULTIMON_ENCODER", "another/encoder")
        with pytest.raises(InputError, match="cannot go on with another/encoder"):
            again.resume(1)
    assert jobs.get_job(multimon.store, 1).state == State.CANCELLED


def test_a_generation_resumed_with_no_language_model_asks_none(scraped, cli, db, chat_server):
    def cancel_at_the_first_order(request):
        if "new pairs" not in request["messages"][-1]["content"]:
            return "Yes."
        with Store(db) as store:
            for job in jobs.active_jobs(store):
                jobs.update_job(store, job.id, cancel=True)
        return lambda handler: None

    chat_server.answer = cancel_at_the_first_order
    cli("generate", "--count", 4, *chat_server.flags, status=130)
    job, asked = jobs.session_jobs(scraped.session)[0], len(chat_server.requests)
    assert job.checkpoint["generate"]["plan"]
    result = cli("jobs", "resume", job.id, "--llm", "none")
    assert (len(chat_server.requests), [pair["source"] for pair in result["pairs"]]) == (asked, ["edits"] * 4)
    assert jobs.get_job(scraped.store, job.id).checkpoint["generate"]["plan"] is None
