"""What a search test needs to know of a language. In any but English, a few listed words and the corpus supply it."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import product

from multimon_core import english
from multimon_core.harm.photos import Photo
from multimon_core.models.query_correction import Language
from multimon_core.text.contrasts import ContrastSet
from multimon_core.text.edits import Edit
from multimon_core.text.languages import ENGLISH
from multimon_core.text.terms import Splitter
from multimon_core.text.words import FILLERS, Span, Word, is_unspaced, stem

# Of a photo's captions, this share must name a word. One writer's "running" is often wrong.
LEAST_AGREEING = 0.4
# In a language with no lists, a word this short and this common is taken for a preposition.
_SHORT, _COMMON = 3, 0.03


class Reading:
    """With no grammar: a word's forms are those that the corpus's contrasts give it."""

    has_lexicon = False

    def __init__(self, language: Language, captions: Sequence[str], contrasts: Sequence[ContrastSet]) -> None:
        self._splitter, self.split = Splitter(captions), lru_cache(maxsize=131_072)(self._split)
        self.language, self._lists = language, language.lists
        self._meanings = {form: one for own in contrasts for one in own.meanings for form in one.forms}
        self._negators = {cue.lower() for cue in language.cues}
        unspaced = sorted(filter(is_unspaced, [*self._meanings, *self._negators]), key=len, reverse=True)
        self._known = re.compile(f"({'|'.join(map(re.escape, unspaced))})") if unspaced else None
        self._fillers = self._listed("articles", "fillers")
        self._joining = self._listed("and", "or", "clause_ends")
        self._prepositions = self._listed("prepositions", "of") or self._short_and_common(captions)

    def _split(self, text: str) -> list[Word]:
        """Where no space parts the words, a known one is whole in every text, and also by itself."""
        if not self._known:
            return self._splitter.split(text)
        found, start = [], 0
        for place, piece in enumerate(self._known.split(text)):
            own = [Word(piece, 0, len(piece))] if place % 2 else self._splitter.split(piece)
            found += [Word(word.text, start + word.start, start + word.end) for word in own]
            start += len(piece)
        return found

    def _listed(self, *roles: str) -> set[str]:
        return {phrase.lower() for role in roles for phrase in self._lists.get(role, ())}

    def _short_and_common(self, captions: Sequence[str]) -> set[str]:
        counts = Counter(word for caption in captions for word in {word.text for word in self.split(caption)})
        common = (word for word, count in counts.items() if count >= _COMMON * len(captions))
        short = (word for word in common if len(word) <= (1 if is_unspaced(word) else _SHORT))
        return {word for word in short if word not in self._meanings} - self._negators

    def forms(self, phrase: str) -> Sequence[str]:
        return self._meanings[phrase].forms if phrase in self._meanings else [phrase]

    def wordings(self, edit: Edit) -> list[Edit]:
        """Which forms agree is not known, but a query takes only a wording that the captions have for both."""
        return [Edit(*both) for both in product(self.forms(edit.before), self.forms(edit.after))]

    def stem(self, word: str) -> str:
        return self.forms(word)[0]

    def telling_stems(self, text: str) -> list[str]:
        """Of the words that name something."""
        return [self.stem(word.text) for word in self.split(text) if not self.names_nothing(word.text)]

    def names_nothing(self, word: str) -> bool:
        return any(word in own for own in (self._negators, self._fillers, self._joining, self._prepositions))

    def is_filler(self, word: str) -> bool:
        return word in self._fillers

    def is_preposition(self, word: str) -> bool:
        return word in self._prepositions

    def is_negator(self, word: str) -> bool:
        return word in self._negators

    def ends_a_phrase(self, following: Word) -> bool:
        return self.is_preposition(following.text)

    def is_torn(self, caption: str, span: Span) -> bool:
        return False

    def marks_a_person(self, text: str, rival: str) -> bool:
        return False

    def bears_out(self, photo: Photo, caption: str, edit: Edit, forms: Collection[str]) -> bool:
        """Whether the photo's captions agree on the edit's first word, which has these forms."""
        naming = sum(any(self.places(one, form) for form in forms) for one in photo.captions)
        return naming >= max(min(2, len(photo.captions)), LEAST_AGREEING * len(photo.captions))

    def places(self, text: str, phrase: str) -> list[tuple[int, int]]:
        """Each as a range of the text's words."""
        found, wanted = ([word.text for word in self.split(one)] for one in (text, phrase))
        starts = (start for start, word in enumerate(found) if [word] == wanted[:1])
        return [(start, start + len(wanted)) for start in starts if found[start : start + len(wanted)] == wanted]

    def of_objects(self, thing: str, other: str) -> tuple[str, str] | None:
        """The thing without the other, and with it. None if no word of negation is known."""
        cue = next(iter(self._lists.get("denies_next", ())), None)
        return (_joined(thing, cue, other), f"{thing}, {other}") if cue else None

    def denying(self, thing: str, value: str) -> str | None:
        cues = [*self._lists.get("denies_next_or_last", ()), *self._lists.get("denies_next", ())]
        return _joined(thing, cues[0], value) if cues else None


class EnglishReading(Reading):
    has_lexicon = True

    def wordings(self, edit: Edit) -> list[Edit]:
        """Its inflections come as edits of their own, so that walks goes with runs."""
        return [edit]

    def stem(self, word: str) -> str:
        return stem(word.replace("-", ""))

    def names_nothing(self, word: str) -> bool:
        return english.names_nothing(word)

    def is_filler(self, word: str) -> bool:
        return word in FILLERS

    def is_preposition(self, word: str) -> bool:
        return english.is_preposition(word)

    def is_negator(self, word: str) -> bool:
        return english.is_negator(word)

    def ends_a_phrase(self, following: Word) -> bool:
        return self.is_preposition(following.text) or following.text in ("is", "are")

    def is_torn(self, caption: str, span: Span) -> bool:
        return english.is_torn(caption, *span)

    def marks_a_person(self, text: str, rival: str) -> bool:
        return english.marks_a_person(text, rival)

    def bears_out(self, photo: Photo, caption: str, edit: Edit, forms: Collection[str]) -> bool:
        return bool(english.support_of(photo.captions, caption, edit)) and not english.may_offend(photo.captions, edit)

    def of_objects(self, thing: str, other: str) -> tuple[str, str]:
        return english.denying_a_thing(thing, other), english.naming_both(thing, other)

    def denying(self, thing: str, value: str) -> str | None:
        """Nothing is "not men"."""
        return None if english.is_plural(value) else english.denying_a_property(thing, value)


def reading_of(language: Language, photos: Sequence[Photo], contrasts: Sequence[ContrastSet]) -> Reading:
    captions = [caption for photo in photos for caption in photo.captions]
    return (EnglishReading if language.code == ENGLISH else Reading)(language, captions, contrasts)


def _joined(*parts: str) -> str:
    return ("" if all(map(is_unspaced, parts)) else " ").join(parts)
