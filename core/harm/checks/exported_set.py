"""What `check` is given: a table of trials or pairs with the search test that lies beside it, or either alone."""

import json
import math
from pathlib import Path
from typing import Any, NamedTuple

from multimon_core.config.paths import file_sha256
from multimon_core.errors import InputError, first_line
from multimon_core.export.manifest import manifest_path, table_of
from multimon_core.harm.checks.jobs import CheckArgs
from multimon_core.harm.search.set_file import FORMAT, SavedSearch, from_document, search_path
from multimon_core.pairs.exports.manifest import exported_settings
from multimon_core.pairs.scoring.pair_files import PairRow, read_pairs

_REMEDY = "Restore it, or export the set again."


class ExportedSet(NamedTuple):
    # Also those that are labelled reject or unclear.
    rows: list[PairRow]
    search: SavedSearch | None


def read_set(args: CheckArgs) -> ExportedSet:
    given = Path(args.table)
    table, manifest = table_of(given), _manifest(table_of(given))
    search = _search_test(search_path(table), manifest.get("search"), is_needed=given != table)
    if given != table or (search and _has_no_rows(table, manifest)):
        return ExportedSet([], search)
    return ExportedSet(read_pairs(table, args.reading, args.columns), search)


def precheck_set(args: CheckArgs) -> None:
    args.limits()
    read_set(args)


def _manifest(table: Path) -> dict[str, Any]:
    # It refuses a file that is no manifest.
    exported_settings(table)
    return json.loads(manifest_path(table).read_bytes()) if manifest_path(table).is_file() else {}


def _has_no_rows(table: Path, manifest: dict[str, Any]) -> bool:
    """Whether it was written without any. A table that has lost its rows since is an error."""
    if not table.is_file() or manifest.get("written"):
        return False
    return not table.stat().st_size or (manifest.get("written") == 0 and manifest.get("sha256") == file_sha256(table))


def _search_test(path: Path, named: Any, is_needed: bool) -> SavedSearch | None:
    """`named` is what the manifest says of it."""
    if not (named or is_needed or path.exists()):
        return None
    if not path.is_file():
        raise InputError(f"{path} is missing, and holds the set's search test. {_REMEDY}")
    try:
        if isinstance(named, dict) and named.get("sha256") not in (None, file_sha256(path)):
            raise InputError(f"{path} is not the search test that the set's manifest names. {_REMEDY}")
        return _validated(json.loads(path.read_bytes()))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. {_REMEDY}") from None
    except KeyError as error:
        raise InputError(f"{path} is no whole search test: it lacks {error}. {_REMEDY}") from None
    except (ValueError, TypeError, IndexError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is no whole search test: {first_line(error)}. {_REMEDY}") from None


def _validated(document: Any) -> SavedSearch:
    if not isinstance(document, dict) or document["format"] != FORMAT:
        raise ValueError(f"its format is not {FORMAT}")
    for query in document["queries"]:
        places = [*query["fitting"], *query["rivals"]]
        if not (query["fitting"] and query["rivals"]) or len(set(places)) < len(places) or min(places) < 0:
            raise ValueError("a query does not have photos of its own on each side")
    saved = from_document(document)
    for query in saved.tests.queries:
        words = query.text, query.rival, query.category, query.context, query.contrast.before, query.contrast.after
        if not (_are_texts(*words) and query.text.strip() and 0 < query.weight < math.inf):
            raise ValueError("a query lacks its words or its weight")
    for photo in saved.tests.photos:
        if not (isinstance(photo.captions, list) and _are_texts(photo.name, *photo.picture[:2], *photo.captions)):
            raise ValueError("a photo lacks its name or its captions")
    rows = [photo.row for photo in saved.tests.photos if photo.row is not None]
    if any(type(row) is not int or row < 0 for row in [saved.rows, *rows]) or max(rows, default=-1) >= saved.rows:
        raise ValueError("a photo's row is not in its table")
    if not saved.tests.categories:
        raise ValueError("it has no query")
    return saved


def _are_texts(*values: object) -> bool:
    return all(isinstance(value, str) for value in values)
