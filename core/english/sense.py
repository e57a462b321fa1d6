"""Whether a changed caption still makes sense, by its grammar and by how the corpus uses its words.

A corpus has thousands of captions to edit, so a doubtful one is refused.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from enum import StrEnum, auto
from functools import cached_property, lru_cache
from typing import NamedTuple

from multimon_core.compute.process_pool import InParts
from multimon_core.english import lexicon
from multimon_core.english.grammar import Link, Relation, Sentence, parse
from multimon_core.english.kinds import alternatives, kind_of
from multimon_core.english.lexicon import Inflection, Part
from multimon_core.english.people import marks_a_person
from multimon_core.english.rewrites import Recipe, Rewrite, Variant, edited
from multimon_core.english.tagging import FINITE, NOUNS, VERBS, Tag, Token, base_of
from multimon_core.english.wording import is_negator, with_article
from multimon_core.progress import SILENT, Progress
from multimon_core.text.edits import Edit, Texts
from multimon_core.text.words import differing_runs

_MOST_CAPTIONS, _CAPTIONS_A_PART = 12_000, 600
# These change along with another word.
_AGREEING = frozenset({"a", "an", "he", "she", "his", "her", "him", "himself", "herself"})
_COUNTING = frozenset({"one", "both", "each", "other", "another", "pair", "couple"})
# The kinds of difference that change what happens, even from within a noun phrase.
_OF_EVENTS = frozenset({"negation", "speed", "direction", "quantity", "state"})
# Elsewhere "up" and "down" mean "along", as in "down the street", or belong to a verb, as in "slows down".
# The lists are model-written.
_AIMING = frozenset({"look", "gaze", "stare", "glance", "point"})
_WITH_A_PARTICLE = frozenset({"pick", "hold", "lift", "set", "put", "dig", "kick", "cut", "knock", "tear", "light"})
_HEIGHTS = frozenset(
    {"natural elevation", "slope", "incline", "cliff", "rock", "stairway", "step", "ladder", "tree", "wall"}
    | {"slide", "ramp", "pole", "rope"}
)
# In fewer captions than this, most sensible things are never said.
_FEWEST_TO_BE_TELLING = 2000
_USES_FOR_A_SLIP = 80
_CONTENT = NOUNS | VERBS | {Tag.ADJECTIVE, Tag.ADVERB}
_NEGATIONS = ("no", "not")
# Words avoid each other if they meet this many times less often than expected, and that often is expected at all.
_TIMES_RARER = 3
_FEWEST_EXPECTED = 2


class Objection(StrEnum):
    # "a black dog" and "a black man"
    MARKS_A_PERSON = auto()
    # "in the one lane", "three dog"
    GRAMMAR = auto()
    # "turns right into the left lane"
    SECOND_MENTION = auto()
    # "brakes down the street", "a green dog"
    UNHEARD_OF = auto()
    # "stops because the light is green", "a woman with a beard"
    CONTEXT = auto()
    # "up the street" and "down the street"
    SAME_PICTURE = auto()


class _Change(NamedTuple):
    """Where two sentences differ, as the positions of words in each."""

    old: range
    new: range


def content_of(tokens: Iterable[Token]) -> set[str]:
    return {token.base for token in tokens if token.tag in _CONTENT or token.text in _NEGATIONS}


# A link's relation, and then the base forms of its words.
Wording = tuple[str, ...]


def wording(link: Link, bases: Sequence[str]) -> Wording:
    return (link.relation.value, *map(bases.__getitem__, link.positions))


class _Reading(NamedTuple):
    """Of some captions."""

    links: Counter[Wording]
    bases: list[list[str]]


def _read(captions: Sequence[str]) -> _Reading:
    reading = _Reading(Counter(), [])
    for sentence in map(parse, captions):
        bases = [token.base for token in sentence.tokens]
        reading.links.update(wording(link, bases) for link in sentence.links)
        reading.bases.append(bases)
    return reading


class Usage:
    def __init__(self, readings: Sequence[_Reading]) -> None:
        captions = [bases for reading in readings for bases in reading.bases]
        self.is_telling = len(captions) >= _FEWEST_TO_BE_TELLING
        self._links: Counter[Wording] = Counter()
        for reading in readings:
            self._links.update(reading.links)
        self._captions_with: defaultdict[str, set[int]] = defaultdict(set)
        for position, bases in enumerate(captions):
            for base in bases:
                self._captions_with[base].add(position)

    def has(self, link: Wording) -> bool:
        """Whether the corpus has the link often enough that it is no slip. That takes more for common words."""
        count = self._links[link]
        return count > 0 and count * _USES_FOR_A_SLIP >= min(len(self._captions_with[word]) for word in link[1:])

    def _meetings(self, word: str, other: str) -> int:
        return len(self._captions_with[word] & self._captions_with[other])

    def belongs_with_the_old(self, other: str, old: str, new: str) -> bool:
        """Whether `other` goes with `old` and avoids `new`, as "beard" does with "man" and "woman"."""
        share = self._meetings(old, other) / max(len(self._captions_with[old]), 1)
        expected = share * len(self._captions_with[new])
        return expected >= _FEWEST_EXPECTED and self._meetings(new, other) * _TIMES_RARER < expected


class SenseCheck:
    def __init__(self, captions: Sequence[str], progress: Progress = SILENT) -> None:
        self._captions, self._progress = captions[:_MOST_CAPTIONS], progress
        self._reading: InParts[_Reading] | None = None

    def start_reading(self) -> InParts[_Reading]:
        """Lets other cores read the captions before the first question comes."""
        self._reading = self._reading or InParts(_read, self._captions, _CAPTIONS_A_PART)
        return self._reading

    @cached_property
    def _usage(self) -> Usage:
        return Usage(self.start_reading().results(self._progress))

    def variant(self, recipe: Recipe, text: str) -> Variant | None:
        """What the recipe makes of the text, if that makes sense."""
        if isinstance(recipe, Rewrite):
            variant, in_corpus_words = recipe.apply(text), recipe.in_corpus_words
        elif self._could_take(text, recipe.before, recipe.after):
            variant, in_corpus_words = edited(recipe, text), True
        else:
            return None
        return variant if variant and not self.objection((text, variant.text), in_corpus_words) else None

    def _could_take(self, text: str, old: str, new: str) -> bool:
        """A quick look at one word in the place of another, which spares most of the work of `objection`."""
        if not self._usage.is_telling or " " in old or " " in new:
            return True
        sentence = parse(text)
        bases = [base_of(new, token.tag) if token.text == old else token.base for token in sentence.tokens]
        links = [link for link in sentence.links if any(sentence.tokens[at].text == old for at in link.positions)]
        return all(self._usage.has(wording(link, bases)) for link in links)

    def objection(self, texts: Texts, in_corpus_words: bool = True) -> Objection | None:
        """What is wrong with the second text as a variant of the first.

        Without `in_corpus_words`, the texts may put words together as the corpus never does.
        """
        if marks_a_person(*texts):
            return Objection.MARKS_A_PERSON
        first, second = map(parse, texts)
        # Words that only trade places are the same words, in the same company.
        is_reordering = sorted(_bases(first)) == sorted(_bases(second))
        changes = [] if is_reordering else _changes(first, second)
        if not all(_fits_grammar(first, second, change) for change in changes):
            return Objection.GRAMMAR
        if any(_is_mentioned_again(first, second, change) for change in changes):
            return Objection.SECOND_MENTION
        if any(_means_along(first, second, change) or _is_absent(first, change) for change in changes):
            return Objection.SAME_PICTURE
        if in_corpus_words and self._usage.is_telling and not all(map(self._usage.has, _new_links(first, second))):
            return Objection.UNHEARD_OF
        if any(self._jars(first, second, change) for change in changes):
            return Objection.CONTEXT
        return None

    def _jars(self, first: Sentence, second: Sentence, change: _Change) -> bool:
        """Whether the rest of the sentence goes with the old words, and not with the new."""
        old, new = _at(first, change.old), _at(second, change.new)
        if _is_tied(first, change, old, new):
            return True
        if not old or not new:
            return False
        before, after = _leading(old).base, _leading(new).base
        rest = content_of(first.tokens) - content_of(old)
        return any(self._usage.belongs_with_the_old(other, before, after) for other in rest)


def _leading(run: Sequence[Token]) -> Token:
    return next((token for token in run if token.tag in VERBS), run[-1])


def _is_tied(sentence: Sentence, change: _Change, old: Sequence[Token], new: Sequence[Token]) -> bool:
    """Whether it changes what happens, in a sentence that also tells why, or what else happens.

    Which thing it happens to, and on which side, can change freely.
    """
    if old and new:
        kind = kind_of(Edit(_wording_of(old), _wording_of(new)))
        in_phrase = any(phrase.first <= change.old.start <= phrase.head for phrase in sentence.phrases)
        if kind and (kind.name == "side" or (in_phrase and kind.name not in _OF_EVENTS)):
            return False
    predicates = [link for link in sentence.links if link.relation == Relation.NEXT_VERB]
    joins_clauses = any(
        token.tag == Tag.CONJUNCTION and any(later.tag in FINITE for later in sentence.tokens[position:])
        for position, token in enumerate(sentence.tokens)
    )
    changes_a_verb = any(token.tag in VERBS for token in old)
    return len(sentence.clauses) > 1 or joins_clauses or (changes_a_verb and bool(predicates))


def _wording_of(run: Sequence[Token]) -> str:
    return " ".join(token.text for token in run)


def _bases(sentence: Sentence) -> list[str]:
    return [token.base for token in sentence.tokens if token.text not in _AGREEING]


def _at(sentence: Sentence, positions: range) -> list[Token]:
    return [sentence.tokens[position] for position in positions]


def _changes(first: Sentence, second: Sentence) -> list[_Change]:
    """Without the words that only agree with a changed one."""

    def compared(sentence: Sentence) -> list[str]:
        return ["" if token.text in _AGREEING else _singular(token) for token in sentence.tokens]

    runs = differing_runs(compared(first), compared(second))
    return [_Change(range(old.start, old.stop), range(new.start, new.stop)) for old, new in runs]


def _singular(token: Token) -> str:
    return token.base if token.tag in NOUNS else token.text


def _fits_grammar(first: Sentence, second: Sentence, change: _Change) -> bool:
    """A word gives way to one of its own part of speech and form, and a number agrees with its noun."""
    if not change.old:
        return _can_be_denied(second, change.new)
    if not change.new:
        return _can_be_denied(first, change.old)
    old, new = first.tokens[change.old.start], second.tokens[change.new.start]
    if old.tag != new.tag or (old.tag in (Tag.ADJECTIVE, Tag.ADVERB) and _is_compared(old) != _is_compared(new)):
        return False
    if new.tag != Tag.NUMBER:
        return True
    counted = next((phrase for phrase in second.phrases if phrase.first <= change.new.start < phrase.head), None)
    return counted is not None and (second.tokens[counted.head].tag == Tag.NOUN) == (new.text in ("one", "1"))


def _is_compared(token: Token) -> bool:
    return lexicon.form_of(token.text, Part.ADJECTIVE) == Inflection.COMPARED


def _can_be_denied(sentence: Sentence, added: range) -> bool:
    """Whether the sentence reads well both with and without an added "no" or "not"."""
    tokens = sentence.tokens
    if _wording_of(_at(sentence, added)) not in ("no", "not"):
        return True
    if added.start == 0 or tokens[added.start - 1].tag not in (Tag.AUXILIARY, Tag.MODAL):
        return False
    denied = [tokens[phrase.head].text for phrase in sentence.phrases if phrase.first == added.start]
    return all(with_article(noun) == noun for noun in denied)


def _is_mentioned_again(first: Sentence, second: Sentence, change: _Change) -> bool:
    """Whether the text has the old word, the new one or another of their kind elsewhere."""
    old, new = _at(first, change.old), _at(second, change.new)
    if not old or not new:
        return False
    others = [(position, token) for position, token in enumerate(first.tokens) if position not in change.old]
    if old[0].tag == Tag.NUMBER:
        return any(token.tag == Tag.NUMBER or token.text in _COUNTING for _, token in others)
    own = {run[0].base for run in (old, new) if len(run) == 1}
    rivals = _rivals(_wording_of(old)) | _rivals(_wording_of(new))
    described = _described_noun(first, change.old.start)
    for position, token in others:
        # "A red hat and a blue coat" can have either colour changed.
        apart = described is not None and _described_noun(first, position) not in (None, described)
        if token.base in own or (token.text in rivals and not apart):
            return True
    return False


@lru_cache(maxsize=4096)
def _rivals(phrase: str) -> frozenset[str]:
    return frozenset(other for _, other in alternatives(phrase))


def _described_noun(sentence: Sentence, position: int) -> str | None:
    heads = [phrase.head for phrase in sentence.phrases if phrase.first <= position < phrase.head]
    return sentence.tokens[heads[0]].base if heads else None


def _means_along(first: Sentence, second: Sentence, change: _Change) -> bool:
    if {token.text for token in (*_at(first, change.old), *_at(second, change.new))} != {"up", "down"}:
        return False
    path = next((phrase for phrase in first.phrases if phrase.first == change.old.stop), None)
    verb = first.tokens[change.old.start - 1].base if change.old.start else ""
    if path is None or verb in _WITH_A_PARTICLE:
        return verb not in _AIMING
    nouns = [token.base for token in first.tokens[path.compound : path.head + 1]]
    return all(_HEIGHTS.isdisjoint([noun, *lexicon.hypernyms(noun)]) for noun in nouns)


def _is_absent(sentence: Sentence, change: _Change) -> bool:
    """A picture without red lights may well be one without green lights."""
    clause = next((clause for clause in sentence.clauses if change.old.start in clause), range(0))
    return any(is_negator(token.text) for token in sentence.tokens[clause.start : change.old.start])


def _new_links(first: Sentence, second: Sentence) -> set[Wording]:
    def links_of(sentence: Sentence) -> set[Wording]:
        bases = [token.base for token in sentence.tokens]
        return {wording(link, bases) for link in sentence.links}

    return links_of(second) - links_of(first)
