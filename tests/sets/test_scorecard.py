import hashlib
import json
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import open_clip
import pytest
import torch
import transformers
from PIL import Image, ImageOps
from torch_fidelity import feature_extractor_inceptionv3 as fidelity
from torchmetrics.image.fid import _compute_fid

from multimon_core.jobs import queue
from multimon_core.models.vision import inception
from multimon_core.sets import clipscore
from multimon_core.sets.jobs import CONTAMINATION, IMAGESET
from multimon_core.settings import Settings
from multimon_core.store.jobs import get_job
from multimon_core.store.sessions import copy_session
from multimon_core.triage.actions import delete_session
from support.captioned import read_lines, write_lines
from support.chat_server import send, serving
from support.made_up import HOSTILE
from support.pictures import drawn, save_all, scene
from support.processes import work_off
from support.seeded import seeded_clip
from support.vectors import CPU


@pytest.fixture
def shapes(drawn_pool):
    files = sorted(drawn_pool.parent.glob("*.png"))
    return [{"image": str(f), "prompt": "a {1} {0} on {2}".format(*f.stem.split("-"))} for f in files]


@pytest.fixture
def tiny(tmp_path):
    return seeded_clip(tmp_path / "clip")


def test_shuffled_prompts_fail_and_the_worst_come_first(cli, shapes, tmp_path):
    right = write_lines(tmp_path / "right.jsonl", shapes)
    wrong = [row | {"prompt": other["prompt"]} for row, other in zip(shapes, shapes[::-1], strict=True)]
    good, bad = cli("imageset", right, write_lines(tmp_path / "wrong.jsonl", wrong))["sets"]
    assert (good["failures"], bad["failures"], good["frechet"]) == ([], ["prompt"], None)
    assert good["off_prompt"] < 0.1 < 0.5 < bad["off_prompt"]
    assert good["alignment"] > bad["intervals"]["alignment"]["high"] and "siglip" in good["encoder"]
    cosines = [case["alignment"] for case in bad["worst"]]
    assert cosines == sorted(cosines) and np.mean(cosines) == pytest.approx(bad["alignment"])
    assert [one["name"] for one in cli("sets", "findings", "wrong")["sets"]] == ["wrong"]


def test_a_prompt_in_a_blind_spot_is_not_trusted(scraped, cli, shapes, tmp_path):
    prompts = "A goat is walking up the stairs.", "a red circle"
    rows = [row | {"prompt": prompt} for row, prompt in zip(shapes, prompts, strict=False)]
    card = cli("imageset", write_lines(tmp_path / "set.jsonl", rows))
    (case,) = scraped.set_cases("show:untrusted")
    assert (card["untrusted"], case["prompt"], case["twin"]) == (1, prompts[0], "A goat is walking down the stairs.")
    assert case["blind_to"] in {category["name"] for category in scraped.categories()}
    assert cli("imageset", write_lines(tmp_path / "plain.jsonl", rows[1:]))["untrusted"] == 0


def test_disguised_copies_are_found_shown_and_exported(multimon, cli, tmp_path):
    train = save_all(tmp_path / "train", {f"{n}.png": scene(n) for n in range(9)} | {"sky.png": drawn(colour="white")})
    copies = {
        "0-<b>.png": scene(0),
        "1-resized.jpg": scene(1).resize((70, 70)),
        "2-cropped.png": scene(2).crop((8, 3, 122, 88)),
        "3-mirrored.jpg": ImageOps.mirror(scene(3)),
    }
    others = {"new.png": scene(20), "pale.png": drawn(colour="#fefefe")}
    generated = save_all(tmp_path / "generated", copies | others)
    (generated / "broken.png").write_text("no")
    card = cli("imageset", generated, "--train", train, "--reference", train, "--features", "dinov2")
    found = {Path(copy["image"]).name: Path(copy["source"]).stem for copy in card["copies"]}
    assert found == {name: name[0] for name in copies}
    assert (card["failures"], card["skipped"], card["features"]) == (["originality"], 1, "facebook/dinov2-small")
    assert card["copied"] == pytest.approx(4 / 6)
    check = cli("contamination", generated, "--train", train, "--features", "dinov2")
    assert (check["contaminated"], check["n"]) == (4, 6)

    cli("sets", "remove", check["id"])
    cli("label", "reject", card["copies"][-1]["id"])
    cli("note", card["copies"][0]["id"], HOSTILE[5])
    again = cli("imageset", generated, "--train", train, "--features", "dinov2")
    assert [copy["label"] for copy in again["copies"]] == [None, None, None, "reject"]
    assert cli("sets", "export", tmp_path / "cases.csv")["written"] == 3
    cli("sets", "export", tmp_path / "report.html")
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append(tag)
    parser.feed(page := (tmp_path / "report.html").read_text())
    assert (tags.count("img"), tags.count("script"), "Not measured" in page, "circle" in tags) == (6, 0, True, True)

    twin = copy_session(multimon.session, "twin")
    delete_session(multimon.session)
    assert all(case["image"] and case["source"] for case in cli("sets", "list", "--session", twin.name)["cases"])


