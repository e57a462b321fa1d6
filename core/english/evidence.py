"""Whether a photo surely shows an edit of its caption to be false, going by the words and by its other captions.

No model is asked. Trials that one had chosen would be easy for it, and for those that are like it.
"""

import math
import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import Literal, NamedTuple, TypedDict, cast

from multimon_core.english import lexicon
from multimon_core.english.contrasts import Listing, kind_called, listings, shared_sets, synonyms, words_by_kind
from multimon_core.english.data import SIGHT
from multimon_core.english.grammar import Phrase, Relation, Sentence, class_of, parse
from multimon_core.english.kinds import kind_of
from multimon_core.english.lexicon import Inflection, NounClass, Part
from multimon_core.english.people import is_person, marks_a_person
from multimon_core.english.rewrites import Variant
from multimon_core.english.tagging import NOUNS
from multimon_core.english.things import Thing, main_things
from multimon_core.text.edits import Edit
from multimon_core.text.words import stems

# The shares of a photo's captions that must bear a word out, from the plainest words to the most doubtful.
_SOME, _MOST, _NEARLY_ALL = 0.4, 0.6, 0.75
# One thing has one of these, while the thing beside it may have another.
_PROPERTIES = frozenset({"colour", "material", "pattern", "shape", "size"})
_AGES = frozenset({"young", "little", "small", "old", "older", "elderly"})
_FIXED_PHRASE = re.compile(r"\b(?:in|on) (front|top|back) of\b", re.IGNORECASE)
_STANCES = frozenset({"sit", "stand", "lie", "lay", "kneel", "crouch", "walk", "run"})
_TRADED_CLASSES = (NounClass.ANIMAL, NounClass.ARTIFACT, NounClass.FOOD, NounClass.PLANT)


class _Sight(TypedDict):
    """The bundled file, whose comments describe each list."""

    unseen: str
    plain: list[str]
    often_guessed: list[str]
    seen_from_near: list[str]
    matters_of_opinion: list[str]
    together: list[str]
    shades: list[str]
    hiding: str
    clouded_by: dict[str, str]


class _Contrast(NamedTuple):
    """An edit, as the wordings that speak for and against it in a caption."""

    kind: str
    # Whether its two sides rule each other out, in a way that a still photo shows.
    is_visible: bool
    is_opinion: bool
    old: re.Pattern[str]
    # The new word, and whatever else leaves room for it.
    new: re.Pattern[str]
    # Any other answer to the same question, as "kneeling" is when "sitting" becomes "standing".
    others: re.Pattern[str]


def support_of(captions: Sequence[str], caption: str, edit: Edit) -> int:
    """How many of a photo's captions bear out what the edit takes from one of them. 0 if they leave a doubt."""
    contrast = _contrast(Edit(edit.before, edit.after))
    if not contrast.is_visible:
        return 0
    support = _support_of_swap(captions, caption, edit) if edit.swap else _naming(captions, contrast.old)
    if support < _needed(len(captions), contrast):
        return 0
    return 0 if not edit.swap and _is_in_doubt(captions, caption, contrast) else support


def clearness(captions: Sequence[str], edit: Edit) -> tuple[float, float]:
    """A quick rank of a photo: by the share of its captions with the old word, and then by how closely they see."""
    contrast = _contrast(edit)
    support = _naming(captions, contrast.old) if contrast.is_visible else 0
    if support < _needed(len(captions), contrast):
        return 0, 0
    return support / len(captions), _naming(captions, _details()) / len(captions)


def may_be_true(captions: Sequence[str], caption: str, variant: Variant) -> bool:
    """Whether another of a photo's captions has the new words, so that the edited caption may be true too."""
    edit = variant.edit
    if edit.swap:
        return variant.text in captions
    wordings = [set(stems(phrase)) for phrase in (edit.after, *synonyms(edit.after))]
    others = [set(stems(other)) for other in captions if other != caption]
    return any(wording <= other for wording in wordings for other in others)


class TradedThing(NamedTuple):
    """A thing that a photo's caption can trade for another caption's, to make a control."""

    caption: str
    thing: Thing
    support: int
    # Of all that the photo is said to hold.
    classes: set[NounClass | None]

    def traded_for(self, other: "TradedThing") -> Variant:
        return Variant(self.thing.replaced(self.caption, other.thing.noun), Edit(self.thing.noun, other.thing.noun))

    def can_trade(self, other: "TradedThing") -> bool:
        """Whether neither photo is said to hold anything of the other thing's class, and no person is marked."""
        if class_of(self.thing.noun) in other.classes or class_of(other.thing.noun) in self.classes:
            return False
        return not any(
            marks_a_person(one.caption, one.traded_for(new).text) for one, new in ((self, other), (other, self))
        )


