"""Symbal's first stage: claims that recur, and the images that support them poorly."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from multimon_core.captions.collection import Collection
from multimon_core.compute.vectors import Vectors
from multimon_core.english import Claim, ClaimKind, Vocabulary, claims_in, photo_prompt
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed
from multimon_core.readers.captions import Caption

MAX_THEMES = 2000
_SAME_MEANING = 0.8
_NEARLY_ALL = 0.9


@dataclass(eq=False)
class Theme:
    """A claim that recurs, in whatever words. Its mentions and their alignment are keyed by the image's row."""

    kind: ClaimKind
    key: str
    mentions: defaultdict[int, list[tuple[Caption, Claim]]] = field(default_factory=lambda: defaultdict(list))
    alignment: dict[int, float] = field(default_factory=dict)

    @property
    def is_one_word(self) -> bool:
        return self.kind == ClaimKind.PHRASE and " " not in self.key

    @property
    def name(self) -> str:
        if self.key.endswith(" *"):
            return f"{self.key.removesuffix(' *')} things"
        return Counter(claim.phrase for said in self.mentions.values() for _, claim in said).most_common(1)[0][0]

    @property
    def about(self) -> str:
        """The things that it says something of. Empty if it only says that a thing is there."""
        if self.kind == ClaimKind.ATTRIBUTE:
            return self.name.partition(" ")[2]
        return next(claim.about for said in self.mentions.values() for _, claim in said)


def find_themes(work: Work, collection: Collection, vocabulary: Vocabulary, least: int) -> list[Theme]:
    """The commonest first. A first pass only counts, since most phrases occur once."""
    counts: Counter[tuple[ClaimKind, str]] = Counter()
    for row, captions in enumerate(collection.captions):
        work.progress.update("reading claims", row, 2 * len(collection))
        counts.update({(c.kind, c.key) for caption in captions for c in claims_in(caption.text, vocabulary)})
    common = sorted((key for key, count in counts.items() if count > 1), key=lambda key: (-counts[key], key))
    themes = {key: Theme(*key) for key in common[: 2 * MAX_THEMES]}
    for row, captions in enumerate(collection.captions):
        work.progress.update("reading claims", len(collection) + row, 2 * len(collection))
        for caption in captions:
            for claim in claims_in(caption.text, vocabulary):
                if theme := themes.get((claim.kind, claim.key)):
                    theme.mentions[row].append((caption, claim))
    found = [theme for theme in _merge_synonyms(work, list(themes.values())) if len(theme.mentions) >= least]
    if len(found) > MAX_THEMES:
        work.progress.note(f"Only the {MAX_THEMES:,} commonest claims are examined.")
    return _fullest(found)[:MAX_THEMES]


def _merge_synonyms(work: Work, themes: list[Theme]) -> list[Theme]:
    """Single words only: to a sentence encoder, a red bus is much the same as a blue one."""
    words = [theme for theme in themes if theme.is_one_word]
    vectors = embed(work.models.reference(), [theme.name for theme in words], work.background)
    heads: list[int] = []
    merged = set()
    for position, theme in enumerate(words):
        cosines = vectors[heads] @ vectors[position]
        if heads and cosines.max() >= _SAME_MEANING:
            for row, said in theme.mentions.items():
                words[heads[int(cosines.argmax())]].mentions[row] += said
            merged.add(theme)
        else:
            heads.append(position)
    return [theme for theme in themes if theme not in merged]


def _fullest(themes: list[Theme]) -> list[Theme]:
    """`pleural` goes where it nearly always stands in `pleural effusion`."""
    within: Counter[str] = Counter()
    for theme in themes:
        if len(words := theme.key.split()) > 1 and words[1] != "*":
            parts = {
                ClaimKind.ATTRIBUTE: [f"{words[0]} *"],
                ClaimKind.PHRASE: words,
                ClaimKind.WRITING: words,
                ClaimKind.ACTION: words[-1:],
            }
            for part in parts.get(theme.kind, ()):
                within[part] = max(within[part], len(theme.mentions))
    return [t for t in themes if t.kind == ClaimKind.OBJECT or within[t.key] < _NEARLY_ALL * len(t.mentions)]


def directions(work: Work, names: Sequence[str]) -> Vectors:
    return embed(work.models.encoder(), [photo_prompt(name) for name in names], work.progress)


def standardised(cosines: np.ndarray) -> np.ndarray:
    """Each text has its own usual cosine. The median and quartiles ignore the few images that really match."""
    low, middle, high = np.percentile(cosines, [25, 50, 75])
    return (cosines - middle) / max((high - low) / 1.349, 1e-6)


def align(work: Work, themes: Sequence[Theme], images: Vectors) -> None:
    """Any bus matches `a red bus`, so what is said of a thing is measured by what it adds to the thing's name."""
    plain = iter(directions(work, [theme.about for theme in themes if theme.about]))
    for theme, text in zip(themes, directions(work, [theme.name for theme in themes]), strict=True):
        scores = standardised(images @ (text - next(plain) if theme.about else text))
        theme.alignment = {row: float(scores[row]) for row in theme.mentions}
        work.progress.tick()
