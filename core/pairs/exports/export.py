"""Exporting a session's pairs."""

import itertools
import json
import pkgutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path, PurePath
from typing import Any, TypedDict

from multimon_core.config.options import option
from multimon_core.config.paths import filling, replacing
from multimon_core.errors import InputError
from multimon_core.export.formats import Rows, write_delimited, write_json_lines
from multimon_core.export.manifest import Exported, beside_manifest, card_path, exported, manifest_path, write_manifest
from multimon_core.media.pictures import BrokenImage
from multimon_core.pairs.categories import list_categories
from multimon_core.pairs.exports.manifest import describe_session
from multimon_core.pairs.exports.splits import Split, WithSplit, pair_splits
from multimon_core.pairs.pair import JSON_FIELDS, Flag, Pair, PairJson, PairSource
from multimon_core.pairs.queries import every_pair, pairs_to_export
from multimon_core.store.sessions import Session
from multimon_core.text.strings import inert
from multimon_core.tool import FOLDER, ExportArgs, Exporter, Only

FIELDS = (*JSON_FIELDS, "category_description", "split")
FORMATS = {
    ".jsonl": "JSON Lines",
    ".csv": "CSV",
    ".tsv": "TSV",
    ".parquet": "Parquet, with a data set card",
    ".json": "SugarCrepe-style hard negatives",
    ".txt": "prompts for an image generator",
    ".html": "a report with plots",
    FOLDER: "pairs with two photos, in Winoground's layout",
}
_COLUMNS = ("columns_a", "columns_b")
_ONLY_TEXTS = (".json", ".txt")
_EXAMPLES = "examples.jsonl"


class PairsExportArgs(WithSplit, ExportArgs):
    everything: bool = option(
        "Every pair, not only the kept ones.", default=False, flag="all", label="Pairs", words=("kept", "all")
    )


class _WinogroundExample(TypedDict):
    """A pair with two photos, in the layout that Winoground's loaders read (Thrush et al. 2022)."""

    id: int
    image_0: str
    image_1: str
    caption_0: str
    caption_1: str
    num_main_preds: int
    tag: str
    secondary_tag: str
    collapsed_tag: str
    # The rest are Multimon's own.
    category: str | None
    split: Split
    severity: float | None
    label: str | None


def _write_delimited(path: Path, rows: Rows, separator: str) -> None:
    write_delimited(path, ({**row, "flags": " ".join(row["flags"])} for row in rows), separator, FIELDS)


def _write_parquet(path: Path, rows: Rows) -> None:
    import pyarrow
    import pyarrow.parquet

    types = {
        **dict.fromkeys(("id", "category_id"), pyarrow.int64()),
        **dict.fromkeys(("similarity", "different", "percentile", "on_domain", "severity"), pyarrow.float64()),
        **dict.fromkeys(("is_failure", "matters"), pyarrow.bool_()),
        "flags": pyarrow.list_(pyarrow.string()),
    }
    schema = pyarrow.schema([(field, types.get(field, pyarrow.string())) for field in FIELDS])
    remaining = ({**row, **{name: json.dumps(row[name]) if row[name] else None for name in _COLUMNS}} for row in rows)
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        while batch := list(itertools.islice(remaining, 10_000)):
            writer.write_table(pyarrow.Table.from_pylist(batch, schema))


def _write_hard_negatives(path: Path, rows: Rows) -> None:
    """SugarCrepe's layout, with our fields beside its own. `filename` is empty for a caption that has no photo."""
    with path.open("w", encoding="utf-8") as stream:
        stream.write("{")
        for number, row in enumerate(rows):
            filename = PurePath((row["image_a"] or "").rpartition("::")[2]).name
            record = {"filename": filename, "caption": row["text_a"], "negative_caption": row["text_b"], **row}
            stream.write(f'{"," if number else ""}\n"{number}": {json.dumps(record)}')
        stream.write("\n}\n")


def _write_prompts(path: Path, rows: Rows) -> None:
    """One prompt a line. Lines 1 and 2 are the first pair, and so on."""
    with path.open("w", encoding="utf-8") as stream:
        stream.writelines(f"{inert(row['text_a'])}\n{inert(row['text_b'])}\n" for row in rows)


_WRITERS: dict[str, Callable[[Path, Rows], None]] = {
    ".jsonl": write_json_lines,
    ".csv": partial(_write_delimited, separator=","),
    ".tsv": partial(_write_delimited, separator="\t"),
    ".parquet": _write_parquet,
    ".json": _write_hard_negatives,
    ".txt": _write_prompts,
}


