import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from PIL import Image, ImageOps

from multimon_core.api import Multimon
from multimon_core.settings import Settings
from support.captioned import read_lines
from support.captions import COLLIDING
from support.model_calls import image_vectors
from support.pictures import save_all, scene
from support.seeded import seeded_clip, seeded_pipeline
from support.teaching import teach

DEVICES = ("cuda", "cpu")


@pytest.fixture
def scenes(tmp_path):
    return save_all(tmp_path / "scenes", {f"{number}.png": scene(number) for number in range(12)})


@pytest.mark.parametrize("key", ["siglip", "clip", "dinov2"])
def test_image_vectors_agree_with_the_cpu(seeded, scenes, gap, key):
    paths = sorted(scenes.iterdir())
    # The GPU gets several batches, so that its two threads overlap.
    gpu, cpu = image_vectors(seeded(key), "cuda", paths * 50), image_vectors(seeded(key), "cpu", paths)
    assert gap("cosines", gpu[:12] @ gpu[:12].T, cpu @ cpu.T) < 1e-3
    distances = np.linalg.norm(gpu[:, None] - cpu, axis=2)
    assert distances.argmin(1).tolist() == list(range(12)) * 50
    assert distances.min(1).max() < 0.01


def outputs_on_both(on, scenes, encoder, *model):
    """What a model under test says of three images, on each device."""
    for path in sorted(scenes.iterdir())[3:]:
        path.unlink()
    # A seeded encoder would take the images for duplicates, so the pool gets vectors that lie far apart.
    np.save(vectors := scenes.with_name("vectors.npy"), np.eye(3, 512))
    for device in DEVICES:
        on(device, "images", "index", scenes, "--encoder", encoder, "--embeddings", vectors)
        tests = on(device, "images", "round", "shapes", "--count", 3, "--model", *model)["tests"]
        assert len(tests) == 3
        yield sorted(tests, key=lambda test: test["image"])


@pytest.mark.parametrize("key", ["resnet", "clip"])
def test_a_classifier_agrees_with_the_cpu(on, seeded, scenes, gap, key):
    gpu, cpu = outputs_on_both(on, scenes, seeded("clip"), seeded(key), "--classes", "circle, square, dog")
    assert [test["output"] for test in gpu] == [test["output"] for test in cpu]
    confidences = [[test["confidence"] for test in tests] for tests in (gpu, cpu)]
    assert gap("confidence", *confidences) < 0.02 * min(confidences[1])


def test_the_detector_agrees_with_the_cpu(on, seeded, scenes, gap):
    gpu, cpu = outputs_on_both(on, scenes, seeded("clip"), seeded("detr"))
    assert [test["output"] for test in gpu] == [test["output"] for test in cpu] and "zebra" in cpu[0]["output"]
    for part in ("score", "box"):
        # Boxes with nearly equal scores may change places.
        values = [np.sort([[box[part] for box in test["boxes"]] for test in tests], axis=1) for tests in (gpu, cpu)]
        assert gap(part, *values) < 0.01


def test_the_vision_language_model_gives_each_image_of_a_batch_its_own_caption(on, seeded, tmp_path):
    """The images differ in shape, so they are cut into different numbers of tiles and the batch is padded."""
    images = {"Red.": Image.new("RGB", (200, 50), "red"), "A blue wall.": Image.new("RGB", (200, 100), "blue")}
    folder = shutil.copytree(seeded("smolvlm"), tmp_path / "taught")
    processor = transformers.AutoProcessor.from_pretrained(folder)
    turn = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": Settings.question}]}
    prompt = processor.apply_chat_template([turn], add_generation_prompt=True)
    lessons = []
    for caption, image in images.items():
        whole = processor(text=f"{prompt} {caption}<end_of_utterance>", images=[image], return_tensors="pt")
        lessons.append((whole, len(processor(text=prompt, images=[image])["input_ids"][0])))
    model = transformers.AutoModelForImageTextToText.from_pretrained(folder, dtype=torch.float32)
    model.model.vision_model.requires_grad_(False)
    model.generation_config.eos_token_id = processor.tokenizer.convert_tokens_to_ids("<end_of_utterance>")
    teach(model, lessons, folder)

    pool = save_all(tmp_path / "pool", {f"{number}.png": image for number, image in enumerate(images.values())})
    on("cuda", "captions", "write", pool, "--model", folder, "--out", tmp_path / "captions.jsonl")
    assert [row["caption"] for row in read_lines(tmp_path / "captions.jsonl")] == list(images)


