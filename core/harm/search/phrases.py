"""Queries from a table's own phrases: a contrasting word, with the word that stands beside it in the captions."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from multimon_core.english import (
    is_negator,
    is_preposition,
    is_torn,
    marks_a_person,
    may_offend,
    names_nothing,
    support_of,
)
from multimon_core.harm.photos import Photo
from multimon_core.harm.search.search_set import ENOUGH_PHOTOS, SearchQuery
from multimon_core.progress import Progress
from multimon_core.text.edits import Edit
from multimon_core.text.words import FILLERS, Span, Word, stem, stems, words

_PAUSE = re.compile(r"[,.;:!?()]")
# "Two brown" and "boy wearing" are no queries. One that is must close a phrase at least this often.
_LEAST_CLOSING = 0.15
# Of a photo's captions, this share must name the word beside the contrast. One writer's "running" is often wrong.
_LEAST_AGREEING = 0.4
# So far before a word, a "no" or "without" may deny it.
_REACH_OF_A_DENIAL = 4
_FEWEST_FOR_A_THING = 10
_PARSED = 3
_HOLE = "\0"
# The forms of one contrast, such as walks → runs and walking → running.
Contrast = tuple[Edit, ...]


class Slot(NamedTuple):
    """Where a word stands: before or after another, perhaps across a preposition, as in "man in …"."""

    neighbour: str
    is_before: bool
    preposition: str


class _Use(NamedTuple):
    slot: Slot
    # The phrase as it was written, with a hole for the word.
    template: str
    closes: bool
    # Its characters in the caption.
    span: Span


@dataclass
class _Uses:
    """Those of one word in one slot."""

    captions: dict[Photo, str] = field(default_factory=dict)
    templates: Counter[str] = field(default_factory=Counter)
    closing: int = 0
    first: list[tuple[str, Span]] = field(default_factory=list)


class Phrases:
    def __init__(self, photos: Sequence[Photo], progress: Progress) -> None:
        self._progress = progress
        self._holding: defaultdict[str, list[tuple[Photo, str]]] = defaultdict(list)
        for photo in photos:
            progress.tick()
            for caption in photo.captions:
                for word in dict.fromkeys(word.text for word in _words(caption)):
                    self._holding[word].append((photo, caption))
        self._slots: dict[str, dict[Slot, _Uses]] = {}
        self._naming: defaultdict[str, set[Photo]] = defaultdict(set)
        for word, places in self._holding.items():
            self._naming[_stem(word)].update(photo for photo, _ in places)

    def queries(self, category: str, edits: Sequence[Edit], count: int) -> list[SearchQuery]:
        """At most `count`, in both directions, those with the most photos first."""
        candidates = [
            (min(len(self._said(forms, slot)), len(self._said(_reversed(forms), slot))), forms, slot)
            for forms in contrasts_among(edits)
            for slot in dict.fromkeys(slot for edit in forms for slot in self._slots_of(edit.before))
        ]
        ranked = sorted((one for one in candidates if one[0] >= ENOUGH_PHOTOS), key=lambda one: -one[0])
        found = filter(None, (self._in_slot(category, forms, slot) for _, forms, slot in ranked))
        return [way for query in islice(found, count // 2) for way in (query, query.reversed())]

    def as_asked(self, text: str, category: str, forms: Contrast) -> SearchQuery | None:
        """A query that somebody typed. Its photos have the contrasting word in the same place, and all its others."""
        for edit in forms:
            for start, end in _places(text, edit.before):
                rival = text[: _words(text)[start].start] + edit.after + text[_words(text)[end - 1].end :]
                others = [word.text for word in (*_words(text)[:start], *_words(text)[end:])]
                slot = next((use.slot for use in _uses_at(text, start, end)), None)
                among = self.naming(*others)
                sure = self._borne_out(forms, slot), self._borne_out(_reversed(forms), slot)
                fitting, rivals, *doubtful = (
                    tuple(photo for photo in own if among is None or photo in among)
                    for own in (*sure, *self._doubtful(forms, slot, *sure))
                )
                if not marks_a_person(text, rival):
                    context = " ".join(others)
                    return SearchQuery(text, rival, category, edit, context, fitting, rivals, 1, *doubtful)
        return None

    def naming(self, *phrases: str) -> set[Photo] | None:
        """The photos whose captions have all of these words, in any form. None if there are no words to look for."""
        sets = [self._naming.get(one, set()) for phrase in phrases for one in telling_stems(phrase)]
        return set.intersection(*sets) if sets else None

    def things(self) -> list[str]:
        """Words that mostly close a phrase, the commonest first, each in its commonest form."""
        found: dict[str, str] = {}
        for word, places in sorted(self._holding.items(), key=lambda item: -len(item[1])):
            if len(places) >= _FEWEST_FOR_A_THING and word.replace("-", "").isalpha() and not names_nothing(word):
                closing = [_closes(caption, end) for _, caption in places[:200] for _, end in _places(caption, word)]
                if 2 * sum(closing) > len(places[:200]):
                    found.setdefault(_stem(word), word)
        return list(found.values())

    def _in_slot(self, category: str, forms: Contrast, slot: Slot) -> SearchQuery | None:
        self._progress.tick()
        uses = [self._slots_of(word).get(slot, _Uses()) for edit in forms for word in (edit.before, edit.after)]
        if not (_stands_alone(uses[0::2]) and _stands_alone(uses[1::2])):
            return None
        # One wording for both sides, so that they differ in the contrast alone.
        wordings = {
            (edit, template): min(count, other.templates[template])
            for edit, own, other in zip(forms, uses[0::2], uses[1::2], strict=True)
            for template, count in own.templates.items()
        }
        edit, template = max(wordings, key=wordings.__getitem__)
        text, rival = template.replace(_HOLE, edit.before), template.replace(_HOLE, edit.after)
        if not wordings[edit, template] or marks_a_person(text, rival):
            return None
        fitting = self._borne_out(forms, slot)
        rivals = self._borne_out(_reversed(forms), slot) if len(fitting) >= ENOUGH_PHOTOS else ()
        if len(rivals) < ENOUGH_PHOTOS:
            return None
        doubtful = self._doubtful(forms, slot, fitting, rivals)
        return SearchQuery(text, rival, category, edit, slot.neighbour, fitting, rivals, 1, *doubtful)

    def _doubtful(
        self, forms: Contrast, slot: Slot | None, fitting: Sequence[Photo], rivals: Sequence[Photo]
    ) -> tuple[tuple[Photo, ...], tuple[Photo, ...]]:
        """For each side, the other photos of which some caption says it, and none says the opposite."""
        own, other = self._said(forms, slot), self._said(_reversed(forms), slot)
        taken = {*fitting, *rivals} | (own.keys() & other.keys())
        return tuple(one for one in own if one not in taken), tuple(one for one in other if one not in taken)

    def _borne_out(self, forms: Contrast, slot: Slot | None) -> tuple[Photo, ...]:
        """The photos whose captions agree on the first word, and leave no room for the second."""
        return tuple(
            photo
            for photo, (caption, edit) in self._said(forms, slot).items()
            if (slot is None or _is_agreed(slot.neighbour, photo.captions))
            and support_of(photo.captions, caption, edit)
            and not may_offend(photo.captions, edit)
            and not any(_places(other, form.after) for other in photo.captions for form in forms)
        )

    def _said(self, forms: Contrast, slot: Slot | None) -> dict[Photo, tuple[str, Edit]]:
        if slot is None:
            return {photo: (caption, edit) for edit in forms for photo, caption, _ in self._mentions(edit.before)}
        uses = ((edit, self._slots_of(edit.before).get(slot)) for edit in forms)
        return {photo: (caption, edit) for edit, own in uses if own for photo, caption in own.captions.items()}

    def _slots_of(self, phrase: str) -> dict[Slot, _Uses]:
        if phrase not in self._slots:
            self._progress.tick()
            found: defaultdict[Slot, _Uses] = defaultdict(_Uses)
            for photo, caption, place in self._mentions(phrase):
                for use in _uses_at(caption, *place):
                    own = found[use.slot]
                    own.captions.setdefault(photo, caption)
                    own.templates[use.template] += 1
                    own.closing += use.closes
                    if len(own.first) < _PARSED:
                        own.first.append((caption, use.span))
            self._slots[phrase] = dict(found)
        return self._slots[phrase]

    def _mentions(self, phrase: str) -> Iterator[tuple[Photo, str, tuple[int, int]]]:
        """Without those that a caption denies."""
        for photo, caption in min((self._holding.get(word.text, []) for word in _words(phrase)), key=len, default=[]):
            for start, end in _places(caption, phrase):
                before = _words(caption)[max(0, start - _REACH_OF_A_DENIAL) : start]
                if not any(is_negator(word.text) for word in before):
                    yield photo, caption, (start, end)


def contrasts_among(edits: Sequence[Edit]) -> list[Contrast]:
    """Those that a short query can test, each with its forms together."""
    found: defaultdict[tuple[str, str], list[Edit]] = defaultdict(list)
    for edit in edits:
        first, second = (" ".join(stems(phrase)) for phrase in (edit.before, edit.after))
        is_denial = any(is_negator(word.text) for word in words(f"{edit.before} {edit.after}"))
        if first and second and first != second and not edit.swap and not is_denial:
            found[min(first, second), max(first, second)].append(edit if first < second else edit.reversed())
    return [tuple(dict.fromkeys(forms)) for forms in found.values()]


def _is_agreed(wanted: str, captions: Sequence[str]) -> bool:
    naming = sum(any(_stem(word.text) == wanted for word in _words(caption)) for caption in captions)
    return naming >= _LEAST_AGREEING * len(captions)


def _stands_alone(uses: Sequence[_Uses]) -> bool:
    """Whether the phrase means by itself what it means in its captions."""
    if sum(one.closing for one in uses) < _LEAST_CLOSING * sum(one.templates.total() for one in uses):
        return False
    torn = [is_torn(caption, *span) for one in uses for caption, span in one.first]
    return 2 * sum(torn) <= len(torn)


def _reversed(forms: Contrast) -> Contrast:
    return tuple(edit.reversed() for edit in forms)


@lru_cache(maxsize=131_072)
def _words(text: str) -> list[Word]:
    """A hyphen joins two into one: a T-shirt is no shirt, and red-haired is not red."""
    found: list[Word] = []
    for word in words(text):
        if found and text[found[-1].end : word.start] == "-":
            found[-1] = Word(f"{found[-1].text}-{word.text}", found[-1].start, word.end)
        else:
            found.append(word)
    return found


def _stem(word: str) -> str:
    return stem(word.replace("-", ""))


def telling_stems(text: str) -> list[str]:
    """Of the words that name something."""
    return [_stem(word.text) for word in _words(text) if not names_nothing(word.text)]


def _places(text: str, phrase: str) -> list[tuple[int, int]]:
    """Each as a range of the text's words."""
    found, wanted = [word.text for word in _words(text)], [word.text for word in _words(phrase)]
    starts = (start for start, word in enumerate(found) if word == wanted[0])
    return [(start, start + len(wanted)) for start in starts if found[start : start + len(wanted)] == wanted]


