import numpy as np
import pytest
from PIL import Image

from multimon_core.errors import InputError
from multimon_core.images.tree_file import read_suite
from multimon_core.media.pictures import BrokenImage, decode
from multimon_core.readers.pool import read_pool
from support.pictures import as_bytes, drawn, write_shard


def transparent_palette():
    image = Image.new("P", (8, 8))
    image.putpalette([0, 0, 0])
    return as_bytes(image, transparency=0)


@pytest.mark.parametrize(
    ("data", "colour"),
    [
        (as_bytes(Image.new("L", (8, 8), 90), "JPEG"), (90, 90, 90)),
        (as_bytes(Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "JPEG"), (255, 0, 0)),
        (as_bytes(Image.new("RGBA", (8, 8), (0, 0, 255, 0))), (255, 255, 255)),
        (as_bytes(Image.new("LA", (8, 8), (0, 128))), (127, 127, 127)),
        (transparent_palette(), (255, 255, 255)),
        (as_bytes(Image.fromarray(np.full((8, 8), 0x4040, np.uint16))), (64, 64, 64)),
        (as_bytes(Image.new("I;16B", (8, 8), 0x4040), "TIFF"), (64, 64, 64)),
        (as_bytes(Image.new("F", (8, 8), 0.5), "TIFF"), (127, 127, 127)),
        (as_bytes(Image.new("RGB", (8, 8), (10, 200, 30)), "WEBP", lossless=True), (10, 200, 30)),
    ],
    ids=["grey", "cmyk", "alpha", "grey alpha", "palette", "16-bit png", "16-bit tiff", "float", "webp"],
)
def test_every_mode_gives_its_true_colour(data, colour):
    assert decode(data, "x").getpixel((4, 4)) == pytest.approx(colour, abs=2)


@pytest.mark.parametrize("format", ["JPEG", "WEBP", "PNG"])
def test_a_photo_is_turned_upright(format):
    image, exif = Image.new("RGB", (64, 32), "blue"), Image.Exif()
    image.paste("red", (0, 0, 32, 32))
    exif[0x0112] = 6
    upright = decode(as_bytes(image, format, exif=exif), "x")
    assert upright.size == (32, 64)
    assert upright.getpixel((16, 8)) == pytest.approx((255, 0, 0), abs=6)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"<html>", "not an image"),
        (as_bytes(drawn(), "JPEG")[:900], "truncated"),
        (as_bytes(Image.new("1", (8001, 8000))), "64,000,000 pixels"),
    ],
    ids=["text", "cut off", "oversized"],
)
def test_a_broken_image_says_why(data, reason):
    with pytest.raises(BrokenImage, match=reason):
        decode(data, "x")


def test_a_folder_is_walked_in_order_without_hidden_files_or_loops(tmp_path):
    (tmp_path / "b").mkdir()
    (tmp_path / "b/loop").symlink_to(tmp_path)
    for name in ("b/2.JPG", "a.webp", "._a.webp", "notes.txt"):
        (tmp_path / name).touch()
    assert [entry.picture.short_name for entry in read_pool([str(tmp_path)])] == ["a.webp", "2.JPG"]


def test_a_shard_is_read_in_place(tmp_path):
    red, blue = as_bytes(drawn()), as_bytes(drawn(colour="blue"))
    write_shard(tmp_path / "0.tar", {"a.png": red, "a.cls": b"7\n", "a.txt": b"x", "../b.png": blue})
    entries = list(read_pool([str(tmp_path)]))
    assert [(entry.picture.read(), entry.class_index) for entry in entries] == [(red, 7), (blue, None)]
    assert [path.name for path in tmp_path.iterdir()] == ["0.tar"]
    (tmp_path / "0.tar").write_bytes((tmp_path / "0.tar").read_bytes()[:600])
    with pytest.raises(InputError, match="not a whole"):
        list(read_pool([str(tmp_path)]))


@pytest.mark.parametrize(
    "text",
    [
        "image,label,class_index\nx/a.jpg,tench,0\nb.jpg,,\n",
        "\ufeffMy pool\r\n\r\nClass Index;File_Name;LABEL\r\n0.0;x/a.jpg;tench\r\n;;\r\n; b.jpg ;\r\n",
    ],
)
def test_a_table_as_people_save_it(tmp_path, text):
    (tmp_path / "pool.csv").write_text(text, newline="")
    found = [(entry.picture.path, *entry[1:]) for entry in read_pool([str(tmp_path / "pool.csv")])]
    assert found == [(str(tmp_path / "x/a.jpg"), "tench", 0), (str(tmp_path / "b.jpg"), None, None)]


def test_a_published_tree(tmp_path):
    (tmp_path / "tree.csv").write_text(
        ",topic,input,output,label,labeler,description\n"
        "a,,,,topic_marker,anonymous,\n"
        "b,/stop%20sign/in%20snow,,,topic_marker,anonymous,\n"
        "c,/stop%20sign/in%20snow,__IMAGE=https://example.invalid/a.jpg,kite,off_topic,imputed,\n"
        "d,/stop%20sign/__suggestions__,__IMAGE=b.jpg,kite,fail,imputed,\n"
    )
    assert [row[:5] for row in read_suite(tmp_path / "tree.csv")] == [
        ("stop sign/in snow", "", "", "", "anonymous"),
        ("stop sign/in snow", "https://example.invalid/a.jpg", "kite", "off-topic", "imputed"),
    ]
