"""Exporting a session's pairs."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from multimon_core.config.paths import file_sha256, replacing
from multimon_core.export import formats
from multimon_core.export.manifest import describe_session, manifest_path, write_manifest
from multimon_core.pairs.queries import TOOL, select_pairs
from multimon_core.store.findings import CONTROL, list_findings
from multimon_core.store.labels import KEEP
from multimon_core.store.sessions import Session

FORMATS = {
    ".jsonl": "JSON Lines",
    ".csv": "CSV",
    ".tsv": "TSV",
    ".parquet": "Parquet, with a data set card",
    ".json": "SugarCrepe-style hard negatives",
    ".txt": "prompts for an image generator",
    ".html": "a report with plots",
}
_ONLY_TEXTS = (".json", ".txt")
_WRITERS: dict[str, Callable[[Path, formats.Rows], None]] = {
    ".jsonl": formats.write_json_lines,
    ".csv": lambda path, rows: formats.write_delimited(path, map(_flattened, rows), ","),
    ".tsv": lambda path, rows: formats.write_delimited(path, map(_flattened, rows), "\t"),
    ".parquet": formats.write_parquet,
    ".json": formats.write_hard_negatives,
    ".txt": formats.write_prompts,
}


def _flattened(row: dict[str, Any]) -> dict[str, Any]:
    return row | {"flags": " ".join(row["flags"])}


def check_export_target(session: Session, path: Path) -> None:
    sources = [source for corpus in session.recorded("corpus") for source in corpus["sources"]]
    formats.check_table_target(path, [*sources, session.store.path], FORMATS)


def export(session: Session, path: Path, everything: bool = False) -> dict[str, Any]:
    """The kept pairs or, with `everything`, all but the unlabelled controls. A failed export leaves old files whole."""
    check_export_target(session, path)
    ending = path.suffix.lower()
    manifest: dict[str, Any] = describe_session(session) | {"selection": "all" if everything else "kept", "written": 0}
    descriptions = {finding.id: finding.description for finding in list_findings(session, TOOL)}

    def rows() -> Iterator[dict[str, Any]]:
        where, value = ("f.kind IS NOT ? OR label IS NOT NULL", CONTROL) if everything else ("label = ?", KEEP)
        for pair in select_pairs(session, where, [value], images=ending not in _ONLY_TEXTS):
            manifest["written"] += 1
            yield pair.as_json() | {"category_description": descriptions.get(pair.category_id or 0)}

    files = [path, manifest_path(path)]
    with ExitStack() as stack:
        scratch, manifest_scratch = (stack.enter_context(replacing(file)) for file in files)
        if ending == ".html":
            from multimon_core.export.documents import write_report

            paraphrases = [cosine for _, cosine in session.get("calibration", {}).get("cosines", [])]
            write_report(
                scratch,
                rows(),
                {k: v for k, v in manifest.items() if k != "written"},
                paraphrases,
                session.get("comparison"),
            )
        else:
            _WRITERS[ending](scratch, rows())
        if ending == ".parquet":
            from multimon_core.export.documents import write_card

            files.append(path.with_name(f"{path.name}.README.md"))
            write_card(stack.enter_context(replacing(files[-1])), path.name, manifest)
        manifest |= {"file": path.name, "sha256": file_sha256(scratch)}
        write_manifest(manifest_scratch, manifest)
    return {"written": manifest["written"], "files": list(map(str, files))}
