"""A model's files are data. Neither a pickle nor a module in them is ever run."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from huggingface_hub import snapshot_download

from multimon_core.settings import ENGLISH_MODELS
from support.seeded import seeded_clip


class Payload:
    def __init__(self, marker):
        self._marker = marker

    def __reduce__(self):
        return os.mkdir, (str(self._marker),)


@pytest.fixture
def marker(tmp_path):
    yield tmp_path / "it ran"
    assert not (tmp_path / "it ran").exists()


@pytest.fixture
def embed(cli, corpus, tmp_path):
    return lambda encoder: cli("embed", corpus, "--out", tmp_path / "out.npy", "--encoder", encoder, status=3)["error"]


def test_a_pickle_in_a_checkpoint(embed, marker, tmp_path):
    folder = seeded_clip(tmp_path / "clip")[2]
    (folder / "model.safetensors").unlink()
    torch.save({"weights": Payload(marker)}, folder / "pytorch_model.bin")
    assert "could run code" in embed(folder)
    assert "could run code" in embed(f"open_clip:ViT-S-32-alt/{folder / 'pytorch_model.bin'}")


def test_a_pickle_in_a_file_of_vectors(cli, marker, tmp_path):
    np.save(tmp_path / "vectors.npy", np.array([[Payload(marker)]], dtype=object))
    assert "not a whole .npy file of numbers" in cli("search", tmp_path / "vectors.npy", status=2)["error"]


def test_a_models_own_code(embed, marker, tmp_path):
    (tmp_path / "own.py").write_text(f"import os\nos.mkdir({str(marker)!r})")
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    assert "custom code" in embed(tmp_path)


def test_a_module_of_a_sentence_encoder(embed, marker, tmp_path):
    source = snapshot_download(ENGLISH_MODELS["reference"], allow_patterns=["*.json", "*.txt", "model.safetensors"])
    folder = Path(shutil.copytree(source, tmp_path / "sentences"))
    (folder / "own.py").write_text(f"import os\nos.mkdir({str(marker)!r})\nclass Module: pass")
    modules = json.loads((folder / "modules.json").read_text())
    (folder / "modules.json").write_text(json.dumps([*modules[:-1], modules[-1] | {"type": "own.Module"}]))
    assert "Cannot load the encoder" in embed(folder)


def test_truncated_weights_say_how_to_get_them_again(embed, tmp_path):
    weights = seeded_clip(tmp_path / "clip")[2] / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-1000])
    assert "weights are damaged" in embed(weights.parent)
