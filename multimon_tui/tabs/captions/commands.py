"""The commands of the Captions tool."""

from pathlib import Path
from typing import Any

import click

from multimon_core.api import Multimon, Result
from multimon_core.captions.queries import TOOL
from multimon_core.handovers import from_captions as handovers
from multimon_core.store.groups import CONFIRMED, REJECTED, find_group, judge_group
from multimon_tui.headless import flags as options
from multimon_tui.headless.output import say, say_table
from multimon_tui.headless.views import show_fields, tables_view, unless_detached
from multimon_tui.tabs.pairs.commands import do
from multimon_tui.tabs.probes import views as scores
from multimon_tui.tabs.probes.commands import show_pope

_VERDICTS = {"confirm": CONFIRMED, "reject": REJECTED, "clear": None}
_table = options.together(
    click.argument("table", type=options.FILE),
    options.images,
    click.option("--objects", type=options.FILE, help="What each image holds: COCO instances, or a table."),
    click.option("--references", type=options.FILE, help="Trusted captions of the same images."),
    click.option("--synonyms", type=options.FILE, help="Your own vocabulary: a line for each object."),
    options.detector,
    options.reading,
)


@unless_detached
def show_findings(result: Result) -> None:
    for finding in result["findings"]:
        say(f"[{finding['id']}] {finding['description']}" + f" ({finding['verdict']})" * bool(finding["verdict"]))
        for line in (*scores.finding_notes(finding), f"see {', '.join(Path(p).name for p in finding['evidence'][:3])}"):
            say(f"    {line}")
    if "claims" in result:
        say(f"{result['images']:,} images, {result['claims']:,} recurring claims, {result['tested']:,} links tested.")
    say("`multimon` shows the evidence in its Captions tab." if result["findings"] else "No finding.")


def show_cases(result: Result) -> None:
    rows = ((c["id"], c["label"], c["finding"], Path(c["image"]).name, c["sentence"]) for c in result["cases"])
    say_table(("id", "label", "finding", "image", "sentence"), rows)


@click.group()
def captions() -> None:
    """Find what captions say that their images do not show."""


@captions.command()
@click.option("--focus", help="Look only for errors or features near this text, such as 'vehicles, night'.")
@click.option("--min-rate", type=options.FRACTION, help="The least rate of error with the feature. Default: 0.1.")
@click.option("--min-cases", type=click.IntRange(2), help="The fewest images that show it. Default: 4.")
@click.option("--alpha", type=options.FRACTION, help="The chance of any finding where there is none. Default: 0.05.")
@click.option("--top", type=click.IntRange(1), help="The most findings. Default: 10.")
@click.option("--embeddings", type=options.FILE, help="A .npy file of the encoder's image vectors, one per record.")
@options.together(_table, options.helper, options.encoder, options.prompts, options.detach)
@options.headless(show_findings)
def audit(multimon: Multimon, **arguments: Any) -> Result:
    """Find recurring errors, and the visual feature that each goes with."""
    return do(multimon, "captions-audit", **arguments)


@captions.command()
@_table
@options.headless(tables_view(scores.chair_tables))
def chair(multimon: Multimon, **arguments: Any) -> Result:
    """Measure how many of the objects named are not there."""
    return multimon.job("captions-chair", **arguments)


@captions.command()
@click.argument("pool", nargs=-1, required=True, type=options.FILE)
@click.option("--out", required=True, type=options.FILE, help="The table to write.")
@click.option("--question", help="What the model is asked.")
@click.option("--max-tokens", type=click.IntRange(1), help="The longest caption. Default: 120.")
@options.together(options.model, options.reading, options.detach)
@options.headless(unless_detached(show_fields))
def write(multimon: Multimon, **arguments: Any) -> Result:
    """Have a model caption a folder or table of images."""
    return do(multimon, "captions-write", **arguments)


@captions.command()
@click.argument("words", metavar="[confirm|reject|clear ID...]", nargs=-1)
@options.headless(show_findings)
def findings(multimon: Multimon, words: tuple[str, ...] = ()) -> Result:
    """List the findings, or give your verdict on some."""
    if words and (words[0] not in _VERDICTS or len(words) < 2):
        raise click.UsageError(f"Cannot do `captions findings {' '.join(words)}`.")
    for finding in [find_group(multimon.session, TOOL, name) for name in words[1:]]:
        judge_group(multimon.session, finding, _VERDICTS[words[0]])
    return {"findings": multimon.findings(TOOL)}


@captions.command("list")
@options.filtered
@options.headless(show_cases)
def list_command(multimon: Multimon, query: tuple[str, ...] = (), limit: int | None = None) -> Result:
    """List the flagged sentences. `multimon label keep ID...` confirms them."""
    return {"cases": multimon.caption_errors(" ".join(query), limit)}


@captions.command()
@click.argument("path", metavar="FILE", type=options.FILE)
@click.option("--cleaned", is_flag=True, help="Write the data set without those sentences.")
@click.option("--all", "everything", is_flag=True, help="All that is flagged and not rejected, confirmed or not.")
@options.headless(show_fields)
def export(multimon: Multimon, path: str, **arguments: Any) -> Result:
    """Write the confirmed cases, or the data set without them."""
    from multimon_core.captions.export import export_captions

    return export_captions(multimon.session, Path(path), **arguments)


@captions.command()
@click.argument("finding")
@options.together(options.model, options.detach)
@options.headless(show_pope)
def probe(multimon: Multimon, finding: str, detach: bool) -> Result:
    """Ask a model, yes or no, about a finding's error, with the feature and without."""
    found, model = find_group(multimon.session, TOOL, finding), multimon.settings.model
    if not model:
        raise click.UsageError("Name the model to ask with --model.")
    return do(multimon, "probes-ask", detach, set_id=handovers.to_probes(multimon.session, found, model))


@captions.command()
@click.argument("finding")
@options.headless(show_fields)
def topic(multimon: Multimon, finding: str) -> Result:
    """Make a finding's feature a topic of the Images tool."""
    session = multimon.session
    made = handovers.to_topic(session, find_group(session, TOOL, finding))
    if indexing := handovers.pool_to_index(session):
        multimon.job("images-index", **indexing)
    return {"topic": made.name, "id": made.id}


COMMANDS = (captions,)
