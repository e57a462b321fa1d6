"""Numbers as people read them, the same in the app and on the command line."""

import time
from collections.abc import Mapping
from typing import Any

from multimon_core.config.model_names import Provider, parse_model_name


def rate_with_evidence(rate: Mapping[str, Any] | None) -> str:
    if not rate or not rate["n"]:
        return "not measured"
    return f"{rate['rate']:.0%} ({rate['low']:.0%}–{rate['high']:.0%}, n={rate['n']:,})"


def score(value: float, digits: int = 2) -> str:
    """Without the leading zero, and one width from 0 to 1: .977, 1.00."""
    text = f"{value:.{digits}f}"
    return text[:-1] if text.startswith("1") else text.replace("0.", ".", 1)


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def compact(count: int) -> str:
    """At most four characters."""
    return str(count) if count < 10_000 else f"{count // 1000}k" if count < 1_000_000 else f"{count / 1e6:.1f}M"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"


def moment(timestamp: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(timestamp))


def short_name(model: str) -> str:
    """A model's name without its owner or folder."""
    name = parse_model_name(model)
    if name.provider is Provider.OPEN_CLIP and name.model and "/" not in name.model:
        return f"{name.architecture}/{name.model}"
    return model.rstrip("/").rpartition("/")[2]


def comparison_table(comparison: Mapping[str, Any]) -> tuple[list[str], list[list[str]]]:
    """A header, and a row for each category, with a column for each encoder."""
    results = comparison["encoders"]
    rows = [
        [category["name"], *(rate_with_evidence(result["categories"][position]) for result in results)]
        for position, category in enumerate(results[0]["categories"])
    ]
    rows.append(["all", *map(rate_with_evidence, results)])
    rows.append(["control", *(rate_with_evidence(result["control"]) for result in results)])
    return ["category", *(short_name(result["encoder"]) for result in results)], rows


def comparison_note(comparison: Mapping[str, Any]) -> str:
    return (
        f"The share of verified pairs placed closer than {comparison['percentile']:.0%} of true paraphrases "
        "of like length. "
        f"They were found with {short_name(comparison['found_with'])}, which counts against it."
    )


def finetuning_table(result: Mapping[str, Any]) -> tuple[list[str], list[list[str]]]:
    groups = {
        "treated": "treated topics",
        "control": "control topics",
        "treated_classes": "treated classes, rest of pool",
        "untreated": "untreated classes",
        "overall": "overall",
    }
    rows = [
        [title, *(rate_with_evidence(result[when][name]) for when in ("before", "after"))]
        for name, title in groups.items()
    ]
    return ["held-out accuracy", "before", "after"], rows


def finetuning_note(result: Mapping[str, Any]) -> str:
    return (
        f"Trained on {result['trained_on']:,} images, with {result['replayed']:,} untreated. Saved in {result['out']}."
    )