def test_a_relative_features_folder_is_found_from_anywhere(session, tiny, tmp_path, monkeypatch):
    save_all(tmp_path / "set", {f"{n}.png": scene(n) for n in range(6)})
    monkeypatch.chdir(tmp_path)
    args = IMAGESET.arguments(generated=("set",), reference="set", features=Path(tiny[2]).name)
    job_id = queue.create_job(session, IMAGESET, args, Settings(inception="none"))
    monkeypatch.chdir(tmp_path / "set")
    work_off(session)
    assert get_job(session.store, job_id).result["features"] == str(tiny[2])


@pytest.mark.parametrize("word", ["encoder", "dinov2", "DINOv2"])
def test_a_word_for_features_is_never_taken_for_a_folder(session, tmp_path, monkeypatch, word):
    for name in (word, "mine", "theirs"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path)
    args = CONTAMINATION.arguments(benchmark="mine", train="theirs", features=word)
    stored = get_job(session.store, queue.create_job(session, CONTAMINATION, args, Settings())).arguments
    assert (stored["features"], stored["train"]) == (word, str(tmp_path / "theirs"))


def test_texts_that_a_training_set_repeats(cli, tmp_path):
    quoted = "Which of the four rivers on the old map runs from the northern lake down to the harbour?"
    benchmark = ["How many legs does a spider have?", quoted, "What is the capital of Peru?", "A cat sleeps."]
    train = ["how many legs does a spider have", f"Quiz, part two. {quoted} Answer: the Elm.", "A dog barks."]
    train += [f"What is the capital of {land}?" for land in ("Chad", "Mali", "Cuba")]
    for name, texts in (("benchmark.txt", benchmark), ("train.txt", train)):
        (tmp_path / name).write_text("\n".join(texts))
    result = cli("contamination", tmp_path / "benchmark.txt", "--train", tmp_path / "train.txt")
    assert {copy["text"]: copy["source_text"] for copy in result["copies"]} == dict(
        zip(benchmark[:2], train, strict=False)
    )


def test_clipscore_follows_its_definition_and_no_other_model_gets_its_name(cli, shapes, tiny, tmp_path, monkeypatch):
    model, tokenizer, folder = tiny
    rows = [row | {"references": ["a shape", "the picture"]} for row in shapes[:6]]
    command = "imageset", write_lines(tmp_path / "set.jsonl", rows), "--encoder", folder, "--clip", folder
    assert "would not be CLIPScore" in cli(*command, status=2)["error"]
    monkeypatch.setattr(clipscore, "_check_weights", lambda *_: None)
    texts = [f"A photo depicts {text}" for text in (*(row["prompt"] for row in rows), *rows[0]["references"])]
    pixels = transformers.CLIPImageProcessor()([Image.open(row["image"]) for row in rows], return_tensors="pt")
    with torch.no_grad():
        # Turned so that the seeded cosines are above zero, where the score is not simply clipped.
        inputs = tokenizer(texts, padding=True, return_tensors="pt") | pixels
        model.visual_projection.weight *= model(**inputs).logits_per_image.mean().sign()
        model.save_pretrained(folder)
        output = model(**inputs)
    scores = 2.5 * (output.image_embeds * output.text_embeds[:6]).sum(1).clamp(min=0)
    nearest = (output.text_embeds[:6] @ output.text_embeds[6:].T).amax(1).clamp(min=0)
    card = cli(*command)
    assert card["clipscore"] == pytest.approx(float(scores.mean()), rel=1e-4) and card["clipscore"] > 0
    assert card["refclipscore"] == pytest.approx(float((2 * scores * nearest / (scores + nearest)).mean()), rel=1e-4)
    missing = cli(*command[:-1], tmp_path / "nowhere")
    assert missing["clipscore"] is None and any("could not be loaded" in m["reason"] for m in missing["not_measured"])


