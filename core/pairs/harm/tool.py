"""Trials on photos are listed, labelled and exported as a tool's cases are, though they have no tab of their own."""

from pathlib import Path

from multimon_core.config.options import option
from multimon_core.errors import InputError
from multimon_core.export.formats import TABLES
from multimon_core.export.manifest import Exported, export_table
from multimon_core.pairs.harm.figures import harm_result, harm_runs
from multimon_core.pairs.harm.queries import CASES, FILTERS, JSON_FIELDS, trials_to_export
from multimon_core.pairs.splits import WithSplit, split_of_photo
from multimon_core.store.cases import KEEP_OR_REJECT
from multimon_core.store.sessions import Session
from multimon_core.tool import ExportArgs, Exporter, Only, Tool


class PhotosExportArgs(WithSplit, ExportArgs):
    everything: bool = option(
        "The trials that were got right too.", default=False, flag="all", label="Trials", words=("wrong", "all")
    )


def _tables(session: Session) -> list[str]:
    if not (runs := harm_runs(session)):
        raise InputError(f"The session {session.name} has no test on photos yet. Run `multimon harm TABLE` first.")
    return [run["table"] for run in runs]


def _export(session: Session, args: PhotosExportArgs, only: Only) -> Exported:
    run = harm_runs(session)[-1]
    every = (
        case.as_json() | {"split": split_of_photo(case.picture.short_name)}
        for case in only(trials_to_export(session, args.everything))
    )
    rows = [row for row in every if args.split in (None, row["split"])]
    # `check` scores a set with the encoder that its manifest names.
    settings = {name: value for name, value in session.settings.items() if name == "encoder"}
    facts = {
        "harm": harm_result(session, run),
        "settings": settings,
        "selection": "all" if args.everything else "wrong",
        "where": args.where,
    }
    return export_table(session, Path(args.path), rows, facts, (*JSON_FIELDS, "split"))


TRIALS = Tool(
    purpose="photos with a true and an edited caption",
    cases=CASES,
    labels=KEEP_OR_REJECT,
    filters=FILTERS,
    jobs=(),
    exporter=Exporter(
        PhotosExportArgs, _export, "Write the trials that were got wrong, as a set for `check`.", TABLES, _tables
    ),
)
