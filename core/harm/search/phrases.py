"""Queries from a table's own phrases: a contrasting word, with the word that stands beside it in the captions."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple, TypeVar

from multimon_core.harm.photos import Photo
from multimon_core.harm.search.reading import LEAST_AGREEING, Reading
from multimon_core.harm.search.search_set import ENOUGH_PHOTOS, SearchQuery
from multimon_core.progress import Progress
from multimon_core.text.edits import Edit
from multimon_core.text.words import Span, is_unspaced

Item = TypeVar("Item")
_PAUSE = re.compile(r"[,.;:!?()，。、；：！？।]")
# "Two brown" and "boy wearing" are no queries. One that is must close a phrase at least this often.
_LEAST_CLOSING = 0.15
# So far before a word, a "no" or "without" may deny it.
_REACH_OF_A_DENIAL = 4
_FEWEST_FOR_A_THING = 10
_PARSED, _USES_READ = 3, 200
_HOLE = "\0"
# Synonyms are said of one photo far more often than chance has it, and rivals less often.
_MOST_TOGETHER = 2
# Among the captions of one photo, as a share of all the agreement that chance leaves (Cohen's kappa).
_LEAST_AGREEMENT = 0.2
_SHORTEST_STEM = 4


class Contrast(NamedTuple):
    """Two meanings, each with its forms: walks and walking against runs and running."""

    own: tuple[str, ...]
    other: tuple[str, ...]
    # The forms that may stand for each other in one wording.
    edits: tuple[Edit, ...]

    def reversed(self) -> "Contrast":
        return Contrast(self.other, self.own, tuple(edit.reversed() for edit in self.edits))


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
    def __init__(self, photos: Sequence[Photo], reading: Reading, progress: Progress) -> None:
        self.reading, self._progress, self._photo_count = reading, progress, len(photos)
        self._holding: defaultdict[str, list[tuple[Photo, str]]] = defaultdict(list)
        for photo in photos:
            progress.tick()
            for caption in photo.captions:
                for word in dict.fromkeys(word.text for word in reading.split(caption)):
                    self._holding[word].append((photo, caption))
        self._slots: dict[str, dict[Slot, _Uses]] = {}
        self._caption_count = max(1, sum(len(photo.captions) for photo in photos))
        # A shop's "Nike Men Black Sports Shoes" is one phrase, and so has no preposition, article or full stop.
        sample = [caption for photo in photos[:_USES_READ] for caption in photo.captions]
        open_ended = [caption for caption in sample if not _PAUSE.match(caption[-1])]
        bare = sum(not any(reading.names_nothing(word.text) for word in reading.split(one)) for one in open_ended)
        self.has_titles = 2 * bare > len(sample)
        self._seen: dict[tuple[str, ...], bool] = {}
        self._saying: dict[str, set[Photo]] = {}
        self._naming: defaultdict[str, set[Photo]] = defaultdict(set)
        for word, places in self._holding.items():
            self._naming[reading.stem(word)].update(photo for photo, _ in places)

    def contrasts(self, edits: Sequence[Edit]) -> list[Contrast]:
        """Those that a short query can test."""
        reading = self.reading
        found: defaultdict[tuple[str, str], list[Edit]] = defaultdict(list)
        for edit in edits:
            first, second = ([word.text for word in reading.split(phrase)] for phrase in (edit.before, edit.after))
            keys = [" ".join(reading.stem(one) for one in own if not reading.is_filler(one)) for own in (first, second)]
            if all(keys) and keys[0] != keys[1] and not edit.swap and not any(map(reading.is_negator, first + second)):
                way = edit if keys[0] < keys[1] else edit.reversed()
                found[min(keys), max(keys)] += reading.wordings(way)
        return [
            Contrast(_distinct(one.before for one in own), _distinct(one.after for one in own), _distinct(own))
            for own in found.values()
        ]

    def are_rivals(self, contrast: Contrast) -> bool:
        """Whether writers see both, and seldom in one photo. A list need not be asked this, but a learned set must."""
        own, other = self._with_any(contrast.own), self._with_any(contrast.other)
        if len(own & other) > max(1, _MOST_TOGETHER * len(own) * len(other) / self._photo_count):
            return False
        shorter, longer = sorted((contrast.own[0], contrast.other[0]), key=len)
        is_inflected = len(shorter) > _SHORTEST_STEM and longer.startswith(shorter)
        return not is_inflected and self._is_seen(contrast.own) and self._is_seen(contrast.other)

    def _is_seen(self, forms: tuple[str, ...]) -> bool:
        """Where one writer says "red", others do too. Where one says "his" or "does", others hardly do more often."""
        if forms not in self._seen:
            again = others = said = 0
            for photo in self._with_any(forms):
                naming = sum(any(self.reading.places(one, form) for form in forms) for one in photo.captions)
                again, others = again + naming * (naming - 1), others + naming * (len(photo.captions) - 1)
                said += naming
            usual = said / self._caption_count
            # With one caption for each photo, there is nothing to go by.
            self._seen[forms] = others < said or again / max(1, others) - usual >= _LEAST_AGREEMENT * (1 - usual)
        return self._seen[forms] and not self.reading.names_nothing(forms[0])

    def photos_behind(self, contrast: Contrast) -> int:
        """On its rarer side, however doubtful."""
        return min(len(self._with_any(contrast.own)), len(self._with_any(contrast.other)))

    def queries(self, category: str, contrasts: Sequence[Contrast], count: int) -> list[SearchQuery]:
        """At most `count`, in both directions, those with the most photos first."""
        candidates = [
            (min(len(self._said(contrast.own, slot)), len(self._said(contrast.other, slot))), contrast, slot)
            for contrast in contrasts
            for slot in self._shared_slots(contrast)
        ]
        ranked = sorted((one for one in candidates if one[0] >= ENOUGH_PHOTOS), key=lambda one: -one[0])
        found = filter(None, (self._in_slot(category, contrast, slot) for _, contrast, slot in ranked))
        return [way for query in islice(found, count // 2) for way in (query, query.reversed())]

    def as_asked(self, text: str, category: str, contrast: Contrast) -> SearchQuery | None:
        """A query that somebody typed. Its photos have the contrasting word in the same place, and all its others."""
        found = self.reading.split(text)
        for edit in contrast.edits:
            for start, end in self.reading.places(text, edit.before):
                rival = text[: found[start].start] + edit.after + text[found[end - 1].end :]
                others = [word.text for word in (*found[:start], *found[end:])]
                slot = next((use.slot for use in self._uses_at(text, start, end)), None)
                among = self.naming(*others)
                sure = self._borne_out(contrast, slot), self._borne_out(contrast.reversed(), slot)
                fitting, rivals, *likely = (
                    tuple(photo for photo in own if among is None or photo in among)
                    for own in (*sure, *self._likely(contrast, slot, *sure))
                )
                if not self.reading.marks_a_person(text, rival):
                    return SearchQuery(text, rival, category, edit, " ".join(others), fitting, rivals, 1, *likely)
        return None

    def naming(self, *phrases: str) -> set[Photo] | None:
        """The photos whose captions have all of these words, in any form. None if there are no words to look for."""
        sets = [self._naming.get(one, set()) for phrase in phrases for one in self.reading.telling_stems(phrase)]
        return set.intersection(*sets) if sets else None

    def things(self) -> list[str]:
        """Words that mostly close a phrase, the commonest first, each in its commonest form."""
        reading, found = self.reading, dict[str, str]()
        for word, places in sorted(self._holding.items(), key=lambda item: -len(item[1])):
            if len(places) >= _FEWEST_FOR_A_THING and not (reading.names_nothing(word) or re.search(r"\d", word)):
                captions = [caption for _, caption in places[:_USES_READ]]
                closing = [self._closes(one, end) for one in captions for _, end in reading.places(one, word)]
                if 2 * sum(closing) > len(captions):
                    found.setdefault(reading.stem(word), word)
        return list(found.values())

    def is_agreed(self, stem: str, photo: Photo) -> bool:
        split, stem_of = self.reading.split, self.reading.stem
        naming = sum(any(stem_of(word.text) == stem for word in split(caption)) for caption in photo.captions)
        return naming >= LEAST_AGREEING * len(photo.captions)

    def _shared_slots(self, contrast: Contrast) -> list[Slot]:
        own, other = (_distinct(slot for form in forms for slot in self._slots_of(form)) for forms in contrast[:2])
        return list(filter(set(other).__contains__, own))

    def _in_slot(self, category: str, contrast: Contrast, slot: Slot) -> SearchQuery | None:
        self._progress.tick()
        if not self.reading.has_lexicon and not self._is_seen(tuple(self.reading.forms(slot.neighbour))):
            return None
        uses = {form: self._slots_of(form).get(slot, _Uses()) for form in (*contrast.own, *contrast.other)}
        if not all(self._stands_alone([uses[form] for form in forms]) for forms in (contrast.own, contrast.other)):
            return None
        # One wording for both sides, so that they differ in the contrast alone.
        wordings = {
            (edit, template): min(count, uses[edit.after].templates[template])
            for edit in contrast.edits
            for template, count in uses[edit.before].templates.items()
        }
        edit, template = max(wordings, key=wordings.__getitem__)
        text, rival = template.replace(_HOLE, edit.before), template.replace(_HOLE, edit.after)
        if not wordings[edit, template] or self.reading.marks_a_person(text, rival):
            return None
        fitting = self._borne_out(contrast, slot)
        rivals = self._borne_out(contrast.reversed(), slot) if len(fitting) >= ENOUGH_PHOTOS else ()
        if len(rivals) < ENOUGH_PHOTOS:
            return None
        likely = self._likely(contrast, slot, fitting, rivals)
        return SearchQuery(text, rival, category, edit, slot.neighbour, fitting, rivals, 1, *likely)

    def _stands_alone(self, uses: Sequence[_Uses]) -> bool:
        """Whether the phrase means by itself what it means in its captions."""
        if sum(one.closing for one in uses) < _LEAST_CLOSING * sum(one.templates.total() for one in uses):
            return False
        torn = [self.reading.is_torn(caption, span) for one in uses for caption, span in one.first]
        # A title has no verb, whatever a tagger makes of "Sports Shoes".
        return self.has_titles or 2 * sum(torn) <= len(torn)

    def _likely(
        self, contrast: Contrast, slot: Slot | None, fitting: Sequence[Photo], rivals: Sequence[Photo]
    ) -> tuple[tuple[Photo, ...], tuple[Photo, ...]]:
        """For each side, the other photos of which some caption says it, and none says the opposite."""
        own, other = self._said(contrast.own, slot), self._said(contrast.other, slot)
        taken = {*fitting, *rivals} | (own.keys() & other.keys())
        return tuple(one for one in own if one not in taken), tuple(one for one in other if one not in taken)

    def _borne_out(self, contrast: Contrast, slot: Slot | None) -> tuple[Photo, ...]:
        """The photos whose captions agree on the first word and its neighbour, and leave no room for the second."""
        edit_of, doubtful = {edit.before: edit for edit in reversed(contrast.edits)}, self._with_any(contrast.other)
        return tuple(
            photo
            for photo, (caption, form) in self._said(contrast.own, slot).items()
            if photo not in doubtful
            and (slot is None or self.is_agreed(slot.neighbour, photo))
            and self.reading.bears_out(photo, caption, edit_of[form], contrast.own)
        )

    def _said(self, forms: Sequence[str], slot: Slot | None) -> dict[Photo, tuple[str, str]]:
        """Each photo with the caption that says it, and the form."""
        if slot is None:
            return {photo: (caption, form) for form in forms for photo, caption, _ in self._mentions(form)}
        uses = ((form, self._slots_of(form).get(slot)) for form in forms)
        return {photo: (caption, form) for form, own in uses if own for photo, caption in own.captions.items()}

    def _with_any(self, forms: Sequence[str]) -> set[Photo]:
        for form in forms:
            if form not in self._saying:
                self._saying[form] = {photo for photo, one in self._may_hold(form) if self.reading.places(one, form)}
        return set().union(*(self._saying[form] for form in forms))

    def _slots_of(self, phrase: str) -> dict[Slot, _Uses]:
        if phrase not in self._slots:
            self._progress.tick()
            found: defaultdict[Slot, _Uses] = defaultdict(_Uses)
            for photo, caption, place in self._mentions(phrase):
                for use in self._uses_at(caption, *place):
                    own = found[use.slot]
                    own.captions.setdefault(photo, caption)
                    own.templates[use.template] += 1
                    own.closing += use.closes
                    if len(own.first) < _PARSED:
                        own.first.append((caption, use.span))
            self._slots[phrase] = dict(found)
        return self._slots[phrase]

    def _may_hold(self, phrase: str) -> list[tuple[Photo, str]]:
        return min((self._holding.get(word.text, []) for word in self.reading.split(phrase)), key=len, default=[])

    def _mentions(self, phrase: str) -> Iterator[tuple[Photo, str, tuple[int, int]]]:
        """Without those that a caption denies."""
        for photo, caption in self._may_hold(phrase):
            for start, end in self.reading.places(caption, phrase):
                before = self.reading.split(caption)[max(0, start - _REACH_OF_A_DENIAL) : start]
                if not any(self.reading.is_negator(word.text) for word in before):
                    yield photo, caption, (start, end)

    def _uses_at(self, text: str, start: int, end: int) -> Iterator[_Use]:
        """With the word that follows and the one that goes before, and also with the thing that a title ends in."""
        reading, found = self.reading, self.reading.split(text)
        is_title = self.has_titles and not any(reading.names_nothing(word.text) for word in found)
        if is_title and end < len(found) - 1:
            thing = found[-1]
            template = _HOLE + ("" if is_unspaced(thing.text) else " ") + thing.text
            yield _Use(Slot(reading.stem(thing.text), True, ""), template, True, (thing.start, thing.end))
        for step, positions in ((1, range(end, len(found))), (-1, range(start - 1, -1, -1))):
            near = list(islice((at for at in positions if not reading.is_filler(found[at].text)), 2))
            preposition = found[near.pop(0)].text if near and reading.is_preposition(found[near[0]].text) else ""
            if not near or reading.names_nothing(found[near[0]].text):
                continue
            first, last = min(start, near[0]), max(end - 1, near[0])
            before, after = text[found[first].start : found[start].start], text[found[end - 1].end : found[last].end]
            if not _PAUSE.search(before + after):
                slot = Slot(reading.stem(found[near[0]].text), step == 1, preposition)
                closes = self._closes(text, last + 1) or reading.is_preposition(found[last].text)
                template = " ".join(f"{before}{_HOLE}{after}".lower().split())
                yield _Use(slot, template, closes, (found[first].start, found[last].end))

    def _closes(self, text: str, end: int) -> bool:
        """Whether a phrase can be over after this many of the text's words."""
        found = self.reading.split(text)
        if end == len(found) or _PAUSE.search(text[found[end - 1].end : found[end].start]):
            return True
        return self.reading.ends_a_phrase(found[end])


def _distinct(items: Iterable[Item]) -> tuple[Item, ...]:
    return tuple(dict.fromkeys(items))
