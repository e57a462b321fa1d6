"""Drawn images, for tests that must run without the public data."""

import io
import itertools
import random
import tarfile

from PIL import Image, ImageDraw

from multimon_core.images.queries import ImageSource, add_test
from multimon_core.images.topics import ensure_topic
from multimon_core.media.outputs import Output
from multimon_core.media.pictures import Picture
from multimon_core.store.images import save_image

COLOURS = ("red", "green", "blue")
SHAPES = ("circle", "square")
BACKGROUNDS = ("white", "black", "yellow", "pink")
# A model under test with a known bug: it calls whatever lies on black a square.
OWN_MODEL = """
def look(image):
    with open(__file__ + ".calls", "a") as calls:
        calls.write("x")
    corner, inner = image.getpixel((2, 2)), image.getpixel((image.width // 4 + 2, image.height // 4 + 2))
    return ("square", 0.55) if corner == (0, 0, 0) else ("circle" if inner == corner else "square", 0.95)
"""


def drawn(shape="circle", colour="red", background="white", size=(96, 96)):
    image, (width, height) = Image.new("RGB", size, background), size
    pen = ImageDraw.Draw(image)
    (pen.ellipse if shape == "circle" else pen.rectangle)((width / 4, height / 4, width * 0.75, height * 0.75), colour)
    return image


def as_bytes(image, format="PNG", **options):
    image.save(stream := io.BytesIO(), format, **options)
    return stream.getvalue()


def draw_pool(folder):
    """Gives its table."""
    lines = ["image,label"]
    for names in itertools.product(SHAPES, COLOURS, BACKGROUNDS):
        drawn(*names).save(folder / f"{'-'.join(names)}.png")
        lines.append(f"{'-'.join(names)}.png,{names[0]}")
    (folder / "pool.csv").write_text("\n".join(lines))
    return folder / "pool.csv"


def write_shard(path, members):
    with tarfile.open(path, "w") as shard:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            shard.addfile(member, io.BytesIO(data))


def fill_topic(session, folder, path="signs", colours=COLOURS, output=None, source=ImageSource.ADAPTIVE):
    """A plain image of each colour, as if a round had brought them."""
    topic, ids = ensure_topic(session, path), []
    for colour in colours:
        Image.new("RGB", (64, 48), colour).save(file := folder / f"{colour}.png")
        image = save_image(session.store, Picture(str(file)), "stamp", colour)
        ids.append(add_test(session, topic, image, output or Output(f"a {colour} thing", 0.5), source))
    return ids


def scene(seed, size=(128, 96)):
    """Random shapes, with the fine detail that tells a copy from a look-alike."""
    rng, image = random.Random(seed), Image.new("RGB", size, "grey")
    pen = ImageDraw.Draw(image)
    for _ in range(60):
        x, y, colour = rng.uniform(-10, size[0]), rng.uniform(-10, size[1]), tuple(rng.randbytes(3))
        rng.choice([pen.ellipse, pen.rectangle])((x, y, x + rng.uniform(6, 35), y + rng.uniform(6, 35)), colour)
    return image


def save_all(folder, images):
    folder.mkdir()
    for name, image in images.items():
        image.save(folder / name)
    return folder
