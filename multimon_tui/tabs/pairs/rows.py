"""A pair as text, with its changed words marked in a way that needs no colour."""

import os
from pathlib import PurePath

from rich.text import Text

from multimon_core.media.pictures import Picture
from multimon_core.pairs.pair import Flag, Hidden, Pair, PairSource
from multimon_core.text.strings import inert
from multimon_core.text.words import changed_spans, lined_up
from multimon_tui.figures import joined, score
from multimon_tui.tabs.pairs.views import severity_text
from multimon_tui.widgets.pane import MARKS, label_mark, marked, remarks, tags

_OLD, _NEW = "bold yellow", "bold cyan"
_FLAG_WORDS: dict[str, str] = {
    Flag.SAME_TOKENS: "the tokenizer gives both the same tokens",
    Flag.TRUNCATED: "truncated: the encoder reads only a part",
    Flag.COMPOSED: "composed: the setting was added to a caption",
    Flag.SAME_PHOTO: "both are captions of one photo",
}
_SIDE_BY_SIDE_WIDTH = 110
_ROOM_AFTER_A_CHANGE = 8


def both_marked(pair: Pair) -> tuple[Text, Text]:
    first, second = changed_spans(*pair.texts)
    return marked(pair.text_a, first, _OLD), marked(pair.text_b, second, _NEW)


def merged(pair: Pair) -> Text:
    """One sentence with both readings in it, for a narrow list: A bus going [up ↔ down] the hill."""
    first, second, result, position = inert(pair.text_a), inert(pair.text_b), Text(), 0
    for (start, end), (other_start, other_end) in lined_up(*pair.texts):
        old, new = first[start:end], second[other_start:other_end]
        result.append(first[position:start])
        if start == end > 0:
            result.append(" ")
        if old and new:
            result.append(f"[{old} ↔ ", _OLD).append(f"{new}]", _NEW)
        else:
            result.append(f"[−{old}]" if old else f"[+{new}]", _OLD if old else _NEW)
        if end == 0:
            result.append(" ")
        position = end
    return result.append(first[position:])


def _cropped(text: Text, width: int) -> Text:
    """Dropping opening words where the first change would be out of sight."""
    start = text.spans[0].start if text.spans else 0
    needed = min(text.plain.find("]", start) + 1 + _ROOM_AFTER_A_CHANGE, len(text))
    if start and needed > width:
        cut = text.plain.find(" ", min(needed - width, start - 1), start) + 1
        text = Text("…") + text[cut or start :]
    text.truncate(width, overflow="ellipsis", pad=True)
    return text


def _reads_as_one(pair: Pair, room: int) -> bool:
    """Merged, a pair with many or long differences is harder to read than its two halves."""
    lengths = [(a[1] - a[0], b[1] - b[0]) for a, b in lined_up(*pair.texts)]
    few = len(lengths) < 2 or (len(lengths) == 2 and all(map(all, lengths)))
    return few and sum(map(sum, lengths)) + 6 <= room


def pair_row(pair: Pair, width: int) -> Text:
    figure = score(pair.similarity) if pair.source == PairSource.IMAGES else severity_text(pair.severity)
    has_twins = pair.folded and pair.hidden != Hidden.FOLDED
    line = Text.assemble(
        label_mark(MARKS, pair.label, pair.guess),
        (f"{figure} ", "" if pair.is_failure else "dim"),
        tags(
            {
                "·": not pair.is_failure,
                "!": set(pair.flags) - {Flag.COMPOSED},
                "*": pair.note,
                f"+{pair.folded}": has_twins,
            }
        ),
    )
    room = width - line.cell_len
    if pair.source == PairSource.IMAGES:
        return line + Text(inert(" ↔ ".join(PurePath(name.rpartition("::")[2]).name for name in pair.texts)))
    if width < _SIDE_BY_SIDE_WIDTH and _reads_as_one(pair, room):
        return line + _cropped(merged(pair), room)
    half = (width - 10) // 2
    first, second = both_marked(pair)
    return Text.assemble(line, _cropped(first, room - half - 3), (" ↔ ", "dim"), _cropped(second, half))


def photos_on_disk(pair: Pair) -> list[Picture | None]:
    """A corpus often names photos that the user does not have."""
    return [photo if photo and os.path.isfile(photo.path) else None for photo in pair.photos]


def _outcome(pair: Pair) -> str:
    if not pair.collides or Flag.SAME_PHOTO in pair.flags:
        return "not a failure"
    return "" if pair.verified else "collides, but the verifier cannot judge it"


def pair_detail(pair: Pair, twins: list[Pair]) -> Text:
    """The scores stand apart: they answer different questions."""
    first, second = both_marked(pair)
    alike = f"embeds alike {score(pair.similarity, 3)}"
    if pair.percentile is not None:
        alike += f" · above {pair.percentile:.0%} of paraphrases"
    different = f"means different {score(pair.different)}"
    severity = "severity: K measures it" if pair.severity is None else f"severity {score(pair.severity)}"
    if pair.on_domain is not None:
        different += f" · on-domain {score(pair.on_domain)}"
    origin = [pair.category or "not sorted yet", pair.source, f"“{pair.steer}”" if pair.steer else ""]
    facts = [
        _outcome(pair),
        *(_FLAG_WORDS[flag] for flag in pair.flags),
        "" if pair.matters is None else f"model's guess: {'matters' if pair.matters else 'may not matter'} here",
    ]
    lines = [
        Text.assemble(("A: ", "dim"), first),
        Text.assemble(("B: ", "dim"), second),
        Text.assemble((severity, "bold"), f" · {different}"),
        Text(alike),
    ]
    if pair.source == PairSource.IMAGES:
        lines = [Text(f"{alike} · to the reference {score(1 - pair.different)}")]
    lines += filter(None, [remarks(pair, MARKS, None, *facts)])
    lines.append(Text(inert(joined(*origin)), "dim"))
    if any(photos_on_disk(pair)):
        lines[-1].append(" · Enter: photos")
    for side, own in (("A", pair.origin_a), ("B", pair.origin_b)):
        if own and own.columns:
            lines.append(
                Text(inert(f"{side}: {joined(*(f'{name} {value}' for name, value in own.columns.items()))}"), "dim")
            )
    lines += [Text(inert(f"folded: {twin.text_a} ↔ {twin.text_b}"), "dim") for twin in twins]
    return Text("\n").join(lines)
