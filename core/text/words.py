"""The words of a text, and which of them differ between two texts.

The fillers and the endings that `stem` takes off are English. They are here because `family` rests on them, and its
hashes are stored. In another language fewer texts count as alike.
"""

import difflib
import os
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from multimon_core.text.strings import digest

# Python's \w leaves out combining marks, such as Hindi's vowels, and the joiner within Persian words.
_ACCENTS = r"\u0300-\u036f"
_MARKS = "".join(mark for mark in map(chr, range(0x0300, 0x1800)) if unicodedata.category(mark)[0] == "M") + "\u200c"
_KATAKANA = r"\u30a1-\u30fa\u30fc"
_CHINESE_OR_JAPANESE = r"\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
_THAI_LAO_BURMESE_KHMER = r"\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3"
_KHMER_SIGNS_AND_DIGITS = r"\u17d4-\u17ff"
# The letters of the scripts that put no spaces between words, as ranges for a regular expression.
UNSPACED_LETTERS = _CHINESE_OR_JAPANESE + _THAI_LAO_BURMESE_KHMER
_UNSPACED = UNSPACED_LETTERS + _KHMER_SIGNS_AND_DIGITS
_PUNCTUATION = r""".,;:!?'"()\-¿¡،؛؟।॥、。「」『』《》・，！？：；（）"""
# A number keeps its sign and point. In a script without spaces, a character stands for a word. It keeps its marks and
# the vowels that are written before or after it. A run of katakana is one word.
_WORD = re.compile(
    rf"[{_KATAKANA}]+|[{_CHINESE_OR_JAPANESE}]"
    rf"|[เ-ไເ-ໄ]?[{_THAI_LAO_BURMESE_KHMER}{_KHMER_SIGNS_AND_DIGITS}][{_MARKS}ะาำະາຳ]*"
    r"|(?<![\w-])-?\d+(?:[.,]\d+)*(?!\w)"
    rf"|[^\W{_UNSPACED}]+(?:[{_MARKS}]+[^\W{_UNSPACED}]*)*(?:['’]\w+)?"
    rf"|[^\w\s{_PUNCTUATION}]"
)
_HAS_UNSPACED, _MARK, _ACCENT = (re.compile(f"[{some}]") for some in (UNSPACED_LETTERS, _MARKS, _ACCENTS))
# Words that captions add and drop without changing the picture.
FILLERS = frozenset({"a", "an", "the", "is", "are", "there", "its", "his", "her", "their"})

Span = tuple[int, int]


class Word(NamedTuple):
    text: str
    start: int
    end: int


def words(text: str) -> list[Word]:
    """In lower case, with their places in `text`."""
    return [Word(match[0].lower(), match.start(), match.end()) for match in _WORD.finditer(text)]


def spelling(text: str) -> list[str]:
    """Its words in lower case, without their places."""
    return list(map(str.lower, _WORD.findall(text)))


def is_unspaced(text: str) -> bool:
    """Whether it holds a script that puts no spaces between words."""
    return not text.isascii() and bool(_HAS_UNSPACED.search(text))


def has_marks(text: str) -> bool:
    """Whether it holds combining marks, at which Python's own idea of a word breaks off."""
    return not text.isascii() and bool(_MARK.search(text))


def word_count(text: str) -> int:
    """Without spaces it is an estimate: such a word has about two characters."""
    return (len(words(text)) + 1) // 2 if is_unspaced(text) else len(text.split())


def pair_length(texts: Sequence[str]) -> float:
    """The mean number of words."""
    return sum(map(word_count, texts)) / len(texts)


def content_words(text: str) -> list[Word]:
    return [word for word in words(text) if word.text not in FILLERS]


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    """Rough, but equal for walk, walks and walking, and for ride and riding."""
    if len(word) > 5 and word.endswith("ing"):
        word = word[:-3]
    elif len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us")):
        word = word[:-1]
    if len(word) > 3 and word.endswith("e"):
        word = word[:-1]
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] and word.isalpha() else word


def stems(text: str) -> list[str]:
    return list(chain.from_iterable(map(_stems_of_run, text.split())))


@lru_cache(maxsize=100_000)
def _stems_of_run(run: str) -> list[str]:
    """No word holds a space, and what stands between two spaces comes again and again."""
    return [stem(word) for word in spelling(run) if word not in FILLERS]


def differing_runs(first: Sequence[str], second: Sequence[str]) -> list[tuple[slice, slice]]:
    """Where two sequences differ. The shared opening is set aside first, which keeps long texts cheap."""
    skip = len(os.path.commonprefix([list(first), list(second)]))
    matcher = difflib.SequenceMatcher(None, first[skip:], second[skip:])
    return [
        (slice(skip + a, skip + b), slice(skip + c, skip + d))
        for tag, a, b, c, d in matcher.get_opcodes()
        if tag != "equal"
    ]


def lined_up(text_a: str, text_b: str) -> list[tuple[Span, Span]]:
    """Each difference's character range in both texts; an empty one marks where the other text has more.

    Fillers count only when nothing else differs.
    """
    for split in (content_words, words):
        first, second = split(text_a), split(text_b)
        if runs := differing_runs([word.text for word in first], [word.text for word in second]):
            return [(_span(first, run), _span(second, other)) for run, other in runs]
    return []


def _span(found: list[Word], run: slice) -> Span:
    if found[run]:
        return found[run][0].start, found[run][-1].end
    after_previous = found[run.start - 1].end if run.start else 0
    return after_previous, after_previous


def changed_spans(text_a: str, text_b: str) -> tuple[list[Span], list[Span]]:
    """The character ranges to mark in each text."""
    differences = lined_up(text_a, text_b)
    in_a = [(start, end) for (start, end), _ in differences if start < end]
    in_b = [(start, end) for _, (start, end) in differences if start < end]
    return in_a, in_b


def family(text_a: str, text_b: str) -> str:
    """Equal for pairs that differ only in their order, case, punctuation, fillers and word endings."""
    # In the stored hashes, a Latin accent that is a character of its own is also a word of its own.
    first, second = (stems(text if text.isascii() else _ACCENT.sub(r" \g<0> ", text)) for text in (text_a, text_b))
    if first == second:
        # Here the endings or fillers are the very difference.
        return digest(sorted([text_a, text_b]))
    return digest(sorted([first, second]))


def families_of(pairs: Sequence[tuple[str, str]]) -> list[str]:
    return [family(*pair) for pair in pairs]
