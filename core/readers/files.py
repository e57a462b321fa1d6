"""From a path to lines of text, within limits."""

import gzip
import io
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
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


def read_chunks(path: Path, encoding: str) -> Iterator[str]:
    with opened(path) as stream:
        yield from _decoded(iter(partial(stream.read, _CHUNK_BYTES), b""), path, encoding)


def decoded(data: bytes, name: str, encoding: str) -> str:
    return "".join(_decoded([data], name, encoding))


def _decoded(blocks: Iterable[bytes], name: Path | str, encoding: str) -> Iterator[str]:
    if webencodings.lookup(encoding) is None:
        raise InputError(f"There is no encoding {encoding}. Try utf-8, windows-1252, utf-16le or shift_jis.")
    try:
        # A byte-order mark overrides `encoding`.
        for chunk in webencodings.iter_decode(blocks, encoding, "strict")[0]:
            if "\0" in chunk:
                raise InputError(
                    f"{name} holds zero bytes, so it is not {encoding} text.\n"
                    "If it is UTF-16, add --encoding utf-16le. Otherwise remove them, as with `tr -d '\\0'`."
                )
            yield chunk
    except UnicodeDecodeError as error:
        near = error.object[max(0, error.start - 20) : error.end + 10]
        example = "utf-16le" if b"\0" in near else "windows-1252"
        raise InputError(
            f"{name} is not in the encoding {error.encoding} (near {near!r}).\n"
            f"Save it as UTF-8, or name its encoding, such as --encoding {example}."
        ) from None


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """Lines with their ends, split at LF, CRLF or CR only."""
    return chain.from_iterable(read_line_blocks(path, encoding))


def read_line_blocks(path: Path, encoding: str) -> Iterator[list[str]]:
    """The same lines, a few thousand at a time."""
    pending = ""
    for chunk in read_chunks(path, encoding):
        lines = io.StringIO(pending + chunk, newline="").readlines()
        if max(map(len, lines), default=0) > MAX_LINE_CHARACTERS:
            raise InputError(
                f"{path} has a line of over {MAX_LINE_CHARACTERS:,} characters.\n"
                "Put one record on each line. If it is one JSON document, end its name in .json."
            )
        pending = lines.pop() if lines else ""
        yield lines
    if pending:
        yield [pending]


def read_document(path: Path, encoding: str) -> str:
    """Counted first, so that refusing one, however well it is compressed, takes no memory."""

    def within_limit() -> Iterator[str]:
        size = 0
        for chunk in read_chunks(path, encoding):
            size += len(chunk)
            if size > MAX_DOCUMENT_CHARACTERS:
                raise InputError(f"{path} has over {MAX_DOCUMENT_CHARACTERS:,} characters. Use JSON Lines or Parquet.")
            yield chunk

    # A pipe can be read only once.
    for _ in within_limit() if path.is_file() else ():
        pass
    return "".join(within_limit())