def _uses_at(text: str, start: int, end: int) -> Iterator[_Use]:
    """With the word that follows, and with the one that goes before."""
    found = _words(text)
    for step, position in ((1, end), (-1, start - 1)):
        prepositions = []
        while 0 <= position < len(found) and (found[position].text in FILLERS or is_preposition(found[position].text)):
            prepositions += [] if found[position].text in FILLERS else [found[position].text]
            position += step
        if not 0 <= position < len(found) or len(prepositions) > 1 or names_nothing(found[position].text):
            continue
        first, last = min(start, position), max(end - 1, position)
        before, after = text[found[first].start : found[start].start], text[found[end - 1].end : found[last].end]
        if not _PAUSE.search(before + after):
            slot = Slot(_stem(found[position].text), step == 1, "".join(prepositions))
            closes = _closes(text, last + 1) or is_preposition(found[last].text)
            template = " ".join(f"{before}{_HOLE}{after}".lower().split())
            yield _Use(slot, template, closes, (found[first].start, found[last].end))


def _closes(text: str, end: int) -> bool:
    """Whether a phrase can be over after this many of the text's words."""
    found = _words(text)
    if end == len(found) or _PAUSE.search(text[found[end - 1].end : found[end].start]):
        return True
    return is_preposition(found[end].text) or found[end].text in ("is", "are")
