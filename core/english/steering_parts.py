"""A steering text as parts that must all hold. "cars or buses at night" has two, and the first offers two topics."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from multimon_core.english import lexicon
from multimon_core.english.grammar import is_concrete
from multimon_core.english.lexicon import Inflection, NounClass, Part
from multimon_core.english.mentions import Mentions
from multimon_core.english.scenery import Setting, SettingKind, clashes, modifier_setting, setting_of, with_setting
from multimon_core.english.tagging import Tag, tag
from multimon_core.english.wording import is_plural
from multimon_core.text.words import FILLERS, changed_spans, spelling, words

_TOKEN = re.compile(r"[,;/&]|[^\s,;/&.!?:\"“”()]+")
_LIST_MARKS = frozenset({",", ";", "/", "&", "and", "or"})
_ABSENCE = frozenset({"without", "no"})
_OPENS_A_PART = _ABSENCE | {
    *("at", "in", "on", "during", "under", "near", "with", "by", "along", "through", "inside", "beside", "behind"),
    *("over", "across", "among", "around", "next", "for", "from", "into", "while", "when", "wearing"),
}
_OPENS_A_CONTEXT = frozenset({"at", "in", "on", "during", "among"})
# No picture shows these.
_OF_A_FIELD = frozenset({"self-driving", "autonomous", "driverless"})
_SAYS_NOTHING = FILLERS | _OPENS_A_PART | {"of", "to", "some", "any", "other", "that", "who", "which"}
# "Photos of dogs" and "rainy weather" mean dogs and rain.
_ANY_SCENE = re.compile(r"(scene|scenario|situation|image|photo|picture|caption|condition|setting|environment)s?")
_ANY_SETTING = frozenset({"weather", "day", "days", "time"})
# As in "on a beach in the rain at night".
_ORDER = (SettingKind.PLACE, SettingKind.WEATHER, SettingKind.SEASON, SettingKind.TIME)
_LONGEST_SETTING = 4


class Subject(NamedTuple):
    text: str
    # The words that a text needs to name it.
    names: tuple[str, ...]
    setting: Setting | None = None
    # Such as "riding bikes".
    is_action: bool = False
    # Such as "self-driving cars", which is a field of work and no kind of car that a caption would name.
    is_field: bool = False
    # Such as "in traffic": where the other parts are.
    is_context: bool = False

    def is_named(self, mentions: Mentions) -> bool:
        """Whether a text has the topic in so many words."""
        if self.setting and self.setting.names:
            spelled_out = f" {self.setting.phrase} " in f" {' '.join(word.text for word in mentions.words)} "
            return spelled_out or mentions.affirms(*self.setting.names)
        if self.is_action or len(self.names) < 2:
            return bool(self.names) and all(map(mentions.affirms, self.names))
        return mentions.affirms_together(self.names[:-1], self.names[-1])

    def is_ruled_out(self, mentions: Mentions) -> bool:
        """Whether a text denies one of its words, or names no kind of animal where it asks for "farm animals"."""
        if self._is_thing and not self.is_field and not mentions.affirms_a_kind_of(self.names[-1]):
            return True
        return any(map(mentions.denies, self.names))

    @property
    def must_be_named(self) -> bool:
        """A caption would name a setting, a colour or a thing if it were there, unlike "cooking" or "farm animals"."""
        if self.setting or any(map(_is_colour, self.names)):
            return True
        return len(self.names) == 1 and self._is_thing and not self.is_field

    @property
    def _is_thing(self) -> bool:
        return bool(self.names) and is_concrete(self.names[-1]) and not self.is_action


class SteeringPart(NamedTuple):
    """It holds if any of its topics does or, if they are to be absent, if none does."""

    topics: tuple[Subject, ...]
    absent: bool = False

    def __str__(self) -> str:
        listed = " or ".join(topic.text for topic in self.topics)
        return f"no {listed}" if self.absent else listed

    @property
    def settings(self) -> list[Setting]:
        """Adding any of these to a caption makes it hold the part."""
        return [topic.setting for topic in self.topics if topic.setting and not self.absent]

    @property
    def noun(self) -> str | None:
        """The noun that it asks for, if one noun says all of it."""
        topic = self.topics[0]
        if self.absent or self.settings or topic.is_action or len(topic.names) != 1:
            return None
        return lexicon.base_form(topic.names[0], Part.NOUN)


def split_steering(text: str) -> list[SteeringPart]:
    """A text that cannot be taken apart is a single topic."""
    parts = [part for run in _runs(_TOKEN.findall(text.lower())) for part in _parts_of(run)]
    whole = Subject(text, tuple(spelling(text)))
    return list(dict.fromkeys(parts)) or [SteeringPart((whole,))]


def _runs(tokens: list[str]) -> list[list[str]]:
    """Each starts at a preposition or at an action. "at night or in the rain" stays one run."""
    runs: list[list[str]] = [[]]
    for position, token in enumerate(tokens):
        previous, is_last = tokens[position - 1] if position else "", position == len(tokens) - 1
        opens = token in _OPENS_A_PART and previous != "or" and not is_last
        if opens or (previous and _is_action(token) and _can_act(previous, is_last)):
            runs.append([])
        runs[-1].append(token)
    return [run for run in runs if run]


def _is_action(word: str) -> bool:
    return lexicon.form_of(word, Part.VERB) == Inflection.ING and word != "building"


@lru_cache(maxsize=1024)
def _is_colour(word: str) -> bool:
    return "color" in lexicon.hypernyms(word)[1:]


def _can_act(word: str, ends_the_text: bool) -> bool:
    """True in "dogs running" and "a man riding a horse", but not in "rock climbing" or "busy parking lots"."""
    is_animate = not {"person", "animal"}.isdisjoint(lexicon.hypernyms(word))
    is_noun = next(iter(lexicon.parts_of_speech(word)), None) == Part.NOUN
    return is_noun and (is_plural(word) or (is_animate and not ends_the_text))


def _parts_of(run: list[str]) -> Iterator[SteeringPart]:
    items = _list_items(run)
    offered = [setting for item in items[:-1] if (setting := modifier_setting(item[-1]))]
    is_one_thing = len(items) == 1 or (len(offered) == len(items) - 1 and modifier_setting(items[-1][0]))
    if is_one_thing and run[0] not in _ABSENCE:
        # "snowy roads" asks for two things, and so does "snowy or rainy roads".
        rest, settings = _without_modifiers(items[-1])
        if topic := _topic(rest):
            yield SteeringPart((topic,))
        for choice in [offered + settings] if offered else [[setting] for setting in settings]:
            yield SteeringPart(tuple(map(_setting_topic, choice)))
    elif listed := tuple(topic for item in items if (topic := _topic(item))):
        yield SteeringPart(listed, absent=run[0] in _ABSENCE)


def _list_items(run: list[str]) -> list[list[str]]:
    """Each has what the list shares: "in rain or snow" gives "in snow", and "wild and farm animals" "wild animals"."""
    items: list[list[str]] = [[]]
    for token in run:
        if token in _LIST_MARKS:
            items.append([])
        else:
            items[-1].append(token)
    items = [item for item in items if item]
    for item in items[:-1]:
        is_adjective = next(iter(lexicon.parts_of_speech(item[-1])), None) == Part.ADJECTIVE
        if is_adjective and len(items[-1]) > 1 and not modifier_setting(item[-1]):
            item.append(items[-1][-1])
    if run[0] in _OPENS_A_PART:
        return [item if item[0] in _OPENS_A_PART else [run[0], *item] for item in items]
    return items


def _without_modifiers(item: list[str]) -> tuple[list[str], list[Setting]]:
    """Takes out the settings that stand before a noun, as in "snowy roads" and "night driving"."""
    rest, settings = [], []
    for word, following in pairwise([*item, ""]):
        setting = modifier_setting(word)
        # "Winter clothing" is no clothing that happens to be seen in winter.
        is_done = _is_action(following) and lexicon.noun_class(following) != NounClass.ARTIFACT
        if not setting and (is_done or _is_vague(following)):
            setting = setting_of([word])
        if setting:
            settings.append(setting)
        else:
            rest.append(word)
    return [word for word in rest if not (settings and word in _ANY_SETTING)], settings


def _is_vague(word: str) -> bool:
    return word in _ANY_SETTING or bool(_ANY_SCENE.fullmatch(word))


def _topic(item: list[str]) -> Subject | None:
    rest, modifiers = _without_modifiers(item)
    if modifiers and not _names(rest):
        return _setting_topic(modifiers[0])
    if not (names := _names(item)):
        return None
    bare = item[next(position for position, word in enumerate(item) if _names([word])) :]
    if setting := setting_of(item) or (setting_of(bare) if len(bare) == 1 else None):
        return Subject(setting.phrase, names, setting)
    seen = _names([word for word in bare if word not in _OF_A_FIELD]) or names
    is_action, is_context = _is_action(bare[0]) and seen == names, item[0] in _OPENS_A_CONTEXT
    return Subject(" ".join(bare), seen, is_action=is_action, is_field=seen != names, is_context=is_context)


def _setting_topic(setting: Setting) -> Subject:
    return Subject(setting.phrase, _names(setting.phrase.split()), setting)


def _names(item: list[str]) -> tuple[str, ...]:
    telling = [token for token in item if token not in _SAYS_NOTHING and not _ANY_SCENE.fullmatch(token)]
    return tuple(word.text for token in telling for word in words(token))


def acts_like_its_kind(noun: str) -> bool:
    """An ambulance can do what a truck does. A giraffe cannot do what a dog does, nor an umbrella what a lamp does."""
    return not {"person", "wheeled vehicle", "public transport"}.isdisjoint(lexicon.hypernyms(noun))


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
