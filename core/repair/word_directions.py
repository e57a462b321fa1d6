"""The directions that photos show for words: ridge regressions from the photos' vectors to what is said of them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from multimon_core.compute.vectors import Rows, Vectors
from multimon_core.english import inflections, names_nothing
from multimon_core.harm.photos import Photo
from multimon_core.harm.search.search_set import SearchQuery
from multimon_core.models.query_correction import LONGEST_TERM, terms_of, words_of
from multimon_core.text.edits import Edit
from multimon_core.text.words import stems

_MOST_WORDS, _FEWEST_PHOTOS = 3000, 10
# A direction that rests on this many photos gets half its length.
_HALF_TRUSTED = 20
# As a share of the photos' whole variance, so that it suits any encoder.
_RIDGE = 1.5
# The forms of an edit's first word.
FormsOf = Callable[[Edit], Sequence[str]]


class Directions(NamedTuple):
    """Along each, the photos have a deviation of 1, or less where few photos stand behind it."""

    # From a contrast word's rivals to the word. This puts red above blue.
    contrast: dict[str, Vectors]
    # From all photos to those of which a word is said. This keeps shirts, and not just red things, at the top.
    presence: dict[str, Vectors]


class SaidOfPhotos:
    """Every photo whose captions say a word counts, and not only those that settle a query."""

    def __init__(
        self, photos: Sequence[Photo], queries: Sequence[SearchQuery], untested: Sequence[Edit], forms_of: FormsOf
    ) -> None:
        forms: defaultdict[str, set[str]] = defaultdict(set)
        rivals: defaultdict[str, set[str]] = defaultdict(set)
        tested = {way for query in queries for way in (query.contrast, query.contrast.reversed())}
        # A word that a query tests keeps to the rivals that it is tested against.
        known = {form for edit in tested for form in _terms(forms_of(edit))}
        further = (way for edit in untested for way in (edit, edit.reversed()))
        for edit in tested | {edit for edit in further if known.isdisjoint(_terms(forms_of(edit)))}:
            own, others = _terms(forms_of(edit)), _terms(forms_of(edit.reversed()))
            for form in own if others else ():
                forms[form] |= own
                rivals[form] |= others
        self._contrast_words, others_said = sorted(forms), sorted(set().union(*rivals.values()))
        self._words = list(dict.fromkeys([*self._contrast_words, *others_said, *_common_words(photos)]))
        column_of = {word: column for column, word in enumerate(self._words)}
        said = _shares_of_captions(photos, queries, column_of)

        def pooled(groups: Sequence[set[str]]) -> sparse.csr_array:
            """The root lets one caption in five count for nearly half."""
            pooling = sparse.dok_array((len(column_of), len(groups)), dtype=np.float32)
            for column, group in enumerate(groups):
                for word in group:
                    pooling[column_of[word], column] = 1
            return (said @ pooling.tocsr()).minimum(1).sqrt()

        self._own = pooled([forms.get(word, {word}) for word in self._words])
        self._rivals = pooled([rivals[word] for word in self._contrast_words])

    def directions(self, photo_vectors: Vectors, rows: Rows) -> Directions:
        """From the photos in these rows alone."""
        if not self._contrast_words or len(rows) < _FEWEST_PHOTOS:
            return Directions({}, {})
        centred = photo_vectors[rows] - photo_vectors[rows].mean(axis=0)
        scatter = (centred.T @ centred).astype(np.float64)
        whitening = np.linalg.inv(scatter + (_RIDGE * np.trace(scatter) / len(rows) + 1e-9) * np.eye(len(scatter)))

        def fitted(words: Sequence[str], targets: np.ndarray, photos: np.ndarray) -> dict[str, Vectors]:
            found = (targets.T @ centred) @ whitening
            deviations = np.sqrt(((found @ scatter) * found).sum(axis=1) / len(rows))
            found *= (photos / (photos + _HALF_TRUSTED) / np.maximum(deviations, 1e-12))[:, None]
            return dict(zip(words, found.astype(np.float32), strict=True))

        every = self._own[rows]
        own, rivals = every[:, : len(self._contrast_words)].toarray(), self._rivals[rows].toarray()
        # Both sides weigh alike, and a photo of which neither is said weighs nothing.
        sides = own / np.maximum(own.sum(axis=0), 1e-9) - rivals / np.maximum(rivals.sum(axis=0), 1e-9)
        fewer = np.minimum((own > 0).sum(axis=0), (rivals > 0).sum(axis=0))
        return Directions(
            fitted(self._contrast_words, sides, fewer), fitted(self._words, every, (every > 0).sum(axis=0))
        )


def english_forms(edit: Edit) -> Sequence[str]:
    """Of its first word: walks gives walk and walking too."""
    inflected = [word for one in inflections(edit) if isinstance(one, Edit) for word in (one.before, one.after)]
    return [word for word in (edit.before, *inflected) if stems(word) == stems(edit.before)]


def _terms(forms: Sequence[str]) -> set[str]:
    return {" ".join(words) for words in map(words_of, forms) if 0 < len(words) <= LONGEST_TERM}


def _common_words(photos: Sequence[Photo]) -> list[str]:
    counts = Counter(word for photo in photos for word in dict.fromkeys(words_of(" ".join(photo.captions))))
    return [
        word for word, count in counts.most_common(_MOST_WORDS) if count >= _FEWEST_PHOTOS and not names_nothing(word)
    ]


def _shares_of_captions(
    photos: Sequence[Photo], queries: Sequence[SearchQuery], column_of: dict[str, int]
) -> sparse.csr_array:
    """For each photo and word. A photo that fits a query has its word in full, which may come from a column."""
    shares: defaultdict[tuple[int, int], float] = defaultdict(float)
    for row, photo in enumerate(photos):
        for caption in photo.captions:
            for word in terms_of(caption, column_of):
                shares[row, column_of[word]] += 1 / len(photo.captions)
    row_of = {photo: row for row, photo in enumerate(photos)}
    for query in queries:
        if (column := column_of.get(" ".join(words_of(query.contrast.before)))) is not None:
            shares.update({(row_of[photo], column): 1.0 for photo in query.fitting})
    rows, columns = np.array(list(shares), dtype=np.int64).reshape(-1, 2).T
    return sparse.csr_array((list(shares.values()), (rows, columns)), (len(photos), len(column_of)), dtype=np.float32)
