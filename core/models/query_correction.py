"""Corrects a search query's vector: denied parts are subtracted, and some words get the direction that photos show.

This file needs only numpy. Multimon runs it, and puts a copy in each folder that holds a correction:

    correction = Correction.load("the folder")
    vectors = correction.apply(["a dog without a ball"], embed)

`embed` takes a list of texts and gives a row for each, by the encoder that multimon-correction.json names as `base`.
The photos' vectors stay as they are. SpaceVLM (arXiv 2511.12331) also splits a query into what it affirms and denies.
"""

import json
import re
import unicodedata
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

SETTINGS, NEGATION_WORDS, VECTORS = "multimon-correction.json", "negation.json", "correction.npz"
FORMAT = "multimon-correction-1"
# In words. A script without spaces needs more of them, since there a character stands for a word.
LONGEST_TERM, _LONGEST_SPACED_TERM, _LONGEST_LIST = 6, 3, 60
# Of a vector's length, the rest is left for ranking photos.
_MOST_CONSTANT = 0.9
# Combining marks, such as Hindi's vowels, which \w leaves out.
_MARKS = "".join(mark for mark in map(chr, range(0x0300, 0x1800)) if unicodedata.category(mark)[0] == "M")
# Thai, Lao, Burmese, Khmer, kana and Chinese characters.
_UNSPACED = r"\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3041-\u30fa\u30fc\u3400-\u9fff"
_LETTERS = rf"[^\W{_UNSPACED}]+(?:[{_MARKS}]+[^\W{_UNSPACED}]*)*"
_WORD = re.compile(rf"[\u30a1-\u30fa\u30fc]+|[เ-ไ]?[{_UNSPACED}][{_MARKS}ะาำ]*|{_LETTERS}(?:['-]{_LETTERS})*")
_UNSPACED_CHARACTER, _GAP = re.compile(f"[{_UNSPACED}]"), re.compile(rf"(?<=[{_UNSPACED}])\s+(?=[{_UNSPACED}])")
# A quotation is one token, so nothing in it denies.
_TOKEN = re.compile(
    rf"""(?<![^\W{_UNSPACED}])(?:"[^"]+"|“[^”]+”|„[^“]+“|«[^»]+»|「[^」]+」|['‘](?!s\b).+?')(?![^\W{_UNSPACED}])"""
    rf"|(?:(?<!\S)-(?!\d))?(?:{_WORD.pattern})|\S"
)
# The lists that a language has in negation.json, whose "about" says what each is for.
_CUES = ("denies_next", "denies_next_or_last", "denies_last_or_next", "denies_last", "excepts")
_CONTENT = ("word", "fixed", "quotes", "adverbs")
_ROLES = (*_CUES, *_CONTENT[1:], "articles", "prepositions", "of", "or", "and", "clause_ends", "fillers")


class Parts(NamedTuple):
    # Empty if the query only denies.
    affirmed: str
    denied: tuple[str, ...] = ()


class _Phrase(NamedTuple):
    role: str
    text: str


class Strengths(NamedTuple):
    # How much of a denied thing's vector is subtracted.
    denial: float
    # Added to the cosines of a query that affirms and denies, and of one that only denies. No ranking of photos
    # depends on these, but a choice among sentences for one photo does.
    lift: float
    lift_of_bare_denial: float
    # Words' directions weigh (2 / the number of words) to this power, since a long caption needs them less.
    fading: float


