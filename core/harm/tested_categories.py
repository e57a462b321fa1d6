"""Which categories a test on photos covers: the session's own or, before any scrape, all that the table has."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import combinations
from typing import NamedTuple

from multimon_core.english import Recipe, inflections, kind_name_of, kind_of, listed_contrasts
from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.pairs.categories import Category, CategoryKind, list_categories
from multimon_core.pairs.generation.edit_writer import learned_edits, recipes_for
from multimon_core.pairs.generation.writer import Examples
from multimon_core.pairs.kinds import Kinds
from multimon_core.pairs.pair import NAME
from multimon_core.pairs.queries import pairs_in
from multimon_core.pairs.scoring.key_edits import fill_key_edits
from multimon_core.store.cases import Label
from multimon_core.store.findings import add_finding, matching
from multimon_core.store.sessions import Session
from multimon_core.text.contrasts import ContrastSet
from multimon_core.text.edits import Edit
from multimon_core.text.languages import ENGLISH

_PAIRS_READ = 500
# The rarer words of a learned set are often strays.
_MOST_MEANINGS, _LEAST_SHARE = 8, 0.1
# Who names a category that a test brought with it.
_BY_THE_TEST = "the test on photos"
# As in "boots / sandals / flip flops". A phrase has at most three words.
_PHRASE = r"[\w'-]+(?: [\w'-]+){0,2}"
_SEPARATOR = re.compile(r"\s*(?:/|\||\bvs\b\.?|\bversus\b)\s*")


class TestedCategory(NamedTuple):
    name: str
    recipes: list[Recipe]
    muted: bool = False
    # Whether neither a scrape nor the analyst has brought it up.
    is_unasked: bool = False
    # Pairs of words that the table's own captions set against each other. Only a search tests these.
    learned: tuple[Edit, ...] = ()


def is_scraped(session: Session) -> bool:
    return any(one.tally.size for one in _text_categories(session))


def tested_categories(work: Work, contrasts: Sequence[ContrastSet]) -> list[TestedCategory]:
    """`contrasts` are the table's. The analyst's categories come beside them, and a scrape's take their place."""
    own = _text_categories(work.session)
    # Only a category with pairs needs it, and to make it may mean learning the corpus's contrasts.
    kinds = cache(partial(Kinds, work))
    found = [TestedCategory(one.name, _recipes(work, one, kinds), one.muted, _is_unasked(one)) for one in own]
    if is_scraped(work.session):
        return found
    is_english = work.language.code == ENGLISH
    further = [TestedCategory(name, edits, is_unasked=True) for name, edits in _known_kinds().items() if is_english]
    listed = {recipe for one in further for recipe in one.recipes}
    for learned in contrasts:
        fewest = _LEAST_SHARE * learned.meanings[1].count
        common = [one.word for one in learned.meanings[:_MOST_MEANINGS] if one.count >= fewest]
        # A bare number in a title is mostly a model's code.
        words = [word for word in common if not word.isdigit()]
        edits = [Edit(*both) for both in combinations(words, 2)]
        # Where the lists have the commonest words, they also know which of them a photo can tell apart.
        if edits and listed.isdisjoint(edit.undirected() for edit in edits[:2]):
            further.append(TestedCategory(learned.name, [], is_unasked=True, learned=tuple(edits)))
    by_kind = {kind_name_of(one.name): one for one in further}
    # One that an earlier test brought with it is made afresh, from this table.
    kept = [
        by_kind.get(kind_name_of(one.name), one._replace(recipes=[]))._replace(name=one.name, muted=one.muted)
        if one.is_unasked
        else one
        for one in found
    ]
    taken = {kind_name_of(one.name) for one in kept}
    return kept + [one for kind, one in by_kind.items() if kind not in taken]


def _text_categories(session: Session) -> list[Category]:
    return [one for one in list_categories(session) if one.kind not in (CategoryKind.CONTROL, CategoryKind.VISUAL)]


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


def _recipes(work: Work, category: Category, kinds: Callable[[], Kinds]) -> list[Recipe]:
    """Those that generation would use, so that a category's severity and its harm are about the same edits.

    Words that its name or description sets side by side are added. With neither, it goes by the kind that it names.
    """
    pairs = pairs_in(work.session, category.id, _PAIRS_READ)
    fill_key_edits(work, pairs, work.progress)
    kept = [pair for pair in pairs if pair.label == Label.KEEP]
    examples = Examples(category, kept, [pair for pair in pairs if not pair.label], [])
    recipes: list[Recipe] = [*learned_edits(kinds(), examples)] if pairs else []
    written = [*_written_edits(category.name), *_written_edits(category.description)]
    if work.language.code != ENGLISH:
        return list(dict.fromkeys([*written, *recipes]))
    recipes += recipes_for(examples)
    if not pairs and not written:
        recipes += _known_kinds().get(kind_name_of(category.name), [])
    return list(dict.fromkeys(one for recipe in (*written, *recipes) for one in inflections(recipe)))


def _written_edits(text: str) -> list[Edit]:
    phrases = _SEPARATOR.split(text.casefold().strip(" ."))
    if not all(re.fullmatch(_PHRASE, phrase) for phrase in phrases):
        return []
    return [Edit(*both).undirected() for both in combinations(dict.fromkeys(phrases), 2)]


@cache
def _known_kinds() -> dict[str, list[Recipe]]:
    found: defaultdict[str, list[Recipe]] = defaultdict(list)
    for edit in listed_contrasts():
        if kind := kind_of(edit):
            found[kind.name] += inflections(edit.undirected())
    # A caption that says "with" cannot be set against one that is silent.
    del found["negation"]
    return dict(found)
