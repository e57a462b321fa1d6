"""A folder of photos with no captions."""

import base64
import io
import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

from multimon_core.errors import ModelError
from support.chat_server import send
from support.photographed import CLIP, add_categories, draw_photos
from support.pictures import drawn

SMALL_VLM = "HuggingFaceTB/SmolVLM-256M-Instruct"


def describe(request):
    """It tells the drawn photos apart by their colour and their width."""
    (address,) = (part["image_url"]["url"] for part in request["messages"][-1]["content"] if "image_url" in part)
    image = Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))).convert("RGB")
    red, _, blue = image.getpixel((image.width // 2, image.height // 2))
    colour, side = "red" if red > blue else "blue", ("left", "right")[image.width % 2]
    return f"In this image we can see a {colour} ball on the {side} of a table."


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "holiday").mkdir()
    draw_photos(tmp_path / "holiday", 8).unlink()
    return tmp_path / "holiday"


@pytest.fixture
def vlm(chat_server):
    chat_server.answer = describe
    return "--vlm", "openai:captioner", "--llm-url", chat_server.url


def rows_of(written):
    return [json.loads(line) for line in Path(written["table"]).read_text().splitlines()]


def test_one_command_captions_and_scrapes_and_every_result_says_so(cli, folder, vlm, chat_server, tmp_path):
    (folder / "torn.jpg").write_bytes(b"no image")
    before = sorted(folder.iterdir())
    result = cli("scrape", folder, *vlm, "--threshold", 0.7)
    (written,) = result["written_captions"]
    assert (written["captions"], written["left_out"], len(chat_server.requests)) == (8, 1, 8)
    assert "model-written" in written["caveat"] and "captioner" in written["caveat"]
    assert result["pairs"] and all(Path(pair["image_a"]).parent == folder for pair in result["pairs"])
    assert sorted(folder.iterdir()) == before and len(rows_of(written)) == 9

    cli("export", tmp_path / "report.html", "--all")
    assert f"<aside>{folder} has only photos. {written['caveat']}" in (tmp_path / "report.html").read_text()
    assert json.loads((tmp_path / "report.html.manifest.json").read_text())["written_captions"] == [written]
    # The table does not lose its origin when it is named itself.
    assert cli("scrape", written["table"], "--session", "other")["written_captions"] == [written]


def test_no_photo_is_captioned_twice_after_a_failure_or_in_another_session(cli, multimon, folder, vlm, chat_server):
    def fail_after_three(request):
        return describe(request) if len(chat_server.requests) <= 3 else lambda handler: send(handler, 401, b"{}")

    chat_server.answer = fail_after_three
    with pytest.raises(ModelError, match="refused the key"):
        multimon.scrape(folder, vlm=vlm[1], llm_url=vlm[3], in_flight=1)
    chat_server.answer = describe
    chat_server.requests.clear()
    assert cli("scrape", folder, *vlm, "--session", "other")["written_captions"][0]["captions"] == 8
    assert len(chat_server.requests) == 5


def test_harm_takes_a_folder_and_keeps_its_other_columns(cli, multimon, folder, vlm):
    lines = ["file_name,shop", *(f"{photo.name},north" for photo in folder.iterdir())]
    (folder / "metadata.csv").write_text("\n".join(lines))
    add_categories(multimon.session, CLIP, colour=("red", "blue"))
    result = cli("harm", folder, *vlm)
    assert result["overall"]["n"] and result["written_captions"]["caveat"] in result["warnings"]
    assert rows_of(result["written_captions"])[0]["caption"] == "A blue ball on the left of a table."
    assert {row["shop"] for row in rows_of(result["written_captions"])} == {"north"}


def test_captions_that_a_folder_has_are_used_and_no_model_is_asked(cli, folder, vlm, chat_server):
    for photo in list(folder.iterdir()):
        photo.with_suffix(".txt").write_text(f"A {photo.name.partition('-')[0]} ball on a table.")
    result = cli("scrape", folder, *vlm)
    assert (result["texts"], result["written_captions"], chat_server.requests) == (2, [], [])


def test_with_no_model_the_error_says_what_is_needed(cli, folder):
    assert "--vlm" in cli("scrape", folder, "--vlm", "none", status=2)["error"]


@pytest.mark.long
def test_a_real_model_writes_the_captions(cli, shared, tmp_path):
    (folder := tmp_path / "photos").mkdir()
    shutil.copy(shared / "flickr8k" / "images" / "1001773457_577c3a7d70.jpg", folder / "a.jpg")
    drawn().save(folder / "b.png")
    (written,) = cli("scrape", folder, "--vlm", SMALL_VLM, "--device", "cpu")["written_captions"]
    dogs, circle = (row["caption"].lower() for row in rows_of(written))
    assert written["model"] == SMALL_VLM and "dog" in dogs and "red" in circle