@dataclass(frozen=True, eq=False)
class Correction:
    languages: Sequence["Language"]
    strengths: Strengths
    # What a query affirms if it only denies.
    neutral: str
    # A query that holds one of these gets the direction of each of its words and phrases that has one.
    contrast_words: frozenset[str]
    directions: Mapping[str, np.ndarray]
    mean_photo: np.ndarray
    # Its product with any photo is close to 1, so adding it changes a query's cosines all alike.
    constant: np.ndarray

    @classmethod
    def load(cls, folder: str | Path) -> "Correction":
        settings = json.loads(Path(folder, SETTINGS).read_bytes())
        if settings["format"] != FORMAT:
            raise ValueError(f"its format is {settings['format']}, and not {FORMAT}")
        with np.load(Path(folder, VECTORS)) as vectors:
            return cls(
                read_languages(Path(folder, NEGATION_WORDS)),
                Strengths(**{name: float(value) for name, value in settings["strengths"].items()}),
                settings["neutral"],
                frozenset(settings["contrast_words"]),
                dict(zip(vectors["words"].tolist(), vectors["directions"], strict=True)),
                vectors["mean_photo"],
                vectors["constant"],
            )

    def apply(self, queries: Sequence[str], embed: Callable[[list[str]], Any]) -> np.ndarray:
        """A row for each query. One with no denial and no contrast word keeps the row that `embed` gives it."""
        return self.combine([self.split(query) for query in queries], embed)

    def split(self, query: str) -> Parts:
        return next((parts for language in self.languages if (parts := language.split(query)).denied), Parts(query))

    def combine(self, queries: Sequence[Parts], embed: Callable[[list[str]], Any]) -> np.ndarray:
        if not queries:
            return np.empty((0, len(self.constant)), dtype=np.float32)
        texts = [[(parts.affirmed or self.neutral), *parts.denied] if parts.denied else parts[:1] for parts in queries]
        distinct = list(dict.fromkeys(text for own in texts for text in own))
        vectors = dict(zip(distinct, np.asarray(embed(distinct), dtype=np.float32), strict=True))
        rows = [self._vector(parts, [vectors[text] for text in own]) for parts, own in zip(queries, texts, strict=True)]
        return np.stack(rows).astype(np.float32)

    def _vector(self, parts: Parts, vectors: list[np.ndarray]) -> np.ndarray:
        texts = [parts.affirmed, *parts.denied]
        terms = [terms_of(text, self.directions) for text in texts]
        has_contrast = any(term in self.contrast_words for own in terms for term in own)
        if not (parts.denied or has_contrast):
            return vectors[0]
        vectors = [vector / np.linalg.norm(vector) for vector in vectors]
        level = float(vectors[0] @ self.mean_photo)
        if has_contrast:
            for at, (text, own) in enumerate(zip(texts, terms, strict=True)):
                weight = (2 / max(2, len(words_of(text)))) ** self.strengths.fading
                vectors[at] = vectors[at] + weight * sum(self.directions[term] for term in own)
        if not parts.denied:
            return self._at_level(vectors[0], level)
        level += self.strengths.lift if parts.affirmed else self.strengths.lift_of_bare_denial
        denied = sum(vectors[1:]) / len(parts.denied) ** 0.5
        return self._at_level(vectors[0] - self.strengths.denial * denied, level)

    def _at_level(self, vector: np.ndarray, level: float) -> np.ndarray:
        """The vector of length 1 that ranks photos as this one does, and whose mean cosine with them is `level`."""
        varying = vector - (vector @ self.mean_photo) * self.constant
        varying /= max(float(np.linalg.norm(varying)), 1e-12)
        fixed = level * self.constant
        fixed /= max(1.0, float(np.linalg.norm(fixed)) / _MOST_CONSTANT)
        overlap = float(varying @ fixed)
        return fixed + ((overlap**2 + 1 - float(fixed @ fixed)) ** 0.5 - overlap) * varying


def read_languages(file: Path) -> list["Language"]:
    return [Language(code, lists) for code, lists in json.loads(file.read_bytes())["languages"].items()]


def terms_of(text: str, known: Container[str]) -> list[str]:
    """The known words and phrases in it, each once. "Navy blue" hides its "blue"."""
    words, found = words_of(text), []
    longest = LONGEST_TERM if _UNSPACED_CHARACTER.search(text) else _LONGEST_SPACED_TERM
    while words:
        size = next((size for size in range(longest, 1, -1) if " ".join(words[:size]) in known), 1)
        found.append(" ".join(words[:size]))
        del words[:size]
    return [term for term in dict.fromkeys(found) if term in known]


def words_of(text: str) -> list[str]:
    return _WORD.findall(_plain(text))


def _plain(text: str) -> str:
    return " ".join(text.lower().replace("’", "'").split())


def _joined(words: Iterable[str]) -> str:
    return _GAP.sub("", " ".join(words))