def _selected(session: Session, args: PairsExportArgs, only: Only) -> Iterator[tuple[Pair, Split]]:
    """The split is that of the whole session, so that two exports of it agree."""
    splits = pair_splits(every_pair(session))
    for pair in only(pairs_to_export(session, args.everything)):
        # A job may have added the pair since.
        split = splits.get(pair.id, Split.TRAIN)
        if args.split in (None, split):
            yield pair, split


def write_pairs(
    session: Session,
    args: PairsExportArgs,
    only: Only,
    facts: Mapping[str, Any],
    write_report: Callable[[Path, Session, Rows, dict[str, Any]], None],
) -> Exported:
    """With more facts for the manifest. A failed export leaves old files whole."""
    from multimon_core.export.documents import render

    path, ending = Path(args.path), Path(args.path).suffix.lower()
    chosen = {"selection": "all" if args.everything else "kept", "where": args.where, "split": args.split}
    described = {**describe_session(session), **facts, **chosen}
    if not ending or path.is_dir():
        return _write_winoground(path, _selected(session, args, only), described)
    manifest: dict[str, Any] = described | {"written": 0}
    card = card_path(path)
    descriptions = {category.id: category.description for category in list_categories(session)}

    def rows() -> Iterator[PairJson]:
        for pair, split in _selected(session, args, only):
            if pair.source != PairSource.IMAGES or ending not in _ONLY_TEXTS:
                manifest["written"] += 1
                yield pair.as_json() | {"category_description": descriptions.get(pair.finding_id or 0), "split": split}

    with beside_manifest(path, manifest) as scratch:
        if ending == ".html":
            write_report(scratch, session, rows(), described)
        else:
            _WRITERS[ending](scratch, rows())
        if ending == ".parquet":
            with replacing(card) as card_scratch:
                text = render(Path(__file__).with_name("card.md.jinja"), data_file=path.name, manifest=manifest)
                card_scratch.write_text(f"{text}\n", encoding="utf-8")
    result = exported(path, manifest["written"])
    if ending == ".parquet":
        result["files"].append(str(card))
    return result


def _export(session: Session, args: PairsExportArgs, only: Only) -> Exported:
    """An export also tells of harm and repair, which Pairs does not know. So it is a handover, named as a job's is."""
    return pkgutil.resolve_name("multimon_core.handovers.report:export_pairs")(session, args, only)


def _corpora(session: Session) -> list[str]:
    return [source for corpus in session.recorded("corpus") for source in corpus["sources"]]


def _write_winoground(folder: Path, pairs: Iterable[tuple[Pair, Split]], manifest: dict[str, Any]) -> Exported:
    """A pair whose photo cannot be read is left out, and counted as missing."""
    result: Exported = {"written": 0, "files": [str(folder / _EXAMPLES), str(folder / "images")], "missing": 0}

    def examples(images: Path) -> Iterator[_WinogroundExample]:
        for pair, split in pairs:
            photos = [photo for photo in pair.photos if photo]
            if len(photos) < 2 or Flag.SAME_PHOTO in pair.flags:
                continue
            try:
                opened = [photo.open() for photo in photos]
            except BrokenImage:
                result["missing"] += 1
                continue
            # The loaders add `.png` to a name themselves.
            names = [f"ex_{result['written']}_img_{side}" for side in (0, 1)]
            for name, image in zip(names, opened, strict=True):
                image.save(images / f"{name}.png")
            yield _WinogroundExample(
                id=result["written"],
                image_0=names[0],
                image_1=names[1],
                caption_0=pair.text_a,
                caption_1=pair.text_b,
                num_main_preds=1,
                tag=pair.category or "",
                secondary_tag="",
                collapsed_tag=pair.category or "",
                category=pair.category,
                split=split,
                severity=pair.severity,
                label=pair.label,
            )
            result["written"] += 1

    with filling(folder) as scratch:
        (scratch / "images").mkdir()
        write_json_lines(scratch / _EXAMPLES, examples(scratch / "images"))
        if not result["written"]:
            raise InputError(
                f"A name with no ending, such as {folder.name}, is a folder in Winoground's layout, and none of these "
                "pairs has two photos that can be read.\n"
                "Give the file an ending such as .jsonl, or scrape a table with photos."
            )
        write_manifest(manifest_path(scratch / _EXAMPLES), manifest | {"written": result["written"]})
    return result


EXPORTER = Exporter(
    PairsExportArgs, _export, "Write the kept pairs, with a manifest. The ending picks the format.", FORMATS, _corpora
)
