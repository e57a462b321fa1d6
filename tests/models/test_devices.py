"""Choosing a card, a default model and a precision, and freeing memory. CUDA's answers are made up: no GPU is used."""

import os
from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers

from multimon_core.compute import memory, memory_budget, turn
from multimon_core.compute.devices import check_precision, choose_device, choose_devices, writing_dtype
from multimon_core.config.precision import Precision
from multimon_core.errors import ModelError
from multimon_core.jobs.work import Work
from multimon_core.media.pictures import Picture
from multimon_core.models.batching import Batcher
from multimon_core.models.embedding_cache import embed
from multimon_core.models.image_cache import embed_images
from multimon_core.models.language.local import CPU_DEFAULT, GPU_DEFAULT
from multimon_core.models.local_weights import LocalWeights
from multimon_core.models.model_cache import ModelCache, Models
from multimon_core.models.vision.vlm import SMALL_VLM, default_vlm
from multimon_core.pairs.scoring.scores import adopt_models
from multimon_core.progress import SILENT, Progress
from multimon_core.settings import Settings
from multimon_core.text.chat import Request
from support.chat_models import saved
from support.pictures import drawn
from support.processes import enqueue
from support.seeded import seeded_clip

GB = 10**9
CPU, FIRST, SECOND, THIRD = torch.device("cpu"), *(torch.device("cuda", index) for index in range(3))


@dataclass
class Card:
    free: float
    # What this process holds there.
    own: float = 0
    capability: tuple[int, int] = (8, 0)
    was_asked: bool = False


@pytest.fixture
def cards(monkeypatch, tmp_path):
    made = []

    def mem_get_info(device):
        card = made[device.index]
        card.was_asked = True
        if not card.free:
            raise RuntimeError("CUDA error: out of memory")
        return card.free, 80 * GB

    answers = {
        "is_available": lambda: True,
        "device_count": lambda: len(made),
        "mem_get_info": mem_get_info,
        "memory_reserved": lambda device: made[device.index].own,
        "memory_allocated": lambda device: made[device.index].own,
        "get_device_properties": lambda device: SimpleNamespace(uuid=f"card{device.index}", total_memory=80 * GB),
        "get_device_capability": lambda device: made[device.index].capability,
        "is_bf16_supported": lambda including_emulation=True: True,
    }
    for name, answer in answers.items():
        monkeypatch.setattr(torch.cuda, name, answer)
    monkeypatch.setenv("PATH", str(tmp_path))
    return made


@pytest.fixture(autouse=True)
def own_models(monkeypatch, tmp_path):
    """The models that other tests keep loaded are left alone, and collecting garbage is slow beside them."""
    monkeypatch.setattr(memory_budget, "_models", type(memory_budget._models)())
    monkeypatch.setattr(memory_budget.gc, "collect", lambda: 0)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


class Sized(LocalWeights):
    """Takes so many gigabytes of the first card."""

    def __init__(self, cards, gigabytes):
        super().__init__("a model", FIRST, torch.float16)
        self._card, self._size = cards[0], gigabytes * GB

    def _load(self):
        memory_budget.reserve_memory(self.name, self._size, self.device)
        self._card.free -= self._size
        return "weights"

    def _drop(self):
        super()._drop()
        self._card.free += self._size


def loaded(*models):
    return [model._model is not None for model in models]


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return str(seeded_clip(tmp_path_factory.mktemp("clip"))[2])


def test_auto_takes_only_the_card_with_the_most_free_memory(cards):
    cards += [Card(0), Card(10 * GB), Card(30 * GB)]
    assert choose_devices("auto") == [THIRD]
    assert choose_devices("cuda") == [FIRST, SECOND, THIRD]
    assert choose_devices("cuda:1") == [SECOND]


def test_the_driver_is_asked_so_that_no_other_card_is_touched(cards, tmp_path):
    cards += [Card(1), Card(1)]
    # The driver lists every card of the machine, in its own order.
    listing = "GPU-hidden, 80000", "GPU-card1, 30000", "GPU-card0, 200", "GPU-odd, [N/A]"
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\n" + "".join(f"echo '{line}'\n" for line in listing))
    os.chmod(tmp_path / "nvidia-smi", 0o700)
    assert choose_device("auto") == SECOND
    assert not any(card.was_asked for card in cards)


