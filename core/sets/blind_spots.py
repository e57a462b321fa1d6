"""Prompts on which the scoring encoder cannot be trusted, going by what the Pairs tool found."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from multimon_core.compute.vectors import Vectors, row_cosines
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed
from multimon_core.pairs.queries import Pair, select_pairs
from multimon_core.store.findings import CONTROL
from multimon_core.store.labels import KEEP
from multimon_core.text.edits import Edit, candidate_edits
from multimon_core.text.words import words

_MOST_PAIRS, _MOST_EDITS, _TRIES = 5000, 500, 2


def blind_spots(work: Work, prompts: Sequence[str], vectors: Vectors) -> dict[str, dict[str, str]] | None:
    """By prompt: a category, and a twin of another meaning that the encoder embeds alike. None without such pairs.

    The categories' edits propose the twins, and the encoder itself decides.
    """
    where = "(label = ? OR label IS NULL AND is_failure) AND f.kind IS NOT ?"
    pairs = list(select_pairs(work.session, where, [KEEP, CONTROL], f"ORDER BY priority DESC LIMIT {_MOST_PAIRS}"))
    if not pairs or work.session.settings.get("encoder", work.settings.encoder) != work.settings.encoder:
        return None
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
    found: dict[str, dict[str, str]] = {}
    for (row, category, twin), cosine in zip(
        tries, row_cosines(vectors[[row for row, _, _ in tries]], twin_vectors), strict=True
    ):
        if cosine >= work.settings.min_similarity:
            found.setdefault(prompts[row], {"blind_to": category or "uncategorized", "twin": twin})
    return found


def _edit_of(pair: Pair) -> Edit | None:
    if pair.edit is not None:
        return Edit.parse(pair.edit) if pair.edit else None
    whole = (edit for edit, edited in candidate_edits(*pair.texts) if edited.lower() == pair.text_b.lower())
    return next(whole, None)
