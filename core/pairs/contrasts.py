"""The contrasts of a session's corpus, learned once and kept for later jobs."""

import json
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence

from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed
from multimon_core.readers.image_names import image_name
from multimon_core.store.corpora import corpus_key, corpus_rows, corpus_size
from multimon_core.store.sessions import Session
from multimon_core.text.contrasts import MOST_TEXTS, ContrastSet, learn_contrasts

# A large corpus is sampled in stretches of this many texts, so that a photo's captions stay together.
_STRETCH = 40


def contrasts_in(
    work: Work, documents: Sequence[Sequence[str]], attributes: Sequence[Mapping[str, str]] = ()
) -> list[ContrastSet]:
    """Of any captions, by photo. Only the words' vectors are cached."""
    return learn_contrasts(documents, lambda terms: embed(work.models.reference(), terms, work.background), attributes)


def corpus_contrasts(work: Work) -> list[ContrastSet]:
    """There are none if the session has no corpus."""
    key = corpus_key(work.session), work.settings.reference
    return work.model_cache.kept("contrasts", key, lambda: contrasts_in(work, *_documents(work.session)))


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
