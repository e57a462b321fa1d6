"""Exporting an audit: its cases, or the data set without the flagged sentences."""

import itertools
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from multimon_core.captions.answering import as_answer
from multimon_core.captions.jobs import AuditArgs
from multimon_core.captions.queries import CASES, CaptionError, errors_to_export, last_audit, listed_errors
from multimon_core.config.options import OutputPath, option
from multimon_core.errors import InputError
from multimon_core.export.formats import TABLES
from multimon_core.export.manifest import Exported, export_table
from multimon_core.jobs.arguments import Arguments
from multimon_core.readers.captions import read_captions
from multimon_core.readers.cells import with_texts
from multimon_core.store.groups import list_groups
from multimon_core.store.sessions import Session
from multimon_core.text.words import Span
from multimon_core.tool import Exporter


class CaptionExportArgs(Arguments):
    path: OutputPath = option("The file to write.", positional=True, metavar="FILE", label="To")
    cleaned: bool = option(
        "Write the data set without those sentences.",
        default=False,
        label="What",
        words=("cases", "cleaned"),
        hint="cases, or cleaned for the data set without those sentences",
    )
    everything: bool = option(
        "All that is flagged and not rejected, confirmed or not.",
        default=False,
        flag="all",
        label="Which",
        words=("confirmed", "all"),
        hint="confirmed, or all that you have not rejected",
    )


class Cleaned(Exported):
    # How many sentences were taken out.
    removed: int


def _inputs(session: Session) -> list[str | None]:
    audited = AuditArgs.from_keywords(last_audit(session)["arguments"])
    return [audited.table, audited.objects, audited.references]


def _export(session: Session, args: CaptionExportArgs) -> Exported:
    path, audit, cases = Path(args.path), last_audit(session), errors_to_export(session, args.everything)
    if not cases and not args.everything and any(listed_errors(session)):
        raise InputError("Nothing is confirmed yet. Confirm a finding or its cases, or export all that is flagged.")
    facts = {
        "selection": "all" if args.everything else "confirmed",
        "audit": audit,
        "findings": [group.as_json() for group in list_groups(session, CASES.tool)],
    }
    if not args.cleaned:
        return export_table(session, path, [case.as_json() for case in cases], facts, ("id", "image", "caption"))
    rows, removed = _cleaned(AuditArgs.from_keywords(audit["arguments"]), cases)
    return Cleaned(**export_table(session, path, rows, facts | {"removed": removed}), removed=removed)


def _cleaned(audited: AuditArgs, cases: Iterable[CaptionError]) -> tuple[list[dict[str, Any]], int]:
    """Every record with all of its columns, in its order."""
    flagged: defaultdict[tuple[str, str], set[Span]] = defaultdict(set)
    for case in cases:
        flagged[case.image_name, case.caption].add(case.sentence)
    written = read_captions(Path(audited.table), audited.column, audited.encoding)
    # A sentence is placed in the text that was audited, which for a stored case may be the whole reply.
    captions = [caption if (caption.image, caption.text) in flagged else as_answer(caption) for caption in written]
    changed = {
        (caption.record, caption.column)
        for caption, reply in zip(captions, written, strict=True)
        if caption.text != reply.text
    }
    if gone := flagged.keys() - {(caption.image, caption.text) for caption in captions}:
        raise InputError(f"The caption of {min(gone)[0]} in {audited.table} has changed. Audit the table again.")
    rows, removed = [], 0
    for record, same_record in itertools.groupby(captions, lambda caption: caption.record):
        own = list(same_record)
        spans = [flagged.get((caption.image, caption.text), set()) for caption in own]
        texts = [without(caption.text, found) for caption, found in zip(own, spans, strict=True)]
        cells = dict(own[0].cells)
        rewritten = {
            caption.column
            for caption, found in zip(own, spans, strict=True)
            if found or (record, caption.column) in changed
        }
        for column in rewritten:
            in_column = [text for caption, text in zip(own, texts, strict=True) if caption.column == column]
            cells[column] = with_texts(cells[column], in_column, audited.table)
        rows.append(cells)
        removed += sum(map(len, spans))
    return rows, removed


def without(text: str, sentences: Iterable[Span]) -> str:
    """Of the gaps on a sentence's two sides the longer stays, so that paragraphs survive."""
    for start, end in sorted(sentences, reverse=True):
        before, after = text[:start].rstrip(), text[end:].lstrip()
        gaps = text[len(before) : start], text[end : len(text) - len(after)]
        longer = max(gaps, key=lambda gap: (gap.count("\n"), len(gap)))
        text = before + longer + after if before and after else before + after
    return text


EXPORTER = Exporter(
    CaptionExportArgs, _export, "Write the confirmed cases, or the data set without them.", TABLES, _inputs
)
