"""The ways to turn a caption into the other text of a pair: an edit, a negation, and swapped roles or attributes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from multimon_core.english import lexicon
from multimon_core.english.contrasts import shared_sets
from multimon_core.english.grammar import Phrase, Relation, Sentence, class_of, is_animate, is_concrete, parse, word_at
from multimon_core.english.kinds import kind_of
from multimon_core.english.lexicon import (
    Inflection,
    NounClass,
    Part,
    are_opposites,
    base_form,
    can_mean_the_same,
    inflect,
    shared_parts,
)
from multimon_core.english.people import apply_edit
from multimon_core.english.tagging import VERBS, Tag, Token, is_function_word
from multimon_core.english.wording import is_negator, replace_span
from multimon_core.text.edits import Edit

_FEMININE = {"he": "she", "his": "her", "him": "her", "himself": "herself"}
_MASCULINE = {"she": "he", "her": "him", "herself": "himself"}
# What one does to or from another. "Next to" and "with" hold both ways.
_ONE_WAY = ("", "behind", "in front of", "at", "after", "over", "towards", "toward")
_BOTH_WAYS = frozenset({"meet", "face", "hug", "kiss", "embrace", "fight", "wrestle", "play", "greet", "touch"})
# One picture can show two words of these kinds, such as "driving" and "slowing" or "field" and "grass". So they must
# be opposites, or be listed as standing in each other's place.
_OVERLAPPING = frozenset({"action", "speed", "direction", "quantity", "state", "position", "place", "body part"})
_FORMS = {Part.NOUN: (Inflection.BASE, Inflection.S), Part.VERB: (Inflection.ING, Inflection.S, Inflection.BASE)}


class Variant(NamedTuple):
    text: str
    edit: Edit


@dataclass(frozen=True)
class Rewrite:
    """A change of structure, whatever the words."""

    # The known kind of difference that it makes.
    kind: str
    apply: Callable[[str], Variant | None]
    # Whether the corpus must have put its words together before. Captions hardly ever deny anything.
    in_corpus_words: bool = True

    def __str__(self) -> str:
        return self.kind


Recipe = Edit | Rewrite


def is_contrast(edit: Edit) -> bool:
    """Whether it is between like words that call for different pictures, and not an accident of lining two texts up."""
    if edit.swap:
        return True
    before, after, kind = edit.before, edit.after, kind_of(edit)
    if before.isdigit() != after.isdigit():
        # "Two dogs" and "4 dogs" also differ in how they are spelled.
        return False
    sets = [listing.within for listing, _ in shared_sets(before, after)]
    if kind is None:
        # The lexicon cannot speak for jargon, so there the verifier's word stands.
        return are_opposites(before, after) or (_is_foreign(before) and _is_foreign(after))
    if are_opposites(before, after) or any(listed.interchangeable for listed in sets):
        return True
    if kind.name == "negation":
        # "isn't moving → moving" also drops a verb. The rewrite for negation covers such cases.
        return bool(sets) or _affirmed(before) == _affirmed(after)
    if kind.name in _OVERLAPPING:
        return False
    if sets:
        return True
    are_single_nouns = " " not in f"{before}{after}" and Part.NOUN in shared_parts(before, after)[:1]
    return are_single_nouns and is_concrete(before) and is_concrete(after)


def _affirmed(phrase: str) -> list[str]:
    return [word for word in phrase.split() if word not in ("no", "not")]


def _is_foreign(phrase: str) -> bool:
    return not any(lexicon.parts_of_speech(word) or is_function_word(word) or word.isdigit() for word in phrase.split())


def inflections(recipe: Recipe) -> list[Recipe]:
    """Each form, with both words inflected alike: walks/running gives walking/running, walks/runs and walk/run."""
    if not isinstance(recipe, Edit):
        return [recipe]
    for one, other in shared_sets(recipe.before, recipe.after):
        if (part := one.within.part) and one.meaning != other.meaning and " " not in recipe.before + recipe.after:
            before, after = (base_form(word, part) or word for word in (recipe.before, recipe.after))
            edits = [Edit(inflect(before, part, form), inflect(after, part, form)) for form in _FORMS[part]]
            return [edit.undirected() for edit in edits]
    return [recipe]


def edited(edit: Edit, text: str) -> Variant | None:
    """The edit, with the words that must agree with it. None where it does not fit, or they cannot be made to."""
    changed = apply_edit(edit, text)
    if changed is None:
        return None
    if _gender(edit.before) != _gender(edit.after):
        changed = _with_pronouns(parse(changed), _gender(edit.after))
    elif (edit.before in ("one", "1")) != (edit.after in ("one", "1")):
        changed = _with_counted_noun(parse(changed), edit.after)
    return Variant(changed, edit) if changed else None


def _gender(noun: str) -> str | None:
    return next((broader for broader in lexicon.hypernyms(noun) if broader in ("male", "female")), None)


def _with_pronouns(sentence: Sentence, gender: str | None) -> str | None:
    pronouns = [token for token in sentence.tokens if token.text in _FEMININE or token.text in _MASCULINE]
    if not pronouns:
        return sentence.text
    if gender is None or sum(is_animate(sentence.tokens[phrase.head].base) for phrase in sentence.phrases) != 1:
        return None
    text, forms = sentence.text, _FEMININE if gender == "female" else _MASCULINE
    for token in reversed(pronouns):
        new = forms.get(token.text, token.text)
        text = replace_span(text, token.start, token.end, "his" if (new, token.tag) == ("him", Tag.DETERMINER) else new)
    return text


def _with_counted_noun(sentence: Sentence, number: str) -> str | None:
    """Only for "two lanes" as an object. A subject's verb would have to change too."""
    subjects = {link.positions[0] for link in sentence.links if link.relation == Relation.SUBJECT}
    for phrase in sentence.phrases[1:]:
        noun = sentence.tokens[phrase.head]
        if sentence.span(phrase.first, phrase.head).lower() == f"{number} {noun.text}" and phrase.head not in subjects:
            form = Inflection.BASE if number in ("one", "1") else Inflection.S
            return replace_span(sentence.text, noun.start, noun.end, inflect(noun.base, Part.NOUN, form))
    return None