def test_clipscore_knows_openai_s_weights_and_catches_wrong_prompts(cli, shapes, tiny, tmp_path, monkeypatch):
    right = [row | {"references": [row["prompt"]]} for row in (shapes[0], shapes[-1])]
    wrong = [row | {"prompt": "two dogs on a sofa"} for row in right]
    sets = write_lines(tmp_path / "right.jsonl", right), write_lines(tmp_path / "wrong.jsonl", wrong)
    command = "imageset", *sets, "--encoder", tiny[2], "--clip", Settings.clip
    good, bad = cli(*command)["sets"]
    assert good["clipscore"] > 1.3 * bad["clipscore"] and good["refclipscore"] > 1.3 * bad["refclipscore"]
    # The same architecture, with either tower a little off, as after fine-tuning.
    real = clipscore.signature
    for tower in ([[0.005], [0]], [[0], [0.005]]):
        monkeypatch.setattr(clipscore, "signature", lambda *arguments, by=tower: real(*arguments) + by)
        assert "would not be CLIPScore" in cli(*command, status=2)["error"]


@pytest.mark.long
def test_clipscore_refuses_other_weights_of_its_architecture(cli, shapes, tiny, tmp_path):
    model, checkpoint = open_clip.create_model("ViT-B-32-quickgelu", "openai"), tmp_path / "copy.pt"
    command = "imageset", write_lines(tmp_path / "set.jsonl", shapes[:2]), "--encoder", tiny[2], "--clip"
    torch.save(model.state_dict(), checkpoint)
    assert cli(*command, f"open_clip:ViT-B-32-quickgelu@openai/{checkpoint}")["clipscore"] > 0.5
    torch.manual_seed(0)
    model.visual.proj.data += 0.1 * model.visual.proj.std() * torch.randn_like(model.visual.proj)
    torch.save(model.state_dict(), checkpoint)
    assert "not be CLIPScore" in cli(*command, f"open_clip:ViT-B-32-quickgelu@openai/{checkpoint}", status=2)["error"]


@pytest.mark.long
def test_clipscore_on_the_real_weights(cli, shapes, tiny, tmp_path):
    rows, architecture = shapes[:6], "ViT-B-32-quickgelu"
    model, _, transform = open_clip.create_model_and_transforms(architecture, "openai")
    pixels = torch.stack([transform(Image.open(row["image"])) for row in rows])
    tokens = open_clip.get_tokenizer(architecture)([f"A photo depicts {row['prompt']}" for row in rows])
    with torch.no_grad():
        cosines = torch.cosine_similarity(model.eval().encode_image(pixels), model.encode_text(tokens))
    card = cli("imageset", write_lines(tmp_path / "set.jsonl", rows), "--encoder", tiny[2], "--clip", Settings.clip)
    assert card["clipscore"] == pytest.approx(2.5 * float(cosines.mean()), rel=1e-4) and card["clipscore"] > 0.5


