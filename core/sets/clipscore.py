"""CLIPScore and RefCLIPScore (Hessel et al. 2021), which are defined on OpenAI's CLIP ViT-B/32 alone."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from multimon_core.compute.stats import mean_of
from multimon_core.compute.vectors import row_cosines
from multimon_core.config.paths import cache_folder, file_sha256
from multimon_core.errors import InputError, ModelError
from multimon_core.jobs.work import Work
from multimon_core.media.pictures import Picture
from multimon_core.models.embedding_cache import embed
from multimon_core.models.image_cache import embed_images
from multimon_core.sets.card import Card
from multimon_core.sets.loading import ImageSet
from multimon_core.text.languages import ENGLISH, language_name

PREFIX, WEIGHT = "A photo depicts ", 2.5
_WIDTH = 512
# `signature` of open_clip:ViT-B-32-quickgelu/openai in float32. The tolerance leaves room for float16.
_OPENAI_SIGNATURE = (
    (
        0.0321, 0.0323, -0.0974, -0.0323, 0.0042, 0.0197, -0.0032, -0.0431, -0.0383, -0.0276, -0.0446, -0.0007,
        -0.0813, -0.0365, -0.0017, 0.0586, -0.0145, -0.0060, -0.0336, 0.0628, -0.0054, -0.0235, 0.0715, 0.0274,
    ),
    (
        0.0056, -0.0055, 0.0215, -0.0266, 0.0226, -0.0360, 0.0093, 0.0514, 0.0536, 0.0344, -0.0115, -0.0085,
        -0.0398, -0.0093, 0.0100, 0.0154, -0.0021, -0.0087, -0.0204, 0.0250, 0.0155, -0.0628, 0.0139, -0.0113,
    ),
)  # fmt: skip
_TOLERANCE = 0.002
_BOTH = ("clipscore", "refclipscore")


def measure_clipscore(work: Work, card: Card, generated: ImageSet) -> None:
    name = work.settings.clip
    rows = np.flatnonzero([bool(member.prompt) for member in generated.members])
    if name == "none" or not len(rows):
        card.leave_out("--clip is none", *_BOTH)
        return
    members = [generated.members[row] for row in rows]
    if (language := work.language.of([member.prompt for member in members])) != ENGLISH:
        card.leave_out(f"it is defined for English, and the prompts are in {language_name(language)}", *_BOTH)
        return
    try:
        _check_weights(work, name)
        tower, encoder = work.models.text_encoder("clip", name), work.models.image_encoder("clip images", name)
        prompts = embed(tower, [PREFIX + member.prompt for member in members], work.progress)
        images = generated.vectors(work, encoder)[rows].read()
    except ModelError as error:
        work.progress.note(str(error).splitlines()[0])
        card.leave_out(f"the weights of {name} could not be loaded; name a folder that holds them with --clip", *_BOTH)
        return
    work.record_model("CLIPScore", encoder)
    scores = WEIGHT * row_cosines(images, prompts).clip(0).astype(float)
    card.put("clipscore", mean_of(scores))
    owners = np.array([at for at, member in enumerate(members) for _ in member.references], dtype=int)
    if not len(owners):
        card.leave_out("the table has no column called references", "refclipscore")
        return
    references = embed(tower, [PREFIX + text for member in members for text in member.references], work.progress)
    nearest = np.zeros(len(members))
    np.maximum.at(nearest, owners, row_cosines(prompts[owners], references))
    harmonic = 2 * scores * nearest / np.maximum(scores + nearest, 1e-12)
    card.put("refclipscore", mean_of(harmonic[np.unique(owners)]))


def _check_weights(work: Work, name: str) -> None:
    """Many models have this architecture. OpenAI's is known, in any format, by what it makes of one text and image."""
    if work.models.image_encoder("clip images", name).dimension == _WIDTH:
        differences = np.subtract(signature(work, name), _OPENAI_SIGNATURE)
        if np.abs(differences).max() <= _TOLERANCE:
            return
    raise InputError(
        f"{name} is not OpenAI's CLIP ViT-B/32 with its own weights, so its score would not be CLIPScore.\n"
        "Leave out --clip, and give this model as --encoder for its alignment."
    )


def signature(work: Work, name: str) -> np.ndarray:
    """The first numbers of each tower's vector. The image is oblong, so that its cropping counts too."""
    y, x = np.mgrid[:224, :336]
    pixels = np.stack([x * 255 // 335, y * 255 // 223, (x // 28 + y // 28) % 2 * 255], axis=-1).astype(np.uint8)
    with TemporaryDirectory(dir=cache_folder("")) as folder:
        Image.fromarray(pixels).save(file := Path(folder, "chequers.png"))
        images = work.models.image_encoder("clip images", name)
        image = embed_images(
            images, [file_sha256(file)], lambda at: [Picture(str(file))] * len(at), work.background
        ).read()
    text = embed(work.models.text_encoder("clip", name), [f"{PREFIX}two dogs on a red sofa."], work.background)
    return np.concatenate([text, image])[:, : len(_OPENAI_SIGNATURE[0])]
