"""The objects that captions are checked for: the user's own, or COCO's."""

from pathlib import Path

from multimon_core.english import COCO_WORDS, Vocabulary
from multimon_core.readers.objects import read_synonyms


def load_vocabulary(synonyms: str | None = None, encoding: str = "utf-8") -> Vocabulary:
    return Vocabulary(read_synonyms(Path(synonyms), encoding) if synonyms else read_synonyms(COCO_WORDS))
