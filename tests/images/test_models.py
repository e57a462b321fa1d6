"""The models under test, with real weights."""

import json

import numpy as np
import open_clip
import pytest
import timm
import torch
from PIL import Image

from multimon_core.api import Multimon
from multimon_core.errors import InputError, ModelError
from multimon_core.jobs.work import Work
from multimon_core.media.pictures import Picture
from multimon_core.models.model_cache import ModelCache, Models
from multimon_core.progress import SILENT
from multimon_core.settings import ENGLISH_MODELS, Settings
from multimon_core.vision.captioner import Captioner
from multimon_core.vision.intake import required
from support.models import open_image_encoder
from support.pictures import drawn

CPU = torch.device("cpu")


def look(name, *paths, **settings):
    subject = Models(Settings(model=name, device="cpu", **settings), ModelCache()).under_test()
    return [output for batch in subject.predict([Picture(str(path)) for path in paths], SILENT) for output in batch]


@pytest.fixture
def circle(tmp_path):
    drawn(size=(300, 200)).save(tmp_path / "circle.png")
    return tmp_path / "circle.png"


def test_a_timm_classifier_answers_as_timm_does(circle):
    model = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    chance, index = model(transform(Image.open(circle))[None]).softmax(-1)[0].max(0)
    (output,) = look("timm/resnet18.a1_in1k", circle)
    assert (output.class_index, output.confidence) == (index, pytest.approx(chance.item(), abs=1e-4))
    assert output.text == timm.data.ImageNetInfo().index_to_description(int(index))


def test_a_detector_finds_and_places_objects(shared):
    records = map(json.loads, (shared / "coco/images.jsonl").read_text().splitlines())
    record = next(record for record in records if record["objects"] == ["zebra"])
    (output,) = look("facebook/detr-resnet-50", shared / "coco" / record["image"])
    label, score, left, top, right, bottom = output.boxes[0]
    assert label == "zebra" and "zebra" in output.text and score > 0.9
    assert 0 <= left < right <= 1 and 0 <= top < bottom <= 1 and right - left > 0.1


@pytest.mark.long
def test_a_captioner_says_what_it_sees(circle, session):
    settings = Settings(model="HuggingFaceTB/SmolVLM-256M-Instruct", device="cpu", question="What colour is the shape?")
    work = Work(session, settings, ModelCache(), SILENT, 0)
    (output,) = Captioner.under_test(work).caption(list(required(work, [Picture(str(circle))]).values()), "").values()
    assert "red" in output.text.lower() and 0 < output.confidence <= 1


def test_an_encoder_classifies_zero_shot(circle):
    assert look(Settings.encoder, circle, classes="blue square, red circle, dog")[0].text == "red circle"
    with pytest.raises(InputError, match="--classes"):
        look(Settings.encoder, circle)


def test_a_list_of_two_names_gives_two_classes(db):
    with Multimon(db=db, model=Settings.encoder, classes=["cat", "dog"]) as multimon:
        assert list(Models(multimon.settings, ModelCache()).under_test().classes) == ["cat", "dog"]


def test_open_clip_images_match_the_library(circle, tmp_path):
    model, _, transform = open_clip.create_model_and_transforms("ViT-S-32-alt")
    torch.save(model.state_dict(), tmp_path / "w.pt")
    (vectors,) = open_image_encoder(f"open_clip:ViT-S-32-alt/{tmp_path / 'w.pt'}", CPU).predict(
        [Picture(str(circle))], SILENT
    )
    expected = model.eval().encode_image(transform(Image.open(circle))[None], normalize=True).detach().numpy()
    np.testing.assert_allclose(np.stack(vectors), expected, atol=1e-5)


def test_a_server_gets_the_image_and_only_its_own_key(session, circle, chat_server, monkeypatch):
    monkeypatch.setenv("MULTIMON_LLM_KEY", "another")
    monkeypatch.setenv("MULTIMON_MODEL_KEY", "own")
    chat_server.answer = lambda _: "A red disc."
    work = Work(session, Settings(model="openai:eyes", model_url=chat_server.url), ModelCache(), SILENT, 0)
    outputs = Captioner.under_test(work).caption(list(required(work, [Picture(str(circle))]).values()), "asking")
    assert [output.text for output in outputs.values()] == ["A red disc."]
    assert chat_server.requests[0]["messages"][0]["content"][0]["image_url"]["url"].startswith(
        "data:image/jpeg;base64,"
    )
    assert chat_server.keys == ["Bearer own"]


def test_a_function_may_give_boxes_and_its_faults_are_named(circle, tmp_path):
    (tmp_path / "m.py").write_text(
        "boxed = lambda image: {'text': 'a disc', 'boxes': [('disc', 0.9, 75, 50, 225, 150)]}\n"
        "raising = lambda image: 1 / 0\nboasting = lambda image: ('a disc', 97)"
    )
    assert look(f"python:{tmp_path}/m.py:boxed", circle)[0].boxes == [("disc", 0.9, 0.25, 0.25, 0.75, 0.75)]
    for name, cause in (("raising", "ZeroDivisionError"), ("boasting", "from 0 to 1"), ("absent", "Cannot load")):
        with pytest.raises(ModelError, match=cause):
            look(f"python:{tmp_path}/m.py:{name}", circle)


def test_a_text_model_is_refused(circle):
    with pytest.raises(InputError, match="no classifier, detector or captioner"):
        look(ENGLISH_MODELS["reference"], circle)
