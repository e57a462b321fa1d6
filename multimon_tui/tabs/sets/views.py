"""The Sets tool's results as text, the same in the app and on the command line."""

from collections.abc import Mapping
from typing import Any

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from multimon_core.sets import metrics
from multimon_core.sets.metrics import AXES, METRICS, VERDICTS, Cards
from multimon_core.text.strings import inert
from multimon_tui.figures import rate_with_evidence
from multimon_tui.tabs.probes.views import Table

DOWNSTREAM_NOTE = "A picture fails when it shows the other text, or neither. Texts that look the same are left out."
VERDICT_STYLES = {True: "bold red", False: "green", None: "dim"}
_PLOT, _LONGEST_NAME = 21, 20


def verdict_lines(card: Mapping[str, Any]) -> list[Text]:
    return [
        Text.assemble(
            f"{axis} ", (VERDICTS[v["fails"]], VERDICT_STYLES[v["fails"]]), (f": {inert(v['reason'])}", "dim")
        )
        for axis, v in card["verdicts"].items()
    ]


def scorecard_lines(cards: Cards) -> list[Text]:
    """The verdicts, then a plot for each metric with a row for each set, then what to be wary of."""
    width = min(_LONGEST_NAME, max(cell_len(card["name"]) for card in cards))
    lines = [Text(" " * width + "".join(f"  {axis:<11}" for axis in AXES).rstrip(), "bold")]
    for card in cards:
        verdicts = [verdict["fails"] for verdict in card["verdicts"].values()]
        cells = ((f"  {VERDICTS[fails]:<11}", VERDICT_STYLES[fails]) for fails in verdicts)
        lines.append(Text.assemble(set_cell_size(inert(card["name"]), width), *cells))
    lines.append(Text())
    for axis in AXES:
        for name in (n for n, m in METRICS.items() if m.axis == axis and any(card[n] is not None for card in cards)):
            lines.append(Text(inert(metrics.heading(cards, name)), "bold"))
            for card in cards:
                plot = _plot(metrics.plot_places(cards, card, name))
                label = set_cell_size(inert(card["name"]), width)
                lines.append(Text.assemble(f"  {label} ", (plot, "yellow"), f" {metrics.with_interval(card, name)}"))
            lines.append(Text(f"  Detects {METRICS[name].detects}. Misses {METRICS[name].misses}.", "dim"))
    lines += [Text("● value  ━ 95% interval  ┃ control: real images, or a wrong prompt", "dim"), Text()]
    for card in cards:
        reasons = zip(card["verdicts"].values(), verdict_lines(card), strict=True)
        lines += [Text(inert(f"{card['name']}: ")) + line for verdict, line in reasons if verdict["fails"]]
    lines += [Text(inert(f"Not measured: {line}")) for line in metrics.not_measured(cards)]
    return lines + [Text(inert(f"Warning: {warning}"), "magenta") for warning in metrics.all_warnings(cards)]


def _plot(places: dict[str, float]) -> str:
    at = {mark: round(place * (_PLOT - 1)) for mark, place in places.items()}
    cells = ["━" if at.get("low", _PLOT) <= cell <= at.get("high", 0) else "·" for cell in range(_PLOT)]
    for mark, sign in (("control", "┃"), ("value", "●")):
        if mark in at:
            cells[at[mark]] = sign
    return "".join(cells)


def downstream_table(rates: Mapping[str, Any]) -> Table:
    parts = [*rates["categories"], {**rates, "name": "all pairs"}]
    parts += [{**rates["control"], "name": "control"}] if rates["control"] else []
    rows = [
        [p["name"], f"{p['labelled']:,} of {p['pictures']:,}", rate_with_evidence(p), rate_with_evidence(p["guessed"])]
        for p in parts
    ]
    return [rates["name"], "labelled", "fail, as labelled", "as a model guessed"], rows