class Language:
    """Finds what a query denies, by lists of words and with no grammar."""

    def __init__(self, code: str, lists: Mapping[str, Any]) -> None:
        self.code, self.lists = code, lists
        for name, phrases in lists.items():
            if name not in (*_ROLES, "means", "prefixes", "suffixes", "verb_endings") or isinstance(phrases, str):
                raise ValueError(f"{name} is none of a language's lists in {NEGATION_WORDS}")
        listed = ((role, phrase) for role in reversed(_ROLES) for phrase in lists.get(role, ()))
        self._roles = {tuple(_TOKEN.findall(_plain(phrase))): role for role, phrase in listed}
        self._longest = max(map(len, self._roles), default=1)
        self._means = {_plain(phrase): meaning for phrase, meaning in lists.get("means", {}).items()}
        self._has_meaning = re.compile(rf"(?<![\w-])({'|'.join(map(re.escape, self._means)) or '$^'})(?![\w-])", re.I)
        self._prefixes, self._suffixes = lists.get("prefixes", []), lists.get("suffixes", [])
        self._verb_endings = tuple(lists.get("verb_endings", ()))
        self.cues = [cue for role in _CUES for cue in lists.get(role, ())]
        self._first_tokens = {token for cue in (*self.cues, *self._means) for token in _TOKEN.findall(_plain(cue))[:1]}

    def split(self, query: str) -> Parts:
        tokens = _TOKEN.findall(_plain(query))
        if not any(token in self._first_tokens or ("-" in token and self._bare(token)) for token in tokens):
            return Parts(query)
        rest = self._phrases(query)
        # What is left of the query, in the runs between its denials.
        runs: list[list[_Phrase]] = [[]]
        denied: list[str] = []
        while rest:
            phrase = rest.pop(0)
            if phrase.role == "denied":
                denied.append(phrase.text)
            elif phrase.role not in _CUES:
                runs[-1].append(phrase)
            elif phrase.role == "excepts" and denied and not any(map(_trimmed, runs)):
                # "No animals except dogs" affirms dogs.
                continue
            elif things := self._take_denied(phrase.role, runs[-1], rest):
                denied += things
                runs.append([])
        if not denied:
            return Parts(query)
        kept = [phrase for run in runs for phrase in _up_to_last_content(run)]
        return Parts(_trimmed(kept), tuple(dict.fromkeys(denied)))

    def _phrases(self, query: str) -> list[_Phrase]:
        """The longest listed phrase wins, so "no parking" hides its "no"."""
        query = self._has_meaning.sub(
            lambda found: self._means.get(found[0].lower(), found[0]), query.replace("’", "'")
        )
        # In a script that needs none, a space parts two clauses.
        tokens = _TOKEN.findall(_GAP.sub(",", query))
        keys = tuple(map(_plain, tokens))
        phrases: list[_Phrase] = []
        at, is_quoted = 0, False
        while at < len(tokens):
            sizes = range(min(self._longest, len(tokens) - at), 1, -1)
            size = next((size for size in sizes if keys[at : at + size] in self._roles), 1)
            role, text = self._roles.get(keys[at : at + size], "word"), _joined(tokens[at : at + size])
            is_quoted = role == "quotes" or (is_quoted and role != "clause_ends")
            if role in _CUES:
                # As in "a sign that says no dogs", "a no entry zone" and "no. 5".
                is_name = bool(phrases) and phrases[-1].role == "articles"
                is_number = re.match(r"no [.#]? ?\d+( |$)", " ".join(keys[at : at + 3]))
                role = "word" if is_quoted or is_name or is_number else role
            elif role == "word" and not is_quoted and (bare := self._bare(keys[at])):
                role, text = "denied", bare
            elif role == "word" and not words_of(text):
                role = "fillers"
            phrases.append(_Phrase(role, text))
            at += size
        return phrases

    def _bare(self, word: str) -> str:
        """The "red" of "non-red". Empty for a word that denies nothing."""
        shorter = [*map(word.removeprefix, self._prefixes), *map(word.removesuffix, self._suffixes)]
        return next((bare for bare in shorter if bare != word), "")

    def _take_denied(self, cue: str, before: list[_Phrase], after: list[_Phrase]) -> list[str]:
        """Removes what the cue denies from the phrases on one side of it."""
        if cue == "denies_last":
            is_whole_query = not after and len(before) > 1 and all(phrase.role == "word" for phrase in before)
            # As in "dog ball without", where the first word is what is wanted.
            if is_whole_query and not _UNSPACED_CHARACTER.match(before[-1].text):
                return [before.pop().text]
            return _take_subject(before)
        thing_follows = bool(after) and after[0].role in ("articles", "word", "fixed") and not self._is_verb(after[0])
        if cue == "denies_last_or_next" and not thing_follows and (things := _take_subject(before)):
            return things
        if things := self._take_scope(after, may_be_verb=cue == "denies_next_or_last"):
            return things
        return _take_subject(before) if cue == "denies_next_or_last" else []

    def _take_scope(self, rest: list[_Phrase], may_be_verb: bool) -> list[str]:
        if may_be_verb and [phrase.role for phrase in rest[:3]] == ["word", "prepositions", "articles"]:
            # As in "does not play with a ball".
            rest[:2] = [_Phrase("word", f"{rest[0].text} {rest[1].text}")]
        things: list[str] = []
        size = self._thing_size(rest)
        while size:
            thing, rest[:] = rest[:size], rest[size:]
            things.append(_trimmed(thing))
            if size := self._next_listed_size(thing, rest[:_LONGEST_LIST]):
                del rest[: _joint_size(rest)]
        return things

    def _thing_size(self, phrases: list[_Phrase]) -> int:
        """How many of the first phrases name one thing, such as "a red ball" or "riding a bike". 0 if none do."""
        words: list[_Phrase] = []
        for at, phrase in enumerate(phrases):
            following = phrases[at + 1].role if at + 1 < len(phrases) else ""
            if phrase.role in (*_CUES, "denied", "clause_ends", "and", "or"):
                return at if words else 0
            if words and phrase.role == "word":
                # The main clause goes on, as in "a man with no shirt rides a bike".
                if following == "articles" or (self._is_verb(phrase) and not self._is_verb(words[0])):
                    return at
            elif words and phrase.role in ("prepositions", "adverbs", "fillers"):
                is_after_verb = len(words) == 1 and self._is_verb(phrases[at - 1])
                if phrase.role == "fillers" or not is_after_verb:
                    return at
            if phrase.role in _CONTENT:
                words.append(phrase)
        return len(phrases) if words else 0

    def _next_listed_size(self, thing: list[_Phrase], rest: list[_Phrase]) -> int:
        """The size of the next thing, if the list of denied things goes on."""
        if not (joint := _joint_size(rest)) or not (size := self._thing_size(rest[joint:])):
            return 0
        following, beyond = rest[joint : joint + size], rest[joint + size :]
        if rest[joint - 1].role == "or":
            return size
        if rest[joint - 1].text == ",":
            # Only a list that comes to an "or" or an "and": "no cats, dogs or birds", but not "no cats, a dog".
            return size if _are_alike(thing, following) and self._next_listed_size(following, beyond) else 0
        is_new_clause = self._is_verb(following[0]) or (following[0].role == "fillers" and following[0] != thing[0])
        return size if _are_alike(thing, following) and not is_new_clause else 0

    def _is_verb(self, phrase: _Phrase) -> bool:
        return phrase.role == "word" and phrase.text.lower().endswith(self._verb_endings)


