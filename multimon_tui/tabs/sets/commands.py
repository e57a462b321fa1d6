"""The commands of the Sets tool."""

from pathlib import Path
from typing import Any

import click

from multimon_core.api import Multimon, Result
from multimon_core.sets.downstream import describe_sets, downstream_rates, picture_sets
from multimon_core.sets.queries import CONTAMINATION, PICTURES, SCORECARD, TOOL
from multimon_core.store.groups import find_group, remove_group
from multimon_tui.figures import rate_with_evidence
from multimon_tui.headless import flags as options
from multimon_tui.headless.output import say, say_table
from multimon_tui.headless.views import show_fields, unless_detached
from multimon_tui.tabs.pairs.commands import do
from multimon_tui.tabs.sets import views as scorecards

_COPIES_SHOWN = 10

_training = options.together(
    click.option("--train-embeddings", type=options.FILE, help="A .npy file of the encoder's vectors for --train."),
    click.option("--features", help="What images are compared on: encoder (default), dinov2, or a model's id."),
    options.encoding,
    options.encoder,
    options.detach,
)
_ordering = options.together(
    click.option("--seeds", type=click.IntRange(1, 100), help="Pictures of each text. Default: 2."),
    click.option("--controls", type=click.IntRange(0), help="Control pairs. Default: a quarter as many, from 10."),
)


def _show_copies(copies: list[Result]) -> None:
    if copies:
        rows = ((c["id"], c.get("text") or c["image"], c.get("source_text") or c["source"]) for c in copies)
        say_table(("id", "copy", "source"), list(rows)[:_COPIES_SHOWN])
    if len(copies) > _COPIES_SHOWN:
        say(f"`multimon sets list source:copy` lists all {len(copies):,}.")


@unless_detached
def show_sets(result: Result) -> None:
    if cards := [one for one in result["sets"] if one.get("kind") == SCORECARD]:
        for line in scorecards.scorecard_lines(cards):
            say(line.plain)
    for one in result["sets"]:
        if one.get("kind") == CONTAMINATION:
            say(f"{one['name']}: {one['description']} {rate_with_evidence(one)}")
        elif one.get("kind", PICTURES) == PICTURES:
            say_table(*scorecards.downstream_table(one))
            say(scorecards.DOWNSTREAM_NOTE)
    _show_copies([copy for card in cards for copy in card.get("copies", ())])
    if not result["sets"]:
        say("No set yet. `multimon imageset FOLDER --reference FOLDER` scores one.")


@unless_detached
def show_contamination(result: Result) -> None:
    _show_copies(result["copies"])
    say(f"{result['description']} {rate_with_evidence(result)}")


def show_cases(result: Result) -> None:
    def row(case: Result) -> tuple[object, ...]:
        label = case["label"] or (f"{case['guess']}?" if case.get("guess") else "")
        texts = (case[name] for name in ("prompt", "text", "text_a", "text_b") if name in case)
        return case["id"], case["kind"], label, case["image"], " ↔ ".join(texts)

    say_table(("id", "kind", "label", "image", "text"), map(row, result["cases"]))


@click.command()
@click.argument("generated", nargs=-1, required=True, type=options.FILE)
@click.option("--reference", "real", metavar="SET", type=options.FILE, help="Real images, for quality and variety.")
@click.option("--train", metavar="SET", type=options.FILE, help="Training images, in which to look for copies.")
@click.option("--column", help="The column that holds the prompts.")
@click.option("--inception", help="FID's weights: auto (if they are here), download, none, or their file.")
@click.option("--clip", help="CLIP ViT-B/32 for CLIPScore: an id or folder, or none.")
@click.option("--top", type=click.IntRange(0), help="How many of the worst images --json lists. Default: 50.")
@click.option(
    "--embeddings", "set_embeddings", multiple=True, type=options.FILE, help="The encoder's vectors, once for each set."
)
@click.option("--reference-embeddings", type=options.FILE, help="A .npy file of the encoder's vectors for --reference.")
@_training
@options.headless(show_sets)
def imageset(multimon: Multimon, real: str | None = None, **arguments: Any) -> Result:
    """Score generated images: quality, variety, prompt and originality.

    A set is a folder, a table with image and prompt, or a .npy file of features. Several are compared side by side.
    """
    return do(multimon, "imageset", reference=real, **arguments)