def thing_to_trade(captions: Sequence[str], caption: str) -> TradedThing | None:
    """The first thing that most of the captions name. Never a person, whose photo would get the caption of a dog."""
    for thing in main_things(caption):
        can_go = class_of(thing.noun) in _TRADED_CLASSES and not is_person(thing.noun)
        if can_go and (support := _support_of_thing(captions, thing.noun)):
            sentences = map(parse, captions)
            classes = {class_of(one.tokens[phrase.head].base) for one in sentences for phrase in one.phrases}
            return TradedThing(caption, thing, support, classes)
    return None


def _support_of_thing(captions: Sequence[str], noun: str) -> int:
    """How many of a photo's captions name it. 0 unless most do, as it may then be small or at the edge."""
    support = _naming(captions, _any_of(_wordings(noun)))
    return support if support >= _MOST * len(captions) else 0


def _naming(captions: Sequence[str], wordings: re.Pattern[str]) -> int:
    return sum(bool(wordings.search(caption)) for caption in captions)


def _needed(captions: int, contrast: _Contrast) -> int:
    """A photo's only caption is taken at its word, except on a matter of opinion."""
    least = 2 if captions > 1 or contrast.is_opinion else 1
    if contrast.is_opinion or contrast.kind in _sight()["often_guessed"]:
        return max(least, math.ceil(_NEARLY_ALL * captions))
    return max(least, math.ceil((_SOME if contrast.kind in _sight()["plain"] else _MOST) * captions))


def _is_in_doubt(captions: Sequence[str], caption: str, contrast: _Contrast) -> bool:
    if any(contrast.new.search(one) for one in captions):
        return True
    # One or two writers may just not have mentioned clothes.
    if contrast.kind in _sight()["seen_from_near"] and len(captions) > 2 and not _naming(captions, _details()):
        return True
    if contrast.kind not in _PROPERTIES:
        return any(contrast.others.search(one) for one in captions) or _is_meant_otherwise(caption, contrast)
    things = {thing for one in captions for thing in _described(one, contrast.old)}
    return any(not things.isdisjoint(_described(one, contrast.others)) for one in captions)


def _is_meant_otherwise(caption: str, contrast: _Contrast) -> bool:
    """As in "on top of", "an adult beverage", "walking a dog" and "a vase sits". "A young man" can be a boy."""
    if (fixed := _FIXED_PHRASE.search(caption)) and contrast.old.fullmatch(fixed[1]):
        return True
    sentence = parse(caption)
    for link in sentence.links:
        first, last = sentence.tokens[link.positions[0]], sentence.tokens[link.positions[-1]]
        if link.relation == Relation.MODIFIER and first.tag in NOUNS and contrast.old.fullmatch(first.text):
            return is_person(first.text) and not is_person(last.text)
        if link.relation == Relation.MODIFIER and first.text in _AGES and contrast.old.fullmatch(last.text):
            return contrast.kind == "age"
        if link.relation == Relation.OBJECT and contrast.old.fullmatch(first.text) and first.base in _STANCES:
            return True
    verbs = [at for at, token in enumerate(sentence.tokens) if contrast.old.fullmatch(token.text)]
    if not verbs or sentence.tokens[verbs[0]].base not in _STANCES:
        return False
    subjects = [link.positions for link in sentence.links if link.relation == Relation.SUBJECT]
    classes = {class_of(sentence.tokens[doer].base) for doer, verb in subjects if verb == verbs[0]}
    # On four legs, standing and walking look alike.
    needs_two_legs = all(contrast.old.match(verb) or contrast.new.match(verb) for verb in ("stand", "walk"))
    return classes.isdisjoint([NounClass.PERSON] if needs_two_legs else [NounClass.PERSON, NounClass.ANIMAL])


def _described(caption: str, adjectives: re.Pattern[str]) -> Iterator[str]:
    """What sorts of thing the caption gives one of these adjectives."""
    sentence = parse(caption)
    for position, token in enumerate(sentence.tokens):
        if adjectives.fullmatch(token.text):
            phrase = next((one for one in sentence.phrases if one.first <= position <= one.head), None)
            yield _sort_of(sentence, phrase)


def _sort_of(sentence: Sentence, phrase: Phrase | None) -> str:
    """One writer's shirt is another's jacket, and one's dog is another's puppy. "Dressed in red" has no noun."""
    noun = sentence.tokens[phrase.head].base if phrase else ""
    above = lexicon.hypernyms(noun)
    if not noun or "color" in above:
        return "clothing"
    return next((sort for sort in ("headdress", "footwear", "trouser", "clothing", "animal") if sort in above), noun)


