"""A repair as text, the same in the app and on the command line."""

from collections.abc import Mapping
from typing import Any

from multimon_core.repair.results import GUARD_NAMES, Repaired
from multimon_tui.figures import short_name
from multimon_tui.tabs.harm.views import Sheet, percent, share_or_too_few


def repair_sheet(result: Repaired) -> Sheet:
    towers: list[Mapping[str, Any]] = [result["before"], result["after"], result["plain"]]
    rows = [
        [own[0]["name"], *map(share_or_too_few, own), f"{own[0]['n']:,}"]
        for own in zip(*(tower["categories"] for tower in towers), strict=True)
    ]
    rows.append(["all", *(share_or_too_few(tower, "wrong", 1) for tower in towers), f"{towers[0]['n']:,}"])
    rows.append(["all, photos shuffled", *(share_or_too_few(tower, "shuffled", 1) for tower in towers), ""])
    guards = []
    for guard in result["guards"]:
        said = "not measured"
        if change := guard["change"]:
            said = f"{100 * change['value']:+.1f} ({100 * change['low']:+.1f} to {100 * change['high']:+.1f})"
        figures = (percent(tower[guard["name"]], 1) for tower in towers)
        guards.append(
            [GUARD_NAMES[guard["name"]], *figures, f"{said} BROKEN" if change and not guard["held"] else said]
        )
    tables = [
        (["wrong on held-out photos", "before", "after", "plain", "n"], rows),
        (["guard: share right", "before", "after", "plain", "change in points"], guards),
    ]
    notes = [
        f"These are {short_name(result['base'])} and its repair, on held-out photos of {result['training']['table']}.",
        "Plain is the same training without the edited captions. A fall with the photos shuffled comes from the texts "
        "alone, and the verdict takes it off the gain.",
        f"The result loads as --encoder {result['encoder']}. Its folder also holds report.html.",
    ]
    return Sheet([result["verdict"]], tables, notes)