@click.command()
@click.argument("benchmark", type=options.FILE)
@click.option("--train", required=True, metavar="SET", type=options.FILE, help="The training images or texts.")
@click.option("--texts", is_flag=True, help="Compare texts, as is done for .txt files and with --column.")
@click.option("--column", help="The column that holds the texts.")
@click.option("--train-column", help="The same for --train, if it differs.")
@click.option("--embeddings", type=options.FILE, help="A .npy file of the encoder's vectors for the benchmark.")
@_training
@options.headless(show_contamination)
def contamination(multimon: Multimon, **arguments: Any) -> Result:
    """Find a benchmark's images or texts in a training set."""
    return do(multimon, "contamination", **arguments)


@click.group()
def sets() -> None:
    """Show, list and export what `imageset`, `contamination` and `pictures` have stored."""


@sets.command()
@click.argument("names", metavar="[SET]...", nargs=-1)
@options.headless(show_sets)
def findings(multimon: Multimon, names: tuple[str, ...] = ()) -> Result:
    """Show sets side by side: those named, or all."""
    wanted = {group.parent or group.id for group in (find_group(multimon.session, TOOL, name) for name in names)}
    return {"sets": [one for one in describe_sets(multimon.session) if one["id"] in wanted or not names]}


@sets.command("list")
@options.filtered
@options.headless(show_cases)
def list_command(multimon: Multimon, query: tuple[str, ...] = (), limit: int | None = None) -> Result:
    """List cases, the worst first. A filter reads like: source:copy label:none."""
    return {"cases": multimon.set_cases(" ".join(query), limit)}


@sets.command()
@click.argument("name", metavar="SET")
@options.headless(show_fields)
def remove(multimon: Multimon, name: str) -> Result:
    """Put a set out of sight. `multimon undo` brings it back."""
    group = find_group(multimon.session, TOOL, name)
    remove_group(multimon.session, whole := find_group(multimon.session, TOOL, group.parent or group.id))
    return {"removed": whole.name}


@sets.command()
@click.argument("path", metavar="FILE", type=options.FILE)
@click.option("--all", "everything", is_flag=True, help="Every case, flagged or labelled or not.")
@options.headless(show_fields)
def export(multimon: Multimon, path: str, everything: bool) -> Result:
    """Write an HTML report with plots, or the cases as a table."""
    from multimon_core.sets.export import export_sets

    return export_sets(multimon.session, Path(path), everything)


@click.group()
def pictures() -> None:
    """Test whether the kept pairs' failures reach a generator's pictures."""


@pictures.command()
@click.option("--generator", help="A diffusers pipeline by id or folder, or openai:MODEL.")
@click.option("--generator-url", help="The server of an openai: generator. Its key goes in MULTIMON_GENERATOR_KEY.")
@click.option("--steps", type=click.IntRange(1), help="Denoising steps. Default: the generator's.")
@click.option("--guidance", type=click.FloatRange(0), help="The guidance scale. Default: the generator's.")
@click.option("--size", type=click.IntRange(8, 4096), help="A picture's side in pixels. Default: the generator's.")
@click.option("--out", type=options.FILE, help="The pictures' folder. Default: beside the database.")
@options.together(_ordering, options.detach)
@options.headless(unless_detached(show_fields))
def draw(multimon: Multimon, **arguments: Any) -> Result:
    """Draw both texts of each kept pair from the same seeds. Run again, it draws only what is left."""
    return do(multimon, "pictures-draw", **arguments)


@pictures.command()
@click.argument("out", metavar="FILE", type=options.FILE)
@_ordering
@options.headless(show_fields)
def prompts(multimon: Multimon, **arguments: Any) -> Result:
    """Write a table of prompts, seeds and file names, to draw elsewhere."""
    return multimon.job("pictures-prompts", **arguments)


@pictures.command("import")
@click.argument("table", type=options.FILE)
@click.option("--name", help="The set's name. Default: its folder's or table's.")
@options.together(options.images, options.encoding)
@options.headless(show_fields)
def import_command(multimon: Multimon, **arguments: Any) -> Result:
    """Take in pictures that were drawn elsewhere, from that table or from an exported .txt list."""
    return multimon.job("pictures-import", **arguments)


@pictures.command()
@options.together(options.helper, options.prompts, options.detach)
@options.headless(show_sets)
def guess(multimon: Multimon, **arguments: Any) -> Result:
    """Have a vision-language model guess which text each picture shows."""
    return do(multimon, "pictures-guess", **arguments)


@pictures.command()
@options.headless(show_sets)
def rate(multimon: Multimon) -> Result:
    """Show how often the pictures fail, by category and beside the controls."""
    return {"sets": [downstream_rates(multimon.session, whole) for whole in picture_sets(multimon.session)]}


COMMANDS = (imageset, contamination, sets, pictures)
