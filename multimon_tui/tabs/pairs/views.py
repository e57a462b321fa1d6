"""The Pairs tool's results as text, the same in the app and on the command line."""

_PAIRS_SHOWN = 20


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


