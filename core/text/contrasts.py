"""The contrasts that a corpus draws, learned from the corpus alone.

Words that fill the same slot, and are seldom said of the same photo, form a contrast: colours, brands, garments.
A word's inflections and synonyms are one meaning, and no rivals of it.
"""

import random
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from statistics import fmean

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from multimon_core.text.terms import Splitter, capitalized_words
from multimon_core.text.words import is_unspaced

Embed = Callable[[Sequence[str]], np.ndarray]

# These bound time and memory, whatever the size of the corpus.
MOST_TEXTS = 24_000
_MOST_TEXTS_OF_A_PHOTO, _MOST_CHARACTERS_OF_A_TEXT = 20, 300
_MOST_TERMS = 1000
_FEWEST_USES = 4
# Two words are one term, as "peter england" is, if this share of the uses of each is beside the other.
_BOUND = 0.75
# Rivals are said of the same photo in less than this share of the rarer one's photos.
_MOST_SHARED = 0.35
# Cosines of the reference encoder, from which two words mean the same: alone, with one stem, and of the same photos.
_SAME, _SAME_WITH_A_STEM, _SAME_IF_SHARED = 0.75, 0.3, 0.35
_SAME_SLOT = 0.12
_SHORTEST_STEM, _LONGEST_ENDING = 3, 4
# Two endings are inflections if they alternate on this many stems, or on one more if they are long.
_FEWEST_STEMS = 3
# The mean likeness, of slot and of sense together, at which meanings are of one set.
_LEAST_LIKENESS = 0.33
# The mean likeness of sense alone at which two sets are one.
_SAME_SENSE = 0.42
# An encoder knows few brands and little jargon, so a shared slot must count even where it sees nothing alike.
_BENEFIT_OF_THE_DOUBT = 0.25
# A word is grammar if this share of the texts have it, and a photo's other captions repeat it so little beyond chance.
_COMMON, _LEAST_REPEATED = 0.01, 0.08
# An attribute has few values, and short ones. A word is its own if this share of the rows that say it have it there.
_FEWEST_ROWS_A_VALUE, _MOST_WORDS_OF_A_VALUE, _LEAST_AGREEMENT = 5, 3, 0.4
_WORDS_IN_A_NAME = 3


@dataclass(frozen=True)
class Meaning:
    # The corpus's own words for it, in lower case and the commonest first, and how often each is used.
    forms: tuple[str, ...]
    counts: tuple[int, ...]

    @property
    def word(self) -> str:
        return self.forms[0]

    @property
    def count(self) -> int:
        return sum(self.counts)


@dataclass(frozen=True)
class ContrastSet:
    # Two or more, the commonest first.
    meanings: tuple[Meaning, ...]
    # The table's column that lists them, if one does.
    column: str = ""

    def __hash__(self) -> int:
        return hash(self.meanings[0].word)

    @property
    def name(self) -> str:
        """Made of its words, whether or not it has a column."""
        return name_from([meaning.word for meaning in self.meanings])

    @property
    def count(self) -> int:
        return sum(meaning.count for meaning in self.meanings)


def name_from(words: Sequence[str]) -> str:
    """Such as "casual / formal / sports"."""
    return " / ".join(words[:_WORDS_IN_A_NAME])


