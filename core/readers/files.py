"""From a path to lines of text, within limits."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import webencodings

from multimon_core.errors import InputError

MAX_LINE_CHARACTERS = 1_000_000
MAX_DOCUMENT_CHARACTERS = 500_000_000
_CHUNK_BYTES = 1 << 18


def ending(path: Path) -> str:
    """The format's ending in lower case, looking through `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def opened(path: Path) -> Iterator[io.BufferedIOBase]:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            yield stream
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Name the files in it, such as {path}/*.txt.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is not a whole gzip file ({error}). Copy or download it again.") from None
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror or error}. Check the file and its permissions."
        ) from None


def _chunks(path: Path, encoding: str) -> Iterator[str]:
    if webencodings.lookup(encoding) is None:
        raise InputError(f"There is no encoding {encoding}. Try utf-8, windows-1252, utf-16le or shift_jis.")
    advice = "Save it as UTF-8, or name its encoding, such as --encoding windows-1252."
    with opened(path) as stream:
        try:
            # A byte-order mark overrides `encoding`.
            chunks, _ = webencodings.iter_decode(iter(partial(stream.read, _CHUNK_BYTES), b""), encoding, "strict")
            for chunk in chunks:
                if "\0" in chunk:
                    raise InputError(f"{path} holds zero bytes, so it is not {encoding} text.\n{advice}")
                yield chunk
        except UnicodeDecodeError as error:
            near = error.object[max(0, error.start - 20) : error.end + 10]
            raise InputError(f"{path} is not in the encoding {error.encoding} (near {near!r}).\n{advice}") from None


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """Lines with their ends, split at LF, CRLF or CR only."""
    pending = ""
    for chunk in _chunks(path, encoding):
        lines = io.StringIO(pending + chunk, newline="").readlines()
        if max(map(len, lines), default=0) > MAX_LINE_CHARACTERS:
            raise InputError(
                f"{path} has a line of over {MAX_LINE_CHARACTERS:,} characters. Put one record on each line."
            )
        pending = lines.pop() if lines else ""
        yield from lines
    if pending:
        yield pending


def read_document(path: Path, encoding: str) -> str:
    """Counted first, so that refusing one, however well it is compressed, takes no memory."""
    size = 0
    for chunk in _chunks(path, encoding) if path.is_file() else ():
        size += len(chunk)
        if size > MAX_DOCUMENT_CHARACTERS:
            raise InputError(f"{path} has over {MAX_DOCUMENT_CHARACTERS:,} characters. Use JSON Lines or Parquet.")
    return "".join(_chunks(path, encoding))
