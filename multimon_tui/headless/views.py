"""Results as plain text, for people."""

from collections.abc import Callable
from typing import Any

from multimon_core.api import Result
from multimon_tui.figures import counted, rate_with_evidence, score
from multimon_tui.headless.output import say, say_table
from multimon_tui.tabs.probes.views import Table

View = Callable[[Result], None]
_PAIRS_SHOWN = 20


def show_fields(result: Result) -> None:
    for name, value in result.items():
        shown = ", ".join(map(str, value)) if isinstance(value, list) else value
        say(f"{name}: {f'{value:.4g}' if isinstance(value, float) else shown}")


def show_pairs(result: Result) -> None:
    say_table(("id", "cos", "diff", "label", "pair"), map(_pair_row, result["pairs"]))


def show_categories(result: Result) -> None:
    rows = [
        (c["id"], c["name"] + " (muted)" * c["muted"], c["size"], rate_with_evidence(c), c["description"])
        for c in result["categories"]
    ]
    if result.get("control"):
        rows.append(
            (
                "",
                "control",
                result["control"]["n"],
                rate_with_evidence(result["control"]),
                "An unrelated word swapped in.",
            )
        )
    say_table(("id", "category", "pairs", "new pairs that fail", "description"), rows)


def show_job(result: Result) -> None:
    """Whichever of pairs, categories and counts a job gave."""
    if "job" in result:
        say(f"Job {result['job']} runs in the background. Watch it with `multimon` or `multimon jobs`.")
        return
    pairs = result.get("pairs", [])
    failures = [pair for pair in pairs if pair["is_failure"]]
    if pairs:
        show_pairs({"pairs": (failures or pairs)[:_PAIRS_SHOWN]})
        say()
    if result.get("categories"):
        show_categories(result)
        say()
    if {"texts", "candidates"} <= result.keys():
        say(f"{result['texts']:,} texts, {result['candidates']:,} candidates, {result['checked']:,} checked.")
    if "pairs" in result:
        say(
            f"{counted(len(failures), 'failure')} among {counted(len(pairs), 'pair')}. "
            "`multimon pairs` lists them, and `multimon` opens them."
        )


def unless_detached(show: View) -> View:
    """A job that went to the worker has no result yet."""
    return lambda result: (show_job if "job" in result else show)(result)


def tables_view(tables: Callable[[Result], list[Table]]) -> View:
    def show(result: Result) -> None:
        for position, table in enumerate(tables(result)):
            if position:
                say()
            say_table(*table)

    return unless_detached(show)


def _pair_row(pair: dict[str, Any]) -> tuple[object, ...]:
    flags = "".join(f" [{flag}]" for flag in pair["flags"])
    label = pair["label"] or (f"{pair['guess']}?" if pair["guess"] else "")
    return (
        pair["id"],
        score(pair["similarity"], 3),
        score(pair["different"]),
        label,
        f"{pair['text_a']} ↔ {pair['text_b']}{flags}",
    )
