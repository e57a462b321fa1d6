"""CLIPScore and RefCLIPScore (Hessel et al. 2021), which are defined on OpenAI's CLIP ViT-B/32 alone."""

import numpy as np

from multimon_core.compute.stats import mean_of
from multimon_core.compute.vectors import row_cosines
from multimon_core.config.model_names import Provider, parse_model_name
from multimon_core.errors import InputError, ModelError
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed
from multimon_core.models.loading import load_config, loading
from multimon_core.sets.card import Card
from multimon_core.sets.loading import ImageSet

PREFIX, WEIGHT = "A photo depicts ", 2.5
VIT_B_32 = {"patch_size": 32, "hidden_size": 768, "num_hidden_layers": 12, "hidden_act": "quick_gelu"}
_OPEN_CLIP_ARCHITECTURE = "ViT-B-32-quickgelu"
_BOTH = ("clipscore", "refclipscore")


def measure_clipscore(work: Work, card: Card, generated: ImageSet) -> None:
    name = work.settings.clip
    rows = np.flatnonzero([bool(member.prompt) for member in generated.members])
    if name == "none" or not len(rows):
        card.leave_out("--clip is none", *_BOTH)
        return
    members = [generated.members[row] for row in rows]
    try:
        _check_architecture(name)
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


def _check_architecture(name: str) -> None:
    parsed = parse_model_name(name)
    if parsed.provider is Provider.OPEN_CLIP:
        fits = parsed.architecture == _OPEN_CLIP_ARCHITECTURE
    else:
        with loading("CLIP model", name):
            config = load_config(name)
        fits = config.model_type == "clip" and all(getattr(config.vision_config, k) == v for k, v in VIT_B_32.items())
    if not fits:
        raise InputError(
            f"{name} is not OpenAI's CLIP ViT-B/32, so its score would not be CLIPScore. Give it as --encoder."
        )
