"""Exporting an audit: a report, its cases, or the data set without what is false."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from multimon_core.captions.inputs import as_answer, load_vocabulary
from multimon_core.captions.jobs import AuditArgs
from multimon_core.captions.queries import CASES, CaptionError, errors_to_export, last_audit, listed_errors
from multimon_core.captions.results import LAST_CHAIR
from multimon_core.config.options import OutputPath, option
from multimon_core.english import ClaimKind, Vocabulary, without_claims
from multimon_core.errors import InputError
from multimon_core.export.formats import TABLES
from multimon_core.export.manifest import Exported, export_page, export_table
from multimon_core.readers.captions import read_captions
from multimon_core.readers.cells import with_texts
from multimon_core.store.findings import FindingVerdict, list_findings
from multimon_core.store.sessions import Session
from multimon_core.text.words import Span
from multimon_core.tool import Exporter, Only, WithFilter

_TEMPLATE = Path(__file__).with_name("report.html.jinja")
_MOST_OF_A_FINDING = 12
# For an image's name and its caption, what each flagged sentence becomes.
Wordings = dict[tuple[str, str], dict[Span, str]]


class CaptionExportArgs(WithFilter):
    path: OutputPath = option("The file to write.", positional=True, metavar="FILE", label="To")
    cleaned: bool = option(
        "Write the data set without those claims.",
        default=False,
        label="What",
        words=("cases", "cleaned"),
        hint="cases, or cleaned for the data set without those claims",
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
    # How many sentences were changed or taken out. Of those, so many lost only a part, or are the analyst's wording.
    removed: int
    shortened: int
    edited: int
    # The images whose captions are left with no text.
    emptied: list[str]


def _inputs(session: Session) -> list[str | None]:
    audited = AuditArgs.from_keywords(last_audit(session)["arguments"])
    return [audited.table, audited.objects, audited.references]


def _export(session: Session, args: CaptionExportArgs, only: Only) -> Exported:
    path, audit, findings = Path(args.path), last_audit(session), list_findings(session, CASES.tool)
    facts = {
        "selection": "all" if args.everything else "confirmed",
        "where": args.where,
        "audit": audit,
        "findings": [group.as_json() for group in findings],
    }
    if path.suffix.lower() == ".html":
        if args.cleaned:
            raise InputError("A cleaned data set is a table. Give a name such as clean.jsonl.")
        return _report(session, path, facts, only)
    cases = list(only(errors_to_export(session, args.everything)))
    if not cases and not args.everything and any(listed_errors(session)):
        raise InputError("Nothing is confirmed yet. Confirm a finding or its cases, or export all that is flagged.")
    if not args.cleaned:
        # Only a filter can ask for a rejected sentence.
        listed = only(listed_errors(session)) if args.everything and "label:" in args.where.lower() else cases
        return export_table(session, path, [case.as_json() for case in listed], facts, ("id", "image", "caption"))
    audited = AuditArgs.from_keywords(audit["arguments"])
    wordings = _wordings(cases, load_vocabulary(audited.synonyms, audited.encoding))
    rows, emptied = _cleaned(audited, wordings)
    sentences = [sentence for own in wordings.values() for sentence in own.values()]
    edited = len({(case.image_name, case.caption, case.sentence) for case in cases if case.correction})
    counts = {"removed": len(sentences), "shortened": sum(map(bool, sentences)) - edited, "edited": edited}
    result = export_table(session, path, rows, facts | counts | {"emptied": emptied})
    if emptied:
        result["remark"] = f"{len(emptied):,} captions are now empty, as that of {emptied[0]}. Edit or drop them."
    return cast(Cleaned, {**result, **counts, "emptied": emptied})


def _report(session: Session, path: Path, facts: dict[str, Any], only: Only) -> Exported:
    """Every finding that is not rejected, each with the analyst's verdict or the lack of one."""
    cases = sorted(only(errors_to_export(session, everything=True)), key=lambda case: case.label is None)
    sections = [
        (finding, [case for case in cases if case.finding_id == finding.id][:_MOST_OF_A_FINDING])
        for finding in list_findings(session, CASES.tool)
        if finding.verdict != FindingVerdict.REJECTED
    ]
    shown = sum(len(own) for _, own in sections)
    return export_page(session, path, _TEMPLATE, facts, shown, sections=sections, chair=session.get(LAST_CHAIR))


def cleaned_sentence(cases: Sequence[CaptionError], vocabulary: Vocabulary) -> str:
    """What becomes of the one sentence that these cases flag."""
    if corrections := [case.correction for case in cases if case.correction is not None]:
        return corrections[0]
    start, end = cases[0].sentence
    claims = [(ClaimKind(case.kind), (case.claim[0] - start, case.claim[1] - start)) for case in cases]
    return without_claims(cases[0].caption[start:end], claims, vocabulary)


def _wordings(cases: Iterable[CaptionError], vocabulary: Vocabulary) -> Wordings:
    flagged: defaultdict[tuple[str, str, Span], list[CaptionError]] = defaultdict(list)
    for case in cases:
        flagged[case.image_name, case.caption, case.sentence].append(case)
    wordings: Wordings = {}
    for (image, caption, sentence), own in flagged.items():
        wordings.setdefault((image, caption), {})[sentence] = cleaned_sentence(own, vocabulary)
    return wordings


def _cleaned(audited: AuditArgs, flagged: Wordings) -> tuple[list[dict[str, Any]], list[str]]:
    """Every record with all of its columns, in its order, and the images whose captions became empty."""
    written = read_captions(Path(audited.table), audited.column, audited.reading)
    # A sentence is placed in the text that was audited, which for a stored case may be the whole reply.
    captions = [caption if (caption.image, caption.text) in flagged else as_answer(caption) for caption in written]
    changed = {
        (caption.record, caption.column)
        for caption, reply in zip(captions, written, strict=True)
        if caption.text != reply.text
    }
    if gone := flagged.keys() - {(caption.image, caption.text) for caption in captions}:
        raise InputError(f"The caption of {min(gone)[0]} in {audited.table} has changed. Audit the table again.")
    rows, emptied = [], []
    for record, same_record in itertools.groupby(captions, lambda caption: caption.record):
        own = list(same_record)
        spans = [flagged.get((caption.image, caption.text), {}) for caption in own]
        texts = [with_sentences(caption.text, found) for caption, found in zip(own, spans, strict=True)]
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
        emptied += [caption.image for caption, found, text in zip(own, spans, texts, strict=True) if found and not text]
    return rows, emptied


def with_sentences(text: str, replacements: Mapping[Span, str]) -> str:
    """Where a sentence goes, the longer of the gaps on its two sides stays, so that paragraphs survive."""
    for (start, end), sentence in sorted(replacements.items(), reverse=True):
        if sentence:
            text = text[:start] + sentence + text[end:]
            continue
        before, after = text[:start].rstrip(), text[end:].lstrip()
        gaps = text[len(before) : start], text[end : len(text) - len(after)]
        longer = max(gaps, key=lambda gap: (gap.count("\n"), len(gap)))
        text = before + longer + after if before and after else before + after
    return text


_HELP = "Write an HTML report, the confirmed cases, or the data set without their false claims."
EXPORTER = Exporter(CaptionExportArgs, _export, _HELP, {".html": "A report with plots", **TABLES}, _inputs)
