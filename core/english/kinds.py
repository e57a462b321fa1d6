"""The kind of difference that an edit makes, told from both of its words and with no model.

The bundled lists are asked first, and WordNet for what they lack.
"""

import re
from functools import cache, lru_cache

from multimon_core.english.contrasts import (
    KnownKind,
    is_many,
    kind_called,
    kinds_by_alias,
    kinds_by_sense,
    listings,
    shared_sets,
)
from multimon_core.english.data import PROPERTIES
from multimon_core.english.lexicon import (
    Inflection,
    Part,
    Sense,
    base_form,
    can_mean_the_same,
    parts_of_speech,
    shared_ancestries,
    shared_parts,
)
from multimon_core.english.wording import is_negator
from multimon_core.text.edits import Edit
from multimon_core.text.words import FILLERS, spelling, stem

# What a negation brings along or replaces: "does not go", "with no hat", "some cars" against "no cars".
_WITH_NEGATION = frozenset({"do", "does", "did", "can", "will", "with", "any", "some", "longer", "yet", "and", "or"})
_ATTRIBUTES = frozenset({"colour", "size", "material", "shape", "pattern", "number", "quantity", "state"})
# "From the left to the right" and its reverse differ in the side, though two words trade places.
_UNCHANGED_BY_A_SWAP = frozenset({"side", "direction", "position"})
_LIGHT_VERBS = frozenset({"be", "have", "do", "make", "get", "take", "let", "go", "come", "try", "want", "seem"})
_NUMERAL = re.compile(r"-?\d+([.,]\d+)*")
# In WordNet's senses below it. A kind is named as broadly as `musical instrument`, and never as broadly as `device`.
_USUAL_BREADTH, _MOST_BREADTH = 400, 1100
_VAGUE = frozenset(
    {"thing", "part", "unit", "matter", "material", "covering", "equipment", "implement", "instrument", "mechanism"}
    | {"area", "region", "point", "location", "structure", "creation", "group", "social group", "quality", "property"}
    | {"activity", "action", "change", "happening", "condition", "state", "message", "content", "natural object"}
    | {"commodity", "consumer goods", "durables", "visual property", "animal material", "animal product"}
)
# Words that a category's name can gain or lose and still name the same kind.
_PADDING = frozenset(
    {"of", "the", "in", "and", "or", "vs", "type", "kind", "change", "difference", "control", "level", "variation"}
    | {"mismatch", "confusion", "error", "description", "object", "swap", "relative", "specific"}
)
_MOST_ALTERNATIVES = 8


@lru_cache(50_000)
def kind_of(edit: Edit) -> KnownKind | None:
    """The same in both directions."""
    edit = edit.undirected()
    if edit.swap:
        return _kind_of_swap(edit)
    if kind := _listed(edit.before, edit.after):
        return kind
    before, after = (spelling(phrase) for phrase in (edit.before, edit.after))
    if _negates(before, after) or _negates(after, before):
        return kind_called("negation")
    first, second = _own_words(before, after), _own_words(after, before)
    if kind := _listed(first, second):
        return kind
    if is_many(f"{first} {second}") and {"a", "an"} & {*before, *after}:
        return kind_called("number")
    if not first or not second or shared_sets(first, second) or can_mean_the_same(first, second):
        return None
    return _from_wordnet(first, second)


def _negates(denied: list[str], said: list[str]) -> bool:
    """Whether the first phrase is the second with a negation added, or put in the place of a word such as `some`."""
    if not any(map(is_negator, denied)) or any(map(is_negator, said)):
        return False
    rest, other = (
        {stem(word) for word in phrase if not is_negator(word) and word not in FILLERS | _WITH_NEGATION}
        for phrase in (denied, said)
    )
    if not rest and other:
        # Against a lone `no` only an amount can stand.
        return any(listing.within.kind.name in ("quantity", "number") for listing in listings(" ".join(said)))
    return rest <= other and len(other - rest) <= 1


def _own_words(phrase: list[str], other: list[str]) -> str:
    shared = set(map(stem, other))
    return " ".join(word for word in phrase if stem(word) not in shared and word not in FILLERS)


def _listed(first: str, second: str) -> KnownKind | None:
    if first != second and _NUMERAL.fullmatch(first) and _NUMERAL.fullmatch(second):
        return kind_called("number")
    return next((one.within.kind for one, other in shared_sets(first, second) if one.meaning != other.meaning), None)


