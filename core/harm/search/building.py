"""From a table of photos to the categories under test and their search test.

The encoder under test has no part in it. The reference encoder helps to learn the table's contrasts.
"""

import random
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from multimon_core.compute.garbage import collecting_rarely
from multimon_core.english import kind_name_of
from multimon_core.errors import InputError
from multimon_core.harm.jobs import WithQueries
from multimon_core.harm.photos import Photo, is_on_disk, usable, without_broken
from multimon_core.harm.search.inventories import Inventory, inventory_queries, read_inventories
from multimon_core.harm.search.logged import LogMatcher
from multimon_core.harm.search.mark_queries import Mark, kept_queries, marks_of
from multimon_core.harm.search.phrases import Contrast, Phrases
from multimon_core.harm.search.reading import Reading, reading_of
from multimon_core.harm.search.search_set import CONTROL, KEPT, NEGATION, PRESENCE, SIDES, SearchQuery, SearchSet
from multimon_core.harm.tested_categories import TestedCategory, is_scraped, named, tested_categories
from multimon_core.jobs.work import Work
from multimon_core.models.negation_words import negation_languages
from multimon_core.pairs.contrasts import contrasts_in
from multimon_core.readers.query_log import read_query_log
from multimon_core.store.sessions import Session
from multimon_core.text.edits import Edit
from multimon_core.text.languages import ENGLISH, language_name

USUAL_COUNT = 200
# Every photo that is searched has to be encoded. Of a larger table, a sample is.
MOST_PHOTOS = 20_000
_MOST_LOGGED = 2000
# A learned set whose words share fewer places than this is seldom a real contrast.
_FEWEST_LEARNED = 4
_CONTROL_QUERIES, _CONTROL_DRAWN, _CONTROL_RIVALS = 100, 64, 16


class SearchPlan(NamedTuple):
    # Also those that have no query, for their caption trials.
    categories: list[TestedCategory]
    tests: SearchSet
    # Of all the searches in the log, the share that the test covers. None without a log.
    logged_share: float | None
    phrases: Phrases
    # By category, also those that no query tests.
    contrasts: dict[str, list[Contrast]]


def searched_photos(work: Work, table: Sequence[Photo], need_files: bool) -> list[Photo]:
    """Identified, each only once, and with or without captions."""
    return searched_beside(work, usable(work, list(table), need_files), table, need_files)


def searched_beside(work: Work, captioned: Sequence[Photo], table: Sequence[Photo], need_files: bool) -> list[Photo]:
    """The same, for a caller that has the table's `usable` photos already."""
    there = set(captioned)
    photos = [
        one for one in table if one in there or (not one.captions and (is_on_disk(one.picture) or not need_files))
    ]
    if len(photos) > MOST_PHOTOS:
        work.progress.note(f"The search test takes a sample of {MOST_PHOTOS:,} of the {len(photos):,} photos.")
        marked = {one.picture for kept in kept_queries(work.session) for one in (*kept.right, *kept.wrong)}
        sample = set(random.Random(0).sample(photos, MOST_PHOTOS))
        photos = [photo for photo in photos if photo in sample or photo.picture in marked]
    distinct: dict[str, Photo] = {}
    for photo in without_broken(work, photos, need_files):
        distinct.setdefault(photo.identity, photo)
    return list(distinct.values())


@collecting_rarely()
def plan_search(
    work: Work, args: WithQueries, photos: list[Photo], count: int | None = None, skip_muted: bool = False
) -> SearchPlan:
    """`photos` are those of `searched_photos`, and `count` is the most queries for each category."""
    inventories = read_inventories(args, photos, work.progress)
    log = read_query_log(Path(args.queries), args.reading) if args.queries else None
    kept, documents = _kept(work, photos), [photo.captions for photo in photos]
    language = work.language.read([caption for captions in documents for caption in captions])
    work.progress.update("building queries")
    # In English, a scrape's categories bring their own words and the lexicon their forms.
    learned = [] if language == ENGLISH and is_scraped(work.session) else contrasts_in(work, documents)
    negation, *_ = negation_languages(language, work.settings.negation)
    if not negation.cues:
        work.progress.note(f"No word of negation is known in {language_name(language)}. Give some with --negation.")
    phrases = Phrases(photos, reading_of(negation, photos, learned), work.progress)
    categories = _with_further(tested_categories(work, learned), inventories, kept)
    name_of = {kind_name_of(one.name): one.name for one in reversed(categories)}
    if wanted := named(work.session, args.category, [one.name for one in categories]):
        categories = [one for one in categories if one.name in wanted]
    elif skip_muted:
        categories = [one for one in categories if not one.muted]
    contrasts = {one.name: _contrasts(one, phrases) for one in categories}
    if language != ENGLISH:
        # An edited caption would need its grammar.
        categories = [one._replace(recipes=[]) for one in categories]

    def chosen(queries: Sequence[SearchQuery]) -> list[SearchQuery]:
        """Under the names that the session has for their kinds."""
        names = [
            one.category if one.category in contrasts else name_of.get(kind_name_of(one.category)) for one in queries
        ]
        return [one._replace(category=name) for one, name in zip(queries, names, strict=True) if name in contrasts]

    share = None
    if log:
        queries = chosen(list(_logged(work, log, LogMatcher(phrases, contrasts, inventories))))
        share = sum(query.weight for query in queries) / sum(log.values())
        if not queries:
            raise InputError(
                f"No query of {args.queries} has photos that fit it and photos that fit a rival of it.\n"
                "Give more photos, --objects or --attribute, or leave out --queries."
            )
    else:
        count = count or USUAL_COUNT
        queries = chosen(inventory_queries(inventories, phrases, count))
        # Lists and columns are surer than captions, so a category that has their queries takes no others.
        for category in [one for one in categories if all(query.category != one.name for query in queries)]:
            own = phrases.queries(category.name, contrasts[category.name], count)
            if len(own) >= min(count, _FEWEST_LEARNED) or not category.learned or wanted:
                queries += own
    distinct = {(one.text, one.rival): _as_marked(work.session, one) for one in reversed([*queries, *chosen(kept)])}
    queries = [query for query in reversed(distinct.values()) if query.has_enough_photos]
    return SearchPlan(
        categories,
        SearchSet(photos, [*queries, *_control(photos, phrases.reading)] if queries else []),
        share,
        phrases,
        contrasts,
    )