def test_a_process_stays_with_its_models_unless_another_card_is_much_freer(cards):
    cards += [Card(7 * GB, own=16 * GB), Card(24 * GB)]
    assert choose_device("auto") == FIRST
    cards[0].free = 1 * GB
    assert choose_device("auto") == SECOND


def test_default_models_go_by_free_memory(cards):
    cards.append(Card(9 * GB))
    notes = []
    models = Models(Settings(), ModelCache(), note=notes.append)
    assert (models.language_model_name().model, default_vlm(FIRST)) == (CPU_DEFAULT, SMALL_VLM)
    assert notes == [f"Using {CPU_DEFAULT}: cuda:0 has too little free memory for a larger --llm."]
    cards[0].own = 15 * GB
    assert Models(Settings(), ModelCache()).language_model_name().model == GPU_DEFAULT
    assert "7B" in default_vlm(FIRST)


def test_a_job_keeps_its_card_and_also_after_a_resume_its_default_model(cards, session):
    cards += [Card(24 * GB), Card(5 * GB)]
    job_id = enqueue(session, "generate", {}, Settings())
    work = Work(session, Settings(), ModelCache(), SILENT, job_id)
    assert (work.models.device(), work.models.language_model_name().model) == (FIRST, GPU_DEFAULT)
    cards[0].free = 1 * GB
    assert replace(work, progress=Progress()).models.device() == FIRST
    resumed = Work(session, Settings(), ModelCache(), SILENT, job_id)
    assert (resumed.models.device(), resumed.models.language_model_name().model) == (SECOND, GPU_DEFAULT)


def test_emulated_bfloat16_is_not_taken_for_real(cards):
    cards += [Card(GB, capability=(7, 5)), Card(GB)]
    assert (writing_dtype(FIRST), writing_dtype(SECOND)) == (torch.float16, torch.bfloat16)
    check_precision(Precision.BFLOAT16, SECOND)
    with pytest.raises(ModelError, match="cuda:0 would only emulate bfloat16"):
        check_precision(Precision.BFLOAT16, FIRST)


def test_two_large_models_share_a_card_by_unloading_the_least_recently_used(cards):
    cards.append(Card(24 * GB))
    encoder, writer, viewer = Sized(cards, 2), Sized(cards, 15), Sized(cards, 16)
    for model in (encoder, writer, encoder, viewer):
        with model.in_use():
            pass
    assert loaded(encoder, writer, viewer) == [True, False, True]
    with viewer.in_use(), pytest.raises(ModelError, match=r"needs 15.0 GB of memory, and cuda:0 has 8.0 GB free"):
        writer.load()
    writer.load()
    assert loaded(writer, viewer) == [True, False]


def test_a_batch_of_one_that_does_not_fit_unloads_an_idle_model(cards):
    cards.append(Card(24 * GB))
    idle = Sized(cards, 20)
    idle.load()

    def compute(batch):
        assert not turn.may_pass()
        if cards[0].free < 10 * GB:
            raise RuntimeError("CUDA out of memory")
        return batch

    assert list(Batcher(FIRST, 1, 2).run(compute, "abc")) == ["a", "b", "c"]
    assert loaded(idle) == [False]


def test_a_model_that_the_cpu_has_no_memory_for_is_not_loaded(clip, tmp_path, monkeypatch):
    saved(tmp_path, "mistral")
    monkeypatch.setattr(memory.psutil, "virtual_memory", lambda: SimpleNamespace(available=1000))
    monkeypatch.setattr(memory.psutil, "swap_memory", lambda: SimpleNamespace(free=0))
    models = Models(Settings(encoder=clip, llm=f"local:{tmp_path}", device="cpu"), ModelCache())
    with pytest.raises(ModelError, match=r"needs .* of memory, and this machine has .* free.\nFree some"):
        models.encoder().load()
    with pytest.raises(ModelError, match="this machine has"):
        models.language_model()


def test_the_memory_that_is_asked_for_is_that_of_the_tower_in_use(clip, monkeypatch):
    asked = []
    monkeypatch.setattr(memory_budget, "reserve_memory", lambda _name, size, _device: asked.append(size))
    Models(Settings(encoder=clip, device="cpu"), ModelCache()).encoder().load()
    whole = transformers.CLIPModel.from_pretrained(clip)
    assert asked == [sum(weight.nbytes for weight in [*whole.text_model.parameters(), whole.text_projection.weight])]