def _joint_size(phrases: list[_Phrase]) -> int:
    """Of the comma, "or", "and", or comma and one of those, at the start."""
    commas = int(bool(phrases) and phrases[0].text == ",")
    return commas + any(phrase.role in ("or", "and") for phrase in phrases[commas : commas + 1])


def _are_alike(first: list[_Phrase], second: list[_Phrase]) -> bool:
    """Both are denied in "without a hat and a scarf", and only the first in "with no hat and a scarf"."""
    return second[0].role != "articles" or any(phrase.role == "articles" for phrase in first)


def _take_subject(run: list[_Phrase]) -> list[str]:
    """Removes the last thing named, or the list of things that the clause begins with."""
    end = len(run)
    while end and run[end - 1].role == "fillers":
        end -= 1
    things: list[list[_Phrase]] = [[]]
    start = end
    while start and run[start - 1].role in (*_CONTENT, "articles", "of", "and", "or"):
        start -= 1
        if run[start].role in ("and", "or"):
            things.insert(0, [])
        else:
            things[0].insert(0, run[start])
    if start and run[start - 1].role != "clause_ends":
        things, start = things[-1:], end - len(things[-1])
    if found := list(filter(None, map(_trimmed, things))):
        del run[start:]
    return found


def _up_to_last_content(phrases: list[_Phrase]) -> list[_Phrase]:
    return phrases[: max((at + 1 for at, phrase in enumerate(phrases) if phrase.role in _CONTENT), default=0)]


def _trimmed(phrases: list[_Phrase]) -> str:
    """From the first word that says something, with its article or preposition, to the last."""
    phrases = _up_to_last_content(phrases)
    start = next((at for at, phrase in enumerate(phrases) if phrase.role in _CONTENT), 0)
    while start and phrases[start - 1].role in ("articles", "prepositions"):
        start -= 1
    return _joined(phrase.text for phrase in phrases[start:])
