"""Exporting the Sets tool's work: a report with plots, or its cases as a table."""

from pathlib import Path

from multimon_core.config.options import option
from multimon_core.errors import InputError
from multimon_core.export.formats import TABLES
from multimon_core.export.manifest import Exported, export_page, export_table
from multimon_core.sets import metrics
from multimon_core.sets.downstream import describe_sets
from multimon_core.sets.queries import CASES, cases_to_export
from multimon_core.store.findings import list_findings
from multimon_core.store.sessions import Session
from multimon_core.tool import ExportArgs, Exporter, Only

_TEMPLATE = Path(__file__).with_name("sets.html.jinja")
_MOST_IN_A_SECTION = 24


class SetsExportArgs(ExportArgs):
    everything: bool = option(
        "Every case, flagged or labelled or not.", default=False, flag="all", label="Which", words=("flagged", "all")
    )


def _export(session: Session, args: SetsExportArgs, only: Only) -> Exported:
    path = Path(args.path)
    facts = {"selection": "all" if args.everything else "flagged", "where": args.where, "sets": describe_sets(session)}
    if path.suffix.lower() != ".html":
        rows = [case.as_json(blind=False) for case in only(cases_to_export(session, args.everything))]
        return export_table(session, path, rows, facts, ("id", "kind", "image"))
    groups = list_findings(session, CASES.tool)
    names = {group.id: group.name for group in groups}
    sections = []
    for group in groups:
        shown = list(only(cases_to_export(session, args.everything, group.id)))[:_MOST_IN_A_SECTION]
        if group.parent and shown:
            sections.append((f"{names[group.parent]}: {group.name}", shown))
    count = sum(len(shown) for _, shown in sections)
    return export_page(
        session, path, _TEMPLATE, facts, count, sections=sections, most=_MOST_IN_A_SECTION, metrics=metrics
    )


def _inputs(session: Session) -> list[str | None]:
    if not (groups := list_findings(session, CASES.tool)):
        raise InputError("No set has been scored or drawn yet. Run `multimon imageset`, or Ctrl+N in the Sets tab.")
    return [group.evidence.get(name) for group in groups for name in ("path", "reference", "train")]


_FORMATS = {".html": "A report with plots", **TABLES}
EXPORTER = Exporter(SetsExportArgs, _export, "Write an HTML report, or the cases as a table.", _FORMATS, _inputs)
