"""Checks and their history as text, the same in the app and on the command line."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from multimon_core.compute.stats import Interval, is_too_few
from multimon_core.harm.checks.history import Line, series
from multimon_core.harm.checks.results import AgainstBaseline, Changed, Checked, Checkpoint, LimitChecked, SearchChecked
from multimon_core.harm.results import Search
from multimon_tui.figures import Table, counted, joined, rate_with_evidence, short_name
from multimon_tui.headless.output import say, say_table
from multimon_tui.tabs.harm.views import (
    Sheet,
    left_out,
    percent,
    share_or_too_few,
    show_sheet,
    two_photo_tables,
    with_evidence,
    wrong_with_evidence,
)

_BARS = "▁▂▃▄▅▆▇█"
_CHANGES_SHOWN = 10
_CHECKPOINTS_SHOWN = 8
_MEASURES = {
    "outranked": "search, outranked",
    "wrong": "caption trials, wrong",
    "retrieval": "plain retrieval, missed",
    "collisions": "pairs, still colliding",
}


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
    search, baseline = result["search"], result["baseline"]
    tables = [_search_table(search)] if search else []
    tables += [_limits_table(result["limits"])] if result["limits"] else []
    tables += [_baseline_table(baseline)] if baseline and baseline["comparisons"] else []
    notes = _search_notes(search) if search else []
    if baseline:
        notes.append(
            f"Before is {short_name(baseline['encoder'])}. A change is in points, with its paired 95% interval. "
            f"A sure loss is over a point, and allows for the number of comparisons. "
            "Missed: a caption's own photo does not rank first."
        )
    if result["n"]:
        tables += _row_tables(result)
        notes += _row_notes(result)
    limits = result["max_rate"], result["max_wrong"], result["max_outranked"]
    unlimited = result["passed"] and limits == (None, None, None) and not (result["limits"] or baseline)
    outcome = "passes" if result["passed"] else "does not pass"
    headline = f"{short_name(result['encoder'])} {outcome} {result['set']}{', with no limit set' if unlimited else ''}."
    return Sheet([headline, *result["reasons"]], tables, [*notes, *result["warnings"]])


def outranked(search: Search | None) -> str:
    return with_evidence({**search, "rate": search["outranked"]}) if search else "not measured"


def points(change: float, interval: Interval) -> str:
    return f"{change * 100:+z.1f} ({interval['low'] * 100:+z.1f} to {interval['high'] * 100:+z.1f})"


def _search_table(search: SearchChecked) -> Table:
    def row(name: str, own: Search) -> list[str]:
        return [name, outranked(own), share_or_too_few(own, "rival_in_top"), f"{own['queries']:,}"]

    rows = [*(row(one["name"], one) for one in search["categories"]), row("all", search)]
    return ["search", "outranked", "rival in top 5", "queries"], [
        *rows,
        ["control", outranked(search["control"]), "", ""],
    ]


def _search_notes(search: SearchChecked) -> list[str]:
    causes = {
        "that cannot be read": search["missing"],
        "whose file now holds another image": search["replaced"],
        "that an encoder here was trained on, or a likely copy": search["trained_on"],
    }
    return [
        "Outranked: how often a rival's photo ranks above a fitting one. Guessing gives 50%, and n counts the photos.",
        *(f"Left out of the search: {counted(count, 'photo')} {cause}." for cause, count in causes.items() if count),
    ]


def _limits_table(limits: Sequence[LimitChecked]) -> Table:
    rows = []
    for one in limits:
        shares = percent(one["value"], 1), percent(one["limit"], 1)
        rows.append([one["category"], _MEASURES[one["measure"]], *shares, "holds" if one["passed"] else "fails"])
    return ["limit for", "on", "is", "at most", ""], rows


def _baseline_table(baseline: AgainstBaseline) -> Table:
    rows = []
    for measure, own in groupby(baseline["comparisons"], key=lambda one: one["measure"]):
        for one in own:
            name = f"  {one['category']}" if one["category"] else _MEASURES[measure]
            figures = [percent(one["before"], 1), percent(one["after"], 1), points(one["change"], one)]
            if is_too_few(one["n"]) and not one["sure_loss"]:
                figures = ["", "", f"too few (n={one['n']})"]
            rows.append([name, *figures, "sure loss" if one["sure_loss"] else ""])
    return ["against the baseline", "before", "now", "change", ""], rows


def _row_tables(result: Checked) -> list[Table]:
    photos = result["photos"]
    on_photos = {one["name"]: wrong_with_evidence(one) for one in photos["categories"]} if photos else {}
    rows = [[one["name"], with_evidence(one), on_photos.get(one["name"], "")] for one in result["categories"]]
    rows.append(
        ["all", rate_with_evidence(result), rate_with_evidence({**photos, "rate": photos["wrong"]}) if photos else ""]
    )
    if photos and (by_record := photos["by_record"]):
        rows.append(["by record", "", rate_with_evidence({**by_record, "rate": by_record["wrong"]})])
    tables = [(["category", "still failing", "wrong on photos" if photos else ""], rows)]
    tables += two_photo_tables(photos["two_photo"]) if photos else []
    changed = ("fixed", result["fixed"]), ("broken", result["broken"])
    return tables + [_changes(name, own) for name, own in changed if own]


def _row_notes(result: Checked) -> list[str]:
    photos = result["photos"]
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
    return [*notes, *left_out(photos or {})]


def _changes(name: str, changes: list[Changed]) -> Table:
    rows = [[one["by"], f"{one['text_a']} ↔ {one['text_b']}"] for one in changes[:_CHANGES_SHOWN]]
    if len(changes) > len(rows):
        rows.append(["", f"and {len(changes) - len(rows):,} more, which --json lists"])
    return [f"{name} by", "pair"], rows


def show_check(result: Checked) -> None:
    show_sheet(check_sheet(result))