def _support_of_swap(captions: Sequence[str], caption: str, edit: Edit) -> int:
    """The captions that give each adjective to the same thing or, for two nouns, that name them in the same order."""
    first, second = _contrast(Edit(edit.before, edit.after)), _contrast(Edit(edit.after, edit.before))
    if not any(token.text == edit.before and token.tag in NOUNS for token in parse(caption).tokens):
        own = [set(_described(caption, one.old)) for one in (first, second)]
        agreeing = [0, 0]
        for other in captions:
            for side, one in enumerate((first, second)):
                agreeing[side] += not own[side].isdisjoint(_described(other, one.old))
                if not own[side].isdisjoint(_described(other, one.others)):
                    return 0
        return min(agreeing)
    places = [(first.old.search(other), second.old.search(other)) for other in captions]
    in_order = [one.start() < other.start() for one, other in places if one and other]
    return len(in_order) if all(in_order) else 0


@cache
def _sight() -> _Sight:
    return cast(_Sight, tomllib.loads(SIGHT.read_text(encoding="utf-8")))


@cache
def _details() -> re.Pattern[str]:
    """Clothes and parts of the body, which the captions of a distant figure seldom name."""
    clothes, parts = (words_by_kind()[kind_called(name)] for name in ("clothing", "body part"))
    listed = (*clothes, *parts, "hair", "beard", "collar", "tongue")
    return _any_of(word for phrase in listed if phrase not in ("top", "back") for word in _wordings(phrase))


@lru_cache(maxsize=4096)
def _contrast(edit: Edit) -> _Contrast:
    kind = kind_of(edit)
    name = kind.name if kind else ""
    sets = [(one, other) for one, other in shared_sets(edit.before, edit.after) if one.meaning != other.meaning]
    sets = [(one, other) for one, other in sets if one.within.kind.name == name]
    old = _wordings(edit.before).union(*(_meaning(one, one.meaning) for one, _ in sets))
    new = _wordings(edit.after).union(*(_meaning(other, other.meaning) for _, other in sets))
    others = {word for one, _ in sets for at in range(len(one.within.meanings)) for word in _meaning(one, at)}
    others -= _beside(edit.before, "together")
    new |= _beside(edit.after, "together")
    others |= _beside(edit.after, "shades")
    clouding = [*_split(_sight()["hiding"]), *_split(_sight()["clouded_by"].get(name, ""))]
    is_unseen = not _listed(_sight()["unseen"]).isdisjoint([edit.before, edit.after])
    is_visible = not is_unseen and edit.after not in _beside(edit.before, "together")
    is_opinion = name in _sight()["matters_of_opinion"] or edit.after in _beside(edit.before, "shades")
    return _Contrast(
        name, is_visible, is_opinion, _any_of(old), _any_of((new - old).union(clouding)), _any_of(others - old)
    )


def _meaning(listing: Listing, meaning: int) -> set[str]:
    """The words for one meaning of a set, in all their forms but the past, where "left" would pass for "leave"."""
    forms = (
        (Inflection.BASE, Inflection.S, Inflection.ING)
        if listing.within.part == Part.VERB
        else (Inflection.BASE, Inflection.S)
    )
    return {word for form in forms for word in Listing(listing.within, meaning, form).synonyms()}


@lru_cache(maxsize=4096)
def _wordings(phrase: str) -> frozenset[str]:
    """The phrase and its listed synonyms, in all their forms."""
    places = [one for one in listings(phrase) if one.within.interchangeable and one.form != Inflection.PAST]
    found = {phrase}.union(*(_meaning(one, one.meaning) for one in places))
    if not places and (noun := lexicon.base_form(phrase, Part.NOUN)):
        found |= {noun, lexicon.inflect(noun, Part.NOUN, Inflection.S)}
    if not places and (verb := lexicon.base_form(phrase, Part.VERB)):
        found |= {lexicon.inflect(verb, Part.VERB, form) for form in (Inflection.BASE, Inflection.S, Inflection.ING)}
    return frozenset(found)


@lru_cache(maxsize=4096)
def _beside(phrase: str, table: Literal["together", "shades"]) -> frozenset[str]:
    """The wordings that share a line of that table with the phrase."""
    return frozenset().union(*(line for line in map(_listed, _sight()[table]) if phrase in line))


@cache
def _listed(line: str) -> frozenset[str]:
    return frozenset().union(*map(_wordings, _split(line)))


def _split(line: str) -> list[str]:
    return [phrase.strip() for phrase in line.split(",") if phrase.strip()]


def _any_of(phrases: Iterable[str]) -> re.Pattern[str]:
    """With no phrase, it matches nothing."""
    choices = "|".join(map(re.escape, sorted(phrases))) or "(?!)"
    return re.compile(rf"(?<![a-z0-9])(?:{choices})(?![a-z0-9])", re.IGNORECASE)
