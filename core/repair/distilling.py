"""Queries on which a tower learns to give by itself what a correction gives, for teams that can only swap weights."""

import random
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from multimon_core.compute.vectors import Vectors
from multimon_core.english import COCO_WORDS, main_things, names_nothing, with_article
from multimon_core.harm.search.scores import Embed
from multimon_core.harm.search.search_set import CONTROL, SearchSet
from multimon_core.models.negation_words import negation_languages
from multimon_core.models.query_correction import Correction, words_of
from multimon_core.readers.objects import read_synonyms

_CAPTIONS_READ, _MOST_NOUNS = 3000, 300
# The wordings are model-written. The first of each kind is the usual one, and is drawn more often.
_DENYING = (
    "{x} without {y}", "{x} with no {other}", "{x} but no {other}", "{x} but not {y}", "{x} and no {other}",
    "{thing} without {other}", "{thing}, no {other}", "{x} that does not have {y}", "{x} excluding {y}",
    "{x} lacking {y}", "a photo of {x} without any {other}", "there is {x} but there isn't {y}",
    "{x} is present and {y} is absent", "no {other}, just {x}", "{y} is not visible, but {x} is",
)  # fmt: skip
_ONLY_DENYING = ("no {other}", "there is no {other}", "{y} is not present", "this image does not show {y}")
_DENYING_A_WORD = (
    "{thing} that are not {other}",
    "{x} that is not {other}",
    "{thing} but not {other}",
    "non-{other} {thing}",
)
# Without these, a tower would learn to subtract whatever is named last.
_AFFIRMING = ("{x} with {y}", "{x} and {y}", "{x} near {y}", "there is {x} and there is {y}", "{y} is present")
_SHARES = {"denying": 0.45, "only denying": 0.05, "denying a word": 0.08, "affirming": 0.12, "short": 0.3}


def corrected_queries(
    embed: Embed, correction: Correction, tests: SearchSet, count: int, seed: int
) -> tuple[list[str], Vectors]:
    """In training order, each with the vector that the correction gives it."""
    rng, denying = random.Random(seed), [*_DENYING, *_own_wordings(correction)]
    captions = [caption for photo in tests.photos for caption in photo.captions]
    own = _nouns(rng.sample(captions, min(_CAPTIONS_READ, len(captions))))
    # Other things than the captions name, so that the tower learns the denial and not the things.
    things = [*own, *own, *(name for row in read_synonyms(COCO_WORDS) for name in row)]
    words = sorted(correction.contrast_words) or things
    short = [query.text for query in tests.queries if query.category != CONTROL] + _phrases(captions, set(words))

    def worded(wordings: Sequence[str], others: Sequence[str]) -> str:
        thing, other = rng.choice(things), rng.choice(others)
        wording = wordings[0] if rng.random() < 0.25 else rng.choice(wordings)
        return wording.format(x=with_article(thing), y=with_article(other), thing=thing, other=other)

    makers = {
        "denying": lambda: worded(denying, things),
        "only denying": lambda: worded(_ONLY_DENYING, things),
        "denying a word": lambda: worded(_DENYING_A_WORD, words),
        "affirming": lambda: worded(_AFFIRMING, things),
        "short": lambda: rng.choice(short or things),
    }
    texts = [makers[kind]() for kind in rng.choices(list(_SHARES), list(_SHARES.values()), k=count)]
    return texts, correction.apply(texts, embed)


def _own_wordings(correction: Correction) -> list[str]:
    """For the words of negation that the user added, where the correction reads them as denying what follows."""
    bundled = set(negation_languages()[0].cues)
    own = (cue for language in correction.languages for cue in language.cues if cue not in bundled)
    denying = (cue for cue in own if correction.split(f"a dog {cue} a ball").denied == ("a ball",))
    return ["{x} " + cue.replace("{", "{{").replace("}", "}}") + " {y}" for cue in denying]


def _nouns(captions: Sequence[str]) -> list[str]:
    counts = Counter(thing.noun for caption in captions for thing in main_things(caption))
    return [noun for noun, _ in counts.most_common(_MOST_NOUNS)]


def _phrases(captions: Sequence[str], contrast_words: set[str]) -> list[str]:
    """A contrast word with its neighbour, wherever captions have the two more than twice."""
    counts = Counter(two for caption in captions for two in pairwise(words_of(caption)))
    common = (two for two, count in counts.items() if count > 2 and not contrast_words.isdisjoint(two))
    return [" ".join(two) for two in common if not any(map(names_nothing, two))]
