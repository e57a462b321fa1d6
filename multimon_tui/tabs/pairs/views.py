"""The Pairs tool's results as text, the same in the app and on the command line."""

from collections.abc import Callable, Mapping
from typing import Any

from multimon_core.export.manifest import Exported
from multimon_core.pairs.categories import CategoryJson, ControlJson
from multimon_core.pairs.pair import PairJson
from multimon_core.pairs.results import EncoderComparison, PairsResult
from multimon_core.store.cases import Label
from multimon_core.text.languages import ENGLISH, language_name
from multimon_tui.figures import Table, counted, label_or_guess, rate_with_evidence, score, short_name
from multimon_tui.headless.output import say, say_table

_PAIRS_SHOWN = 20


SEVERITY_SCALE = "Severity: 0 is parted as well as an unrelated thing swapped in, and 1 is not parted at all."


def severity_text(severity: float | None) -> str:
    return " – " if severity is None else score(severity)


def severity_with_evidence(figure: Mapping[str, Any] | None) -> str:
    if not figure or figure.get("severity") is None:
        return "not measured"
    low, high = score(figure["severity_low"]), score(figure["severity_high"])
    return f"{score(figure['severity'])} ({low}–{high}, n={figure['severity_n']:,})"


def show_pairs(result: PairsResult) -> None:
    say_table(("id", "severity", "cos", "diff", "label", "pair"), map(_pair_row, result["pairs"]))


def _figures(one: CategoryJson | ControlJson) -> tuple[object, ...]:
    return severity_with_evidence(one), one["size"], f"{one['colliding']:,} of {one['differing']:,}", one["unjudged"]


def show_categories(result: PairsResult) -> None:
    rows = [
        (one["id"], f"{one['name']} (muted)" if one["muted"] else one["name"], *_figures(one), one["description"])
        for one in result["categories"]
    ]
    if (control := result.get("control")) and control["size"]:
        rows.append(("", "control", *_figures(control), "An unrelated thing swapped in."))
    say_table(("id", "category", "severity", "pairs", "collide", "unjudged", "description"), rows)
    say(SEVERITY_SCALE)
    say("It and `collide` count the pairs whose meanings differ. Unjudged pairs count for no side.")
    if any(one["differing"] and not one["severity_n"] for one in result["categories"]):
        say("`multimon calibrate` measures the pairs of texts that have no severity yet.")


def show_job(result: PairsResult) -> None:
    """Whichever of pairs, categories and counts a job gave."""
    pairs = result.get("pairs", [])
    failures = [pair for pair in pairs if pair["is_failure"] and pair["label"] != Label.REJECT]
    if pairs:
        show_pairs({"pairs": (failures or pairs)[:_PAIRS_SHOWN]})
        say()
    if result.get("categories"):
        show_categories(result)
        say()
    if {"texts", "candidates"} <= result.keys():
        say(f"{result['texts']:,} texts, {result['candidates']:,} candidates, {result['checked']:,} checked.")
    if (language := result.get("language", ENGLISH)) != ENGLISH:
        say(f"The corpus is in {language_name(language)}. If it is not, give --language.")
    for written in result.get("written_captions", []):
        say(f"{written['caveat']} They are in {written['table']}.")
    if (base_rate := result.get("base_rate")) is not None:
        say(f"Base rate: {base_rate:.2%} of random pairs of this corpus reach the threshold.")
    if "pairs" in result:
        say(
            f"{counted(len(failures), 'failure')} among {counted(len(pairs), 'pair')}. "
            "`multimon pairs` lists them, and `multimon` opens them."
        )


def _pair_row(pair: PairJson) -> tuple[object, ...]:
    flags = "".join(f" [{flag}]" for flag in pair["flags"])
    return (
        pair["id"],
        severity_text(pair["severity"]),
        score(pair["similarity"], 3),
        score(pair["different"]),
        label_or_guess(pair),
        f"{pair['text_a']} ↔ {pair['text_b']}{flags}",
    )


def comparison_tables(comparison: EncoderComparison) -> list[Table]:
    """Severity first, and then the calibrated rate: a row for each category, with a column for each encoder."""
    results = comparison["encoders"]

    def table(title: str, cell: Callable[[Any], str]) -> Table:
        rows = [
            [category["name"], *(cell(result["categories"][position]) for result in results)]
            for position, category in enumerate(results[0]["categories"])
        ]
        rows += [["all", *map(cell, results)], ["control", *(cell(result["control"]) for result in results)]]
        return [title, *(short_name(result["encoder"]) for result in results)], rows

    return [table("severity", severity_with_evidence), table("as close as paraphrases", rate_with_evidence)]


def comparison_note(comparison: EncoderComparison) -> str:
    return (
        f"{SEVERITY_SCALE} The second table has the share of pairs placed closer than {comparison['percentile']:.0%} "
        f"of true paraphrases of like length. The pairs were found with {short_name(comparison['found_with'])}, "
        "which counts against it."
    )


def show_export(result: Exported) -> None:
    say(f"Wrote {counted(result['written'], 'pair')}: {', '.join(result['files'])}")
    if result.get("missing"):
        say(f"Left out {counted(result['missing'], 'pair')} whose photos cannot be read.")
    if not result["written"]:
        say("Only kept pairs are exported. Label some with `multimon label keep ID...`, or add --all.")


def show_comparison(result: EncoderComparison) -> None:
    for table in comparison_tables(result):
        say_table(*table)
        say()
    say(comparison_note(result))
