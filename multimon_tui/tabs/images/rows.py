"""A tested image as text."""

from rich.text import Text

from multimon_core.images.queries import ImageTest
from multimon_core.media.outputs import box_colours
from multimon_core.text.strings import inert
from multimon_tui.figures import score
from multimon_tui.widgets.pane import FAIL_MARKS, label_mark, remarks, tags


def image_row(test: ImageTest, width: int) -> Text:
    confidence = test.output.confidence
    return Text.assemble(
        label_mark(FAIL_MARKS, test.label, test.guess),
        ("" if confidence is None else f"{score(confidence)} ", "dim"),
        tags({"~": test.sampled, "*": test.note}),
        inert(test.output.text[:width]),
    )


def image_detail(test: ImageTest) -> Text:
    """A detector's names take the colours of their boxes."""
    output = test.output
    said = Text(inert(output.text), "bold")
    for name, colour in box_colours(output.boxes).items():
        said.highlight_words([inert(name)], colour)
    lines = [
        Text.assemble(said, "" if output.confidence is None else f" ({output.confidence:.0%})"),
        remarks(test, FAIL_MARKS, None, "drawn at random" if test.sampled else ""),
        Text(inert(test.topic + (f" · should be {test.expected}" if test.expected else "")), "dim"),
    ]
    return Text("\n").join(line for line in lines if line)
