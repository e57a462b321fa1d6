"""Captions for a subdomain that the corpus lacks: its settings are added to captions that hold its other parts."""

from collections.abc import Iterable, Sequence

from multimon_core.pairs.steering_parts import SteeringPart, Subject
from multimon_core.text.mentions import Mentions
from multimon_core.text.scenery import Setting, SettingKind, clashes, with_setting
from multimon_core.text.tagging import Tag, tag
from multimon_core.text.words import changed_spans

# As in "on a beach in the rain at night".
_ORDER = (SettingKind.PLACE, SettingKind.WEATHER, SettingKind.SEASON, SettingKind.TIME)
_LONGEST_SETTING = 4


def compose(caption: str, missing: Iterable[SteeringPart], turn: int = 0) -> str | None:
    """The caption with a setting for each missing part, or None where one does not fit.

    Where a part offers several settings, `turn` says which.
    """
    chosen: list[Setting] = []
    for part in missing:
        fitting = [setting for setting in part.settings if not clashes(caption, setting)]
        if not fitting:
            return None
        chosen.append(fitting[turn % len(fitting)])
    chosen.sort(key=lambda setting: _ORDER.index(setting.kind))
    return with_setting(caption, " ".join(setting.phrase for setting in chosen))


def keeps_parts(parts: Sequence[SteeringPart], caption: str, edited: str) -> bool:
    """Whether an edit leaves alone what the caption says about the steering text."""
    before, after = Mentions(caption), Mentions(edited)
    for part in parts:
        named = [topic for topic in part.topics if topic.is_named(before)]
        is_named_after = any(topic.is_named(after) for topic in part.topics)
        if part.absent:
            if is_named_after and not named:
                return False
        elif named and not (is_named_after and all(_keeps_setting(topic, before, caption, edited) for topic in named)):
            return False
    return True


def _keeps_setting(topic: Subject, mentions: Mentions, caption: str, edited: str) -> bool:
    """Not so if "on a beach" becomes "off a beach", or if "the sun" is brought into a caption at night."""
    if not topic.setting:
        return True
    tokens = tag(caption)
    for position in mentions.positions(topic.setting.names or topic.names):
        earlier = range(position, max(position - _LONGEST_SETTING, -1), -1)
        first = next((at for at in earlier if tokens[at].tag == Tag.PREPOSITION), position)
        if caption[tokens[first].start : tokens[position].end].lower() not in edited.lower():
            return False
    _, added = changed_spans(caption, edited)
    return not any(clashes(edited[start:end], topic.setting) for start, end in added)
