"""What to draw: both texts of each kept pair from the same seeds, and control pairs beside them."""

import random
from pathlib import Path
from typing import Any, NamedTuple

from multimon_core.errors import InputError
from multimon_core.export.formats import check_table_target
from multimon_core.export.manifest import write_with_manifest
from multimon_core.jobs.work import Work
from multimon_core.pairs.queries import select_pairs
from multimon_core.store.findings import CONTROL
from multimon_core.store.labels import KEEP
from multimon_core.text.controls import control_for
from multimon_core.text.strings import digest

UNCATEGORIZED = "uncategorized"
_FEWEST_CONTROLS = 10


class Wanted(NamedTuple):
    texts: tuple[str, str]
    drawn: str
    seed: int
    category: str

    @property
    def prompt(self) -> str:
        return self.texts["ab".index(self.drawn)]


def wanted_pictures(work: Work, seeds: int, controls: int | None) -> list[Wanted]:
    """A pair's pictures come together, in an order that does not tell which text is which."""
    kept = {pair.texts: pair.category or UNCATEGORIZED for pair in select_pairs(work.session, "label = ?", [KEEP])}
    if not kept:
        raise InputError("No pair is kept yet. Keep some with y in the Pairs tab, or with `multimon label keep ID...`.")
    seed = work.settings.seed
    count = max(_FEWEST_CONTROLS, len(kept) // 4) if controls is None else controls
    for text in sorted({text for texts in kept for text in texts}, key=lambda text: digest(seed, text))[:count]:
        if other := control_for(text, random.Random(digest(seed, text))):
            texts = sorted((text, other), key=lambda one: digest(seed, one, text))
            kept.setdefault((texts[0], texts[1]), CONTROL)
    wanted = [
        Wanted(texts, side, int(digest(seed, texts, turn), 16) % 2**31, category)
        for texts, category in kept.items()
        for turn in range(seeds)
        for side in "ab"
    ]
    return sorted(wanted, key=lambda one: (digest(seed, one.texts), digest(one.seed, one.prompt)))


def write_prompts(work: Work, out: str, seeds: int = 2, controls: int | None = None) -> dict[str, Any]:
    """A table to draw from elsewhere. Each image is to be saved under its row's name."""
    check_table_target(Path(out), [work.session.store.path])
    rows = [
        {"image": f"{digest(one.texts, one.prompt, one.seed)}.png", "prompt": one.prompt, "seed": one.seed}
        | {"text_a": one.texts[0], "text_b": one.texts[1], "category": one.category}
        for one in wanted_pictures(work, seeds, controls)
    ]
    return write_with_manifest(work.session, Path(out), rows, {"seed": work.settings.seed})
