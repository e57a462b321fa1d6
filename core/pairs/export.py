"""Exporting a session's pairs."""

import itertools
import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePath
from typing import Any

from multimon_core.config.options import option
from multimon_core.config.paths import replacing
from multimon_core.export.formats import Rows, write_delimited, write_json_lines
from multimon_core.export.manifest import Exported, beside_manifest, card_path, exported
from multimon_core.pairs.categories import list_categories
from multimon_core.pairs.manifest import describe_session
from multimon_core.pairs.pair import JSON_FIELDS, Pair, PairJson, PairSource
from multimon_core.pairs.queries import every_pair, pairs_to_export
from multimon_core.pairs.splits import Split, WithSplit, pair_splits
from multimon_core.pairs.winoground import write_winoground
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


class PairsExportArgs(WithSplit, ExportArgs):
    everything: bool = option(
        "Every pair, not only the kept ones.", default=False, flag="all", label="Pairs", words=("kept", "all")
    )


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


def _export(session: Session, args: PairsExportArgs, only: Only) -> Exported:
    """A failed export leaves old files whole."""
    from multimon_core.pairs.report import write_card, write_report

    path, ending = Path(args.path), Path(args.path).suffix.lower()
    chosen = {"selection": "all" if args.everything else "kept", "where": args.where, "split": args.split}
    described = describe_session(session) | chosen
    if not ending or path.is_dir():
        return write_winoground(path, _selected(session, args, only), described)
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
                write_card(card_scratch, path.name, manifest)
    result = exported(path, manifest["written"])
    if ending == ".parquet":
        result["files"].append(str(card))
    return result


def _corpora(session: Session) -> list[str]:
    return [source for corpus in session.recorded("corpus") for source in corpus["sources"]]


EXPORTER = Exporter(
    PairsExportArgs, _export, "Write the kept pairs, with a manifest. The ending picks the format.", FORMATS, _corpora
)
