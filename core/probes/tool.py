"""The Probes tool's declaration, and its export."""

from pathlib import Path

from multimon_core.export.formats import TABLES
from multimon_core.export.manifest import Exported, export_table
from multimon_core.probes.jobs import ASK_STORED, EXPLAIN, MMMU_ASK, MMMU_SCORE, POPE_ASK, POPE_BUILD, POPE_SCORE
from multimon_core.probes.queries import CASES, FILTERS, confirmed_failures, list_sets
from multimon_core.probes.results import ErrorKind
from multimon_core.store.cases import FAIL_OR_PASS
from multimon_core.store.sessions import Session
from multimon_core.tool import ExportArgs, Exporter, Tool


def _export(session: Session, args: ExportArgs) -> Exported:
    probes = CASES.select(session) if args.everything else confirmed_failures(session)
    sets = [found.as_json() for found in list_sets(session)]
    facts = {"selection": "all" if args.everything else "confirmed", "sets": sets}
    return export_table(session, Path(args.path), [probe.as_json() for probe in probes], facts, ("id", "question"))


def _inputs(session: Session) -> list[str | None]:
    sets = (found.evidence for found in list_sets(session))
    return [
        path for facts in sets for path in (facts.get("questions"), facts.get("answers"), *facts.get("outputs", ()))
    ]


_EXPORT_HELP = "Write the failures that you confirmed. With --all, write every question, right or wrong."
TOOL = Tool(
    purpose="for whether a model says only what is there",
    cases=CASES,
    labels=(*FAIL_OR_PASS, *ErrorKind),
    filters=FILTERS,
    jobs=(POPE_BUILD, POPE_ASK, POPE_SCORE, ASK_STORED, MMMU_ASK, MMMU_SCORE, EXPLAIN),
    exporter=Exporter(ExportArgs, _export, _EXPORT_HELP, TABLES, _inputs),
)
