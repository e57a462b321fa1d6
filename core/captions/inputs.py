"""What is checked: a table's captions, and the objects to look for in them.

Captions are a model's replies. Thinking claims nothing, and a reply that is no answer is no caption.
"""

from collections.abc import Sequence
from pathlib import Path

from multimon_core.english import COCO_WORDS, Vocabulary
from multimon_core.errors import InputError
from multimon_core.gate import is_measured
from multimon_core.progress import Progress
from multimon_core.readers.captions import Caption
from multimon_core.readers.objects import read_synonyms
from multimon_core.text.answers import answer_in, is_answer
from multimon_core.text.echoes import own_words

_PROMPTS = ("prompt", "question", "instruction", "query")


def as_answer(caption: Caption) -> Caption:
    """A plain caption stays exactly as it was written."""
    prompts = [cell for name, cell in caption.cells.items() if name in _PROMPTS and name != caption.column]
    answer = answer_in(own_words(caption.text, [prompt for prompt in prompts if isinstance(prompt, str)]))
    return caption if answer == caption.text.strip() else caption._replace(text=answer)


def answered(captions: Sequence[Caption], table: Path | str, progress: Progress) -> list[Caption]:
    """Those that are whole answers, without their thinking. An empty one would pass for a caption with no error."""
    answers = map(as_answer, captions)
    kept = [caption for caption in answers if is_answer(caption.text, caption.cells.get("finish_reason"))]
    if not kept:
        raise InputError(f"Every caption in {table} is empty, cut off or only thinking. Write them with more tokens.")
    if left_out := len(captions) - len(kept):
        counted = f"{left_out:,} of the {len(captions):,} captions are empty, cut off or only thinking"
        progress.note(f"{counted}. They are left out.")
    return kept


def too_many_left_out(left_out: int, kept: int) -> str:
    """Why the kept captions cannot speak for their table. Empty if they can."""
    if is_measured(left_out, left_out + kept):
        return ""
    return (
        f"{left_out:,} of the {left_out + kept:,} captions are empty, cut off or of unreadable images, "
        "which is more than a tenth."
    )


def load_vocabulary(synonyms: str | None = None, encoding: str = "utf-8") -> Vocabulary:
    """The user's own objects, or else COCO's."""
    return Vocabulary(read_synonyms(Path(synonyms), encoding) if synonyms else read_synonyms(COCO_WORDS))
