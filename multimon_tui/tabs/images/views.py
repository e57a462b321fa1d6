"""The Images tool's results as plain text."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from multimon_core.compute.stats import Rate
from multimon_core.images.comparing import ModelStanding, Standing
from multimon_core.images.jobs import BlindPairs, Finetuned, Indexed, Simulated, SuggestedTopics, SuiteChecked
from multimon_core.images.topics import SampleRate, TopicJson
from multimon_core.text.strings import shortened
from multimon_tui.figures import Table, counted, joined, label_or_guess, rate_with_evidence, score, short_name
from multimon_tui.headless.output import say, say_table

_PAIRS_SHOWN = 20


def show_index(result: Indexed) -> None:
    say(f"{result['images']:,} images, {result['skipped']:,} skipped. Next: `multimon images round TOPIC --model ID`.")


def show_tests(result: Mapping[str, Any]) -> None:
    tests = result["tests"]
    columns: dict[str, Callable[[Mapping[str, Any]], object]] = {
        "id": lambda test: test["id"],
        "label": label_or_guess,
        "conf": lambda test: "" if test["confidence"] is None else score(test["confidence"]),
        "output": lambda test: shortened(test["output"], 60),
        "true class": lambda test: test["true_class"],
        "model": lambda test: short_name(test["model"]),
        "image": lambda test: test["image"],
    }
    if not any(test["true_class"] for test in tests):
        del columns["true class"]
    if len(set(map(short_name, {test["model"] for test in tests}))) < 2:
        del columns["model"]
    say_table(tuple(columns), ([cell(test) for cell in columns.values()] for test in tests))
    if any(test["true_class"] and not test["label"] for test in tests):
        say("`multimon images label` labels them from their true classes.")


def sample_rate(sample: SampleRate) -> str:
    """People label the easy images first, so a part of a sample says little."""
    if sample["unlabelled"]:
        return f"no rate yet, {sample['unlabelled']:,} left to label"
    return rate_with_evidence(sample)


def show_topics(result: Mapping[str, list[TopicJson]]) -> None:
    rows = (
        (t["id"], t["name"], t["expected"], t["size"], rate_with_evidence(t), sample_rate(t["sample"]))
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


def _changes(standing: Standing) -> str:
    counts = {"fixed": standing["fixed"], "broken": standing["broken"], "undecided": standing["undecided"]}
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)


def _failing(rate: Rate, undecided: int) -> str:
    """The outputs that could be decided are no fair share of all, so until all are, only the range is given."""
    if not undecided:
        return rate_with_evidence(rate)
    failed, total = round((rate["rate"] or 0) * rate["n"]), rate["n"] + undecided
    return f"{failed:,} to {failed + undecided:,} of {total:,}"


def show_check(result: SuiteChecked) -> None:
    rows = [
        (topic["name"], rate_with_evidence(topic["before"]), _failing(topic, topic["undecided"]), _changes(topic))
        for topic in result["topics"]
    ]
    say_table(("topic", "failed before", "fails now", ""), rows)
    if broken := result["broken"][:_PAIRS_SHOWN]:
        say()
        say_table(
            ("broken", "said before", "says now", "image"),
            (
                (t["id"], shortened(t["output_before"] or "", 30), shortened(t["output"], 30), t["image"])
                for t in broken
            ),
        )
    say()
    say(check_summary(result))
    for line in (*result["warnings"], *result["reasons"]):
        say(line)
    say("It passes." if result["passed"] else "It does not pass.")


def check_summary(result: SuiteChecked) -> str:
    changes = f"{len(result['fixed']):,} fixed, {len(result['broken']):,} broken, {result['undecided']:,} undecided"
    return f"{short_name(result['model'])} fails on {_failing(result, result['undecided'])}: {changes}."


MODELS_NOTE = (
    "How often each model fails. Fixed and broken are against the first model. Its rounds sought out its own "
    "failures, which flatters any other model: read what broke, and draw a random sample."
)


def models_table(models: Sequence[ModelStanding]) -> Table:
    def cell(standing: Standing | None) -> str:
        if standing is None:
            return ""
        failing = _failing(standing, standing["undecided"])
        return joined(failing, _changes(standing))

    names = dict.fromkeys(topic["name"] for model in models for topic in model["topics"])
    columns = [{topic["name"]: topic for topic in model["topics"]} for model in models]
    rows = [[name, *(cell(column.get(name)) for column in columns)] for name in names]
    return ["topic", *(short_name(model["model"]) for model in models)], [*rows, ["all", *map(cell, models)]]


def show_models(result: Mapping[str, list[ModelStanding]]) -> None:
    say_table(*models_table(result["models"]))
    say(MODELS_NOTE)
