"""The commands that search photos, mark the results and keep a query as a test."""

import itertools
from typing import Any

import click

from multimon_core.api import Multimon, Result
from multimon_core.harm.search.mark_queries import Mark
from multimon_core.harm.search.marking import CLEAR, KeptQueryJson
from multimon_core.harm.search.query_jobs import QUERY, FoundPhoto, Ranking, Searched
from multimon_tui.figures import counted, short_name
from multimon_tui.headless import flags
from multimon_tui.headless.commands import ActionGroup, headless, job_command
from multimon_tui.headless.output import say, say_table

_CAPTION_WIDTH = 70


def _heading(ranking: Ranking) -> str:
    searched = f"{counted(ranking['photos'], 'photo')} in {ranking['seconds'] * 1000:.0f} ms"
    return f"“{ranking['text']}” by {short_name(ranking['encoder'])}: {searched}"


def _cells(photo: FoundPhoto | None) -> list[str]:
    return [f"{photo['score']:.3f}", photo["image"], photo["mark"] or ""] if photo else ["", "", ""]


def _show_search(result: Searched) -> None:
    header, beside = ["score", "image", "mark"], result["beside"]
    if beside:
        say(f"A: {_heading(result)}")
        say(f"B: {_heading(beside)}")
        header = ["A", *header[1:], "B", *header[1:]]
        both = itertools.zip_longest(result["results"], beside["results"])
        rows = [[*_cells(first), *_cells(second)] for first, second in both]
    else:
        say(_heading(result))
        header.append("caption")
        rows = [[*_cells(photo), (photo["caption"] or "")[:_CAPTION_WIDTH]] for photo in result["results"]]
    say_table(["", *header], ([rank, *row] for rank, row in enumerate(rows, 1)))


def _show_kept(result: Result) -> None:
    if not result["queries"]:
        return say("No query is kept. `multimon queries keep TEXT` keeps one as a test.")
    rows = [
        [one["text"], len(one["right"]), len(one["wrong"]), "" if one["testable"] else "needs both to be tested"]
        for one in result["queries"]
    ]
    return say_table(["query", "right", "wrong", ""], rows)


def _show_keeping(kept: KeptQueryJson) -> None:
    say(f"Kept “{kept['text']}”, with {len(kept['right']):,} right and {len(kept['wrong']):,} wrong.")
    if kept["testable"]:
        say("`multimon harm TABLE` now tests it.")
    else:
        say("It is tested once it has a right and a wrong photo: `multimon queries mark TEXT right|wrong IMAGE...`.")


@click.group(cls=ActionGroup)
def queries() -> None:
    """Mark a query's results, and keep it as a test."""


@queries.command("list")
@headless(_show_kept)
def list_kept(multimon: Multimon) -> Result:
    """List the kept queries."""
    return {"queries": multimon.kept_queries()}


@queries.command()
@click.argument("text")
@click.argument("mark", type=click.Choice([*map(str, Mark), CLEAR]))
@click.argument("images", metavar="IMAGE...", nargs=-1, required=True)
@flags.analyst
@headless()
def mark(multimon: Multimon, **arguments: Any) -> Result:
    """Mark photos of the table that was last searched as right or wrong for a query."""
    return multimon.mark(**arguments)


@queries.command()
@click.argument("text")
@flags.analyst
@headless(_show_keeping)
def keep(multimon: Multimon, text: str) -> Result:
    """Keep a query, so that `harm` tests it on its marked photos."""
    return multimon.keep_query(text)


@queries.command()
@click.argument("text")
@flags.analyst
@headless()
def drop(multimon: Multimon, text: str) -> Result:
    """Stop testing a query. Its marks stay."""
    return multimon.drop_query(text)


COMMANDS = (job_command(QUERY, _show_search, detach=False), queries)