def _kind_of_swap(edit: Edit) -> KnownKind:
    kind = kind_of(Edit(edit.before, edit.after))
    if kind and kind.name in _UNCHANGED_BY_A_SWAP:
        return kind
    if _describes(edit.before) and _describes(edit.after):
        return kind_called("swapped attributes")
    return kind_called("swapped roles")


def _describes(word: str) -> bool:
    """Whether the word is more likely a property of a thing than a thing."""
    if any(listing.within.kind.name in _ATTRIBUTES for listing in listings(word)):
        return True
    counts = parts_of_speech(word)
    return counts.get(Part.ADJECTIVE, 0) > counts.get(Part.NOUN, 0) or word.endswith("ed")


def _from_wordnet(first: str, second: str) -> KnownKind | None:
    are_verbs = shared_parts(first, second)[:1] == [Part.VERB] and _is_action(first) and _is_action(second)
    if are_verbs and all(word.endswith("ing") for word in (first, second)):
        return kind_called("action")
    ancestries = shared_ancestries(first, second)
    for sense in (sense for shared in ancestries for sense in shared):
        if sense.name in kinds_by_sense():
            return kind_called(kinds_by_sense()[sense.name])
    if name := next(filter(None, map(_useful_name, ancestries)), None):
        if name in kinds_by_alias():
            return kind_called(kinds_by_alias()[name])
        return KnownKind(name, f"The texts differ in the {name}.")
    return kind_called("action") if are_verbs else None


def _is_action(word: str) -> bool:
    """Not `has` or `makes`, which say little alone, nor `left` or `clear`, which are listed as something else."""
    if base_form(word, Part.VERB) in _LIGHT_VERBS:
        return False
    return word.endswith(("ing", "s")) or all(listing.within.part == Part.VERB for listing in listings(word))


def _is_telling(sense: Sense) -> bool:
    return bool(sense.noun_class and sense.name) and sense.breadth <= _MOST_BREADTH and sense.name not in _VAGUE


def _useful_name(shared: list[Sense]) -> str | None:
    """A noun for both words, broad enough that `guitar/violin` and `flute/drum` get the same."""
    nouns = [sense for sense in shared if sense.noun_class]
    if not nouns or not _is_telling(nouns[0]):
        return None
    name = nouns[0].name
    # An adjective's attribute, such as `texture`, is the name already.
    if shared[0].noun_class:
        for sense in nouns[1:]:
            if sense.breadth > _USUAL_BREADTH or sense.name in _VAGUE:
                break
            name = sense.name
    return name


def nouns_above(edit: Edit) -> list[str]:
    """What both of its words are sorts of, or describe, in any of their likely senses."""
    ancestries = shared_ancestries(edit.before, edit.after)
    return list(dict.fromkeys(sense.name for shared in ancestries for sense in shared if _is_telling(sense)))


def property_names() -> list[str]:
    """Plain nouns that can name a category of no known kind."""
    return PROPERTIES.read_text(encoding="utf-8").splitlines()


def alternatives(phrase: str) -> list[tuple[KnownKind, str]]:
    """What could stand in the phrase's place and call for another picture, inflected alike.

    A phrase with several senses gets those of each: the caller has the sentence, and must choose.
    """
    found: dict[str, KnownKind] = {}
    places = [listing for listing in listings(phrase) if listing.within.interchangeable]
    # What is listed as it stands is not taken for a form of another word: `left` is no past of `leave`.
    for listing in [listing for listing in places if listing.form == Inflection.BASE] or places:
        for rival in listing.rivals():
            found.setdefault(rival, listing.within.kind)
    return [(kind, rival) for rival, kind in found.items()][:_MOST_ALTERNATIVES]


def kind_name_of(category_name: str) -> str:
    """Equal for twins: `Speed` and `Speed control`, or `number` and `numbers (probe)`."""
    name = category_name.casefold().removesuffix(" (probe)")
    return _kinds_by_gist().get(_gist(name)) or _gist(name) or name


@cache
def _kinds_by_gist() -> dict[str, str]:
    return {_gist(alias): kind for alias, kind in kinds_by_alias().items()}


def _gist(name: str) -> str:
    singular = (re.sub(r"(?<=\w[^su])s$", "", word) for word in re.findall(r"\w+", name))
    return " ".join(sorted(word for word in singular if word not in _PADDING))
