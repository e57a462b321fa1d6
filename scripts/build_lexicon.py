"""Derive core/english/data/wordnet-lexicon.txt.xz from Princeton WordNet 3.0, as Debian's wordnet-base installs it.

The result has four sections, with an empty line between them and tabs between the fields:

1. WordNet's licence.
2. Words: the base form, and for each part of speech `letter:tag count:senses:antonyms`, the commonest sense first.
3. Senses, numbered from 0 by their place: the name, the lexicographer's file, the sense above, and how many lie below.
4. Irregular forms: the form, the letter of its part of speech, and its base form.
"""

import argparse
import lzma
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

TARGET = Path(__file__).resolve().parents[1] / "core/english/data/wordnet-lexicon.txt.xz"
PARTS = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
PART_OF_SENSE_KEY = {"1": "n", "2": "v", "3": "a", "4": "r", "5": "a"}
MOST_SENSES = 4
# Nouns of two words are kept for animals, artifacts, food and places only.
FILES_WITH_COMPOUNDS = {5, 6, 13, 15}

# A part of speech and an offset in its data file.
Key = tuple[str, str]


class Pointer(NamedTuple):
    symbol: str
    target: Key
    # Positions among the words of both synsets, from 1. Both are 0 in a pointer between whole synsets.
    from_word: int
    to_word: int


class Synset(NamedTuple):
    words: list[str]
    file: int
    is_satellite: bool
    pointers: list[Pointer]

    def targets(self, symbol: str) -> list[Key]:
        return [pointer.target for pointer in self.pointers if pointer.symbol == symbol]


def records(path: Path) -> Iterator[list[str]]:
    return (line.partition("|")[0].split() for line in path.read_text().splitlines() if not line.startswith(" "))


def read_synsets(folder: Path) -> dict[Key, Synset]:
    synsets = {}
    for part, suffix in PARTS.items():
        for offset, file, kind, word_count, *rest in records(folder / f"data.{suffix}"):
            fields = iter(rest)
            words, pointers = [], []
            for _ in range(int(word_count, 16)):
                word, _lexical_id = next(fields), next(fields)
                words.append(re.sub(r"\(\w+\)$", "", word).replace("_", " "))
            for _ in range(int(next(fields))):
                symbol, target, target_part, ends = (next(fields) for _ in range(4))
                key = (target_part.replace("s", "a"), target)
                pointers.append(Pointer(symbol, key, *divmod(int(ends, 16), 256)))
            synsets[part, offset] = Synset(words, int(file), kind == "s", pointers)
    return synsets


def read_tag_counts(folder: Path) -> Counter[tuple[str, str]]:
    counts: Counter[tuple[str, str]] = Counter()
    for sense_key, _, count in records(folder / "cntlist.rev"):
        word, _, code = sense_key.partition("%")
        counts[word.replace("_", " "), PART_OF_SENSE_KEY[code[0]]] += int(count)
    return counts


def sense_above(key: Key, synset: Synset) -> Key | None:
    """A noun's or verb's hypernym. Above an adjective stands the head of its cluster, and above that its attribute."""
    part, _ = key
    symbol = "@"
    if part == "a":
        symbol = "&" if synset.is_satellite else "="
    return next(iter(synset.targets(symbol)), None)


def ancestry(key: Key | None, above: dict[Key, Key | None]) -> list[Key]:
    found = []
    while key and key not in found:
        found.append(key)
        key = above[key]
    return found


def read_words(folder: Path, synsets: dict[Key, Synset]) -> Iterator[tuple[str, str, list[Key]]]:
    """Each common word with a part of speech and its senses. Proper names and most compounds are left out."""
    for part, suffix in PARTS.items():
        for lemma, _, sense_count, *rest in records(folder / f"index.{suffix}"):
            word = lemma.replace("_", " ")
            keys = [(part, offset) for offset in rest[-int(sense_count) :]]
            keys = [key for key in keys if word in synsets[key].words]
            if " " in word:
                keys = [key for key in keys if synsets[key].file in FILES_WITH_COMPOUNDS]
            if keys and re.fullmatch(r"[a-z]+([ -][a-z]+)?", word):
                yield word, part, keys[:MOST_SENSES]


def antonyms_of(word: str, keys: list[Key], synsets: dict[Key, Synset]) -> list[str]:
    found = [
        synsets[pointer.target].words[pointer.to_word - 1].lower()
        for key in keys
        for pointer in synsets[key].pointers
        if pointer.symbol == "!" and synsets[key].words[pointer.from_word - 1] == word
    ]
    return list(dict.fromkeys(found))


def licence(folder: Path) -> list[str]:
    header = [line for line in (folder / "data.adv").read_text().splitlines() if line.startswith(" ")]
    return [text for line in header if (text := re.sub(r"^\s*\d+", "", line).strip())]


def build(folder: Path) -> str:
    synsets, counts = read_synsets(folder), read_tag_counts(folder)
    above = {key: sense_above(key, synset) for key, synset in synsets.items()}
    sizes = Counter(ancestor for key in synsets for ancestor in ancestry(key, above)[1:] if key[0] == ancestor[0])
    words = list(read_words(folder, synsets))
    # Numbered in the order of first use, which compresses best.
    used = (ancestor for _, _, keys in sorted(words) for key in keys for ancestor in ancestry(key, above))
    numbers = {key: number for number, key in enumerate(dict.fromkeys(used))}

    entries = defaultdict(list)
    for word, part, keys in words:
        senses = ",".join(str(numbers[key]) for key in keys)
        entries[word].append(f"{part}:{counts[word, part]}:{senses}:{','.join(antonyms_of(word, keys, synsets))}")
    # Only a sense with others below it is ever called by its name.
    named = {above[key] for key in numbers}
    senses_section = []
    for key in numbers:
        name = synsets[key].words[0].lower() if key in named else ""
        senses_section.append(f"{name}\t{synsets[key].file}\t{numbers.get(above[key], '')}\t{sizes[key] or ''}")
    known = {(word, part) for word, part, _ in words}
    irregular = [
        f"{form}\t{part}\t{base}"
        for part, suffix in PARTS.items()
        for form, base, *_ in records(folder / f"{suffix}.exc")
        if (base, part) in known
    ]
    words_section = ["\t".join([word, *entries[word]]) for word in sorted(entries)]
    return "\n\n".join("\n".join(section) for section in (licence(folder), words_section, senses_section, irregular))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("/usr/share/wordnet"), help="WordNet's files")
    TARGET.write_bytes(lzma.compress(build(parser.parse_args().folder).encode()))
    print(f"{TARGET.name}: {TARGET.stat().st_size:,} bytes")
