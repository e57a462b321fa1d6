"""Exporting an audit: its cases, or the data set without the flagged sentences."""

import itertools
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from multimon_core.captions.queries import TOOL, CaptionError, last_audit, select_errors
from multimon_core.errors import InputError
from multimon_core.export.formats import check_table_target
from multimon_core.export.manifest import write_with_manifest
from multimon_core.readers.captions import read_captions
from multimon_core.store.groups import CONFIRMED, REJECTED, list_groups
from multimon_core.store.labels import KEEP
from multimon_core.store.sessions import Session
from multimon_core.text.words import Span

_CONFIRMED = f"label = '{KEEP}' OR (label IS NULL AND verdict = '{CONFIRMED}')"
_NOT_REJECTED = f"label = '{KEEP}' OR (label IS NULL AND verdict IS NOT '{REJECTED}')"


def check_export_target(session: Session, path: Path) -> None:
    sources = (last_audit(session)["arguments"][name] for name in ("table", "objects", "references"))
    check_table_target(path, [*sources, session.store.path])


def export_captions(session: Session, path: Path, cleaned: bool = False, everything: bool = False) -> dict[str, Any]:
    """The cases that the analyst confirmed, one by one or by their finding; with `everything`, all not rejected."""
    check_export_target(session, path)
    audit, cases = last_audit(session), list(select_errors(session, _NOT_REJECTED if everything else _CONFIRMED))
    if not cases and not everything and any(select_errors(session)):
        raise InputError("Nothing is confirmed yet. Confirm a finding or its cases, or export all that is flagged.")
    facts = {
        "selection": "all" if everything else "confirmed",
        "audit": audit,
        "findings": [group.as_json() for group in list_groups(session, TOOL)],
    }
    if not cleaned:
        return write_with_manifest(session, path, [case.as_json() for case in cases], facts, ("id", "image", "caption"))
    rows, removed = _cleaned(audit["arguments"], cases)
    return write_with_manifest(session, path, rows, facts | {"removed": removed}) | {"removed": removed}


def _cleaned(arguments: dict[str, Any], cases: Iterable[CaptionError]) -> tuple[list[dict[str, Any]], int]:
    """Every record with all of its columns, in its order."""
    flagged: defaultdict[tuple[str, str], set[Span]] = defaultdict(set)
    for case in cases:
        flagged[case.image_name, case.caption].add(case.sentence)
    captions = read_captions(Path(arguments["table"]), arguments["column"], arguments["encoding"])
    if gone := flagged.keys() - {(caption.image, caption.text) for caption in captions}:
        raise InputError(f"The caption of {min(gone)[0]} in {arguments['table']} has changed. Audit the table again.")
    rows, removed = [], 0
    for _, same_record in itertools.groupby(captions, lambda caption: caption.record):
        own = list(same_record)
        spans = [flagged.get((caption.image, caption.text), set()) for caption in own]
        texts = [without(caption.text, found) for caption, found in zip(own, spans, strict=True)]
        cells, column = own[0].cells, own[0].column
        rows.append(cells | {column: texts if isinstance(cells[column], list) else texts[0]} if any(spans) else cells)
        removed += sum(map(len, spans))
    return rows, removed


def without(text: str, sentences: Iterable[Span]) -> str:
    """Of the gaps on a sentence's two sides the longer stays, so that paragraphs survive."""
    for start, end in sorted(sentences, reverse=True):
        before, after = text[:start].rstrip(), text[end:].lstrip()
        gaps = text[len(before) : start], text[end : len(text) - len(after)]
        text = before + max(gaps, key=lambda gap: (gap.count("\n"), len(gap))) * bool(before and after) + after
    return text
