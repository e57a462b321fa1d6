"""Exporting probes with their answers and labels."""

from pathlib import Path
from typing import Any

from multimon_core.export.formats import check_table_target
from multimon_core.export.manifest import write_with_manifest
from multimon_core.probes.queries import TOOL, select_probes
from multimon_core.store.groups import list_groups
from multimon_core.store.labels import OFF_TOPIC, PASS
from multimon_core.store.sessions import Session


def check_export_target(session: Session, path: Path) -> None:
    facts = [group.evidence for group in list_groups(session, TOOL)]
    sources = [source for f in facts for source in (f.get("questions"), f.get("answers"), *f.get("outputs", ()))]
    check_table_target(path, [*sources, session.store.path])


def export_probes(session: Session, path: Path, everything: bool = False) -> dict[str, Any]:
    """The failures that the analyst confirmed or, with `everything`, every question."""
    check_export_target(session, path)
    probes = select_probes(session, "1" if everything else f"label NOT IN ('{PASS}', '{OFF_TOPIC}')")
    sets = [group.as_json() for group in list_groups(session, TOOL) if not group.parent]
    facts = {"selection": "all" if everything else "confirmed", "sets": sets}
    return write_with_manifest(session, path, [probe.as_json() for probe in probes], facts, ("id", "question"))
