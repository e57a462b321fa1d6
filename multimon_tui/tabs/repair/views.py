"""A repair as text, the same in the app and on the command line."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from multimon_core.harm.results import Search
from multimon_core.repair.results import GUARD_NAMES, METHOD_WORDS, Guard, Repaired
from multimon_tui.figures import short_name
from multimon_tui.tabs.harm.views import Sheet, percent, share_or_too_few


def repair_sheet(result: Repaired) -> Sheet:
    encoders: list[Mapping[str, Any]] = [result["before"], result["after"]]
    names = ["before", "after"]
    notes = [
        f"These are {short_name(result['base'])} and its repair, on held-out photos of {result['training']['table']}.",
        METHOD_WORDS[result["method"]],
    ]
    if written := result.get("written_captions"):
        notes.append(written["caveat"])
    if result["tried"]:
        tried = (f"{one['method']} {_outranked(one['search'], 1)}" for one in result["tried"])
        notes.append(f"Outranked on validation photos: {', '.join(tried)}. Another method must surely beat queries.")
    if result["untrainable"]:
        notes.append(
            f"Not trained on, since the image vectors lack the difference: {', '.join(result['untrainable'])}."
        )
    if result["plain"]:
        encoders.append(result["plain"])
        names.append("plain")
        notes.append("Plain is the same training of the tower without the edited captions.")
    notes.append(f"The result loads as --encoder {result['encoder']}. Its folder also holds report.html.")
    tables = [
        (["outranked on held-out photos", *names, "queries"], _search_rows(encoders)),
        (["wrong on edited captions", *names, "n"], _caption_rows(encoders)),
        (["guard: share right", *names, "change in points"], [_guard_row(one, encoders) for one in result["guards"]]),
    ]
    return Sheet([result["verdict"]], [table for table in tables if table[1]], notes)


def _outranked(search: Search | None, digits: int = 0) -> str:
    return share_or_too_few(search, "outranked", digits) if search else "–"


def _by_category(encoders: Sequence[Mapping[str, Any]]) -> Iterator[Sequence[Mapping[str, Any]]]:
    return zip(*(one["categories"] for one in encoders), strict=True)


def _search_rows(encoders: Sequence[Mapping[str, Any]]) -> list[list[str]]:
    if not (overall := encoders[0]["search"]):
        return []
    measured = [own for own in _by_category(encoders) if own[0]["search"]]
    measured.sort(key=lambda own: (own[0]["search"]["too_few"], -own[0]["search"]["low"]))
    rows = [
        [own[0]["name"], *(_outranked(one["search"]) for one in own), f"{own[0]['search']['queries']:,}"]
        for own in measured
    ]
    rows.append(["all", *(_outranked(one["search"], 1) for one in encoders), f"{overall['queries']:,}"])
    for title, name in (("top 5 said to fit", "right_in_top"), ("top 5 said to be the rival's", "rival_in_top")):
        rows.append([title, *(share_or_too_few(one["search"], name, 1) for one in encoders), ""])
    return rows


def _caption_rows(encoders: Sequence[Mapping[str, Any]]) -> list[list[str]]:
    if not encoders[0]["n"]:
        return []
    tried = (own for own in _by_category(encoders) if own[0]["n"])
    return [
        *([own[0]["name"], *map(share_or_too_few, own), f"{own[0]['n']:,}"] for own in tried),
        ["all", *(share_or_too_few(one, "wrong", 1) for one in encoders), f"{encoders[0]['n']:,}"],
        ["all, photos shuffled", *(share_or_too_few(one, "shuffled", 1) for one in encoders), ""],
    ]


def _guard_row(guard: Guard, encoders: Sequence[Mapping[str, Any]]) -> list[str]:
    said = "not measured"
    if change := guard["change"]:
        said = f"{100 * change['value']:+.1f} ({100 * change['low']:+.1f} to {100 * change['high']:+.1f})"
    figures = (percent(one[guard["name"]], 1) for one in encoders)
    return [GUARD_NAMES[guard["name"]], *figures, f"{said} BROKEN" if change and not guard["held"] else said]