def learn_contrasts(
    documents: Sequence[Sequence[str]], embed: Embed, attributes: Sequence[Mapping[str, str]] = ()
) -> list[ContrastSet]:
    """The most used first. A document is one photo's captions, or one text. No word is in two sets.

    `embed` gives a sentence encoder's unit vectors. It is called once, with at most a thousand short terms.
    `attributes`, if given, has each document's other cells by column.
    """
    sample = _sample(documents)
    splitter = Splitter(text for texts in sample.values() for text in texts)
    texts = _with_bound_terms([splitter.terms(text) for texts in sample.values() for text in texts])
    uses = Counter(term for text in texts for term in text)
    ranked = sorted(uses, key=lambda term: (-uses[term], term))
    terms = [term for term in ranked[:_MOST_TERMS] if uses[term] >= _FEWEST_USES]
    if len(terms) < 2:
        return []
    slots, in_texts = _occurrences(texts, terms)
    by_photo = _indicator(np.repeat(np.arange(len(sample)), list(map(len, sample.values()))))
    capitalized = capitalized_words(text for texts in sample.values() for text in texts)
    vectors = embed([term.capitalize() if term in capitalized else term for term in terms])
    # Single words crowd in one corner of an encoder's space, and more so in a multilingual one.
    vectors = vectors - vectors.mean(axis=0)

    # Synonyms are said of the same photo by different people, and hardly ever in one breath.
    alternation = _shared(by_photo @ in_texts) - 2 * _shared(in_texts).clip(min=0)
    members = _meanings(terms, _cosines(vectors), _cosines(_weighted(slots)), alternation)
    by_meaning = _indicator(members)
    forms = [tuple(terms[term] for term in np.flatnonzero(members == one)) for one in range(by_meaning.shape[0])]
    meanings = [Meaning(own, tuple(uses[form] for form in own)) for own in forms]
    in_texts = in_texts @ by_meaning.T

    # Neighbours count by their meaning too, or "ein Mann" and "eine Frau" would share no slot.
    neighbours = sparse.block_diag([by_meaning.T, sparse.eye_array(2)] * 2)
    slot_likeness = _cosines(_weighted(by_meaning @ slots @ neighbours))
    sense_likeness = _cosines(by_meaning @ (vectors * [[uses[term] ** 0.5] for term in terms]))
    likeness = np.sqrt(slot_likeness.clip(min=0) * (sense_likeness + _BENEFIT_OF_THE_DOUBT).clip(min=0))
    telling = np.flatnonzero(~_are_grammar(in_texts, by_photo))
    found = [telling[cluster].tolist() for cluster in clusters(likeness[np.ix_(telling, telling)], _LEAST_LIKENESS)]
    found = _joined_by_sense(found, sense_likeness, meanings)
    rows = [attributes[position] for position in sample] if attributes else []
    by_column = _columns(meanings, by_photo @ in_texts, rows, splitter)

    # "Black and white" is said in one breath and leaves the two rivals, unless it is the rule, as "navy blue" is.
    in_one_breath = _shared(in_texts).clip(min=0)
    shared = np.maximum(_shared(by_photo @ in_texts) - in_one_breath, in_one_breath - _MOST_SHARED / 2)
    sets = []
    for column, cluster in _with_columns(found, by_column, meanings, sense_likeness):
        rivals: list[int] = []
        for meaning in sorted(cluster, key=lambda meaning: (-meanings[meaning].count, meaning)):
            if not rivals or shared[meaning, rivals].max() < _MOST_SHARED:
                rivals.append(meaning)
        if len(rivals) > 1:
            sets.append(ContrastSet(tuple(meanings[meaning] for meaning in rivals), column))
    return sorted(sets, key=lambda one: (-one.count, one.name))


def clusters(likeness: np.ndarray, least: float) -> list[list[int]]:
    """The rows of a square matrix, grouped by average linkage."""
    if len(likeness) < 2:
        return [[row] for row in range(len(likeness))]
    distances = squareform((1 - likeness).clip(min=0), checks=False)
    found = defaultdict(list)
    for row, label in enumerate(fcluster(linkage(distances, "average"), 1 - least, "distance").tolist()):
        found[label].append(row)
    return list(found.values())


def _sample(documents: Sequence[Sequence[str]]) -> dict[int, list[str]]:
    """By their positions."""
    sample, room = {}, MOST_TEXTS
    for position in random.Random(0).sample(range(len(documents)), min(len(documents), MOST_TEXTS)):
        if texts := documents[position][: min(room, _MOST_TEXTS_OF_A_PHOTO)]:
            sample[position] = [text[:_MOST_CHARACTERS_OF_A_TEXT] for text in texts]
            room -= len(texts)
    return sample


def _with_bound_terms(texts: list[list[str]]) -> list[list[str]]:
    uses = Counter(word for text in texts for word in text)
    bound = {
        (first, second)
        for (first, second), count in Counter(pair for text in texts for pair in pairwise(text)).items()
        if count >= max(_FEWEST_USES, _BOUND * uses[first], _BOUND * uses[second])
        # Two common words, such as "the car", are together because the corpus is narrow.
        and count < len(texts) / 20
    }
    joined = []
    for text in texts:
        terms = text[:1]
        for pair in pairwise(text):
            if pair in bound:
                terms[-1] += pair[1] if is_unspaced(pair[1]) else f" {pair[1]}"
            else:
                terms.append(pair[1])
        joined.append(terms)
    return joined


