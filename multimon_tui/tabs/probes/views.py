"""The results of the Probes tool as tables, the same in the app and on the command line."""

import textwrap

from multimon_core.probes.comparing import RunComparison
from multimon_core.probes.results import Explained, MmmuCounts, MmmuScores, PopeScores, withheld
from multimon_core.text.strings import shortened
from multimon_tui.figures import Table, rate_with_evidence, share

_OBJECTS_SHOWN = _FLIPS_SHOWN = 10
_SIGNIFICANT = 0.05


def ending(response: str | None, most: int) -> str:
    """At most so many characters. A long response gives its answer last."""
    return f"…{response[1 - most :]}" if response and len(response) > most else response or ""


def pope_tables(result: PopeScores) -> list[Table]:
    result = withheld(result)
    parts = [*result["samplings"], result] if len(result["samplings"]) > 1 else [result]
    names = {"accuracy": "accuracy", "precision": "precision", "recall": "recall", "f1": "F1", "yes_ratio": "says yes"}
    rows = [[title, *(share(part["intervals"][name]) for part in parts)] for name, title in names.items()]
    rows.append(["questions", *(f"{part['questions']:,}" for part in parts)])
    rows.append(["unparsed", *(f"{part['unparsed']:,}" for part in parts)])
    if result.get("unanswered"):
        rows.append(["no answer, not scored", *(f"{part.get('unanswered', 0):,}" for part in parts)])
    objects = [
        [item["name"], *(rate_with_evidence(item["intervals"][name]) for name in ("false_yes", "recall"))]
        for item in result["objects"][:_OBJECTS_SHOWN]
    ]
    header = ["", *(part.get("name", "all") for part in parts)]
    return [(header, rows), (["", "says yes when absent", "when there"], objects), *_reason(result)]


def mmmu_tables(result: MmmuScores) -> list[Table]:
    result = withheld(result)

    def row(item: MmmuCounts) -> list[str]:
        accuracy = share({**item, "rate": item["accuracy"]})
        right = f"{item['correct']:,} of {item['total']:,}"
        unanswered = [f"{item.get('unanswered', 0):,}"] if result.get("unanswered") else []
        return [item.get("name", "all"), right, accuracy, f"{item['unparsed']:,}", *unanswered]

    parts: dict[str, list[MmmuCounts]] = {
        "image type": result["image_types"],
        "subject": result["subjects"],
        "discipline": result["disciplines"],
        "difficulty": result["difficulties"],
        "split": result.get("splits", []),
        "": [result],
    }
    header = ["right", "accuracy", "unparsed", *(["no answer"] if result.get("unanswered") else [])]
    return [([name, *header], list(map(row, items))) for name, items in parts.items() if items] + _reason(result)


def _reason(result: PopeScores | MmmuScores) -> list[Table]:
    return [([""], [[line] for line in textwrap.wrap(result["reason"])])] if "reason" in result else []


def explanation_tables(result: Explained) -> list[Table]:
    kinds = [
        [kind, f"{count:,}", share(result["shares"][kind]), f"{result['confirmed'][kind]:,}"]
        for kind, count in result["errors"].items()
    ]
    kinds.append(["not explained", f"{result['unexplained']:,}", "", ""])
    tests = [
        ["with a description for the image", rate_with_evidence(result["right_described"])],
        ["with no image", rate_with_evidence(result["right_blind"])],
    ]
    return [(["model-labelled", "errors", "share", "confirmed"], kinds), (["asked again", "now right"], tests)]


def comparison_tables(result: RunComparison) -> list[Table]:
    runs = [["a", result["set_a"], f"{result['a']:.1%}"], ["b", result["set_b"], f"{result['b']:.1%}"]]
    changed = [group for group in result["groups"] if group["gained"] or group["lost"]]
    changed.sort(key=lambda group: -abs(group["gained"] - group["lost"]))
    groups = [
        [one["name"], f"{one['n']:,}", f"{one['a']:.0%}", f"{one['b']:.0%}", f"{one['gained']:,}", f"{one['lost']:,}"]
        for one in changed[:_OBJECTS_SHOWN]
    ]
    tables: list[Table] = [(["", "set", "accuracy"], runs), (["most changed", "n", "a", "b", "gained", "lost"], groups)]
    for name, flips in (("lost", result["lost"]), ("gained", result["gained"])):
        rows = [
            [
                str(flip["id"]),
                shortened(flip["question"] or flip["question_id"], 44),
                *(shortened(flip[side] or "unparsed", 10) for side in ("parsed_a", "parsed")),
            ]
            for flip in flips[:_FLIPS_SHOWN]
        ]
        tables.append((["id", f"{name}: {len(rows)} of {len(flips):,}", "a said", "b said"], rows))
    return [table for table in tables if table[1]]


def comparison_verdict(result: RunComparison) -> str:
    change, p_value = result["change"], result["p_value_by_image"]
    verdict = "b is better." if change["value"] > 0 else "b is worse."
    sentences = [
        verdict if p_value < _SIGNIFICANT else "The difference could be chance.",
        f"On {result['n']:,} shared questions b gains {len(result['gained']):,} and loses {len(result['lost']):,}:",
        f"{100 * change['value']:+.1f} points ({100 * change['low']:+.1f} to {100 * change['high']:+.1f}).",
        f"McNemar's p = {result['p_value']:.2g}, or {p_value:.2g} allowing for shared images.",
    ]
    if result["only_a"] or result["only_b"]:
        sentences.append(f"Left out: {result['only_a']:,} questions of a and {result['only_b']:,} of b.")
    return " ".join(sentences)
