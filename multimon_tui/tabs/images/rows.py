"""A tested image as text."""

from rich.text import Text

from multimon_core.images.queries import ImageTest
from multimon_core.media.outputs import box_colours
from multimon_core.text.strings import inert
from multimon_tui.figures import score, short_name
from multimon_tui.widgets.pane import MARKS, label_mark, remarks, tags


def image_row(test: ImageTest, width: int, own_model: str) -> Text:
    confidence = test.output.confidence
    return Text.assemble(
        label_mark(MARKS, test.label, test.guess),
        ("" if confidence is None else f"{score(confidence)} ", "dim"),
        tags({"»": test.model != own_model, "~": test.sampled, "*": test.note}),
        inert(test.output.text[:width]),
    )


def image_detail(test: ImageTest, own_model: str) -> Text:
    """A detector's names take the colours of their boxes."""
    output = test.output
    said = Text(inert(output.text), "bold")
    for name, colour in box_colours(output.boxes).items():
        said.highlight_words([inert(name)], colour)
    whose = "" if test.model == own_model else f"said by {short_name(test.model)}"
    others = ", ".join(f"{name.partition(',')[0]} {chance:.0%}" for name, chance in output.likeliest[1:])
    truth = f"true class: {test.true_class}" if test.true_class else ""
    lines = [
        Text.assemble(said, "" if output.confidence is None else f" ({output.confidence:.0%})"),
        remarks(test, MARKS, None, whose, truth, "drawn at random" if test.sampled else ""),
        Text(inert(test.topic + (f" · should be {test.expected}" if test.expected else "")), "dim"),
        Text(inert(others and f"then {others}"), "dim"),
    ]
    return Text("\n").join(line for line in lines if line)
