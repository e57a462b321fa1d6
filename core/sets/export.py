"""Exporting the Sets tool's work: a report with plots, or its cases as a table."""

import itertools
from pathlib import Path
from typing import Any

from multimon_core.config.paths import file_sha256, replacing
from multimon_core.errors import InputError
from multimon_core.export.formats import TABLES, check_table_target
from multimon_core.export.manifest import manifest_path, provenance, write_manifest, write_with_manifest
from multimon_core.sets import metrics
from multimon_core.sets import queries as set_cases
from multimon_core.sets.downstream import describe_sets
from multimon_core.store.groups import list_groups
from multimon_core.store.labels import KEEP, SIGHTINGS
from multimon_core.store.sessions import Session

ENDINGS = (".html", *TABLES)
MOST_IN_A_SECTION = 24
_STANDING = f"label IN {(KEEP, *SIGHTINGS)} OR (label IS NULL AND is_failure)"


def check_export_target(session: Session, path: Path) -> None:
    if not (groups := list_groups(session, set_cases.TOOL)):
        raise InputError("No set has been scored or drawn yet. Run `multimon imageset`, or Ctrl+N in the Sets tab.")
    sources = [group.evidence.get(name) for group in groups for name in ("path", "reference", "train")]
    check_table_target(path, [*sources, session.store.path], ENDINGS)


def export_sets(session: Session, path: Path, everything: bool = False) -> dict[str, Any]:
    """What is flagged and not rejected, and the labelled pictures. `everything` also tells which text drew the rest."""
    check_export_target(session, path)
    where = "1" if everything else _STANDING
    facts = {"selection": "all" if everything else "flagged", "sets": describe_sets(session)}
    if path.suffix.lower() != ".html":
        rows = [case.as_json(blind=False) for case in set_cases.select_cases(session, where)]
        return write_with_manifest(session, path, rows, facts, ("id", "kind", "image"))
    from multimon_core.export.documents import render

    groups, manifest = list_groups(session, set_cases.TOOL), provenance(session) | facts
    names = {group.id: group.name for group in groups}
    sections = []
    for group in (group for group in groups if group.parent):
        cases = set_cases.select_cases(session, f"f.id = ? AND ({where})", [group.id])
        if shown := list(itertools.islice(cases, MOST_IN_A_SECTION)):
            sections.append((f"{names[group.parent or 0]}: {group.name}", shown))
    with replacing(path) as scratch, replacing(manifest_path(path)) as manifest_scratch:
        page = render("sets.html.jinja", manifest=manifest, sections=sections, most=MOST_IN_A_SECTION, metrics=metrics)
        scratch.write_text(page, encoding="utf-8")
        write_manifest(manifest_scratch, manifest | {"file": path.name, "sha256": file_sha256(scratch)})
    return {"written": sum(len(shown) for _, shown in sections), "files": [str(path), str(manifest_path(path))]}
