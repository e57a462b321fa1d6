"""The Sets tool's results as text, the same in the app and on the command line."""

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from multimon_core.sets import metrics
from multimon_core.sets.metrics import AXES, METRICS, Cards, value_of, verdict_word
from multimon_core.sets.records import AxisVerdict, Judgement, PictureSetRates
from multimon_core.text.strings import inert
from multimon_tui.figures import Table, rate_with_evidence

DOWNSTREAM_NOTE = "A picture fails when it shows the other text, or neither. Texts that look the same are left out."
VERDICT_STYLES = {Judgement.FAILS: "bold red", Judgement.HOLDS: "green", Judgement.NOT_JUDGED: "dim"}
_PLOT, _LONGEST_NAME = 21, 20


def verdict_line(axis: str, verdict: AxisVerdict) -> Text:
    word = verdict_word(verdict["fails"])
    return Text.assemble(f"{axis} ", (word, VERDICT_STYLES[word]), (f": {inert(verdict['reason'])}", "dim"))


def scorecard_lines(cards: Cards) -> list[Text]:
    """The verdicts, then a plot for each metric with a row for each set, then what to be wary of."""
    width = min(_LONGEST_NAME, max(cell_len(card["name"]) for card in cards))
    lines = [Text(" " * width + "".join(f"  {axis:<11}" for axis in AXES).rstrip(), "bold")]
    for card in cards:
        words = [verdict_word(verdict["fails"]) for verdict in card["verdicts"].values()]
        cells = ((f"  {word:<11}", VERDICT_STYLES[word]) for word in words)
        lines.append(Text.assemble(set_cell_size(inert(card["name"]), width), *cells))
    lines.append(Text())
    for name, metric in METRICS.items():
        if any(value_of(card, name) is not None for card in cards):
            lines.append(Text(inert(metrics.heading(cards, name)), "bold"))
            for card in cards:
                plot = _plot(metrics.plot_places(cards, card, name))
                label = set_cell_size(inert(card["name"]), width)
                lines.append(Text.assemble(f"  {label} ", (plot, "yellow"), f" {metrics.with_interval(card, name)}"))
            lines.append(Text(f"  Detects {metric.detects}. Misses {metric.misses}.", "dim"))
    lines += [Text("● value  ━ 95% interval  ┃ control: real images, or a wrong prompt", "dim"), Text()]
    for card in cards:
        for axis in card["failures"]:
            lines.append(Text(inert(f"{card['name']}: ")) + verdict_line(axis, card["verdicts"][axis]))
    lines += [Text(inert(f"Not measured: {line}")) for line in metrics.not_measured(cards)]
    return lines + [Text(inert(f"Warning: {warning}"), "magenta") for warning in metrics.all_warnings(cards)]


def _plot(places: dict[str, float]) -> str:
    at = {mark: round(place * (_PLOT - 1)) for mark, place in places.items()}
    cells = ["━" if at.get("low", _PLOT) <= cell <= at.get("high", 0) else "·" for cell in range(_PLOT)]
    for mark, sign in (("control", "┃"), ("value", "●")):
        if mark in at:
            cells[at[mark]] = sign
    return "".join(cells)


def downstream_table(rates: PictureSetRates) -> Table:
    parts = [*((one["name"], one) for one in rates["categories"]), ("all pairs", rates), ("control", rates["control"])]
    rows = [
        [name, f"{one['labelled']:,} of {one['pictures']:,}", *map(rate_with_evidence, (one, one["guessed"]))]
        for name, one in parts
        if one
    ]
    return [rates["name"], "labelled", "fail, as labelled", "as a model guessed"], rows
