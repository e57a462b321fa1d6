"""The Images tool's results as plain text."""

from collections.abc import Mapping
from typing import Any

from multimon_core.images.jobs import BlindPairs, Finetuned, Indexed, Simulated, SuggestedTopics
from multimon_core.images.topics import TopicJson
from multimon_core.text.strings import shortened
from multimon_tui.figures import Table, counted, label_or_guess, rate_with_evidence, score
from multimon_tui.headless.output import say, say_table

_PAIRS_SHOWN = 20


def show_index(result: Indexed) -> None:
    say(f"{result['images']:,} images, {result['skipped']:,} skipped. Next: `multimon images round TOPIC --model ID`.")


def show_tests(result: Mapping[str, Any]) -> None:
    rows = (
        (
            test["id"],
            label_or_guess(test),
            "" if test["confidence"] is None else score(test["confidence"]),
            shortened(test["output"], 60),
            test["image"],
        )
        for test in result["tests"]
    )
    say_table(("id", "label", "conf", "output", "image"), rows)


def show_topics(result: Mapping[str, list[TopicJson]]) -> None:
    rows = (
        (t["id"], t["name"], t["expected"], t["size"], rate_with_evidence(t), rate_with_evidence(t["sample"]))
        for t in result["topics"]
    )
    say_table(("id", "topic", "class", "images", "fails, as sought out", "fails, in a random sample"), rows)


def show_suggestions(result: SuggestedTopics) -> None:
    say_table(("matching", "topic"), ((item["matching"], item["name"]) for item in result["suggestions"]))


def show_simulation(result: Simulated) -> None:
    say_table(("class", "adaptive", "text only"), (list(row.values()) for row in result["classes"]))
    say()
    say_table(("way", "failures", "confident ones", "labels spent"), (list(way.values()) for way in result["ways"]))


def show_blind_pairs(result: BlindPairs) -> None:
    if pairs := result["pairs"][:_PAIRS_SHOWN]:
        rows = ((p["id"], score(p["similarity"], 3), score(p["different"]), p["text_a"], p["text_b"]) for p in pairs)
        say_table(("id", "cos", "diff", "a", "b"), rows)
        say()
    found = counted(len(result["pairs"]), "blind pair")
    say(f"{found} among {result['candidates']:,} candidates. `multimon pairs` lists them, and `multimon` opens them.")


def show_finetuning(result: Finetuned) -> None:
    say_table(*finetuning_table(result))
    say(finetuning_note(result))


def finetuning_table(result: Finetuned) -> Table:
    groups = {
        "treated": "treated topics",
        "control": "control topics",
        "treated_classes": "treated classes, rest of pool",
        "untreated": "untreated classes",
        "overall": "overall",
    }
    rows = [
        [title, rate_with_evidence(result["before"][name]), rate_with_evidence(result["after"][name])]
        for name, title in groups.items()
    ]
    return ["held-out accuracy", "before", "after"], rows


def finetuning_note(result: Finetuned) -> str:
    return (
        f"Trained on {result['trained_on']:,} images, with {result['replayed']:,} untreated. Saved in {result['out']}."
    )
