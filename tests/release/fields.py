"""The names and JSON types of the fields in a result, however deep they lie."""

import csv
import json
from collections import defaultdict

import pyarrow.parquet

from support.captioned import read_lines

_JSON_TYPES = {
    dict: "object",
    list: "array",
    str: "string",
    int: "number",
    float: "number",
    bool: "boolean",
    type(None): "null",
}
# The release gave null for these too: for a category with no new pairs or no id, and for a pair that was not steered
# or labelled. Its tour happened to meet no such pair, and which pairs a tour meets depends on their ranking.
_NULLABLE = ("[].rate", ".on_domain", ".steer", ".label", ".labelled_by", ".encoders[].categories[].id")


def _walk(value, path):
    yield path, _JSON_TYPES[type(value)]
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _walk(item, f"{path}.{name}")
    elif isinstance(value, list):
        for item in value:
            yield from _walk(item, f"{path}[]")


def _allowed(path, kinds):
    return {*kinds.split(" or "), *(["null"] if path.endswith(_NULLABLE) else [])}


def _read(path):
    if path.suffix == ".jsonl":
        return read_lines(path)
    if path.suffix == ".parquet":
        return pyarrow.parquet.read_table(path).to_pylist()
    if path.suffix == ".json":
        return json.loads(path.read_text(encoding="utf-8"))
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream, delimiter="\t" if path.suffix == ".tsv" else ","))


class Fields:
    """Runs commands, and notes the fields of what they print and write. `.pairs[].id` is the id of any pair."""

    def __init__(self, cli):
        self._cli = cli
        self._types = defaultdict(lambda: defaultdict(set))

    def command(self, words, *arguments, status=0, title=None):
        result = self._cli(*words.split(), *arguments, status=status)
        self.note(title or words, result)
        return result

    def file(self, title, path):
        self.note(title, _read(path))

    def export(self, words, path, *flags):
        """An export prints one object, and writes a table and a manifest."""
        self.command(words, path, *flags)
        if path.suffix not in (".html", ".txt"):
            self.file(f"{words}: {path.name}", path)
        self.file(f"{words}: manifest", path.with_name(f"{path.name}.manifest.json"))

    def note(self, title, value):
        for path, kind in _walk(value, ""):
            self._types[title][path].add(kind)

    def seen(self):
        """By title, then by the path of an object, each field's types."""
        seen = defaultdict(lambda: defaultdict(dict))
        for title, paths in self._types.items():
            for path, kinds in sorted(paths.items()):
                # The fields of an object and the items of an array already show what holds them.
                if kinds <= {"object", "array"} and any(other.startswith((f"{path}.", f"{path}[]")) for other in paths):
                    continue
                holder, _, name = path.rpartition(".")
                seen[title][holder][name] = " or ".join(sorted(kinds))
        return seen

    def broken(self, released):
        """A line for each field that is gone or has another type. A field that was only ever null may hold anything."""
        broken = []
        for title, holders in released.items():
            for holder, names in holders.items():
                for name, kinds in names.items():
                    # The items of an outermost array have no dot before them.
                    path = name if name.startswith("[]") else f"{holder}.{name}"
                    now = self._types[title].get(path)
                    # Which pairs get a flag depends on a model's scores, and so on the processor.
                    if now is None and name == "flags[]" and self._types[title].get(f"{holder}.flags") == {"array"}:
                        continue
                    if now is None:
                        broken.append(f"{title}: {path} is gone")
                    elif kinds != "null" and not now <= _allowed(path, kinds):
                        broken.append(f"{title}: {path} was {kinds}, and is {' or '.join(sorted(now))}")
        return broken
