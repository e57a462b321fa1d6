"""An encoder behind an embeddings endpoint: its protocol, its faults, its keys and its changes."""

import json
import shutil

import numpy as np
import pytest
from PIL import ExifTags, Image

from multimon_core import doctor
from multimon_core.config.model_names import parse_model_name
from multimon_core.config.paths import cache_folder
from multimon_core.errors import InputError, ModelError
from multimon_core.harm.judges import is_cut_off
from multimon_core.media.pictures import Picture
from multimon_core.models.embedding_cache import embed
from multimon_core.models.image_cache import embed_images
from multimon_core.models.model_cache import ModelCache, Models
from multimon_core.progress import SILENT
from multimon_core.settings import resolve
from support.embeddings_server import EmbeddingsServer, Hashes

TEXTS = [f"caption {number}" for number in range(100)]
LONG = " ".join(f"word{number}" for number in range(40))
KEY = "a-secret-of-the-encoder"


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with EmbeddingsServer() as serving:
        yield serving


def job(server, model="clip"):
    return Models(resolve({"encoder": f"openai:{model}", "encoder_url": server.url}), ModelCache())


def assert_same(vectors, expected):
    np.testing.assert_allclose(vectors, expected / np.linalg.norm(expected, axis=1, keepdims=True), atol=1e-6)


def vector_of(server, picture):
    tower = job(server).image_encoder("images", server.name)
    return embed_images(tower, [picture.path], lambda missing: [picture] * len(missing), SILENT)


def test_texts_go_in_batches_come_back_in_order_and_are_asked_once(server):
    for _ in range(2):
        assert_same(embed(job(server).encoder(), TEXTS), server.model.texts(TEXTS))
    assert sorted(text for text in server.texts if text in TEXTS) == sorted(TEXTS)
    assert sum(request.get("input", [""])[0] in TEXTS for request in server.requests) == 4


def test_a_server_that_takes_little_and_fails_now_and_then(server):
    faults = [(429, "busy"), (503, "restarting")]

    def refuse(request):
        if request["encoding_format"] == "base64" or "padding" in request:
            return 422, "unknown: " + ("padding" if "padding" in request else "base64")
        if len(request.get("input", "")) > 5:
            return 413, "batch size is more than the maximum allowed batch size 5"
        return faults.pop() if faults else None

    server.refuse = refuse
    assert_same(embed(job(server, "google/siglip").encoder(), TEXTS), server.model.texts(TEXTS))
    assert server.requests[0]["padding"] == "max_length" and not faults


def test_an_instructed_model_s_texts_pass_its_chat_template_as_its_images_do(server):
    assert_same(embed(job(server, "Qwen/Qwen3-VL-Embedding-2B").encoder(), TEXTS[:3]), server.model.texts(TEXTS[:3]))
    assert {tuple(turn["role"] for turn in one["messages"]) for one in server.requests} == {
        ("system", "user", "assistant")
    }


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda entries: entries[1:], "gave 2 vectors for 3 inputs"),
        (lambda entries: [one | {"index": 0} for one in entries], "order is unknown"),
        (lambda entries: [one | {"embedding": [1.0] * 8} for one in entries], "of 64 numbers, and then one of 8"),
        (lambda entries: [one | {"embedding": [float("nan")] * 64} for one in entries], "not finite"),
        (lambda entries: [one | {"embedding": [None] * 64} for one in entries], "not finite"),
        (lambda entries: [one | {"embedding": [0] * 64} for one in entries], "is zero"),
        (lambda entries: [one | {"embedding": [[1.0] * 64] * 2} for one in entries], "one vector for each input"),
        (lambda entries: [one | {"embedding": "not base64"} for one in entries], "no list of embeddings"),
        (lambda entries: None, "no list of embeddings"),
    ],
)
def test_a_wrong_reply_is_refused_and_not_kept(server, spoil, message):
    encoder, server.spoil = job(server).encoder(), spoil
    with pytest.raises(ModelError, match=message):
        embed(encoder, TEXTS[:3])
    server.spoil = lambda entries: entries
    assert_same(embed(encoder, TEXTS[:3]), server.model.texts(TEXTS[:3]))


