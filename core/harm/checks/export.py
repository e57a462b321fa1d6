"""A run's trials as a table, with its search test beside it."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from multimon_core.config.options import Role
from multimon_core.config.paths import replacing
from multimon_core.errors import InputError
from multimon_core.export.manifest import SEARCH_ENDING, Exported, export_table
from multimon_core.harm.checks.jobs import PhotosExportArgs
from multimon_core.harm.figures import harm_result
from multimon_core.harm.queries import FILTERS, JSON_FIELDS, harm_runs, trials_to_export
from multimon_core.harm.results import Harmed
from multimon_core.harm.search.queries import search_document
from multimon_core.harm.search.search_set import CONTROL, SearchSet
from multimon_core.harm.search.set_file import (
    SavedSearch,
    SearchEntry,
    from_document,
    search_path,
    write_search,
)
from multimon_core.jobs.arguments import Destination
from multimon_core.jobs.outputs import writing
from multimon_core.media.pictures import Picture
from multimon_core.pairs.exports.splits import Split, photo_splits
from multimon_core.store.filters import filter_terms
from multimon_core.store.sessions import Session
from multimon_core.tool import Only


def export_run(session: Session, args: PhotosExportArgs, only: Only) -> Exported:
    # In one transaction, so that a job that ends meanwhile cannot give the rows another run than the manifest.
    with session.store.write():
        run = harm_runs(session)[-1]
        harm, trials = harm_result(session, run), list(trials_to_export(session))
        document = search_document(session, run)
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
    path, remark = Path(args.path), f"They are from {harm['set']}, as {harm['model']} took it."
    search = _selected(document, _categories_in(args.where, harm), args.split, splits) if document else None
    with _search_beside(session, path, search) as entry:
        result = export_table(session, path, rows, facts | {"search": entry}, (*JSON_FIELDS, "split"))
    if entry:
        result["files"].append(str(search_path(path)))
        remark += f" Its search test of {entry['queries']:,} queries lies beside them, in {entry['file']}."
    elif document:
        remark += " No query of its search test is left in this selection."
    return result | {"remark": remark}


def _categories_in(where: str, harm: Harmed) -> dict[str, bool]:
    """Those that a filter names, and whether it wants them. Its other terms are about trials, and leave queries be."""
    terms = [term for term in filter_terms(where) if term.name == FILTERS.finding]
    return {
        one["name"]: not term.negated
        for term in sorted(terms, key=lambda term: term.negated)
        for one in harm["categories"]
        if term.value.casefold() in (str(one["id"]), one["name"].casefold())
    }


def _selected(
    document: str, categories: Mapping[str, bool], split: Split | None, trial_splits: Mapping[Picture, Split]
) -> SavedSearch | None:
    """None if no query is left. `categories` says of some names whether they are wanted or not wanted."""
    tests, rows = from_document(json.loads(document))
    if split:
        # A photo falls on the same side as its trials do.
        splits = {**photo_splits(photo.picture for photo in tests.photos), **trial_splits}
        tests = tests.on([photo for photo in tests.photos if splits[photo.picture] == split])
    others_too = not any(categories.values())
    queries = [one for one in tests.queries if one.category == CONTROL or categories.get(one.category, others_too)]
    tests = SearchSet(tests.photos, queries)
    return SavedSearch(tests, rows) if tests.categories else None


@contextmanager
def _search_beside(session: Session, table: Path, saved: SavedSearch | None) -> Iterator[SearchEntry | None]:
    """On success the test lies beside the table. With none, that of an earlier export is removed."""
    if table.name.endswith(SEARCH_ENDING):
        raise InputError(f"A name that ends in {SEARCH_ENDING} is for a search test. Write under another name.")
    path = search_path(table)
    if not (saved or path.exists()):
        yield None
        return
    with writing(session, [Destination(path, Role.OUTPUT)]):
        if not saved:
            yield None
            path.unlink()
            return
        with replacing(path) as scratch:
            yield write_search(scratch, saved, path.name)