@pytest.mark.parametrize(
    ("groups", "folder", "limit", "usage", "cached"),
    [
        ("0::/job/step", "job", "memory.max", "memory.current", "inactive_file"),
        (
            "5:cpu:/\n4:memory:/job/step",
            "memory/job",
            "memory.limit_in_bytes",
            "memory.usage_in_bytes",
            "total_active_file",
        ),
    ],
)
def test_a_container_s_limit_counts(groups, folder, limit, usage, cached, tmp_path, monkeypatch):
    (tmp_path / "cgroup").write_text(groups)
    (tmp_path / folder).mkdir(parents=True)
    for name, text in {limit: "5000", usage: "4000", "memory.stat": f"anon 3700\n{cached} 300"}.items():
        (tmp_path / folder / name).write_text(text)
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    assert memory.free_memory(CPU) == 1300


def test_unloaded_models_come_back_with_the_same_answers(clip, tmp_path):
    saved(tmp_path, "mistral")
    models = Models(Settings(encoder=clip, llm=f"local:{tmp_path}", device="cpu"), ModelCache())
    encoder, writer = models.encoder(), models.language_model()

    def answers():
        replies = writer.complete([Request([{"role": "user", "content": "a b c"}], 4)], SILENT)
        return embed(encoder, ["a bus"], cache=False).tolist(), list(replies)

    before = answers()
    while memory_budget.unload_least_recent(CPU):
        pass
    assert loaded(encoder, writer) == [False, False]
    assert answers() == before


def test_jobs_that_take_turns_do_not_displace_or_change_each_other_s_models(tmp_path):
    saved(tmp_path, "mistral")
    cache, settings = ModelCache(), Settings(llm=f"local:{tmp_path}", device="cpu")
    plain, thoughtful = Models(settings, cache), Models(replace(settings, thinking=True), cache)
    first, second = plain.language_model(), thoughtful.language_model()
    assert (first.thinking, second.thinking) == (False, True)
    assert plain.language_model() is first


def test_an_encoder_that_overflows_in_float16_works_in_float32(tmp_path):
    model, _, folder = seeded_clip(tmp_path)
    model.text_model.embeddings.token_embedding.weight.data *= 1e7
    model.save_pretrained(folder)
    cache = ModelCache()

    def vectors(precision):
        return embed(
            Models(Settings(encoder=str(folder), device="cpu", precision=precision), cache).encoder(), ["a bus"]
        )

    assert np.linalg.norm(vectors("float32")) == pytest.approx(1)
    with pytest.raises(ModelError, match="--precision float32"):
        vectors("float16")


def test_no_precision_is_served_from_the_cache_of_another(clip, tmp_path):
    saved(tmp_path, "mistral")
    drawn().save(tmp_path / "a.png")
    cache, texts, images, revisions = ModelCache(), {}, {}, set()
    for precision in ("float16", "float32", "auto"):
        models = Models(Settings(encoder=clip, llm=f"local:{tmp_path}", device="cpu", precision=precision), cache)
        texts[precision] = embed(models.encoder(), ["a bus"])
        viewer = models.image_encoder("image encoder", clip)
        images[precision] = embed_images(
            viewer, ["a"], lambda rows: [Picture(str(tmp_path / "a.png")) for _ in rows], SILENT
        ).read()
        revisions.add(models.language_model().revision)
    for vectors in (texts, images):
        assert 0 < np.abs(vectors["float16"] - vectors["float32"]).max() < 0.01
        assert np.array_equal(vectors["auto"], vectors["float32"])
    assert len(revisions) == 3
    assert len(list((tmp_path / "cache").rglob("*.f32"))) == 4


def test_a_session_remembers_its_precision_and_keeps_verdicts_apart_by_it(session, clip, tmp_path):
    labels = {"id2label": {0: "entailment", 1: "contradiction"}}
    transformers.BertConfig(**labels).save_pretrained(tmp_path / "verifier")
    revisions = set()
    for precision, remembered in [("auto", None), ("float32", "float32"), ("auto", "auto")]:
        settings = Settings(encoder=clip, verifier=str(tmp_path / "verifier"), device="cpu", precision=precision)
        work = Work(session, settings, ModelCache(), SILENT, 0)
        adopt_models(work)
        assert session.settings.get("precision") == remembered
        revisions.add(work.models.verifier().revision)
    assert len(revisions) == 2
