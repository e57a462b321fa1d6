"""How to get an export again."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from multimon_core import __version__
from multimon_core.config.paths import file_sha256, replacing
from multimon_core.errors import InputError
from multimon_core.export.formats import write_table
from multimon_core.store.agreement import Agreement, agreements
from multimon_core.store.sessions import Recorded, Session
from multimon_core.store.written_captions import WrittenCaptions, every_written

SEARCH_ENDING = ".search.json"


class Exported(TypedDict):
    written: int
    files: list[str]
    # How many cases' files could not be read.
    missing: NotRequired[int]
    # Whatever else its user must know, such as what was left out.
    remark: NotRequired[str]


class Provenance(TypedDict):
    """What every manifest says. Each export adds facts of its own."""

    format: int
    program: str
    version: str
    created: str
    session: str
    seeds: list[int]
    models: list[Recorded]
    prompts: list[Recorded]
    pools: list[Recorded]
    written_captions: list[WrittenCaptions]
    read: list[Recorded]
    steps: list[Recorded]
    agreement: list[Agreement]


def manifest_path(export: Path) -> Path:
    return export.with_name(f"{export.name}.manifest.json")


def table_of(given: Path) -> Path:
    """For a search test, the export that it lies beside, and whose manifest it shares."""
    name = given.name.removesuffix(SEARCH_ENDING)
    return given.with_name(name) if name and name != given.name else given


def card_path(export: Path) -> Path:
    return export.with_name(f"{export.name}.README.md")


def side_files(export: Path) -> list[Path]:
    """What may be written beside a file."""
    if not export.name:
        return []
    return [manifest_path(export), *([card_path(export)] if export.suffix.lower() == ".parquet" else [])]


def provenance(session: Session) -> Provenance:
    steps = session.recorded("step")
    return {
        "format": 1,
        "program": "multimon",
        "version": __version__,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "session": session.name,
        "seeds": sorted({step["settings"]["seed"] for step in steps}),
        "models": session.recorded("model"),
        "prompts": session.recorded("prompt"),
        "pools": session.recorded("pool"),
        "written_captions": every_written(session),
        # A job tells of a file again when it has learnt more of it.
        "read": list({(one["job"], one["file"]): one for one in session.recorded("table")}.values()),
        "steps": steps,
        "agreement": agreements(session),
    }


def write_manifest(path: Path, manifest: dict[str, Any]) -> None:
    path.write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")


@contextmanager
def beside_manifest(path: Path, manifest: dict[str, Any]) -> Iterator[Path]:
    """A scratch file to fill. On success it becomes `path`, and the manifest, as it is by then, lies beside it."""
    with replacing(path) as scratch, replacing(manifest_path(path)) as manifest_scratch:
        yield scratch
        # A search test is something to export, also with no trial beside it.
        if manifest.get("written") == 0 and not manifest.get("search") and path.exists() and path.stat().st_size:
            raise InputError(
                f"There is nothing to export, so {path} was left as it is.\n"
                "Check --session, label some cases, or add --all."
            )
        write_manifest(manifest_scratch, manifest | {"file": path.name, "sha256": file_sha256(scratch)})


def exported(path: Path, written: int) -> Exported:
    return {"written": written, "files": [str(path), str(manifest_path(path))]}


def export_table(
    session: Session,
    path: Path,
    rows: Sequence[Mapping[str, Any]],
    facts: Mapping[str, Any],
    fields: Sequence[str] = (),
) -> Exported:
    """The rows in the format of the ending, and a manifest with these facts."""
    with beside_manifest(path, {**provenance(session), **facts, "written": len(rows)}) as scratch:
        write_table(scratch, rows, fields, path.suffix)
    return exported(path, len(rows))


def export_page(
    session: Session, path: Path, template: Path, facts: Mapping[str, Any], cases_shown: int, **values: Any
) -> Exported:
    """An HTML report, and a manifest with these facts. The template gets the manifest and the values."""
    from multimon_core.export.documents import render

    manifest = {**provenance(session), **facts}
    with beside_manifest(path, manifest) as scratch:
        scratch.write_text(render(template, manifest=manifest, **values), encoding="utf-8")
    return exported(path, cases_shown)
