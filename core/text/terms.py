"""The terms of a corpus, in any script.

Where a script has no spaces, a word ends where the next character becomes hard to guess. That is the normalised
variation of branching entropy (Magistry and Sagot 2012), and the corpus itself supplies it.
"""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from statistics import fmean

from multimon_core.text.words import UNSPACED_LETTERS, Word

# `\w` leaves out the marks that are the vowels of Hindi and many other scripts.
_MARKS = "".join(chr(code) for code in range(0x300, 0x3100) if unicodedata.category(chr(code))[0] == "M")
_LETTER = rf"[^\W_{UNSPACED_LETTERS}]"
_RUN = re.compile(rf"([{UNSPACED_LETTERS}]+)|{_LETTER}+(?:(?:[{_MARKS}]+|['’-](?={_LETTER})){_LETTER}*)*")
_UNSPACED_RUN = re.compile(f"[{UNSPACED_LETTERS}]+")
_CHARACTER = re.compile(f".[{_MARKS}]*")
_MOST_CHARACTERS_READ = 80_000
# In characters with their marks. An alphabet such as Thai needs more of them for a word than Chinese does.
_LONGEST_IN_AN_ALPHABET, _LONGEST_IN_CHINESE = 7, 4
_UNSEEN_CHARACTER = -1.0


def capitalized_words(texts: Iterable[str]) -> set[str]:
    """Those that mostly have a capital within a text, in lower case. It tells an encoder a German noun or a brand."""
    written = Counter(word.rstrip(".,") for text in texts for word in text.split()[1:])
    return {word.lower() for word, count in written.items() if word[:1].isupper() and count > written[word.lower()]}


class Splitter:
    """Splits texts like those that it was given into terms."""

    def __init__(self, texts: Iterable[str]) -> None:
        runs: list[str] = []
        read = 0
        for text in texts:
            if read >= _MOST_CHARACTERS_READ:
                break
            found = _UNSPACED_RUN.findall(text)
            runs += found
            read += sum(map(len, found))
        self._autonomy = _autonomy(runs)

    def split(self, text: str) -> list[Word]:
        """In lower case, with their places in `text`. Punctuation is left out."""
        found = []
        for match in _RUN.finditer(text):
            start = match.start()
            for piece in self._pieces(match[0]) if match[1] else [match[0]]:
                found.append(Word(piece.lower(), start, start + len(piece)))
                start += len(piece)
        return found

    def terms(self, text: str) -> list[str]:
        return [word.text for word in self.split(text)]

    def _pieces(self, run: str) -> list[str]:
        characters = _CHARACTER.findall(run)
        # By the number of characters covered: the best score, and where its last piece starts.
        best = [(0.0, 0)]
        for end in range(1, len(characters) + 1):
            options = []
            for start in range(max(0, end - _LONGEST_IN_AN_ALPHABET), end):
                autonomy = self._autonomy.get("".join(characters[start:end]))
                if autonomy is not None:
                    options.append((best[start][0] + autonomy * (end - start), start))
            best.append(max(options, default=(best[-1][0] + _UNSEEN_CHARACTER, end - 1)))
        pieces, end = [], len(characters)
        while end:
            pieces.append("".join(characters[best[end][1] : end]))
            end = best[end][1]
        return pieces[::-1]


def _autonomy(runs: list[str]) -> dict[str, float]:
    """For each string that recurs, how freely it combines on both sides, against others of its length."""
    forwards = _branching([_CHARACTER.findall(run) for run in runs])
    backwards = _branching([_CHARACTER.findall(run)[::-1] for run in runs])
    free = {string: gain + backwards.get(string[::-1], 0.0) for string, gain in forwards.items()}

    def of_its_halves(string: tuple[str, ...]) -> float:
        """A phrase combines as freely as a word does, but so do the words in it."""
        cuts = range(2, len(string) - 1)
        return max([0.0, *(min(free.get(string[:cut], 0.0), free.get(string[cut:], 0.0)) for cut in cuts)])

    return {"".join(string): own - of_its_halves(string) for string, own in free.items()}


def _branching(runs: list[list[str]]) -> dict[tuple[str, ...], float]:
    """How much harder the next character is to guess after a string than after all but its last character."""
    followers: defaultdict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for (string, following), count in Counter(step for run in runs for step in _steps(run)).items():
        followers[string][following] = count
    entropy = {string: _entropy(counts) for string, counts in followers.items() if counts.total() > 1}
    gains = {string: own - entropy.get(string[:-1], 0.0) for string, own in entropy.items()}
    by_length = defaultdict(list)
    for string, gain in gains.items():
        by_length[len(string)].append(gain)
    usual = {length: fmean(found) for length, found in by_length.items()}
    return {string: gain - usual[len(string)] for string, gain in gains.items()}


def _steps(run: list[str]) -> Iterator[tuple[tuple[str, ...], str]]:
    for start, first in enumerate(run):
        longest = _LONGEST_IN_CHINESE if first >= "\u3400" else _LONGEST_IN_AN_ALPHABET
        for end in range(start + 1, min(start + longest, len(run)) + 1):
            yield tuple(run[start:end]), run[end] if end < len(run) else ""


def _entropy(followers: Counter[str]) -> float:
    """Anything may come after the end of a run, so each end counts as another character."""
    total = followers.total()
    spread = sum(count * math.log(total / count) for following, count in followers.items() if following)
    return (spread + followers[""] * math.log(total)) / total
