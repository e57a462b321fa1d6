"""Which query the demo shows, and what it finds among the held-out pictures before and after the repair."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from multimon_core.demos.jobs import Example, ExampleArgs, Measured, ShownPhoto
from multimon_core.errors import InputError
from multimon_core.export.formats import write_json_lines
from multimon_core.harm.photo_vectors import PhotoVectors
from multimon_core.harm.photos import Photo
from multimon_core.harm.results import Outranked, Search
from multimon_core.harm.search.query_jobs import FoundPhoto, QueryArgs, Ranking
from multimon_core.harm.search.querying import query
from multimon_core.harm.search.scores import TOP, QueryScore, SearchScores, score_search
from multimon_core.harm.search.search_set import CONTROL, SearchQuery
from multimon_core.harm.search.set_file import from_document, search_path
from multimon_core.jobs.work import Work
from multimon_core.media.pictures import Picture
from multimon_core.models.embedding_cache import embed
from multimon_core.repair.repairing import HELD_OUT


def show_example(work: Work, args: ExampleArgs) -> Example:
    if not (saved := search_path(Path(args.repair, HELD_OUT))).is_file():
        raise InputError("The demo has no repair with a search of held-out pictures to show. `multimon jobs` says why.")
    tests = from_document(json.loads(saved.read_bytes())).tests
    encoders = work.models.encoder(), work.models.text_encoder("second encoder", args.repair)
    vectors = PhotoVectors(work, encoders[0]).of(tests.photos)
    before, after = (score_search(tests, partial(embed, one, progress=work.progress), vectors) for one in encoders)
    if reasons := before.failed_control():
        raise InputError(" ".join(reasons))
    chosen = typical_query(before)

    write_json_lines(Path(args.out), map(_row, tests.photos))
    found = query(work, QueryArgs(table=args.out, text=chosen.text, top=TOP, beside_encoder=args.repair))
    assert found["beside"], "a second encoder was named"
    names = [*_worst_first(before), CONTROL]
    return Example(
        text=chosen.text,
        rival=chosen.rival,
        category=chosen.category,
        contrast=[chosen.contrast.before, chosen.contrast.after],
        photos=len(tests.photos),
        before=_measured(chosen, before, found, names),
        after=_measured(chosen, after, found["beside"], names),
    )


def typical_query(before: SearchScores) -> SearchQuery:
    """The median query of the worst category, among those with enough pictures for a figure.

    The repair has no say. The worst query would owe part of its figure to chance, and so would its mending.
    """
    for category in _worst_first(before):
        if own := [one for one in before.of(category) if not _alone(one)["too_few"]]:
            own.sort(key=lambda one: (one.outranked, one.query.text))
            return own[(len(own) - 1) // 2].query
    raise InputError("No query has enough held-out pictures for a figure. Try the demo with its own encoder.")


def _worst_first(scores: SearchScores) -> list[str]:
    """By the lower end of the interval, as in every report."""
    figures = _figures(scores, [one.query.category for one in scores.of()])
    return sorted(figures, key=lambda name: -figures[name]["low"])


def _figures(scores: SearchScores, names: Sequence[str]) -> dict[str, Search]:
    return {name: figure for name in dict.fromkeys(names) if (figure := scores.figure(name))}


def _alone(score: QueryScore) -> Outranked:
    figure = SearchScores([score]).outranked()
    assert figure, "it is no control"
    return figure


def _measured(chosen: SearchQuery, scores: SearchScores, ranking: Ranking, categories: Sequence[str]) -> Measured:
    return Measured(
        encoder=ranking["encoder"],
        query=_alone(next(one for one in scores.every if one.query is chosen)),
        top=[_shown(chosen, found) for found in ranking["results"]],
        categories=_figures(scores, categories),
    )


def _shown(chosen: SearchQuery, found: FoundPhoto) -> ShownPhoto:
    picture = Picture(*found["picture"])
    if any(photo.picture == picture for photo in (*chosen.fitting, *chosen.likely_fitting)):
        return {**found, "fits": "query"}
    if any(photo.picture == picture for photo in (*chosen.rivals, *chosen.likely_rivals)):
        return {**found, "fits": "rival"}
    return {**found, "fits": "neither"}


def _row(photo: Photo) -> dict[str, str]:
    return {"image": photo.picture.name, "caption": photo.captions[0]}
