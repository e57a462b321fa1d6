"""On a card that is too small, work is done in smaller parts, with the same results."""

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file

from multimon_core.errors import explain
from multimon_core.media.pictures import Picture
from multimon_core.models.batching import Batcher
from multimon_core.models.embedding_cache import embed
from multimon_core.models.encoders.trainable import open_trainable
from multimon_core.models.interfaces import Question
from multimon_core.models.model_cache import ModelCache, Models
from multimon_core.models.vision.classifiers import Classifier
from multimon_core.progress import SILENT
from multimon_core.repair.checkpoint import Checkpoint
from multimon_core.settings import Settings
from multimon_core.store.connection import Store
from multimon_core.store.sessions import open_session
from support.captions import CAPTIONS
from support.card import HOST, Card
from support.photographed import COLOURS, add_categories, trust_rows, vectors_only
from support.pictures import save_all, scene
from support.seeded import seeded_clip, seeded_siglip


@pytest.fixture(autouse=True)
def tiny_batches(monkeypatch):
    """With room wanted for a real model's batch, these cards would unload a model before each use."""
    monkeypatch.setattr("multimon_core.compute.memory_budget._WORKING_BYTES", 0)


@pytest.mark.parametrize(
    "message",
    [
        "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`",
        "CUDA error: CUBLAS_STATUS_NOT_INITIALIZED when calling `cublasCreate(handle)`",
        "cuDNN error: CUDNN_STATUS_ALLOC_FAILED",
        "cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED",
        "FIND was unable to find an engine to execute this computation",
        "Unable to find a valid cuDNN algorithm to run convolution",
    ],
)
def test_the_libraries_own_words_for_a_lack_of_memory_halve_the_batch(message):
    def compute(batch):
        if len(batch) > 2:
            raise RuntimeError(message)
        return batch

    assert list(Batcher(HOST, 8, 8).batches(compute, "abcde")) == ["ab", "cd", "e"]
    assert str(explain(RuntimeError(message))).startswith("Out of memory")


def test_a_batch_grows_back_after_a_large_item_and_is_rarely_tried_where_it_never_fits():
    batcher, tried = Batcher(HOST, 8, 8), []

    def compute(batch):
        tried.append(sum(batch))
        if sum(batch) > 10:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return batch

    items = [10, *[1] * 100]
    assert list(batcher.run(compute, items)) == items and batcher.size == 8
    tried.clear()
    assert len(list(batcher.run(compute, [2] * 4000))) == 4000
    assert sum(size > 10 for size in tried) < 10


def test_an_encoder_gives_the_same_vectors_on_two_small_cards(simulate, tiny):
    texts = [f"{first} {second}" for first in CAPTIONS for second in CAPTIONS[:24]]
    expected = embed(Models(Settings(encoder=tiny("reference"), device="cpu"), ModelCache()).encoder(), texts)
    simulate(*(cards := [Card(capacity=3e6), Card(capacity=3e6)]))
    found = embed(Models(Settings(encoder=tiny("reference"), device="cuda"), ModelCache()).encoder(), texts)
    assert np.abs(found - expected).max() < 0.005
    assert cards[0].times_full and cards[1].ever


def tower_of(folder, **settings):
    tower = open_trainable(Models(Settings(encoder=str(folder), **settings), ModelCache()).encoder())
    tower.train_last(2)
    return tower


def joint_loss(vectors):
    return (vectors @ vectors.flip(0).T).logsumexp(1).mean()


@pytest.mark.parametrize("save", [lambda folder: seeded_clip(folder)[2], seeded_siglip], ids=["CLIP", "SigLIP"])
def test_a_step_that_does_not_fit_gives_the_same_gradient_in_parts(simulate, tmp_path, save):
    folder, texts = save(tmp_path), [*CAPTIONS, *CAPTIONS[:5]]
    simulate(card := Card())
    tower = tower_of(folder, precision="float32")

    def step():
        return tower.backward(texts, joint_loss).item(), torch.cat(
            [one.grad.flatten().cpu() for one in tower.parameters]
        )

    weights, (loss, gradient) = card.used, step()
    card.capacity = weights + (card.peak - weights) / 4
    again = step()
    assert card.times_full >= 2 and again[0] == pytest.approx(loss)
    assert (again[1] - gradient).norm() < 1e-4 * gradient.norm()


def test_a_step_in_16_bits_takes_less_memory_and_leaves_the_image_tower_on_the_host(simulate, tmp_path):
    folder, peaks = seeded_siglip(tmp_path), {}
    simulate(card := Card())
    for precision in ("float32", "auto"):
        before = card.used
        tower = tower_of(folder, precision=precision)
        whole = transformers.SiglipModel.from_pretrained(folder)
        assert card.used - before < 1.1 * sum(one.nbytes for one in whole.text_model.parameters())
        card.peak = held = card.used
        tower.backward(CAPTIONS, joint_loss)
        peaks[tower.dtype] = card.peak - held
        assert {one.dtype for one in tower.parameters} == {torch.float32}
        del tower
    assert peaks[torch.bfloat16] < 0.75 * peaks[torch.float32]


def test_a_step_that_overflows_in_float16_is_taken_in_float32(simulate, tmp_path):
    simulate(Card(capability=(7, 5)))
    tower = tower_of(seeded_clip(tmp_path)[2])
    assert tower.dtype == torch.float16
    max(tower.parameters, key=torch.numel).data *= 1e8
    assert tower.backward(CAPTIONS[:4], joint_loss).isfinite() and tower.dtype == torch.float32


