"""The Lengths tool's declaration."""

from pathlib import Path

from multimon_core.export.formats import TABLES
from multimon_core.export.manifest import Exported, export_table
from multimon_core.jobs.kinds import kinds_in
from multimon_core.lengths import jobs
from multimon_core.lengths.queries import CASES, FILTERS, long_captions
from multimon_core.store.cases import KEEP_OR_REJECT
from multimon_core.store.findings import list_findings
from multimon_core.store.sessions import Session
from multimon_core.tool import ExportArgs, Exporter, Only, Tool


def _export(session: Session, args: ExportArgs, only: Only) -> Exported:
    rows = [case.as_json() for case in only(long_captions(session, only_kept=not args.everything))]
    return export_table(session, Path(args.path), rows, {})


def _inputs(session: Session) -> list[str]:
    return [group.evidence["table"] for group in list_findings(session, CASES.tool)]


TOOL = Tool(
    purpose="for captions that are too long",
    cases=CASES,
    labels=KEEP_OR_REJECT,
    filters=FILTERS,
    jobs=kinds_in(jobs),
    exporter=Exporter(ExportArgs, _export, "Write the kept captions.", TABLES, _inputs),
)
