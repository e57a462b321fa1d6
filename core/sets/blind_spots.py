"""Prompts on which the scoring encoder cannot be trusted, going by the pairs that it fails on."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from multimon_core.compute.vectors import Vectors, row_cosines
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed
from multimon_core.sets.records import TextPair
from multimon_core.text.edits import Edit, candidate_edits
from multimon_core.text.words import words

_MOST_EDITS, _TRIES = 500, 2


def blind_spots(
    work: Work, pairs: Sequence[TextPair], prompts: Sequence[str], vectors: Vectors
) -> dict[str, tuple[str, str]]:
    """By prompt: a category, and a twin of another meaning that the encoder embeds alike.

    The categories' edits propose the twins, and the encoder itself decides.
    """
    known = {a: (pair.category, b) for pair in pairs for a, b in (pair.texts, pair.texts[::-1])}
    counts = Counter((edit.undirected(), pair.category) for pair in pairs if (edit := _edit_of(pair)))
    by_word = defaultdict(list)
    for rank, ((edit, category), _) in enumerate(counts.most_common(_MOST_EDITS)):
        for way in (edit, edit.reversed()):
            for word in words(way.before)[:1]:
                by_word[word.text].append((rank, way, category))
    tries = []
    for row, prompt in enumerate(prompts):
        fitting = sorted(item for word in {word.text for word in words(prompt)} for item in by_word.get(word, ()))
        twins = [(category, twin) for _, edit, category in fitting if (twin := edit.apply(prompt))]
        tries += [(row, *twin) for twin in ([known[prompt]] if prompt in known else twins[:_TRIES])]
    twin_vectors = embed(work.models.encoder(), [twin for _, _, twin in tries], work.progress)
    cosines = row_cosines(vectors[[row for row, _, _ in tries]], twin_vectors)
    found: dict[str, tuple[str, str]] = {}
    for (row, category, twin), cosine in zip(tries, cosines, strict=True):
        if cosine >= work.settings.min_similarity:
            found.setdefault(prompts[row], (category, twin))
    return found


def _edit_of(pair: TextPair) -> Edit | None:
    if pair.edit is not None:
        return Edit.parse(pair.edit) if pair.edit else None
    first, second = pair.texts
    return next((edit for edit, edited in candidate_edits(first, second) if edited.lower() == second.lower()), None)
