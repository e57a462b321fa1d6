"""The demo's results as text, the same in the app and on the command line."""

from collections.abc import Mapping
from typing import Any, cast

from multimon_core.demos.jobs import Example, Measured, ShownPhoto
from multimon_core.harm.results import Harmed, Outranked
from multimon_core.pairs.categories import CategoryKind
from multimon_core.pairs.results import PairsResult
from multimon_core.repair.results import Repaired
from multimon_tui.figures import counted, short_name
from multimon_tui.headless.output import say, say_table
from multimon_tui.tabs.harm.views import outranked_with_evidence
from multimon_tui.tabs.pairs.views import show_job
from multimon_tui.widgets.pane import A_FAILURE, NO_FAILURE

ABOUT = "The demo's captions are model-written, and its pictures are drawn by code. The models are real."
YOUR_OWN = "For your own captions, run `multimon captions.csv`."
SIGNS = {"query": NO_FAILURE, "rival": A_FAILURE, "neither": ("·", "dim")}


def with_n(figure: Outranked) -> str:
    evidence = outranked_with_evidence(figure)
    return evidence if figure["too_few"] else f"{evidence}, n={figure['n']:,}"


def what_it_shows(example: Example, photo: ShownPhoto) -> str:
    """Such as "✓ no tree" or "✗ tree"."""
    fitting, rival = example["contrast"]
    words = {"query": fitting, "rival": rival, "neither": "neither"}
    return f"{SIGNS[photo['fits']][0]} {words[photo['fits']]}"


def fitting_in_top(measured: Measured) -> str:
    return f"{sum(photo['fits'] == 'query' for photo in measured['top'])} of the top {len(measured['top'])} fit"


def how_to_read(example: Example) -> str:
    control = example["before"]["categories"].get(CategoryKind.CONTROL)
    beside = f", control {control['outranked']:.0%}" if control and not control["too_few"] else ""
    return (
        f"This is the median query of the worst category before the repair, on {example['photos']:,} held-out "
        f"drawings. Outranked: how often a drawing of “{example['rival']}” ranks above one that fits "
        f"(chance 50%{beside})."
    )


def verdict(repair: Repaired) -> str:
    """A repair that did not pass gets all of its reasons."""
    before, after = repair["before"]["search"], repair["after"]["search"]
    if not (repair["passed"] and before and after):
        return f"✗ The repair did not pass. {repair['verdict']}"
    change = f"{before['outranked']:.0%} → {after['outranked']:.0%}"
    return f"✓ The repair passed: {change} over all {before['queries']:,} queries, and no guard broke."


def harm_rows(harm: Harmed) -> list[tuple[str, str]]:
    """The categories that a search has tested, the worst first, and the control."""
    figures = {one["name"]: one["search"] for one in harm["categories"]}
    figures[CategoryKind.CONTROL] = harm["control"]["search"]
    return [(name, outranked_with_evidence(search)) for name, search in figures.items() if search]


def show_example(example: Example) -> None:
    before, after = example["before"], example["after"]
    say(f"“{example['text']}”")
    rows = [
        [str(rank), *(what_it_shows(example, photo) for photo in both)]
        for rank, both in enumerate(zip(before["top"], after["top"], strict=True), 1)
    ]
    rows.append(["outranked", with_n(before["query"]), with_n(after["query"])])
    for name, figure in before["categories"].items():
        title = f"{name}, {counted(figure['queries'], 'query')}"
        rows.append([title, *(with_n(one["categories"][name]) for one in (before, after))])
    say_table(["", short_name(before["encoder"]), "repaired"], rows)
    say(how_to_read(example))


def show_demo(result: Mapping[str, Any]) -> None:
    say("1. Find")
    show_job(cast(PairsResult, result))
    if (harm := result["harm"]) and (searched := harm["searched"]):
        say()
        say(f"2. Prove, on a search of {counted(searched['photos'], 'drawing')}")
        if harm["failed_control"]:
            say(" ".join(harm["warnings"]))
        else:
            say_table(["category", "outranked"], harm_rows(harm))
    if repair := result["repair"]:
        say()
        say("3. Fix")
        if result["example"]:
            show_example(result["example"])
        say(verdict(repair))
    say()
    say(YOUR_OWN)
