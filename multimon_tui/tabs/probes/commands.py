"""The commands of the Probes tool."""

from pathlib import Path
from typing import Any

import click

from multimon_core.api import Multimon, Result
from multimon_core.probes.pope_files import SAMPLINGS
from multimon_core.probes.queries import TOOL
from multimon_core.text.strings import shortened
from multimon_core.text.yes_no import PARSERS
from multimon_tui.headless import flags as options
from multimon_tui.headless.output import say_table
from multimon_tui.headless.views import show_fields, tables_view
from multimon_tui.tabs.pairs.commands import do
from multimon_tui.tabs.probes import views as scores

show_pope, show_mmmu = tables_view(scores.pope_tables), tables_view(scores.mmmu_tables)
_questions = click.argument("questions", type=options.FILE)
_parser = click.option("--parser", type=click.Choice(list(PARSERS)), help="How answers are read. Default: strict.")
_asking = options.together(
    _questions,
    click.option("--out", type=options.FILE, help="A file for the answers."),
    options.images, options.model, options.prompts, options.encoding, options.detach,
)  # fmt: skip
_beside_outputs = options.together(
    click.option("--answers", type=options.FILE, help="The key, where the outputs lack it."),
    click.option("--questions", type=options.FILE, help="The questions, for their texts, images and image types."),
    options.images,
    options.encoding,
)


@click.group()
def pope() -> None:
    """Ask a model whether objects are in images."""


@pope.command()
@click.argument("objects", type=options.FILE)
@click.option("--out", required=True, type=options.FILE, help="The file of questions to write.")
@click.option("--sampling", multiple=True, type=click.Choice(SAMPLINGS), help="May be repeated. Default: all three.")
@click.option("--count", type=click.IntRange(0), help="How many images; 0 for all. Default: 500.")
@click.option("--per-image", type=click.IntRange(1), help="Present objects, and as many absent ones. Default: 3.")
@options.together(options.detector, options.encoding)
@options.headless(show_fields)
def build(multimon: Multimon, **arguments: Any) -> Result:
    """Build questions from COCO instances, object lists, or a folder of images and a detector."""
    return multimon.job("pope-build", **arguments)


@pope.command("ask")
@options.together(_asking, _parser)
@options.headless(show_pope)
def ask_pope(multimon: Multimon, **arguments: Any) -> Result:
    """Put the questions to a model, and score it. Run again, it asks only what is left."""
    return do(multimon, "pope-ask", **arguments)


@pope.command("score")
@_questions
@click.argument("answers", type=options.FILE)
@options.together(_parser, options.images, options.encoding)
@options.headless(show_pope)
def score_pope(multimon: Multimon, **arguments: Any) -> Result:
    """Score answers that were given elsewhere."""
    return multimon.job("pope-score", **arguments)


@click.group()
def mmmu() -> None:
    """Ask, score and explain exam questions about images."""


@mmmu.command("ask")
@_asking
@click.option("--max-tokens", type=click.IntRange(1), help="The longest response. Default: 1,024, or 32 on a CPU.")
@options.headless(show_mmmu)
def ask_mmmu(multimon: Multimon, **arguments: Any) -> Result:
    """Put the questions to a model, and score it. Run again, it asks only what is left."""
    return do(multimon, "mmmu-ask", **arguments)


@mmmu.command("score")
@click.argument("outputs", nargs=-1, required=True, type=options.FILE)
@_beside_outputs
@options.headless(show_mmmu)
def score_mmmu(multimon: Multimon, **arguments: Any) -> Result:
    """Score files or folders of outputs, by subject and image type."""
    return multimon.job("mmmu-score", **arguments)


@mmmu.command()
@click.argument("outputs", nargs=-1, type=options.FILE)
@click.option("--set", "set_id", help="A set in the session, in place of outputs. Default: the newest.")
@click.option("--limit", type=click.IntRange(0), help="Explain a random sample of this many errors.")
@click.option("--retest/--no-retest", default=None, help="Ask the model again without the image. Default: if possible.")
@options.together(_beside_outputs, options.model, options.vlm, options.language_model, options.detach)
@options.headless(tables_view(scores.explanation_tables))
def explain(multimon: Multimon, **arguments: Any) -> Result:
    """Sort errors into perception, knowledge, reasoning and other."""
    return do(multimon, "mmmu-explain", **arguments)


def show_sets(result: Result) -> None:
    rows = (
        (s["id"], s["kind"], f"{s['scores']['accuracy']:.1%}" if "scores" in s else "unfinished", s["name"])
        for s in result["sets"]
    )
    say_table(("id", "kind", "accuracy", "set"), rows)


def _ending(response: str) -> str:
    """A long response gives its answer last."""
    return response if len(response) <= 40 else "…" + response[-39:]


def show_probes(result: Result) -> None:
    rows = (
        (
            p["id"], p["label"] or (f"{p['guess']}?" if p["guess"] else ""),
            shortened(p["question"] or p["question_id"], 50), " or ".join(p["truth"]), _ending(p["response"] or ""),
        )
        for p in result["probes"]
    )  # fmt: skip
    say_table(("id", "label", "question", "right", "response"), rows)


@click.group()
def probes() -> None:
    """List and export what `pope` and `mmmu` have stored."""


@probes.command()
@options.headless(show_sets)
def findings(multimon: Multimon) -> Result:
    """List the sets of questions, with their scores."""
    return {"sets": multimon.findings(TOOL)}


@probes.command("list")
@options.filtered
@options.headless(show_probes)
def list_command(multimon: Multimon, query: tuple[str, ...] = (), limit: int | None = None) -> Result:
    """List wrong answers. A filter reads like: adversarial guess:perception."""
    return {"probes": multimon.probes(" ".join(query), limit)}


@probes.command()
@click.argument("path", metavar="FILE", type=options.FILE)
@click.option("--all", "everything", is_flag=True, help="Every question, right or wrong.")
@options.headless(show_fields)
def export(multimon: Multimon, path: str, everything: bool) -> Result:
    """Write the failures that you confirmed."""
    from multimon_core.probes.export import export_probes

    return export_probes(multimon.session, Path(path), everything)


COMMANDS = (pope, mmmu, probes)