@pytest.mark.parametrize("capability", [(7, 5), (9, 0)], ids=["float16", "bfloat16"])
def test_a_checkpoint_is_half_the_size_and_resumes_to_the_same_weights(simulate, tmp_path, capability):
    folder, file = seeded_clip(tmp_path)[2], tmp_path / "state.pt"
    simulate(Card(capability=capability))

    def trained(until):
        tower = tower_of(folder)
        optimizer = torch.optim.AdamW(tower.parameters, 1e-4, fused=True)
        scaler = torch.amp.GradScaler("cuda", 256.0, enabled=tower.dtype == torch.float16)
        first = torch.cat([one.detach().flatten() for one in tower.parameters])
        checkpoint = Checkpoint(file, tower, optimizer, scaler)
        for step in range(checkpoint.restore(), until):
            tower.backward(CAPTIONS[step : step + 8], lambda vectors: scaler.scale(joint_loss(vectors)))
            scaler.step(optimizer)
            scaler.update()
        checkpoint.save(until, is_last=until == 6)
        return torch.cat([one.detach().flatten() for one in tower.parameters]) - first

    whole = trained(6)
    file.write_bytes(file.read_bytes()[:200])
    trained(3)
    # Weights and two averages would take 12 bytes.
    assert file.stat().st_size < 8 * len(whole)
    assert (trained(6) - whole).norm() < 0.05 * whole.norm()
    assert file.stat().st_size < 3 * len(whole)


def test_a_long_reply_of_a_vision_language_model_keeps_no_logits(simulate, tiny, tmp_path):
    model = transformers.AutoModelForImageTextToText.from_pretrained(tiny("vlm"))
    model.resize_token_embeddings(words := 20_000, mean_resizing=False)
    model.lm_head.weight.data[1000:] = 0
    model.generation_config = transformers.GenerationConfig(repetition_penalty=1.5, pad_token_id=0)
    processor = transformers.AutoProcessor.from_pretrained(tiny("vlm"))
    for part in (model, processor):
        part.save_pretrained(tmp_path)
    scene(0).save(tmp_path / "a.png")
    inputs = processor(text=["<image> a "], images=[[scene(0)]], return_tensors="pt")
    written = model.generate(**inputs, max_new_tokens=40, output_logits=True, return_dict_in_generate=True)
    chances = torch.cat(written.logits).log_softmax(1).gather(1, written.sequences[0, -40:, None])

    simulate(card := Card())
    ours = Models(Settings(vlm=str(tmp_path), precision="float32"), ModelCache()).vlm(under_test=False)
    ours.load()
    card.peak = weights = card.used
    ((_, reply),) = ours.answer([Question("a", [Picture(str(tmp_path / "a.png"))])], 40, SILENT)
    assert reply.confidence == pytest.approx(chances.mean().exp().item(), rel=1e-4)
    assert card.peak - weights < 40 * words * 4 / 2


@pytest.mark.long
def test_a_repair_on_a_small_old_card_learns_the_same_as_on_a_large_one(simulate, on, tmp_path, monkeypatch):
    trust_rows(monkeypatch)
    with Store(tmp_path / "cuda.db") as store:
        add_categories(open_session(store, "test"), seeded_clip(tmp_path / "clip")[2], colour=COLOURS)
    simulate(card := Card(capability=(7, 5)))
    flags = *vectors_only(tmp_path, 100, 24), "--method", "tower", "--steps", 2, "--rate", 0.001

    def trained(name):
        on("cuda", "repair", *flags, "--out", tmp_path / name, statuses=(0, 1))
        return weights_in(tmp_path / name) - weights_in(tmp_path / "clip")

    large = trained("large")
    card.capacity = card.peak / 2
    assert (trained("small") - large).norm() < 0.2 * large.norm() and card.times_full


def test_fine_tuning_on_a_small_card_learns_the_same_and_is_judged_in_the_precision_asked_for(
    simulate, on, tiny, tmp_path, monkeypatch
):
    simulate(card := Card())
    pool = save_all(tmp_path / "pool", {f"{number}.png": scene(number) for number in range(24)})
    np.save(tmp_path / "vectors.npy", np.random.default_rng(0).standard_normal((24, 24)))
    encoder = "--encoder", seeded_clip(tmp_path / "clip")[2]
    on("cuda", "images", "index", pool, *encoder, "--embeddings", tmp_path / "vectors.npy")
    model, dtypes, forward = ("--model", tiny("classifier"), "--precision", "float32"), set(), Classifier._forward
    monkeypatch.setattr(Classifier, "_forward", lambda own, inputs: dtypes.add(own.dtype) or forward(own, inputs))
    found = on("cuda", "images", "round", "all", "--expected", "LABEL_7", "--count", 20, *model)
    on("cuda", "label", "fail", *(test["id"] for test in found["tests"]))

    def trained(name):
        on("cuda", "images", "finetune", "--epochs", 2, *model, "--out", tmp_path / name)
        return weights_in(tmp_path / name) - weights_in(tiny("classifier"))

    large = trained("large")
    card.capacity = 0.7 * card.peak
    assert (trained("small") - large).norm() < 0.05 * large.norm() and card.times_full
    assert dtypes == {torch.float32}


def weights_in(folder):
    weights = load_file(f"{folder}/model.safetensors")
    return torch.cat([weights[name].flatten().float() for name in sorted(weights)])
