"""The corpora that the benchmarks of findings share. Each has a part for tuning, and a held-out part."""

import csv
from pathlib import Path

CLIP = "open_clip:ViT-B-32-quickgelu/openai"
NAMES = ("bddx", "flickr")
_SIZE = 4000


def read_captions(data: Path, name: str, held_out: bool = True) -> list[str]:
    """4,000 distinct texts: the corpus's last ones or, if they are not to be held out, its first."""
    texts = list(dict.fromkeys(_driving(data) if name == "bddx" else _flickr(data)))
    return texts[-_SIZE:] if held_out else texts[:_SIZE]


def _driving(data: Path) -> list[str]:
    """BDD-X (Kim et al. 2018): what a car does, and why."""
    with (data / "bddx/annotations.csv").open(encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream))
    parts = [(row[f"Answer.{n}action"], row[f"Answer.{n}justification"]) for row in rows for n in range(1, 16)]
    return [" ".join(f"{action} {reason}".split()) for action, reason in parts if action and reason]


def _flickr(data: Path) -> list[str]:
    """Flickr8k (Hodosh et al. 2013)."""
    with (data / "flickr8k/captions.csv").open(encoding="utf-8") as stream:
        return [row["caption"].removesuffix(" .") for row in csv.DictReader(stream)]