@pytest.mark.long
def test_fid_needs_the_standard_weights_and_agrees_with_the_library(cli, tiny, tmp_path, monkeypatch):
    torch.manual_seed(0)
    with monkeypatch.context() as patch:
        patch.setattr(fidelity, "load_state_dict_from_url", lambda *_, **__: None)
        patch.setattr(fidelity.FeatureExtractorInceptionV3, "load_state_dict", lambda *_: None)
        network = fidelity.FeatureExtractorInceptionV3("seeded", ["2048"])
    for weight in (parameter for parameter in network.parameters() if parameter.dim() == 4):
        torch.nn.init.kaiming_normal_(weight)
    torch.save(network.state_dict(), weights := tmp_path / "weights.pth")
    sets = [{f"{n}.png": scene(n, (60, 40)) for n in range(start, start + 6)} for start in (0, 6)]
    command = "imageset", save_all(tmp_path / "a", sets[0]), "--reference", save_all(tmp_path / "b", sets[1])
    command += "--encoder", tiny[2]
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "torch"))
    card = cli(*command)
    assert card["fid"] is None and card["frechet"] > 0
    assert "not the standard Inception weights" in cli(*command, "--inception", weights, status=2)["error"]

    with serving(lambda handler: send(handler, 200, weights.read_bytes())) as url:
        monkeypatch.setattr(fidelity, "URL_INCEPTION_V3", url)
        assert "Cannot download" in cli(*command, "--inception", "download", status=3)["error"]
        monkeypatch.setattr(inception, "SHA256", hashlib.sha256(weights.read_bytes()).hexdigest())
        card = cli(*command, "--inception", "download")
    resized = [np.array(image.resize((299, 299), Image.Resampling.BICUBIC)) for one in sets for image in one.values()]
    features = network(torch.from_numpy(np.stack(resized)).permute(0, 3, 1, 2))[0].double()
    # Twelve points span few directions, and the library's matrix root is far quicker in those.
    features = features @ torch.linalg.svd(features, full_matrices=False)[2].T
    expected = _compute_fid(*(part for side in features.split(6) for part in (side.mean(0), side.T.cov())))
    assert card["fid"] == pytest.approx(float(expected), rel=1e-4)
    blank = save_all(tmp_path / "blank", {f"{n}.png": Image.new("RGB", (60, 40), (n, n, n)) for n in range(6)})
    assert cli("imageset", blank, *command[2:])["fid"] > 3 * card["fid"]


def test_real_inception_weights(shapes):
    if not (weights := inception.find_weights("auto")):
        pytest.skip("the standard Inception weights are not in PyTorch's cache")
    from multimon_core.media.pictures import Picture

    first, near, far = inception.Inception(weights, CPU).predict_batch(
        [Picture(shapes[n]["image"]) for n in (0, 4, -1)]
    )
    assert first.shape == (2048,) and np.linalg.norm(first - near) < np.linalg.norm(first - far)


@pytest.mark.parametrize("layout", ["metadata.jsonl", "sidecars", "table"])
def test_prompts_are_found_wherever_generators_leave_them(cli, tiny, tmp_path, layout):
    source = folder = save_all(tmp_path / "set", {"1.png": scene(1), "2.png": scene(2)})
    prompts = {"1.png": "one; first", "2.png": "two"}
    if layout == "sidecars":
        for name, prompt in prompts.items():
            (folder / name).with_suffix(".txt").write_text(f"{prompt}\r\n", encoding="utf-8-sig")
    elif layout == "table":
        (source := folder / "set.csv").write_text('My run\n\nPrompt;Image\n"one; first";1.png\ntwo;2.png\n', "utf-16")
    else:
        write_lines(folder / layout, [{"file_name": name, "text": prompt} for name, prompt in prompts.items()])
    cli("imageset", source, "--encoder", tiny[2])
    cli("sets", "export", tmp_path / "out.jsonl", "--all")
    assert {Path(row["image"]).name: row["prompt"] for row in read_lines(tmp_path / "out.jsonl")} == prompts
    assert json.loads((tmp_path / "out.jsonl.manifest.json").read_text())["sets"][0]["images"] == 2


def test_real_photos_of_other_subjects_are_not_called_poor(cli, shared):
    card = cli("imageset", shared / "coco/images.siglip.npy", "--reference", shared / "imagenette/images.siglip.npy")
    assert card["verdicts"]["quality"]["reason"].startswith("poor images or other subjects, which cannot be told apart")
