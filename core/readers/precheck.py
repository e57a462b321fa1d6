"""A quick check of a job's files, so that a bad one is refused before a worker starts.

Only the start of a large file is read, and nothing of a folder or of a large JSON document, which could take minutes.
"""

import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from multimon_core.errors import InputError
from multimon_core.progress import SILENT
from multimon_core.readers.captions import each_caption
from multimon_core.readers.files import ending
from multimon_core.readers.kinds import CAPTIONS, OBJECTS, QUERIES
from multimon_core.readers.pool import read_pool
from multimon_core.readers.tables import TABLE_ENDINGS, read_table
from multimon_core.readers.texts import TextChoice, texts_of

_RECORDS = 20_000
_LARGEST_DOCUMENT = 30_000_000


def is_quick(path: Path) -> bool:
    return path.is_file() and (ending(path) not in (".json", ".xlsx") or path.stat().st_size < _LARGEST_DOCUMENT)


def precheck_corpus(args: Any) -> None:
    choice, paths = TextChoice(args.column or (), args.join, args.lines), list(map(Path, args.corpus))
    files = [texts_of(path, choice, args.reading, SILENT) for path in paths if is_quick(path)]
    firsts = [_start_of(text for block in blocks for text in block.texts) for blocks in files]
    if len(firsts) == len(paths) and not any(len(own) == _RECORDS or any(own) for own in firsts):
        raise InputError(
            f"The corpus {', '.join(args.corpus)} is empty: it holds no texts. Check the file and its column."
        )


def precheck_captions(args: Any) -> None:
    """With the other tables that such a job may take."""
    if is_quick(path := Path(args.table)) and not _start_of(each_caption(path, args.column, args.reading)):
        raise InputError(f"{path} holds no captions. Check the file.")
    for argument, kind in (("references", CAPTIONS), ("objects", OBJECTS), ("queries", QUERIES)):
        path = Path(getattr(args, argument, None) or "")
        if is_quick(path) and ending(path) in TABLE_ENDINGS:
            _start_of(read_table(path, kind, args.reading))


def precheck_pool(args: Any, with_ids: bool = False) -> None:
    _start_of(
        read_pool([source for source in args.pool if is_quick(Path(source))], args.column, args.reading, with_ids)
    )


def _start_of(records: Iterable[Any]) -> list[Any]:
    return list(itertools.islice(records, _RECORDS))
