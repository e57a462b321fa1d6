"""What each figure of a scorecard detects and misses, and how it is written."""

from collections.abc import Sequence
from typing import NamedTuple, cast

from multimon_core.sets.records import AxisName, Judgement, Scorecard

QUALITY, VARIETY, PROMPT, ORIGINALITY = AXES = tuple(AxisName)
Cards = Sequence[Scorecard]
# The user chooses the model of every other metric.
_ON_FIXED_MODELS = ("fid", "clipscore", "refclipscore", "copied")


class Metric(NamedTuple):
    title: str
    axis: AxisName
    higher_is_better: bool
    is_share: bool
    detects: str
    misses: str
    # With fewer images than this, it is mostly noise or bias.
    least_images: int = 100


_WHOLE = "prompts, copies and any single image; it cannot tell poor quality from little variety"
_SAME_MEAN = "prompts, copies, any single image, and most of a loss of variety that leaves the mean in place"
_BLIND = "word order, counts, and whatever else the encoder ignores"
_COPIES = "training images, also resized, recompressed, cropped or mirrored"
_NO_COPIES = "a copied style or object, rotation, heavy crops, and what is not in the training set given"
METRICS = {
    "fid": Metric("FID", QUALITY, False, False, "a shift in Inception's features", _WHOLE, 10_000),
    "frechet": Metric("Fréchet", QUALITY, False, False, "a shift in the features' mean or spread", _WHOLE, 5000),
    "kid": Metric("KID", QUALITY, False, False, "such a shift, with no bias from the sample's size", _WHOLE),
    "cmmd": Metric("CMMD", QUALITY, False, False, "a shift in the features' mean direction", _SAME_MEAN, 1000),
    "precision": Metric("precision", QUALITY, True, True, "images unlike any real one", "little variety, and copies"),
    "density": Metric("density", QUALITY, True, False, "the same, less swayed by outliers", "little variety"),
    "recall": Metric("recall", VARIETY, True, True, "real images beyond the set's reach", "quality; outliers raise it"),
    "coverage": Metric("coverage", VARIETY, True, True, "real images with nothing near", "why; it grows with the set"),
    "alignment": Metric("alignment", PROMPT, True, False, "images far from their prompts", _BLIND, 30),
    "off_prompt": Metric("off-prompt", PROMPT, False, True, "images that fit other prompts better", _BLIND, 30),
    "clipscore": Metric("CLIPScore", PROMPT, True, False, "as alignment, on CLIP ViT-B/32", _BLIND, 30),
    "refclipscore": Metric("RefCLIPScore", PROMPT, True, False, "that, and prompts unlike the references", _BLIND, 30),
    "copied": Metric("copied", ORIGINALITY, False, True, _COPIES, _NO_COPIES, 0),
}


def verdict_word(fails: bool | None) -> Judgement:
    if fails is None:
        return Judgement.NOT_JUDGED
    return Judgement.FAILS if fails else Judgement.HOLDS


def value_of(card: Scorecard, name: str) -> float | None:
    return cast(float | None, card.get(name))


def written(name: str, value: float | None) -> str:
    if value is None:
        return "–"
    if METRICS[name].is_share:
        return f"{value:.0%}"
    return f"{value:.3g}" if abs(value) < 1000 else f"{value:,.0f}"


def with_interval(card: Scorecard, name: str) -> str:
    if (value := value_of(card, name)) is None:
        return "not measured"
    if not (interval := card["intervals"].get(name)):
        return written(name, value)
    between = "–" if METRICS[name].is_share else " to "
    low, high = (written(name, end).rstrip("%") for end in (interval["low"], interval["high"]))
    return f"{written(name, value)} ({low}{between}{high})"


def heading(cards: Cards, name: str) -> str:
    """A figure is named with what it was computed on, where that is a choice."""
    metric = METRICS[name]
    models = {card["encoder"] if metric.axis == PROMPT else card["features"] for card in cards}
    names = sorted(model.rpartition("/")[2] for model in models if model)
    on = f" on {' and '.join(names)}" if names and name not in _ON_FIXED_MODELS else ""
    return f"{metric.title}{on}; {'higher' if metric.higher_is_better else 'lower'} is better"


def plot_places(cards: Cards, card: Scorecard, name: str) -> dict[str, float]:
    """From 0 to 1, on a scale that takes in zero and every set: those of value, low, high and control that it has."""

    def marks(one: Scorecard) -> dict[str, float]:
        interval = one["intervals"].get(name)
        ends = {"low": interval["low"], "high": interval["high"]} if interval else {}
        found = {"control": one["controls"].get(name), **ends, "value": value_of(one, name)}
        return {mark: value for mark, value in found.items() if value is not None}

    scale = [0.0, 1.0] if METRICS[name].is_share else [0.0]
    scale += [value for one in cards for value in marks(one).values()]
    return {mark: (value - min(scale)) / (max(scale) - min(scale) or 1) for mark, value in marks(card).items()}


def not_measured(cards: Cards) -> list[str]:
    titles: dict[str, list[str]] = {}
    for item in (item for card in cards for item in card["not_measured"]):
        titles.setdefault(item["reason"], []).append(METRICS[item["metric"]].title)
    return [f"{', '.join(dict.fromkeys(own))}: {reason}." for reason, own in titles.items()]


def all_warnings(cards: Cards) -> list[str]:
    """One that holds for only some of the sets names them."""
    names: dict[str, list[str]] = {}
    for card in cards:
        for warning in card["warnings"]:
            names.setdefault(warning, []).append(card["name"])
    own = [f"{', '.join(sets)}: {text}" if len(sets) < len(cards) else text for text, sets in names.items()]
    return [*comparison_warnings(cards), *own]


def comparison_warnings(cards: Cards) -> list[str]:
    scored = [card for card in cards if value_of(card, "frechet") is not None]
    sizes, warnings = [card["images"] for card in scored], []
    if len({(card["features"], card["reference"]) for card in scored}) > 1:
        warnings.append("These sets were scored on different features or references, so their figures do not compare.")
    elif len({card.get("kid_divisor") for card in scored}) > 1:
        warnings.append("These sets' features were scaled differently, so their KID and CMMD do not compare.")
    if sizes and max(sizes) > 1.1 * min(sizes):
        warnings.append("These sets differ in size, which moves FID, Fréchet, CMMD, recall and coverage. Compare KID.")
    return warnings
