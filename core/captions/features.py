"""What Symbal's second stage chooses from: things that images have in common."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from multimon_core.captions.contents import LISTS, REFERENCES, Inventory
from multimon_core.captions.themes import Theme, directions, standardised
from multimon_core.compute.vectors import Vectors
from multimon_core.english import CONDITIONS, SCENE_KINDS, Claim, ClaimKind
from multimon_core.jobs.work import Work

ALIGNMENT = "alignment"
_LOOKS_LIKE = 2.5
_MOST_OF_A_SOURCE = 300


@dataclass(frozen=True)
class Features:
    names: list[str]
    sources: list[str]
    # Features by images.
    present: np.ndarray


def find_features(
    work: Work,
    themes: Sequence[Theme],
    images: Vectors,
    inventories: Sequence[Inventory],
    references: Sequence[list[Claim] | None],
    wanted: Sequence[str],
) -> Features:
    """The objects that were seen, what references name, and by alignment what else the captions or the user name."""
    found: dict[str, tuple[str, list[int]]] = {}
    borne_out = objects_borne_out(themes, inventories)
    for row, inventory in enumerate(inventories):
        for name in sorted(inventory.seen | borne_out[row]):
            found.setdefault(name, (inventory.source, []))[1].append(row)
    looked_for = frozenset().union(*{inventory.known for inventory in inventories})
    described: defaultdict[str, list[int]] = defaultdict(list)
    for row, claims in enumerate(references):
        for name in {claim.phrase for claim in claims or () if claim.kind not in SCENE_KINDS} - looked_for:
            described[name].append(row)
    for name in sorted(described, key=lambda name: (-len(described[name]), name))[:_MOST_OF_A_SOURCE]:
        found[name] = REFERENCES, described[name]
    named = [theme.name for theme in themes if theme.kind == ClaimKind.OBJECT or theme.is_one_word]
    others = dict.fromkeys([*wanted, *CONDITIONS, *named[:_MOST_OF_A_SOURCE]])
    names = [name for name in others if name not in found and name not in looked_for]
    for name, text in zip(names, directions(work, names), strict=True):
        found[name] = ALIGNMENT, np.flatnonzero(standardised(images @ text) >= _LOOKS_LIKE).tolist()
    present = np.zeros((len(found), len(images)), dtype=bool)
    for position, (_, rows) in enumerate(found.values()):
        present[position, rows] = True
    return Features(list(found), [source for source, _ in found.values()], present)


def objects_borne_out(themes: Sequence[Theme], inventories: Sequence[Inventory]) -> defaultdict[int, set[str]]:
    """By row, the objects that its captions name and that it shows some sign of. A detector misses many small ones.

    The caption's word is not enough: of two things that are made up together, each would be blamed on the other.
    """
    found: defaultdict[int, set[str]] = defaultdict(set)
    for theme in (theme for theme in themes if theme.kind == ClaimKind.OBJECT):
        for row in theme.mentions:
            inventory = inventories[row]
            may_be_missed = inventory.source != LISTS and theme.key in inventory.known
            if may_be_missed and (theme.key in inventory.possible or theme.alignment[row] >= _LOOKS_LIKE):
                found[row].add(theme.key)
    return found
