"""The Pairs tool's results as text, the same in the app and on the command line."""

from multimon_core.export.manifest import Exported
from multimon_core.pairs.pair import PairJson
from multimon_core.pairs.results import Checked, Comparison, PairsResult
from multimon_tui.figures import Table, counted, label_or_guess, rate_with_evidence, score, short_name
from multimon_tui.headless.output import say, say_table

_PAIRS_SHOWN = 20


def show_pairs(result: PairsResult) -> None:
    say_table(("id", "cos", "diff", "label", "pair"), map(_pair_row, result["pairs"]))


def show_categories(result: PairsResult) -> None:
    rows: list[tuple[object, ...]] = [
        (
            c["id"],
            f"{c['name']} (muted)" if c["muted"] else c["name"],
            c["size"],
            rate_with_evidence(c),
            c["description"],
        )
        for c in result["categories"]
    ]
    if control := result.get("control"):
        rows.append(("", "control", control["n"], rate_with_evidence(control), "An unrelated word swapped in."))
    say_table(("id", "category", "pairs", "new pairs that fail", "description"), rows)


def show_job(result: PairsResult) -> None:
    """Whichever of pairs, categories and counts a job gave."""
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


def _pair_row(pair: PairJson) -> tuple[object, ...]:
    flags = "".join(f" [{flag}]" for flag in pair["flags"])
    return (
        pair["id"],
        score(pair["similarity"], 3),
        score(pair["different"]),
        label_or_guess(pair),
        f"{pair['text_a']} ↔ {pair['text_b']}{flags}",
    )


def comparison_table(comparison: Comparison) -> Table:
    """A header, and a row for each category, with a column for each encoder."""
    results = comparison["encoders"]
    rows = [
        [category["name"], *(rate_with_evidence(result["categories"][position]) for result in results)]
        for position, category in enumerate(results[0]["categories"])
    ]
    rows.append(["all", *map(rate_with_evidence, results)])
    rows.append(["control", *(rate_with_evidence(result["control"]) for result in results)])
    return ["category", *(short_name(result["encoder"]) for result in results)], rows


def comparison_note(comparison: Comparison) -> str:
    return (
        f"The share of verified pairs placed closer than {comparison['percentile']:.0%} of true paraphrases "
        "of like length. "
        f"They were found with {short_name(comparison['found_with'])}, which counts against it."
    )


def show_export(result: Exported) -> None:
    say(f"Wrote {counted(result['written'], 'pair')}: {', '.join(result['files'])}")
    if not result["written"]:
        say("Only kept pairs are exported. Label some with `multimon label keep ID...`, or add --all.")


def show_check(result: Checked) -> None:
    say_table(
        ("category", "still failing"),
        [(category["name"], rate_with_evidence(category)) for category in result["categories"]],
    )
    verdict = (
        ""
        if result["max_rate"] is None
        else f", {'within' if result['passed'] else 'above'} the limit of {result['max_rate']:.0%}"
    )
    say(f"{result['encoder']} fails on {rate_with_evidence(result)}{verdict}.")
    if result["percentile"] is None:
        say(
            f"A pair fails from a cosine of {result['min_similarity']:g}. "
            "For an encoder of another family, whose cosines run otherwise, add --percentile 0.1."
        )


def show_comparison(result: Comparison) -> None:
    say_table(*comparison_table(result))
    say(comparison_note(result))
