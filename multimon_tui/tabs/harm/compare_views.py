"""Encoders on one search test as text, the same in the app and on the command line."""

from collections.abc import Sequence

from multimon_core.compute.stats import is_too_few
from multimon_core.harm.checks.results import ComparedOnPhotos, EncoderOnPhotos, SearchChange
from multimon_core.harm.results import Search
from multimon_tui.figures import Table, counted, short_name
from multimon_tui.tabs.harm.check_views import outranked, points
from multimon_tui.tabs.harm.views import Sheet, percent, share_or_too_few


def comparison_sheet(result: ComparedOnPhotos) -> Sheet:
    encoders = result["encoders"]
    names = _names(encoders)
    first, others = encoders[0], list(zip(names[1:], encoders[1:], strict=True))
    tables = [_overview(names, encoders), *(_by_category(name, first, one) for name, one in others if one["change"])]
    notes = [
        f"One search test on {counted(result['photos'], 'photo')}, {result['set']}. Outranked: how often a rival's "
        f"photo ranks above a fitting one. A change is in points against {names[0]}, with its paired 95% interval.",
        "Same top 5: the share of a query's top 5 that the first encoder gives too. Texts and photos: the mean cosine "
        "between their vectors of a query and of a photo, where these lie in one space.",
    ]
    if result["trained_on"]:
        notes.append(
            f"Left out for all: {counted(result['trained_on'], 'photo')} that one of the encoders was trained on, "
            "or a likely copy."
        )
    headline = [_verdict(name, names[0], one["change"]) for name, one in others if one["change"]]
    return Sheet([*headline, *result["warnings"]], tables, notes)


def _names(encoders: Sequence[EncoderOnPhotos]) -> list[str]:
    """Checkpoints of two runs may have one short name."""
    short = [short_name(one["encoder"]) for one in encoders]
    return [name if short.count(name) == 1 else one["encoder"] for name, one in zip(short, encoders, strict=True)]


def _overview(names: Sequence[str], encoders: Sequence[EncoderOnPhotos]) -> Table:
    rows = []
    for name, one in zip(names, encoders, strict=True):
        alike = ["", "", ""]
        if agreement := one["agreement"]:
            cosines = agreement["cosine"], agreement["image_cosine"]
            alike = [percent(agreement["top"]), *("–" if cosine is None else f"{cosine:.3f}" for cosine in cosines)]
        rows.append([name, "fails its control" if one["failed_control"] else outranked(one["search"]), *alike])
    return ["encoder", "outranked", "same top 5", "texts", "photos"], rows


def _by_category(name: str, first: EncoderOnPhotos, other: EncoderOnPhotos) -> Table:
    def row(category: str, before: Search | None, after: Search | None, change: SearchChange | None) -> list[str]:
        shares = [share_or_too_few(one, "outranked", 1) if one else "" for one in (before, after)]
        is_telling = change and not is_too_few(change["n"])
        return [category, *shares, points(change["outranked"], change) if change and is_telling else ""]

    both = zip(first["categories"], other["categories"], strict=True)
    rows = [row(after["name"], before, after, after["change"]) for before, after in both]
    rows.append(row("all", first["search"], other["search"], other["change"]))
    return ["outranked", "first", name, "change"], rows


def _verdict(name: str, first: str, change: SearchChange) -> str:
    evidence = f"outranked changes by {points(change['outranked'], change)} points"
    if is_too_few(change["n"]):
        return f"There are too few photos to hold {name} against {first}."
    if change["high"] < 0 or change["low"] > 0:
        return f"{name} is surely {'better' if change['high'] < 0 else 'worse'} than {first}: {evidence}."
    return f"{name} is not surely better or worse than {first}: {evidence}."