def _occurrences(texts: list[list[str]], terms: list[str]) -> tuple[sparse.csr_array, sparse.csr_array]:
    """How often each term has each neighbour on each side, and how often each text has each term."""
    number, rare, edge = {term: position for position, term in enumerate(terms)}, len(terms), len(terms) + 1
    stream = np.array([edge] + [code for text in texts for code in (*(number.get(term, rare) for term in text), edge)])
    places = np.flatnonzero(stream < rare)
    own, ones = stream[places], np.ones(len(places))
    sides = [sparse.csr_array((ones, (own, stream[places + step])), shape=(rare, edge + 1)) for step in (-1, 1)]
    text_of = np.cumsum(stream == edge)[places] - 1
    return sparse.hstack(sides, format="csr"), sparse.csr_array((ones, (text_of, own)), shape=(len(texts), rare))


def _indicator(labels: np.ndarray) -> sparse.csr_array:
    """Multiplying by it sums the rows that have the same label."""
    return sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))


def _weighted(slots: sparse.csr_array) -> np.ndarray:
    """Positive pointwise mutual information, with less trust in what was seen only once or twice."""
    counts = slots.toarray().astype(np.float32)
    expected = counts.sum(axis=1, keepdims=True) * counts.sum(axis=0) / counts.sum()
    return np.log((counts / expected.clip(min=1e-9)).clip(min=1)) * np.log1p(counts)


def _cosines(rows: np.ndarray) -> np.ndarray:
    rows = rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-9)
    return rows @ rows.T


def _shared(occurrences: sparse.csr_array) -> np.ndarray:
    """For each two columns, the share of the rarer one's rows that have the other too, beyond chance."""
    present = (occurrences > 0).astype(np.float32)
    both = (present.T @ present).toarray()
    rows = both.diagonal()
    chance = np.maximum.outer(rows, rows) / (present.shape[0] + 1)
    return (both / np.minimum.outer(rows, rows) - chance) / (1 - chance)


def _are_grammar(in_texts: sparse.csr_array, by_photo: sparse.csr_array) -> np.ndarray:
    """Which columns are words such as "the" and "is", that no photo calls for. It takes several captions to tell."""
    present = (in_texts > 0).astype(np.float32)
    saying, captions = by_photo @ present, by_photo.sum(axis=1)
    chance = present.sum(axis=0) / (present.shape[0] + 1)
    others = saying.T @ (captions - 1)
    repeated = (saying.power(2).sum(axis=0) - saying.sum(axis=0)) / others.clip(min=1)
    # The commonest words owe some repeats to the style in which a kind of scene is described.
    least = _LEAST_REPEATED + np.minimum(chance / 2, 0.2)
    is_known = others >= present.sum(axis=0)
    return is_known & (chance >= _COMMON) & (repeated - chance < least * (1 - chance))


def _joined_by_sense(found: list[list[int]], sense_likeness: np.ndarray, meanings: list[Meaning]) -> list[list[int]]:
    """Grammar can give one contrast two slots, as German does to the colours of dogs and of shirts."""
    weights = np.zeros((len(found), len(meanings)), dtype=np.float32)
    for row, cluster in enumerate(found):
        weights[row, cluster] = [meanings[meaning].count for meaning in cluster]
    weights /= weights.sum(axis=1, keepdims=True)
    together = clusters(weights @ sense_likeness @ weights.T, _SAME_SENSE)
    return [[meaning for row in rows for meaning in found[row]] for rows in together]


