"""The commands of the Images tool."""

from pathlib import Path
from typing import Any

import click

from multimon_core.api import Multimon, Result
from multimon_core.images import topics as stored
from multimon_tui.headless import flags as options
from multimon_tui.headless.views import show_fields, show_job
from multimon_tui.tabs.images.views import (
    show_finetuning,
    show_index,
    show_simulation,
    show_suggestions,
    show_tests,
    show_topics,
)
from multimon_tui.tabs.pairs.commands import do

_model = options.together(
    options.model,
    click.option("--classes", help="The classes of a zero-shot classifier, separated by commas."),
    click.option("--question", help="What a captioner is asked."),
)
_expected = click.option("--expected", help="The class that the topic's images belong to, by name or number.")
_count = click.option("--count", type=click.IntRange(1), help="How many images.")
_topics = click.option("--topic", multiple=True, help="Only this topic and its subtopics. May be repeated.")


@click.group()
def images() -> None:
    """Find the kinds of image on which a vision model fails, and fix them.

    Here --model may also be python:FILE.py:FUNCTION.
    """


@images.command()
@click.argument("pool", nargs=-1, required=True, type=options.FILE)
@click.option("--embeddings", type=options.FILE, help="A .npy file of the encoder's vectors, one row per image.")
@options.together(options.reading, options.encoder, options.detach)
@options.headless(show_index)
def index(multimon: Multimon, **arguments: Any) -> Result:
    """Make folders, tables or WebDataset shards the session's pool."""
    return do(multimon, "images-index", **arguments)


@images.command("round")
@click.argument("topic")
@options.together(_expected, _count, _model)
@options.headless(show_tests)
def round_command(multimon: Multimon, **arguments: Any) -> Result:
    """Bring a topic the images most likely to fail. `multimon label fail ID...` labels them."""
    return multimon.job("images-round", **arguments)


@images.command()
@click.argument("topic")
@options.together(_expected, _count, _model)
@options.headless(show_tests)
def sample(multimon: Multimon, **arguments: Any) -> Result:
    """Draw a topic's images at random, for an honest rate."""
    return multimon.job("images-sample", **arguments)


@images.command("list")
@options.filtered
@options.headless(show_tests)
def list_command(multimon: Multimon, query: tuple[str, ...] = (), limit: int | None = None) -> Result:
    """List tested images. A filter reads like: label:fail 'confidence>0.9'."""
    return {"tests": multimon.images(" ".join(query), limit)}


@images.command()
@click.argument("words", metavar="[add PATH | rename TOPIC PATH | remove TOPIC]", nargs=-1)
@_expected
@options.headless(show_topics)
def topics(multimon: Multimon, words: tuple[str, ...] = (), expected: str | None = None) -> Result:
    """List the tree of topics, or change it. Adding a topic that exists sets its class."""
    session = multimon.session
    match words:
        case [] | ["list"]:
            pass
        case ["add", path]:
            stored.ensure_topic(session, path, expected)
        case ["rename", name, path]:
            topic = stored.find_topic(session, name)
            stored.change_topic(session, topic, path, topic.expected if expected is None else expected)
        case ["remove", name]:
            stored.remove_topic(session, stored.find_topic(session, name))
        case _:
            raise click.UsageError(f"Cannot do `images topics {' '.join(words)}`.")
    return {"topics": multimon.topics()}


@images.command()
@click.argument("topic")
@options.language_model
@options.headless(show_suggestions)
def suggest(multimon: Multimon, **arguments: Any) -> Result:
    """Suggest subtopics, each with its count of matching images."""
    return multimon.job("images-suggest", **arguments)


@images.command()
@click.option("--budget", type=click.IntRange(1), help="Labels for each class. Default: 100.")
@click.option("--signals", is_flag=True, help="Also run with each signal alone, and with each left out.")
@_model
@options.headless(show_simulation)
def simulate(multimon: Multimon, **arguments: Any) -> Result:
    """Count the failures that the loop finds, with the pool's true labels as the analyst."""
    return multimon.job("images-simulate", **arguments)


@images.command()
@click.option("--out", required=True, type=options.FILE, help="A new folder for the trained model.")
@click.option("--epochs", type=click.IntRange(1), help="Default: 5.")
@click.option("--rate", type=click.FloatRange(0, 1, min_open=True), help="The learning rate. Default: 1e-5.")
@click.option(
    "--judged", type=click.IntRange(0), help="The most images in a held-out group from the pool. Default: 2,000."
)
@options.together(_topics, _model, options.detach)
@options.headless(show_finetuning)
def finetune(multimon: Multimon, **arguments: Any) -> Result:
    """Train a classifier on the labelled images, and report before and after. Other topics serve as controls."""
    return do(multimon, "images-finetune", **arguments)


@images.command("blind-pairs")
@click.option("--threshold", type=options.COSINE, help="The encoder's least cosine. Default: 0.95.")
@click.option("--below", type=options.COSINE, help="The reference's cosine lies below this. Default: 0.6.")
@click.option("--top", type=click.IntRange(1), help="How many pairs to find. Default: 150.")
@click.option("--image-reference", help="The model that tells them apart. Default: facebook/dinov2-small.")
@options.together(options.helper, options.engine, options.detach)
@options.headless(show_job)
def blind_pairs(multimon: Multimon, **arguments: Any) -> Result:
    """Find images that the encoder confuses. They are triaged in the Pairs tab."""
    return do(multimon, "blind-pairs", **arguments)


@images.command()
@click.argument("path", metavar="FOLDER|FILE.html|FILE.csv", type=options.FILE)
@click.option("--all", "everything", is_flag=True, help="Every image shown, labelled or not.")
@_topics
@options.headless(show_fields)
def export(multimon: Multimon, path: str, **arguments: Any) -> Result:
    """Write a Hugging Face image folder, a contact sheet, or AdaVision's tree."""
    from multimon_core.images.export import export_images

    return export_images(multimon.session, Path(path), **arguments)


@images.command("import")
@click.argument("table", metavar="TREE", type=options.FILE)
@options.encoding
@options.headless(show_fields)
def import_command(multimon: Multimon, **arguments: Any) -> Result:
    """Take in the topics and labels of an AdaVision tree."""
    return multimon.job("images-import", **arguments)


COMMANDS = (images,)
