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
from multimon_core.text.languages import ENGLISH
from multimon_core.text.strings import digest
from multimon_core.text.words import stems

_FEWEST_CONTROLS = 10


class Wanted(NamedTuple):
    texts: tuple[str, str]
    drawn: str
    seed: int
    category: str

    @property
    def prompt(self) -> str:
        return self.texts["ab".index(self.drawn)]


def wanted_pictures(pairs: Sequence[TextPair], args: OrderArgs, seed: int, language: str = ENGLISH) -> list[Wanted]:
    """A pair's pictures come together, in an order that does not tell which text is which."""
    kept = {pair.texts: pair.category for pair in pairs}
    if not kept:
        raise InputError("No pair is kept yet. Keep some with y in the Pairs tab, or with `multimon label keep ID...`.")
    count = max(_FEWEST_CONTROLS, len(kept) // 4) if args.controls is None else args.controls
    shuffled = sorted({text for texts in kept for text in texts}, key=lambda text: digest(seed, text))
    for text in shuffled[:count]:
        rng = random.Random(digest(seed, text))
        if other := control_for(text, rng) if language == ENGLISH else _least_alike(text, shuffled):
            texts = sorted((text, other), key=lambda one: digest(seed, one, text))
            kept.setdefault((texts[0], texts[1]), CONTROL)
    wanted = [
        Wanted(texts, side, int(digest(seed, texts, turn), 16) % 2**31, category)
        for texts, category in kept.items()
        for turn in range(args.seeds)
        for side in "ab"
    ]
    return sorted(wanted, key=lambda one: (digest(seed, one.texts), digest(one.seed, one.prompt)))


def _least_alike(text: str, others: Sequence[str]) -> str | None:
    """A control that needs no grammar: the kept text with the fewest of this one's words, if that is under half."""
    own = set(stems(text))
    other = min(others, key=lambda one: len(own.intersection(stems(one))))
    return other if 2 * len(own.intersection(stems(other))) < len(own) else None


def write_prompts(work: Work, args: PromptsArgs, kept: Sequence[TextPair]) -> Exported:
    """A table to draw from elsewhere. Each image is to be saved under its row's name."""
    rows = [
        {"image": f"{digest(one.texts, one.prompt, one.seed)}.png", "prompt": one.prompt, "seed": one.seed}
        | {"text_a": one.texts[0], "text_b": one.texts[1], "category": one.category}
        for one in wanted_pictures(kept, args, work.settings.seed, work.language.code)
    ]
    return export_table(work.session, Path(args.out), rows, {"seed": work.settings.seed})
