"""Checks and their history as text, the same in the app and on the command line."""

from collections.abc import Mapping, Sequence
from typing import Any

from multimon_core.harm.checks.history import Line, series
from multimon_core.harm.checks.results import Changed, Checked, Checkpoint
from multimon_tui.figures import Table, counted, joined, rate_with_evidence, short_name
from multimon_tui.headless.output import say, say_table
from multimon_tui.tabs.harm.views import (
    Sheet,
    left_out,
    percent,
    show_sheet,
    two_photo_tables,
    with_evidence,
    wrong_with_evidence,
)

_BARS = "▁▂▃▄▅▆▇█"
_CHANGES_SHOWN = 10
_CHECKPOINTS_SHOWN = 8


def history_sheet(history: Sequence[Checkpoint]) -> Sheet:
    shown = list(history[-_CHECKPOINTS_SHOWN:])
    numbers = [str(number) for number in range(len(history) - len(shown) + 1, len(history) + 1)]
    tables: list[Table] = [
        ([title, "", "n", *numbers], list(map(_history_row, lines))) for title, lines in series(shown).items()
    ]
    legend = "  ".join(f"{number}: {_point_name(one, shown)}" for number, one in zip(numbers, shown, strict=True))
    return Sheet([], tables, [f"{history[-1]['set']}, from checkpoint to checkpoint.  {legend}"])


def _history_row(line: Line) -> list[str]:
    if line.too_few:
        return [line.name, "too few", line.n, *[""] * len(line.values)]
    return [line.name, _sparkline(line.values), line.n, *map(percent, line.values)]


def _point_name(point: Checkpoint, history: Sequence[Checkpoint]) -> str:
    """Checkpoints that were saved under one name are told apart by their revisions."""
    name = short_name(point["encoder"])
    if point["checked_at"] is None:
        return joined(name, short_name(point["revision"]), by=", by ")
    is_shared = sum(short_name(other["encoder"]) == name for other in history) > 1
    return f"{name} @{point['revision'].removeprefix('local-')[:6]}" if is_shared else name


def _sparkline(values: Sequence[float | None]) -> str:
    """From 0 to the highest of them."""
    top = max(value or 0 for value in values) or 1
    return "".join(" " if value is None else _BARS[round(value / top * (len(_BARS) - 1))] for value in values)


def show_history(result: Mapping[str, Any]) -> None:
    if runs := result["runs"]:
        rows = [[one["run"], one["set"], short_name(one["model"]), wrong_with_evidence(one["overall"])] for one in runs]
        say_table(("run", "test set", "model", "wrong"), rows)
        say(f"`multimon photos` lists run {runs[0]['run']}, and `multimon photos show RUN` changes that.")
        say()
    for history in result["sets"]:
        show_sheet(history_sheet(history))
        say()
    if not result["sets"]:
        say("No set has been checked in this session yet. `multimon check SET` does that.")


def check_sheet(result: Checked) -> Sheet:
    photos = result["photos"]
    on_photos = {one["name"]: wrong_with_evidence(one) for one in photos["categories"]} if photos else {}
    rows = [[one["name"], with_evidence(one), on_photos.get(one["name"], "")] for one in result["categories"]]
    rows.append(
        ["all", rate_with_evidence(result), rate_with_evidence({**photos, "rate": photos["wrong"]}) if photos else ""]
    )
    tables = [(["category", "still failing", "wrong on photos" if photos else ""], rows)]
    tables += two_photo_tables(photos["two_photo"]) if photos else []
    tables += [_changes(name, own) for name, own in (("fixed", result["fixed"]), ("broken", result["broken"])) if own]
    notes = [f"Since the export, {len(result['fixed']):,} are fixed and {len(result['broken']):,} broken."]
    if result["percentile"] is None:
        notes.append(f"A pair fails from a cosine of {result['min_similarity']:g}.")
    else:
        notes.append(f"A pair fails if it lies closer than {result['percentile']:.0%} of true paraphrases do.")
    if result["unjudged"]:
        notes.append(
            f"{counted(result['unjudged'], 'more pair')} still embed alike, but the verifier cannot tell that their "
            "meanings differ. Keep or reject them before the export, and they are settled."
        )
    if result["rejected"] or result["unclear"]:
        notes.append(f"Left out: {result['rejected']:,} rejected and {result['unclear']:,} unclear.")
    if photos and photos["missing"]:
        notes.append(f"Left out: {counted(photos['missing'], 'trial')} whose photo cannot be read.")
    notes += [*left_out(photos or {}), *result["warnings"]]
    outcome = "passes" if result["passed"] else "does not pass"
    unlimited = result["passed"] and result["max_rate"] is None and result["max_wrong"] is None
    headline = f"{short_name(result['encoder'])} {outcome} {result['set']}{', with no limit set' if unlimited else ''}."
    return Sheet([headline, *result["reasons"]], tables, notes)


def _changes(name: str, changes: list[Changed]) -> Table:
    rows = [[one["by"], f"{one['text_a']} ↔ {one['text_b']}"] for one in changes[:_CHANGES_SHOWN]]
    if len(changes) > len(rows):
        rows.append(["", f"and {len(changes) - len(rows):,} more, which --json lists"])
    return [f"{name} by", "pair"], rows


def show_check(result: Checked) -> None:
    show_sheet(check_sheet(result))
