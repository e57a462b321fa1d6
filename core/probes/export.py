"""Exporting probes: a table of them, or a report with each set's scores."""

from pathlib import Path

from multimon_core.export.formats import TABLES
from multimon_core.export.manifest import Exported, export_page, export_table
from multimon_core.probes.queries import CASES, confirmed_failures, list_sets, wrong_answers
from multimon_core.store.cases import Label
from multimon_core.store.sessions import Session
from multimon_core.tool import ExportArgs, Exporter, Only

_TEMPLATE = Path(__file__).with_name("report.html.jinja")
_MOST_OF_A_SET = 48


def _export(session: Session, args: ExportArgs, only: Only) -> Exported:
    path, sets = Path(args.path), list_sets(session)
    facts = {
        "selection": "all" if args.everything else "confirmed",
        "where": args.where,
        "sets": [found.as_json() for found in sets],
    }
    if path.suffix.lower() != ".html":
        probes = only(CASES.select(session) if args.everything else confirmed_failures(session))
        return export_table(session, path, [probe.as_json() for probe in probes], facts, ("id", "question"))
    sections = []
    for found in sets:
        wrong = (
            one for one in only(wrong_answers(session, found.id)) if one.label not in (Label.PASS, Label.OFF_TOPIC)
        )
        confirmed_first = sorted(wrong, key=lambda probe: probe.label is None)
        sections.append((found, confirmed_first[:_MOST_OF_A_SET]))
    shown = sum(len(probes) for _, probes in sections)
    return export_page(session, path, _TEMPLATE, facts, shown, sections=sections)


def _inputs(session: Session) -> list[str | None]:
    sets = (found.evidence for found in list_sets(session))
    return [
        path for facts in sets for path in (facts.get("questions"), facts.get("answers"), *facts.get("outputs", ()))
    ]


_HELP = "Write an HTML report, or the failures that you confirmed. With --all, write every question, right or wrong."
EXPORTER = Exporter(ExportArgs, _export, _HELP, {".html": "A report with plots", **TABLES}, _inputs)