def _contrasts(category: TestedCategory, phrases: Phrases) -> list[Contrast]:
    edits = [recipe for recipe in category.recipes if isinstance(recipe, Edit)]
    return [*phrases.contrasts(edits), *filter(phrases.are_rivals, phrases.contrasts(category.learned))]


def _with_further(
    categories: list[TestedCategory], inventories: Sequence[Inventory], kept: Sequence[SearchQuery]
) -> list[TestedCategory]:
    """With those that only a search can test, unless the session has them under some name."""
    further = [name for one in inventories for name in (NEGATION, one.column or PRESENCE)] + ([KEPT] if kept else [])
    kinds = {kind_name_of(one.name): one for one in categories}
    new = {kind_name_of(name): TestedCategory(name, []) for name in further if kind_name_of(name) not in kinds}
    return [*categories, *new.values()]


def _logged(work: Work, log: dict[str, float], matcher: LogMatcher) -> Iterator[SearchQuery]:
    for done, (text, count) in enumerate(islice(log.items(), _MOST_LOGGED)):
        work.progress.update("matching the log's queries", done, min(len(log), _MOST_LOGGED))
        if query := matcher.query(text):
            yield query._replace(weight=count)


def _kept(work: Work, photos: Sequence[Photo]) -> list[SearchQuery]:
    """The photos that the analyst marked as wrong are the rivals."""
    known, queries = {photo.identity: photo for photo in photos}, []
    for text, *marked in kept_queries(work.session):
        fitting, rivals = (tuple(known[one.identity] for one in own if one.identity in known) for own in marked)
        if fitting and rivals:
            queries.append(SearchQuery(text, "marked wrong", KEPT, Edit(text, ""), text, fitting, rivals))
        else:
            work.progress.note(f"The kept query “{text}” lacks a right or a wrong photo in this table.")
    return queries


def _as_marked(session: Session, query: SearchQuery) -> SearchQuery:
    """The analyst has seen the photo, so a mark outranks what its captions say."""
    marks = {identity: given.mark for identity, given in marks_of(session, query.text).items()}
    if not marks:
        return query
    sides = {side: getattr(query, side) for side in SIDES}
    against = {side: Mark.WRONG if side.endswith("fitting") else Mark.RIGHT for side in SIDES}
    doubted = {photo for side, own in sides.items() for photo in own if marks.get(photo.identity) == against[side]}
    return query.among({photo for own in sides.values() for photo in own} - doubted)


def _control(photos: Sequence[Photo], reading: Reading) -> list[SearchQuery]:
    """A caption is the query. Its own photo should rank above the photos whose captions are least like it."""

    def gist(texts: Sequence[str]) -> set[str]:
        return {one for text in texts for one in reading.telling_stems(text)}

    rng, captioned = random.Random(0), [photo for photo in photos if photo.captions]
    queries = []
    for photo in rng.sample(captioned, min(_CONTROL_QUERIES, len(captioned))):
        own, caption = gist(photo.captions), photo.captions[0]
        drawn = rng.sample(captioned, min(_CONTROL_DRAWN, len(captioned)))
        others = [other for other in drawn if caption not in other.captions]
        others.sort(key=lambda other: len(own & gist(other.captions)))
        if rivals := tuple(others[: max(1, len(others) * _CONTROL_RIVALS // _CONTROL_DRAWN)]):
            rival = rivals[0].captions[0]
            queries.append(SearchQuery(caption, rival, CONTROL, Edit(caption, rival), caption, (photo,), rivals))
    return queries
