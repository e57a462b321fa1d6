"""Trials on photos are listed, labelled and exported as a tool's cases are, though they have no tab of their own."""

from pathlib import Path

from multimon_core.config.options import option
from multimon_core.errors import InputError
from multimon_core.export.formats import TABLES
from multimon_core.export.manifest import Exported, export_table
from multimon_core.harm import jobs
from multimon_core.harm.checks import jobs as check_jobs
from multimon_core.harm.figures import harm_result
from multimon_core.harm.queries import CASES, FILTERS, JSON_FIELDS, harm_runs, shown_run, trials_to_export
from multimon_core.harm.results import HarmRun
from multimon_core.harm.search import query_jobs
from multimon_core.jobs.kinds import kinds_in
from multimon_core.pairs.exports.splits import WithSplit, photo_splits
from multimon_core.pairs.pair import LABELS
from multimon_core.store.sessions import Session
from multimon_core.tool import ExportArgs, Exporter, Only, Tool


class PhotosExportArgs(WithSplit, ExportArgs):
    everything: bool = option(
        "The trials that were got right too.", default=False, flag="all", label="Trials", words=("wrong", "all")
    )


def _run_to_export(session: Session) -> HarmRun:
    if run := shown_run(session):
        return run
    raise InputError(f"The session {session.name} has no test on photos yet. Run `multimon harm TABLE` first.")


def _tables(session: Session) -> list[str]:
    _run_to_export(session)
    return [run["table"] for run in harm_runs(session)]


def _export(session: Session, args: PhotosExportArgs, only: Only) -> Exported:
    # In one transaction, so that a job that ends meanwhile cannot give the rows another run than the manifest.
    with session.store.write():
        harm, trials = harm_result(session, _run_to_export(session)), list(trials_to_export(session))
    splits = photo_splits(case.picture for case in trials)
    chosen = (case for case in only(trials) if args.everything or case.wrong)
    every = (case.as_json() | {"split": splits[case.picture]} for case in chosen)
    rows = [row for row in every if args.split in (None, row["split"])]
    # `check` scores a set with the encoder that its manifest names.
    encoder = harm["model"] if harm["is_encoder"] else session.settings.get("encoder")
    facts = {
        "harm": harm,
        "settings": {"encoder": encoder} if encoder else {},
        "selection": "all" if args.everything else "wrong",
        "where": args.where,
    }
    remark = f"They are from {harm['set']}, as {harm['model']} took it."
    return export_table(session, Path(args.path), rows, facts, (*JSON_FIELDS, "split")) | {"remark": remark}


TRIALS = Tool(
    purpose="to prove on photos that the failures hurt, and to hold a checkpoint to them",
    cases=CASES,
    labels=LABELS,
    filters=FILTERS,
    jobs=(*kinds_in(jobs), *kinds_in(check_jobs), *kinds_in(query_jobs)),
    exporter=Exporter(
        PhotosExportArgs, _export, "Write the trials that were got wrong, as a set for `check`.", TABLES, _tables
    ),
)
