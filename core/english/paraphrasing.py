"""Other wordings of a caption that keep its meaning. The rules are cautious, since a wrong one would teach an error."""

import random
from collections.abc import Callable, Iterator

from multimon_core.english import lexicon
from multimon_core.english.grammar import Sentence, parse, word_at
from multimon_core.english.lexicon import Inflection, Part
from multimon_core.english.people import marks_a_person
from multimon_core.english.tagging import FINITE, NOUNS, VERBS, Tag
from multimon_core.english.wording import replace_span

# Words that can take each other's place in a caption. The list is model-written.
_ALIKE = (
    ("large", "big"), ("small", "little"), ("bicycle", "bike"), ("child", "kid"), ("children", "kids"),
    ("woman", "lady"), ("women", "ladies"), ("man", "guy"), ("men", "guys"), ("photo", "picture"), ("ocean", "sea"),
    ("couch", "sofa"), ("beneath", "under"), ("beside", "next to"), ("atop", "on top of"), ("grey", "gray"),
    ("jumps", "leaps"), ("jumping", "leaping"), ("street", "road"), ("toward", "towards"), ("near", "close to"),
    ("quickly", "rapidly"), ("automobile", "car"), ("wearing", "dressed in"), ("tossing", "throwing"),
)  # fmt: skip
_OTHER_WORD = {word: other for pair in _ALIKE for word, other in (pair, pair[::-1])}
_OF_PLACE = frozenset({"in", "on", "at", "near", "under", "behind", "beside", "inside", "outside"})


def paraphrase(text: str, rng: random.Random) -> str | None:
    """By one or two of the rules that fit, or None if none does."""
    result = text
    for _ in range(2):
        sentence = parse(result)
        found = [options for rule in _RULES if (options := [one for one in rule(sentence) if one != text])]
        if found:
            result = rng.choice(rng.choice(found))
    return None if result == text or marks_a_person(text, result) else result


def _with_synonym(sentence: Sentence) -> Iterator[str]:
    compounds = [range(phrase.compound, phrase.head + 1) for phrase in sentence.phrases]
    in_names = {position for compound in compounds if len(compound) > 1 for position in compound}
    for position, token in enumerate(sentence.tokens):
        if token.text in _OTHER_WORD and position not in in_names:
            yield replace_span(sentence.text, token.start, token.end, _OTHER_WORD[token.text])


def _in_other_aspect(sentence: Sentence) -> Iterator[str]:
    """Between "a dog runs" and "a dog is running", where that is the only verb."""
    tokens = sentence.tokens
    verbs = [position for position, token in enumerate(tokens) if token.tag in VERBS]
    if len(verbs) != 1 or not verbs[0]:
        return
    verb, before = tokens[verbs[0]], tokens[verbs[0] - 1]
    if verb.tag == Tag.VERB_ING and before.text in ("is", "are"):
        form = Inflection.S if before.text == "is" else Inflection.BASE
        yield replace_span(sentence.text, before.start, verb.end, lexicon.inflect(verb.base, Part.VERB, form))
    is_present = verb.tag in FINITE and lexicon.form_of(verb.text, Part.VERB) in (Inflection.S, Inflection.BASE)
    if is_present and before.tag in NOUNS and verb.base != "have":
        helper = "are" if verb.text == verb.base else "is"
        progressive = lexicon.inflect(verb.base, Part.VERB, Inflection.ING)
        yield replace_span(sentence.text, verb.start, verb.end, f"{helper} {progressive}")


def _with_place_first(sentence: Sentence) -> Iterator[str]:
    """From "a dog runs in the park" to "in the park, a dog runs"."""
    tokens = sentence.tokens
    if len(sentence.phrases) < 2 or len(sentence.clauses) > 1 or sentence.phrases[0].first != 0:
        return
    place = sentence.phrases[-1]
    at = place.first - 1
    is_last = place.head == len(tokens) - 1 and at > 0 and word_at(tokens, at) in _OF_PLACE
    if is_last and tokens[at - 1].tag in VERBS and not any(token.after_break for token in tokens[1:]):
        opening, rest = sentence.span(at, place.head), sentence.span(0, at - 1)
        yield f"{opening.capitalize()}, {rest[0].lower()}{rest[1:]}{sentence.text[tokens[-1].end :]}"


def _with_adjectives_reversed(sentence: Sentence) -> Iterator[str]:
    """From "a black and white dog" to "a white and black dog"."""
    tokens = sentence.tokens
    for first, between, last in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if between.text == "and" and first.tag == last.tag == Tag.ADJECTIVE:
            yield replace_span(sentence.text, first.start, last.end, f"{last.text} and {first.text}")


def _with_adjective_last(sentence: Sentence) -> Iterator[str]:
    """From "holds a red ball" to "holds a ball that is red"."""
    tokens = sentence.tokens
    for phrase in sentence.phrases:
        at = phrase.first + 1
        has_one = phrase.compound == at + 1 and tokens[at].tag == Tag.ADJECTIVE
        if has_one and word_at(tokens, phrase.first) in ("a", "an") and word_at(tokens, phrase.head + 1) != "of":
            clause = f"{sentence.span(phrase.compound, phrase.head)} that is {tokens[at].text}"
            yield replace_span(sentence.text, tokens[at].start, tokens[phrase.head].end, clause)


def _with_opening(sentence: Sentence) -> Iterator[str]:
    """From "a dog in the snow" to "there is a dog in the snow"."""
    text, tokens = sentence.text, sentence.tokens
    if word_at(tokens, 0) in ("a", "an") and not any(token.tag in FINITE for token in tokens):
        yield from (f"{opening} {text[0].lower()}{text[1:]}" for opening in ("There is", "The picture shows"))


_RULES: tuple[Callable[[Sentence], Iterator[str]], ...] = (
    _with_synonym,
    _in_other_aspect,
    _with_place_first,
    _with_adjectives_reversed,
    _with_adjective_last,
    _with_opening,
)
