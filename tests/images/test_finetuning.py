import numpy as np
import pytest
import torch
import transformers

from multimon_core.config.paths import file_sha256
from multimon_core.images import finetuning
from multimon_core.images.pool_queries import pool_rows
from multimon_core.images.queries import ImageSource, add_test
from multimon_core.images.topics import ensure_topic
from multimon_core.media.outputs import Output
from multimon_core.store.images import get_images
from support.pictures import drawn


@pytest.fixture
def original(tmp_path):
    """A small transformers classifier that calls everything green."""
    torch.manual_seed(0)
    sizes = {"image_size": 16, "patch_size": 8, "hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = transformers.ViTConfig(num_hidden_layers=1, id2label=dict(enumerate(("red", "green", "blue"))), **sizes)
    model = transformers.ViTForImageClassification(config)
    model.classifier.bias.data[1] = 1
    model.save_pretrained(tmp_path / "original")
    transformers.ViTImageProcessor(size={"height": 16, "width": 16}).save_pretrained(tmp_path / "original")
    return tmp_path / "original"


def test_the_fix_is_judged_on_images_that_it_never_saw(multimon, cli, original, tmp_path, monkeypatch):
    lines = ["image,label"]
    for number in range(150):
        colour = ("red", "green", "blue")[0 if number < 40 else 2 if number < 50 else 1]
        drawn("square", (number, number, number), colour).save(tmp_path / f"{number}.png")
        lines.append(f"{number}.png,{colour}")
    (tmp_path / "t.csv").write_text("\n".join(lines))
    vectors = np.random.default_rng(0).standard_normal((150, 768))
    vectors[20:30] = vectors[10:20]
    np.save(tmp_path / "v.npy", vectors)
    cli("images", "index", tmp_path / "t.csv", "--embeddings", tmp_path / "v.npy")
    command = "images", "finetune", "--model", original, "--epochs", 15, "--rate", 0.01, "--topic", "reds", "--out"
    session = multimon.session
    reds, blues = ensure_topic(session, "reds", "red"), ensure_topic(session, "blues", "blue")
    assert "too few" in cli(*command, tmp_path / "fixed", status=2)["error"]
    images = get_images(session.store, [row.image_id for row in pool_rows(session)][:50])
    ids = [
        add_test(session, reds if n < 40 else blues, image, Output("green"), ImageSource.ADAPTIVE)
        for n, image in enumerate(images)
    ]
    multimon.label("fail", ids)

    splits, split_images = [], finetuning.split_images
    monkeypatch.setattr(finetuning, "split_images", lambda *given: splits.append(split_images(*given)) or splits[-1])
    weights = file_sha256(original / "model.safetensors")
    result = cli(*command, tmp_path / "fixed")
    assert (result["before"]["treated"]["rate"], result["after"]["treated"]["rate"]) == (0, 1)
    assert (result["before"]["untreated"]["rate"], result["after"]["untreated"]["rate"]) == (1, 1)
    assert result["after"]["control"]["n"] == 10
    trained = vectors[[*(example.row for example in splits[0].train), *splits[0].replay]]
    held = vectors[[example.row for group in splits[0].held_out.values() for example in group]]
    assert not (trained[:, None] == held).all(2).any()

    for taken in (original, original / "inside", tmp_path / "fixed"):
        cli(*command, taken, status=2)
    assert file_sha256(original / "model.safetensors") == weights