def _columns(
    meanings: list[Meaning], in_photos: sparse.csr_array, rows: list[Mapping[str, str]], splitter: Splitter
) -> dict[int, str]:
    """The attribute that each meaning is a value of. A whole value counts for more than a word of one."""
    in_photos = in_photos.tocsc()
    best: dict[int, tuple[float, str]] = {}
    for column in dict.fromkeys(column for row in rows for column in row):
        values = [row.get(column, "") for row in rows]
        if len(set(values)) * _FEWEST_ROWS_A_VALUE > len(rows):
            continue
        wording = {value: splitter.terms(value) for value in set(values)}
        worth: defaultdict[str, dict[str, float]] = defaultdict(dict)
        for value, words in wording.items():
            if len(words) <= _MOST_WORDS_OF_A_VALUE and any(map(str.isalpha, value)):
                for spelling in {*map(_bare, words), _bare(value)}:
                    # A column often has the plural of what the texts say.
                    for length in range(max(min(_SHORTEST_STEM, len(spelling)), len(spelling) - 2), len(spelling) + 1):
                        worth[spelling[:length]][value] = 1 if spelling == _bare(value) else 0.6
        for position, meaning in enumerate(meanings):
            if own := {value: part for form in meaning.forms for value, part in worth.get(_bare(form), {}).items()}:
                saying = in_photos.indices[in_photos.indptr[position] : in_photos.indptr[position + 1]]
                agreement = fmean(own.get(values[row], 0) for row in saying)
                if agreement >= best.get(position, (_LEAST_AGREEMENT, ""))[0]:
                    best[position] = agreement, column
    return {position: column for position, (_, column) in best.items()}


def _with_columns(
    found: list[list[int]], by_column: dict[int, str], meanings: list[Meaning], sense_likeness: np.ndarray
) -> list[tuple[str, list[int]]]:
    """An attribute's values are one set. A learned set that is mostly of them brings its like words along."""
    columns, learned = defaultdict(list), []
    for meaning, column in by_column.items():
        columns[column].append(meaning)
    for cluster in found:
        uses = Counter[str]()
        for meaning in cluster:
            uses[by_column.get(meaning, "")] += meanings[meaning].count
        rest = [meaning for meaning in cluster if meaning not in by_column]
        if column := uses.most_common(1)[0][0]:
            columns[column] += [one for one in rest if sense_likeness[one, columns[column]].max() >= _SAME_SENSE]
        else:
            learned.append(("", rest))
    return [*columns.items(), *learned]


def _meanings(terms: list[str], cosines: np.ndarray, slot_likeness: np.ndarray, alternation: np.ndarray) -> np.ndarray:
    """The number of each term's meaning. A term joins a meaning's commonest word, so that no chain drifts off."""
    same = (alternation >= _MOST_SHARED) & (cosines >= _SAME_IF_SHARED) & (slot_likeness >= _SAME_SLOT)
    same |= (cosines >= _SAME) & (alternation >= _MOST_SHARED / 3)
    for one, other, is_regular in _shared_stems(terms):
        is_alike = cosines[one, other] >= _SAME_WITH_A_STEM or slot_likeness[one, other] >= _LEAST_LIKENESS
        is_near = cosines[one, other] >= _SAME and abs(len(terms[one]) - len(terms[other])) <= 2
        if (is_regular and is_alike) or is_near:
            same[one, other] = same[other, one] = True
    members = np.zeros(len(terms), dtype=np.int64)
    heads: list[int] = []
    for term in range(len(terms)):
        fits = np.where(same[term, heads], 2 + cosines[term, heads], 0)
        if fits.any():
            members[term] = fits.argmax()
        else:
            members[term] = len(heads)
            heads.append(term)
    return members


def _shared_stems(terms: list[str]) -> list[tuple[int, int, bool]]:
    """Terms that differ only in accents, hyphens or endings, and whether those endings alternate on other stems too.

    Those of "shoe" and "shoes" do, and those of "grey" and "green" do not.
    """
    by_stem = defaultdict(list)
    for position, term in enumerate(terms):
        bare = _bare(term)
        if not any(map(str.isdigit, bare)):
            for length in range(max(_SHORTEST_STEM, len(bare) - _LONGEST_ENDING), len(bare) + 1):
                by_stem[bare[:length]].append((bare[length:], position))
    by_endings = defaultdict(list)
    for stem, found in by_stem.items():
        for (ending, one), (other_ending, other) in combinations(sorted(found), 2):
            if not ending or ending[0] != other_ending[0]:
                by_endings[ending, other_ending].append((stem, one, other))
    pairs = []
    for (ending, other_ending), stems in by_endings.items():
        fewest = _FEWEST_STEMS + max(len(ending), len(other_ending)) // 3
        is_regular = ending == other_ending or len({stem for stem, _, _ in stems}) >= fewest
        pairs += [(one, other, is_regular) for _, one, other in stems]
    return pairs


def _bare(term: str) -> str:
    """Without capitals, accents, hyphens and spaces."""
    return "".join(letter for letter in unicodedata.normalize("NFD", term.lower()) if letter.isalnum())