@pytest.mark.parametrize("refuses", [False, True])
def test_a_long_text_is_known_to_be_cut_whether_the_server_cuts_it_or_refuses_it(server, refuses):
    if refuses:
        too_long = 400, "This model's maximum context length is 30 tokens."
        server.refuse = lambda request: any(len(text.split()) > 30 for text in request.get("input", [])) and too_long
    else:
        server.model.context = 30
    encoder, fitting = job(server).encoder(), " ".join(LONG.split()[:30])
    assert_same(embed(encoder, ["a", LONG, "b"]), server.model.texts(["a", fitting, "b"]))
    assert [one.truncated for one in encoder.tokenize(["a", fitting, LONG])] == [False, False, True]
    assert is_cut_off(encoder, f"{LONG} up", f"{LONG} down") and not is_cut_off(encoder, f"up {LONG}", f"down {LONG}")


def test_a_server_gets_the_pixels_that_a_local_encoder_would(server, tmp_path):
    image = Image.fromarray(np.random.default_rng(0).integers(256, size=(30, 40, 3), dtype=np.uint8))
    (turned := Image.Exif())[ExifTags.Base.Orientation] = 6
    image.save(tmp_path / "plain.jpg")
    image.save(tmp_path / "turned.jpg", exif=turned)
    image.save(tmp_path / "a.webp")
    image.putalpha(100)
    image.save(tmp_path / "clear.png")
    for picture in (Picture(str(tmp_path / name)) for name in ("plain.jpg", "turned.jpg", "a.webp", "clear.png")):
        assert_same(vector_of(server, picture).read(), server.model.image(picture.open())[None])


@pytest.mark.parametrize("fault", ["refuses", "ignores", "fails"])
def test_a_server_without_images_still_serves_texts(server, fault):
    if fault == "ignores":
        server.model.image = lambda image: np.ones(64)
    else:
        server.refuse = lambda request: "messages" in request and (400 if fault == "refuses" else 500, "no input")
    models = job(server)
    assert_same(embed(models.encoder(), TEXTS), server.model.texts(TEXTS))
    with pytest.raises(ModelError if fault == "fails" else InputError, match=r"takes no images|status 500"):
        models.image_encoder("images", server.name)
    assert doctor._served_encoder(models.settings)[0] == "warning"


def test_another_model_behind_the_name_gets_none_of_the_old_vectors(server, tmp_path):
    Image.new("RGB", (9, 9), "red").save((picture := Picture(str(tmp_path / "red.png"))).path)
    revisions = []
    for model in (Hashes(0), Hashes(1), Hashes(0), other_images := Hashes(0)):
        other_images.image, server.model = Hashes(2).image, model
        assert_same(embed(encoder := job(server).encoder(), TEXTS), model.texts(TEXTS))
        assert_same(vector_of(server, picture).read(), model.image(picture.open())[None])
        revisions.append(encoder.revision)
    assert revisions[0] == revisions[2] and len(set(revisions)) == 3


def test_a_change_during_a_job_stops_it_and_spoils_no_cache(server):
    encoder, server.model = job(server).encoder(), Hashes(1)
    with pytest.raises(ModelError, match="has changed during this job"):
        embed(encoder, TEXTS)
    server.model = Hashes(0)
    assert_same(embed(job(server).encoder(), TEXTS), server.model.texts(TEXTS))


def test_noise_is_no_change_and_slight_training_is_one(server):
    server.noise = 0.01
    first = job(server).encoder()
    embed(first, TEXTS)
    assert {job(server).encoder().revision for _ in range(3)} == {first.revision}
    shutil.rmtree(cache_folder("fingerprints"))
    assert job(server).encoder().is_revision(first.revision, first.fingerprint)

    server.noise = 0
    shutil.rmtree(cache_folder("fingerprints"))
    before = job(server).encoder()
    server.model.texts = lambda texts: Hashes(0).texts(texts) + 0.005 * Hashes(1).texts(texts)
    assert not job(server).encoder().is_revision(before.revision, before.fingerprint)


