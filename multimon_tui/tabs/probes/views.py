"""The results of the Captions and Probes tools as tables, the same in the app and on the command line."""

from collections.abc import Mapping
from typing import Any

from multimon_tui.figures import rate_with_evidence, short_name

Table = tuple[list[str], list[list[str]]]
Result = Mapping[str, Any]
_OBJECTS_SHOWN = 10


def _share(rate: Result) -> str:
    return "–" if rate["rate"] is None else f"{rate['rate']:.1%} ({rate['low'] * 100:.0f}–{rate['high'] * 100:.0f})"


def finding_notes(finding: Result) -> list[str]:
    held = finding["held_out"]
    checked = (
        "unconfirmed: alignment alone"
        if finding["checked_by"] == "alignment"
        else f"checked by {short_name(finding['checked_by'])}"
    )
    return [
        f"with: {rate_with_evidence(finding['with'])} · without: {rate_with_evidence(finding['without'])}",
        f"held out: {held['with']['rate']:.0%} of {held['with']['n']:,} against {held['without']['rate']:.0%}, "
        f"corrected p = {finding['p_value']:.1g} · {checked}",
    ]


def chair_tables(result: Result) -> list[Table]:
    totals = [
        ["CHAIR_I: mentions", _share(result["by_mention"]), f"{result['by_mention']['n']:,}"],
        ["CHAIR_S: captions", _share(result["by_caption"]), f"{result['captions']:,}"],
    ]
    objects = [
        [
            item["name"],
            f"{item['captions']:,} of {item['n']:,}",
            ", ".join(f"{w['name']} {w['rate']:.0%} (else {w['rate_without']:.0%})" for w in item["with"][:2]),
        ]
        for item in result["objects"]
    ]
    return [(["", "made up", "of"], totals), (["object", "false in", "made up in images with"], objects)]


def pope_tables(result: Result) -> list[Table]:
    parts = [*result["samplings"] * (len(result["samplings"]) > 1), {**result, "name": "all"}]
    names = {"accuracy": "accuracy", "precision": "precision", "recall": "recall", "f1": "F1", "yes_ratio": "says yes"}
    rows = [[title, *(_share(part["intervals"][name]) for part in parts)] for name, title in names.items()]
    rows += [[name, *(f"{part[name]:,}" for part in parts)] for name in ("questions", "unparsed")]
    objects = [
        [item["name"], *(rate_with_evidence(item["intervals"][name]) for name in ("false_yes", "recall"))]
        for item in result["objects"][:_OBJECTS_SHOWN]
    ]
    return [(["", *(part["name"] for part in parts)], rows), (["", "says yes when absent", "when there"], objects)]


def mmmu_tables(result: Result) -> list[Table]:
    def row(item: Result) -> list[str]:
        accuracy = _share({**item, "rate": item["accuracy"]})
        return [item["name"], f"{item['correct']:,} of {item['total']:,}", accuracy, f"{item['unparsed']:,}"]

    parts = {"image type": result["image_types"], "subject": result["subjects"], "": [{**result, "name": "all"}]}
    return [([name, "right", "accuracy", "unparsed"], list(map(row, items))) for name, items in parts.items() if items]


def explanation_tables(result: Result) -> list[Table]:
    kinds = [
        [kind, f"{count:,}", _share(result["shares"][kind]), f"{result['confirmed'][kind]:,}"]
        for kind, count in result["errors"].items()
    ]
    kinds.append(["not explained", f"{result['unexplained']:,}", "", ""])
    tests = [
        ["with a description for the image", rate_with_evidence(result["right_described"])],
        ["with no image", rate_with_evidence(result["right_blind"])],
    ]
    return [(["model-labelled", "errors", "share", "confirmed"], kinds), (["asked again", "now right"], tests)]