def _negated(text: str) -> Variant | None:
    """Denies what is worn, held or there. It must end the caption, or the rest would go on about what is absent."""
    sentence = parse(text)
    tokens = sentence.tokens
    if len(sentence.clauses) > 1 or len(sentence.phrases) < 2 or any(is_negator(token.text) for token in tokens):
        return None
    if word_at(tokens, 0) == "there" and word_at(tokens, 1) == "is" and word_at(tokens, 2) in ("a", "an"):
        is_short = len(sentence.phrases) == 2 and not any(token.tag == Tag.CONJUNCTION for token in tokens)
        return _replaced(sentence, tokens[2], "no") if is_short else None
    thing = sentence.phrases[-1]
    if thing.head != len(tokens) - 1 or class_of(tokens[thing.head].base) not in (NounClass.ARTIFACT, NounClass.FOOD):
        return None
    before = tokens[thing.first - 1]
    is_plain = [token.text for token in tokens[thing.first : thing.compound]] in ([], ["a"], ["an"])
    owner = sentence.phrases[-2].head
    if before.text == "with" and is_plain and owner == thing.first - 2 and is_animate(tokens[owner].base):
        return _replaced(sentence, before, "without")
    is_only_verb = [token for token in tokens if token.tag in VERBS] == [before]
    if is_only_verb and before.tag == Tag.VERB_ING and word_at(tokens, thing.first - 2) in ("is", "are"):
        return _replaced(sentence, before, f"not {before.text}")
    return None


def _replaced(sentence: Sentence, token: Token, new: str) -> Variant:
    return Variant(replace_span(sentence.text, token.start, token.end, new), Edit(token.text, new))


def _roles_swapped(text: str) -> Variant | None:
    """For "a man is following a boy", between two of one class."""
    sentence = parse(text)
    tokens = sentence.tokens
    if len(sentence.phrases) < 2 or len(sentence.clauses) > 1:
        return None
    doer, *others = (phrase for phrase in sentence.phrases if tokens[phrase.head].text != "front")
    if not others or doer.first != 0:
        return None
    target = others[0]
    between = [token for token in tokens[doer.head + 1 : target.first] if token.tag != Tag.AUXILIARY]
    if not between or between[0].tag not in VERBS or between[0].base in _BOTH_WAYS:
        return None
    if " ".join(token.text for token in between[1:]) not in _ONE_WAY or not _can_trade(tokens, doer, target):
        return None
    if any(token.tag in (*VERBS, Tag.CONJUNCTION, Tag.PRONOUN) for token in tokens[target.head + 1 :]):
        return None
    swapped = _traded(sentence, range(1, doer.head + 1), range(target.first + 1, target.head + 1))
    return Variant(swapped, Edit(tokens[doer.head].text, tokens[target.head].text, swap=True))


def _can_trade(tokens: Sequence[Token], doer: Phrase, target: Phrase) -> bool:
    one, other = tokens[doer.head], tokens[target.head]
    have_articles = all(tokens[phrase.first].text in ("a", "an", "the") for phrase in (doer, target))
    are_vehicles = all("vehicle" in lexicon.hypernyms(token.base) for token in (one, other))
    are_peers = are_vehicles or (is_animate(one.base) and class_of(one.base) == class_of(other.base))
    return have_articles and are_peers and one.tag == other.tag and not can_mean_the_same(one.base, other.base)


def _attributes_swapped(text: str) -> Variant | None:
    """For "a red hat and a blue coat": two things trade adjectives of one kind."""
    sentence = parse(text)
    tokens = sentence.tokens
    described = [phrase for phrase in sentence.phrases if _has_one_adjective(tokens, phrase)]
    if len(sentence.clauses) > 1:
        return None
    for one, other in combinations(described, 2):
        early, late = one.compound - 1, other.compound - 1
        edit = Edit(tokens[early].text, tokens[late].text)
        if kind_of(edit) and not can_mean_the_same(tokens[one.head].base, tokens[other.head].base):
            swapped = _traded(sentence, range(early, early + 1), range(late, late + 1))
            return Variant(swapped, Edit(edit.before, edit.after, swap=True))
    return None


def _has_one_adjective(tokens: Sequence[Token], phrase: Phrase) -> bool:
    adjectives = [at for at in range(phrase.first, phrase.compound) if tokens[at].tag == Tag.ADJECTIVE]
    return adjectives == [phrase.compound - 1]


def _traded(sentence: Sentence, early: range, late: range) -> str:
    text = sentence.text
    for place, other in ((late, early), (early, late)):
        moved = sentence.span(other[0], other[-1])
        if other.start == 0:
            moved = moved.lower()
        text = replace_span(text, sentence.tokens[place[0]].start, sentence.tokens[place[-1]].end, moved)
    return text


REWRITES = (
    Rewrite("negation", _negated, in_corpus_words=False),
    Rewrite("swapped roles", _roles_swapped),
    Rewrite("swapped attributes", _attributes_swapped),
)
