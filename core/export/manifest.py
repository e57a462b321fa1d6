"""How to get an export again."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from multimon_core import __version__
from multimon_core.config.paths import file_sha256, replacing
from multimon_core.errors import InputError
from multimon_core.export.formats import write_table
from multimon_core.images.topics import Topic
from multimon_core.pairs.queries import TOOL
from multimon_core.settings import Settings
from multimon_core.store.findings import CONTROL, list_findings
from multimon_core.store.sessions import Session

CAVEAT = (
    "A collision in an encoder is not yet a demonstrated downstream failure. These pairs show that the encoder places "
    "two meanings close together; whether a model built on it confuses them has to be tested on that model."
)
_SETTINGS = ("encoder", "verifier", "reference", "min_similarity", "min_different")


def manifest_path(export: Path) -> Path:
    return export.with_name(f"{export.name}.manifest.json")


def exported_settings(exported: Path) -> dict[str, Any]:
    """The verifier, thresholds and encoder that an exported set was made with, if its manifest lies beside it."""
    path = manifest_path(exported)
    if not path.is_file():
        return {}
    try:
        settings = json.loads(path.read_bytes())["settings"]
        return {
            name: settings[name]
            for name in ("encoder", "verifier", "min_similarity", "min_different")
            if name in settings
        }
    except (OSError, ValueError, LookupError, TypeError):
        raise InputError(f"{path} is not a manifest. Restore it, or remove it and name --encoder.") from None


def provenance(session: Session) -> dict[str, Any]:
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
        "steps": steps,
    }


def write_manifest(path: Path, manifest: dict[str, Any]) -> None:
    path.write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")


def write_with_manifest(
    session: Session, path: Path, rows: Sequence[dict[str, Any]], facts: dict[str, Any], fields: Sequence[str] = ()
) -> dict[str, Any]:
    with replacing(manifest_path(path)) as scratch:
        write_table(path, rows, fields)
        written = {"written": len(rows), "file": path.name, "sha256": file_sha256(path)}
        write_manifest(scratch, provenance(session) | facts | written)
    return {"written": len(rows), "files": [str(path), str(manifest_path(path))]}


def describe_images(session: Session, topics: Sequence[Topic]) -> dict[str, Any]:
    return provenance(session) | {
        "model": session.get("settings", {}).get("model"),
        "topics": [topic.as_json() for topic in topics],
        "caveat": "Rounds seek out failures, so only the rate in a random sample says how often the model fails.",
    }


def describe_session(session: Session) -> dict[str, Any]:
    settings = asdict(Settings(**session.get("settings", {})))
    findings = list_findings(session, TOOL)
    calibration = session.get("calibration")
    return provenance(session) | {
        "settings": {name: settings[name] for name in _SETTINGS},
        "corpora": session.recorded("corpus"),
        "steering": session.recorded("steering"),
        "calibration": calibration and {"source": calibration["source"], "digest": calibration["digest"]},
        "categories": [finding.as_json() for finding in findings if finding.kind != CONTROL],
        "control": next((finding.tally.rate for finding in findings if finding.kind == CONTROL), None),
        "caveat": CAVEAT,
    }
