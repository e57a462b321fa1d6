"""What to draw: both texts of each kept pair from the same seeds, and control pairs beside them."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from multimon_core.english import control_for
from multimon_core.errors import InputError
from multimon_core.export.manifest import Exported, export_table
from multimon_core.jobs.work import Work
from multimon_core.sets.jobs import OrderArgs, PromptsArgs
from multimon_core.sets.records import CONTROL, TextPair
from multimon_core.text.strings import digest

_FEWEST_CONTROLS = 10


class Wanted(NamedTuple):
    texts: tuple[str, str]
    drawn: str
    seed: int
    category: str

    @property
    def prompt(self) -> str:
        return self.texts["ab".index(self.drawn)]


def wanted_pictures(pairs: Sequence[TextPair], args: OrderArgs, seed: int) -> list[Wanted]:
    """A pair's pictures come together, in an order that does not tell which text is which."""
    kept = {pair.texts: pair.category for pair in pairs}
    if not kept:
        raise InputError("No pair is kept yet. Keep some with y in the Pairs tab, or with `multimon label keep ID...`.")
    count = max(_FEWEST_CONTROLS, len(kept) // 4) if args.controls is None else args.controls
    for text in sorted({text for texts in kept for text in texts}, key=lambda text: digest(seed, text))[:count]:
        if other := control_for(text, random.Random(digest(seed, text))):
            texts = sorted((text, other), key=lambda one: digest(seed, one, text))
            kept.setdefault((texts[0], texts[1]), CONTROL)
    wanted = [
        Wanted(texts, side, int(digest(seed, texts, turn), 16) % 2**31, category)
        for texts, category in kept.items()
        for turn in range(args.seeds)
        for side in "ab"
    ]
    return sorted(wanted, key=lambda one: (digest(seed, one.texts), digest(one.seed, one.prompt)))


def write_prompts(work: Work, args: PromptsArgs, kept: Sequence[TextPair]) -> Exported:
    """A table to draw from elsewhere. Each image is to be saved under its row's name."""
    rows = [
        {"image": f"{digest(one.texts, one.prompt, one.seed)}.png", "prompt": one.prompt, "seed": one.seed}
        | {"text_a": one.texts[0], "text_b": one.texts[1], "category": one.category}
        for one in wanted_pictures(kept, args, work.settings.seed)
    ]
    return export_table(work.session, Path(args.out), rows, {"seed": work.settings.seed})
