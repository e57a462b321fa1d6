"""Commands for texts and vectors, short of pairs."""

from typing import Any

import click

from multimon_core.api import Multimon, Result
from multimon_tui.headless import flags as options
from multimon_tui.headless.output import TerminalProgress, print_json, say
from multimon_tui.headless.views import show_fields


@click.command("corpus")
@options.corpus
@options.common
def corpus_command(corpus: tuple[str, ...], column: str | None, encoding: str | None, as_json: bool, **_: Any) -> None:
    """Print the distinct texts that a scrape would use. Loads no model."""
    from multimon_core.readers.corpus import read_corpus

    with TerminalProgress() as progress:
        read = read_corpus(corpus, column, encoding or "utf-8", progress)
    if as_json:
        print_json({"texts": list(read.texts), "records": len(read.records)})
    else:
        for text in read.texts:
            say(text)


@click.command()
@options.corpus
@click.option("--out", required=True, type=options.FILE, help="The .npy file to write.")
@click.option("--cache/--no-cache", default=True, help="Whether to use the cache of vectors.")
@options.encoder
@options.headless(show_fields)
def embed(multimon: Multimon, **arguments: Any) -> Result:
    """Write one unit vector for each record."""
    return multimon.job("embed", **arguments)


@click.command()
@click.argument("vectors", type=options.FILE)
@click.option("--threshold", type=options.COSINE, default=0.9, show_default=True, help="The least cosine.")
@options.engine
@click.option("--out", type=options.FILE, help="A .npy file for the rows (i, j), closest first.")
@click.option("--limit", type=click.IntRange(1), help="How many of the closest pairs to keep. Default: 20,000,000.")
@click.option("--cache/--no-cache", default=True, help="Whether to keep hnswlib's index for the next search.")
@options.headless(show_fields)
def search(multimon: Multimon, **arguments: Any) -> Result:
    """Count the pairs of rows in a .npy file at or above a cosine."""
    return multimon.job("search", **arguments)


COMMANDS = (corpus_command, embed, search)
