"""The Images tool's results as plain text."""

from multimon_core.api import Result
from multimon_core.text.strings import shortened
from multimon_tui.figures import finetuning_note, finetuning_table, rate_with_evidence, score
from multimon_tui.headless.output import say, say_table
from multimon_tui.headless.views import unless_detached


@unless_detached
def show_index(result: Result) -> None:
    say(f"{result['images']:,} images, {result['skipped']:,} skipped. Next: `multimon images round TOPIC --model ID`.")


def show_tests(result: Result) -> None:
    rows = (
        (
            test["id"],
            test["label"] or (f"{test['guess']}?" if test["guess"] else ""),
            "" if test["confidence"] is None else score(test["confidence"]),
            shortened(test["output"], 60),
            test["image"],
        )
        for test in result["tests"]
    )
    say_table(("id", "label", "conf", "output", "image"), rows)


def show_topics(result: Result) -> None:
    rows = (
        (t["id"], t["name"], t["expected"], t["size"], rate_with_evidence(t), rate_with_evidence(t["sample"]))
        for t in result["topics"]
    )
    say_table(("id", "topic", "class", "images", "fails, as sought out", "fails, in a random sample"), rows)


def show_suggestions(result: Result) -> None:
    say_table(("matching", "topic"), ((item["matching"], item["name"]) for item in result["suggestions"]))


def show_simulation(result: Result) -> None:
    say_table(("class", "adaptive", "text only"), (list(row.values()) for row in result["classes"]))
    say()
    say_table(("way", "failures", "confident ones", "labels spent"), (list(way.values()) for way in result["ways"]))


@unless_detached
def show_finetuning(result: Result) -> None:
    say_table(*finetuning_table(result))
    say(finetuning_note(result))


def finetuning_table(result: Mapping[str, Any]) -> tuple[list[str], list[list[str]]]:
    groups = {
        "treated": "treated topics",
        "control": "control topics",
        "treated_classes": "treated classes, rest of pool",
        "untreated": "untreated classes",
        "overall": "overall",
    }
    rows = [
        [title, *(rate_with_evidence(result[when][name]) for when in ("before", "after"))]
        for name, title in groups.items()
    ]
    return ["held-out accuracy", "before", "after"], rows


def finetuning_note(result: Mapping[str, Any]) -> str:
    return (
        f"Trained on {result['trained_on']:,} images, with {result['replayed']:,} untreated. Saved in {result['out']}."
    )
