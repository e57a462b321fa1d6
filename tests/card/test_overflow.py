"""A model that overflows in float16 goes on in float32. If float16 was asked for it fails, and nothing is kept."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.torch import load_file, save_file

from multimon_core.errors import NotFiniteError
from multimon_core.media.pictures import Picture
from multimon_core.models.embedding_cache import embed
from multimon_core.models.generators import Style
from multimon_core.models.interfaces import Question
from multimon_core.models.model_cache import ModelCache, Models
from multimon_core.progress import Progress
from multimon_core.settings import Settings
from multimon_core.text.chat import Request
from support.card import Card
from support.pictures import save_all, scene

# A T4, which lacks bfloat16, so that every role computes in float16.
OLD = (7, 5)
CHAT = [{"role": "user", "content": "a dog"}]


def _outputs(model, picture, progress):
    return [(one.text, one.confidence) for batch in model.predict([picture], progress) for one in batch]


# For each role: its setting, a weight that is scaled past float16, and what it is asked.
ROLES = {
    "encoder, CLIP": (
        "encoder",
        "token_embedding",
        lambda models, _, progress: embed(models.encoder(), ["a"], progress).tolist(),
    ),
    "verifier": (
        "verifier",
        "word_embeddings",
        lambda models, _, progress: models.verifier().contradiction([("a", "dog")], progress),
    ),
    "fluency": ("fluency", "embed_tokens", lambda models, _, progress: models.fluency().surprise(["a dog"], progress)),
    "llm": (
        "llm",
        "embed_tokens",
        lambda models, _, progress: list(models.language_model().complete([Request(CHAT, 3)], progress)),
    ),
    "vlm": (
        "vlm",
        "embed_tokens",
        lambda models, picture, progress: list(models.vlm(False).answer([Question("a", [picture])], 3, progress)),
    ),
    "classifier": ("model", "embedder.convolution", lambda models, *given: _outputs(models.under_test(), *given)),
    "detector": ("detector", "input_projection.weight", lambda models, *given: _outputs(models.detector(), *given)),
    "generator": (
        "generator",
        "decoder.conv_in.weight",
        lambda models, _, progress: list(models.generator().draw([("a", 0)], Style(1), progress)),
    ),
}


class Noting(Progress):
    def __init__(self):
        self.notes = []

    def note(self, message):
        self.notes.append(message)


def overflowing(checkpoint, weight, folder):
    for file in Path(shutil.copytree(checkpoint, folder)).rglob("*.safetensors"):
        weights = {name: value * (1e8 if weight in name else 1) for name, value in load_file(file).items()}
        save_file({name: value.clone() for name, value in weights.items()}, file, {"format": "pt"})
    return str(folder)


@pytest.mark.parametrize("role", ROLES)
def test_no_role_gives_an_answer_that_overflowed(simulate, tiny, tmp_path, role):
    setting, weight, ask = ROLES[role]
    name = ("local:" if role == "llm" else "") + overflowing(tiny(role), weight, tmp_path / "model")
    picture, progress = Picture(str(save_all(tmp_path / "photos", {"a.png": scene(0)}) / "a.png")), Noting()
    simulate(Card(capability=OLD))

    def answer(precision):
        return ask(Models(Settings(precision=precision, **{setting: name}), ModelCache()), picture, progress)

    with pytest.raises(NotFiniteError, match="--precision float32"):
        answer("float16")
    assert answer("auto") == answer("float32")
    assert progress.notes == [f"{name} overflows in float16, so it goes on in float32, which is slower."]


def test_an_overflow_leaves_no_output_behind(simulate, on, tiny, tmp_path):
    simulate(Card())
    pool = save_all(tmp_path / "pool", {"a.png": scene(0)})
    np.save(tmp_path / "vectors.npy", np.ones((1, 512)))
    on(
        "cuda",
        "images",
        "index",
        pool,
        "--encoder",
        tiny("images, open_clip"),
        "--embeddings",
        tmp_path / "vectors.npy",
    )
    model = overflowing(tiny("detector"), ROLES["detector"][1], tmp_path / "model")
    for _ in range(2):
        failed = on("cuda", "images", "round", "all", "--model", model, "--precision", "float16", statuses=(3,))
        assert "not finite" in failed["error"]
    assert on("cuda", "images", "list")["tests"] == []