def test_fine_tuning_mends_a_topic(on, seeded, tmp_path):
    pool = save_all(tmp_path / "pool", {f"{number}.png": scene(number) for number in range(60)})
    np.save(tmp_path / "vectors.npy", np.random.default_rng(0).standard_normal((60, 512)))
    on("cuda", "images", "index", pool, "--encoder", seeded("clip"), "--embeddings", tmp_path / "vectors.npy")
    tests = on("cuda", "images", "round", "zebras", "--expected", "zebra", "--count", 60, "--model", seeded("resnet"))
    on("cuda", "label", "fail", *(test["id"] for test in tests["tests"]))
    result = on("cuda", "images", "finetune", "--epochs", 10, "--rate", 0.001, "--out", tmp_path / "fixed")
    assert (result["before"]["treated"]["rate"], result["after"]["treated"]["rate"]) == (0, 1)


def test_set_metrics_agree_with_the_cpu(on, gap, tmp_path):
    """The sets are larger than a GPU's tile."""
    rng = np.random.default_rng(0)
    np.save(tmp_path / "real.npy", rng.standard_normal((17_000, 16), np.float32))
    np.save(tmp_path / "drawn.npy", rng.standard_normal((17_000, 16), np.float32) + 0.3)
    gpu, cpu = (
        on(device, "imageset", tmp_path / "drawn.npy", "--reference", tmp_path / "real.npy") for device in DEVICES
    )
    for metric in ("precision", "recall", "density", "coverage"):
        assert gpu[metric] == cpu[metric]
    for metric in ("frechet", "kid", "cmmd"):
        assert gap(metric, gpu[metric], cpu[metric]) < 1e-4 * cpu[metric]


def test_disguised_copies_are_found(on, seeded, tmp_path):
    """A seeded encoder is no guide to copies, so the training set is small enough for pixels to compare all of it."""
    train = save_all(tmp_path / "train", {f"{number}.png": scene(number) for number in range(5)})
    copies = {"1-resized.jpg": scene(1).resize((70, 70)), "3-mirrored.jpg": ImageOps.mirror(scene(3))}
    generated = save_all(tmp_path / "generated", copies | {"new.png": scene(20)})
    encoder = seeded_clip(tmp_path / "clip")[2]
    card = on("cuda", "imageset", generated, "--train", train, "--encoder", encoder, "--features", seeded("dinov2"))
    found = {Path(copy["image"]).name: Path(copy["source"]).stem for copy in card["copies"]}
    assert found == {name: name[0] for name in copies}


def test_a_pipeline_draws_what_it_draws_on_the_cpu(on, seeded, gap, tmp_path):
    """A seed means the same noise on every device, so only the rounding of bfloat16 differs."""
    pipeline = seeded_pipeline(tmp_path / "pipeline")
    models = {"encoder": seeded("minilm"), "reference": seeded("minilm"), "verifier": seeded("verifier")}
    with Multimon(db=tmp_path / "cuda.db", device="cuda", **models) as multimon:
        multimon.label("keep", [pair["id"] for pair in multimon.score(COLLIDING[:3])["pairs"]])
    flags = "--generator", tmp_path / "pipeline", "--steps", 2, "--seeds", 1, "--controls", 0
    assert on("cuda", "pictures", "draw", *flags)["drawn"] == 6
    on("cuda", "sets", "export", tmp_path / "all.jsonl", "--all")
    ours, expected = [], []
    for row in read_lines(tmp_path / "all.jsonl"):
        noise = torch.Generator().manual_seed(int(row["seed"]))
        expected.append(pipeline(row[f"text_{row['drawn']}"], num_inference_steps=2, generator=noise).images[0])
        ours.append(Image.open(row["image"]))
    assert len(ours) == 6
    assert gap("levels of 255", np.array(ours), np.array(expected)) <= 16