def test_a_name_holds_its_server():
    here, there = "http://127.0.0.1:1/v1", "http://127.0.0.1:2/v1"
    session = {"encoder": f"openai:@lab/m@{here}", "encoder_url": here}
    assert parse_model_name(session["encoder"]).model == "@lab/m"

    def resolved(remembered=session, **flags):
        settings = resolve(flags, remembered)
        return settings.encoder.removeprefix("openai:"), settings.encoder_url

    assert resolved({}, encoder="openai:@lab/m", encoder_url=here) == resolved() == (f"@lab/m@{here}", here)
    assert resolved({}, encoder=session["encoder"]) == resolved(encoder="openai:@lab/m") == resolved()
    assert resolved(encoder_url=there) == resolved(encoder="openai:@lab/m", encoder_url=there)
    assert resolved(encoder_url=there) == (f"@lab/m@{there}", there)
    assert resolved(encoder="openai:other") == ("other", "")
    assert resolved({"encoder": session["encoder"]}) == (f"@lab/m@{here}", "")
    for wrong in ("http://me:secret@127.0.0.1:1/v1", f"{here}?key=secret", "127.0.0.1:1"):
        with pytest.raises(InputError) as error:
            resolve({"encoder": f"openai:m@{wrong}"})
        assert "secret" not in str(error.value)
    with pytest.raises(InputError, match="as --llm-url"):
        Models(resolve({"llm": f"openai:m@{here}"}), ModelCache()).language_model()


def test_each_key_goes_only_to_its_own_server(server, monkeypatch):
    for variable in ("OPENAI_API_KEY", "MULTIMON_LLM_KEY"):
        monkeypatch.setenv(variable, "another-secret")
    monkeypatch.setenv("MULTIMON_ENCODER_KEY", KEY)
    with EmbeddingsServer() as second:
        job(server).text_encoder("rival", second.name)
        job(server).encoder()
        # As a set's manifest would name it.
        Models(resolve({}, {"encoder": second.name}), ModelCache()).encoder()
        assert (server.keys, second.keys) == ({KEY}, {"none"})
        second.key = "the-second-secret"
        with pytest.raises(ModelError, match="MULTIMON_ENCODER_2_URL"):
            job(server).text_encoder("rival", second.name)
        monkeypatch.setenv("MULTIMON_ENCODER_2_URL", second.url)
        monkeypatch.setenv("MULTIMON_ENCODER_2_KEY", second.key)
        job(server).text_encoder("rival", second.name)
        job(server).encoder()
        assert (server.keys, second.keys) == ({KEY}, {"none", second.key})


def test_a_session_keeps_its_server_follows_it_and_stores_no_key(server, cli, corpus, tmp_path, monkeypatch):
    monkeypatch.setenv("MULTIMON_ENCODER_KEY", KEY)
    server.key, server.refuse = KEY, lambda request: (404, f"no model for {KEY}")
    assert "no model for [key]" in cli("embed", corpus, "--out", tmp_path / "v.npy", *server.flags, status=3)["error"]
    server.refuse = lambda request: None
    (pairs := tmp_path / "pairs.jsonl").write_text(json.dumps({"text_a": "a man goes up", "text_b": "a man goes down"}))
    cli("score", pairs, *server.flags)
    assert cli("embed", corpus, "--out", tmp_path / "v.npy")["encoder"] == server.name
    with EmbeddingsServer(key=KEY) as moved, EmbeddingsServer(Hashes(1)) as other:
        assert "another --session" in cli("score", pairs, "--encoder-url", other.url, status=2)["error"]
        assert "one other encoder" in cli("compare", *other.flags, status=2)["error"]
        cli("score", pairs, "--encoder-url", moved.url)
        assert cli("embed", corpus, "--out", tmp_path / "v.npy")["encoder"] == moved.name
    cli("export", tmp_path / "set.jsonl", "--all")
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]
