"""What is worth trying on the corpus's captions for a category: its edits, others of their kind, and rewrites."""

from collections import Counter

from multimon_core.english import lexicon
from multimon_core.english.contrasts import shared_sets
from multimon_core.english.grammar import is_concrete
from multimon_core.english.kinds import alternatives, kind_name_of, kind_of
from multimon_core.english.lexicon import Part, are_opposites, shared_parts
from multimon_core.english.rewrites import REWRITES, Recipe, Rewrite
from multimon_core.english.tagging import is_function_word
from multimon_core.pairs.categories import CategoryKind
from multimon_core.pairs.categorizing.grouping import common_edits
from multimon_core.pairs.generation.writer import Examples
from multimon_core.text.edits import Edit

_EDITS_A_CATEGORY = 60
# One picture can show two words of these kinds, such as "driving" and "slowing" or "field" and "grass". So they must
# be opposites, or be listed as standing in each other's place.
_OVERLAPPING = frozenset({"action", "speed", "direction", "quantity", "state", "position", "place", "body part"})
# A category calls for a kind of change if this share of its pairs show it.
_LEAST_SHARE = 0.25


def recipes_for(examples: Examples) -> list[Recipe]:
    """Edits come undirected. One that the analyst kept is trusted to call for different pictures."""
    found = [edit for edit in common_edits(examples.failures) if is_contrast(edit)]
    edits = [edit for edit in (*common_edits(examples.kept), *found) if not edit.swap]
    if examples.category.kind != CategoryKind.OTHER:
        edits += _others_of_their_kind(edits)
    return [*list(dict.fromkeys(edits))[:_EDITS_A_CATEGORY], *_rewrites(examples)]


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
        # The lexicon cannot speak for jargon or for another language, so there the verifier's word stands.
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


def _others_of_their_kind(edits: list[Edit]) -> list[Edit]:
    """red/blue brings red/green along, whether or not the scrape met it."""
    kinds = Counter(filter(None, map(kind_of, edits)))
    usual = {kind for kind, count in kinds.items() if count >= _LEAST_SHARE * len(edits)}
    others = [
        Edit(phrase, rival).undirected()
        for edit in edits
        for phrase in (edit.before, edit.after)
        for kind, rival in alternatives(phrase)
        if kind in usual
    ]
    return [edit for edit in others if kind_of(edit) in usual]


def _rewrites(examples: Examples) -> list[Rewrite]:
    pairs, name = [*examples.kept, *examples.failures], kind_name_of(examples.category.name)
    kinds = Counter(kind.name for pair in pairs if pair.edit and (kind := kind_of(Edit.parse(pair.edit))))
    return [
        rewrite
        for rewrite in REWRITES
        if name == kind_name_of(rewrite.kind) or kinds[rewrite.kind] >= max(1, _LEAST_SHARE * len(pairs))
    ]
