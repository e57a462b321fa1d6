"""The contrasts of a session's corpus, learned once and kept for later jobs."""

import json
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence

from multimon_core.compute.vectors import Vectors, unit_rows
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed
from multimon_core.pairs.corpora import corpus_sample
from multimon_core.pairs.queries import given_pairs
from multimon_core.readers.image_names import image_name
from multimon_core.store.corpora import corpus_key, corpus_rows, corpus_size
from multimon_core.store.sessions import Session
from multimon_core.text.contrasts import MOST_TEXTS, ContrastSet, learn_contrasts
from multimon_core.text.usage import Usage

# A large corpus is sampled in stretches of this many texts, so that a photo's captions stay together.
_STRETCH = 40
# Fewer texts than this say too little about how words are used.
FEWEST_TEXTS = 300
_USUAL_WORDS = 300
_MOST_GIVEN = 1000


def contrasts_in(
    work: Work, documents: Sequence[Sequence[str]], attributes: Sequence[Mapping[str, str]] = ()
) -> list[ContrastSet]:
    """Of any captions, by photo. Only the words' vectors are cached."""
    return learn_contrasts(documents, lambda terms: embed(work.models.reference(), terms, work.background), attributes)


def corpus_contrasts(work: Work) -> list[ContrastSet]:
    """There are none if the session has no corpus."""
    return list(corpus_usage(work).contrasts)


def corpus_usage(work: Work) -> Usage:
    def learn() -> Usage:
        documents, attributes = _documents(work.session)
        texts = [text for document in documents for text in document]
        return Usage(texts, contrasts_in(work, documents, attributes) if len(texts) >= FEWEST_TEXTS else [])

    return work.model_cache.kept("usage", (corpus_key(work.session), work.models.suited.reference), learn)


def usage_at_hand(work: Work, texts: Sequence[str] = ()) -> Usage:
    """The corpus's. Where there is too little of one, that of these texts and of the pairs that were given."""
    if (usage := corpus_usage(work)).size >= FEWEST_TEXTS:
        return usage
    given = [text for pair in given_pairs(work.session, _MOST_GIVEN) for text in pair.texts]
    return Usage(sorted({*corpus_sample(work.session, FEWEST_TEXTS, 0), *given, *texts}), [])


def word_vectors(work: Work, phrases: Sequence[str], among: Usage) -> Vectors:
    """Unit vectors from the reference encoder, less what all the words of these texts share."""
    usual = [word for word, _ in among.uses.most_common(_USUAL_WORDS)]
    vectors = embed(work.models.reference(), list(map(among.as_written, [*phrases, *usual])), work.background)
    centre = vectors[len(phrases) :].sum(axis=0) / (len(usual) + 1)
    return unit_rows(vectors[: len(phrases)] - centre)


def _documents(session: Session) -> tuple[list[list[str]], list[dict[str, str]]]:
    """The texts by photo, and each photo's other cells."""
    starts = range(0, corpus_size(session), _STRETCH)
    chosen = random.Random(0).sample(starts, min(len(starts), MOST_TEXTS // _STRETCH))
    rows = corpus_rows(session, [start + step for start in chosen for step in range(_STRETCH)])
    texts: defaultdict[str | int, list[str]] = defaultdict(list)
    attributes: dict[str | int, dict[str, str]] = {}
    for position, (text, origin) in enumerate(rows):
        cells = json.loads(origin.partition(" ")[2]) if origin else {}
        photo = image_name(cells) or position
        texts[photo].append(text)
        attributes.setdefault(photo, {column: value for column, value in cells.items() if isinstance(value, str)})
    return list(texts.values()), list(attributes.values())
