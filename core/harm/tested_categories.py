"""Which categories a test on photos covers: the session's own or, before any scrape, every known kind of difference."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from multimon_core.english import Recipe, inflections, kind_name_of, kind_of, listed_contrasts
from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.pairs.categories import Category, CategoryKind, list_categories
from multimon_core.pairs.generation.edit_writer import recipes_for
from multimon_core.pairs.generation.writer import Examples
from multimon_core.pairs.pair import NAME
from multimon_core.pairs.queries import pairs_in
from multimon_core.pairs.scoring.key_edits import fill_key_edits
from multimon_core.store.cases import Label
from multimon_core.store.findings import add_finding, matching
from multimon_core.store.sessions import Session
from multimon_core.text.edits import Edit

_PAIRS_READ = 500
# Who names a category that a test brought with it.
_BY_THE_TEST = "the test on photos"
# As in "boots / sandals / flip flops". A phrase has at most three words.
_PHRASE = r"[\w'-]+(?: [\w'-]+){0,2}"
_SEPARATOR = re.compile(r"\s*(?:/|\||\bvs\b\.?|\bversus\b)\s*")


class TestedCategory(NamedTuple):
    name: str
    recipes: list[Recipe]
    muted: bool = False
    # Whether it is only a known kind, which neither a scrape nor the analyst has brought up.
    is_unasked: bool = False


def tested_categories(work: Work) -> list[TestedCategory]:
    """A category that the analyst has added comes beside the known kinds, and a scrape's take their place."""
    own = [one for one in list_categories(work.session) if one.kind not in (CategoryKind.CONTROL, CategoryKind.VISUAL)]
    found = [TestedCategory(one.name, _recipes(work, one), one.muted, _is_unasked(one)) for one in own]
    if any(one.tally.size for one in own):
        return found
    taken = {kind_name_of(one.name) for one in own}
    return found + [
        TestedCategory(name, edits, is_unasked=True) for name, edits in _known_kinds().items() if name not in taken
    ]


def named(session: Session, wanted: Sequence[str], known: Sequence[str]) -> list[str]:
    """The names, among those that a test could have, of the categories that were asked for by id or by name."""
    spellings = {name.casefold(): name for name in known}
    names = []
    for one in wanted:
        own = matching(list_categories(session), one)
        if name := spellings.get((own[0].name if own else one).casefold()):
            names.append(name)
        elif own:
            raise InputError(f"{one} has no edits of its own. Name a category of texts.")
        else:
            raise InputError(f"The session has no category {one}. These can be tested: {', '.join(known)}.")
    return list(dict.fromkeys(names))


def category_id(session: Session, name: str) -> int:
    """One that the session lacks is added to it."""
    if own := [one for one in list_categories(session) if one.name.casefold() == name.casefold()]:
        return own[0].id
    return add_finding(session, NAME, name, "", _BY_THE_TEST)


def _is_unasked(category: Category) -> bool:
    return category.named_by == _BY_THE_TEST and not category.tally.size


def _recipes(work: Work, category: Category) -> list[Recipe]:
    """Those that generation would use, so that a category's severity and its harm are about the same edits.

    Words that its name or description sets side by side are added. With neither, it goes by the kind that it names.
    """
    pairs = pairs_in(work.session, category.id, _PAIRS_READ)
    fill_key_edits(work, pairs, work.progress)
    kept = [pair for pair in pairs if pair.label == Label.KEEP]
    recipes = recipes_for(Examples(category, kept, [pair for pair in pairs if not pair.label], []))
    written = [*_written_edits(category.name), *_written_edits(category.description)]
    if not pairs and not written:
        recipes += _known_kinds().get(kind_name_of(category.name), [])
    return list(dict.fromkeys(one for recipe in (*written, *recipes) for one in inflections(recipe)))


def _written_edits(text: str) -> list[Edit]:
    phrases = _SEPARATOR.split(text.casefold().strip(" ."))
    if not all(re.fullmatch(_PHRASE, phrase) for phrase in phrases):
        return []
    return [Edit(*both).undirected() for both in combinations(dict.fromkeys(phrases), 2)]


def _known_kinds() -> dict[str, list[Recipe]]:
    found: defaultdict[str, list[Recipe]] = defaultdict(list)
    for edit in listed_contrasts():
        if kind := kind_of(edit):
            found[kind.name] += inflections(edit)
    # A caption that says "with" cannot be set against one that is silent.
    del found["negation"]
    return found
