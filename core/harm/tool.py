"""Trials on photos are listed, labelled and exported as a tool's cases are, though they have no tab of their own."""

import pkgutil

from multimon_core.errors import InputError
from multimon_core.export.formats import TABLES
from multimon_core.export.manifest import Exported
from multimon_core.harm import jobs
from multimon_core.harm.checks import jobs as check_jobs
from multimon_core.harm.queries import CASES, FILTERS, harm_runs, shown_run
from multimon_core.harm.search import query_jobs
from multimon_core.jobs.kinds import kinds_in
from multimon_core.pairs.pair import LABELS
from multimon_core.store.sessions import Session
from multimon_core.tool import Exporter, Only, Tool


def _tables(session: Session) -> list[str]:
    if not shown_run(session):
        raise InputError(f"The session {session.name} has no test on photos yet. Run `multimon harm TABLE` first.")
    return [run["table"] for run in harm_runs(session)]


def _export(session: Session, args: check_jobs.PhotosExportArgs, only: Only) -> Exported:
    # Named and not imported, as a job's function is, since it shares its records with the code that runs models.
    export_run = pkgutil.resolve_name("multimon_core.harm.checks.export:export_run")
    return export_run(session, args, only)


TRIALS = Tool(
    purpose="to prove on photos that the failures hurt, and to hold a checkpoint to them",
    cases=CASES,
    labels=LABELS,
    filters=FILTERS,
    jobs=(*kinds_in(jobs), *kinds_in(check_jobs), *kinds_in(query_jobs)),
    exporter=Exporter(
        check_jobs.PhotosExportArgs,
        _export,
        "Write the search test and the trials that were got wrong, as a set for `check`.",
        TABLES,
        _tables,
    ),
)
