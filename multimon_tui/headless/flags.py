"""The options that commands share, and the frame that every command runs in."""

import functools
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, redirect_stdout
from typing import Any

import click

from multimon_core.api import Multimon, Result
from multimon_core.settings import NAMES, PRESETS, RULES
from multimon_tui.headless.output import TerminalProgress, print_result

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
FRACTION = click.FloatRange(0, 1)
COSINE = click.FloatRange(-1, 1)
FILE = click.Path(readable=False)


def together(*decorators: Decorator) -> Decorator:
    return lambda function: functools.reduce(lambda inner, decorate: decorate(inner), reversed(decorators), function)


common = together(
    click.option("--db", type=FILE, help="The database file (or MULTIMON_DB)."),
    click.option("--session", help="A session's name. A new name creates one; the default is the last one used."),
    click.option("--device", help="auto, cpu, cuda (every GPU), cuda:N or mps."),
    click.option("--ray", metavar="ADDRESS", help="A Ray cluster to encode, search and verify on, as HOST:PORT."),
    click.option("--seed", type=int, help="The seed of every random choice."),
    click.option("--json", "as_json", is_flag=True, help="Print exactly one JSON object."),
)
encoding = click.option(
    "--encoding", help="The files' encoding, such as windows-1252. Default: UTF-8, or what a byte-order mark says."
)
reading = together(click.option("--column", help="The column that holds the texts."), encoding)
corpus = together(click.argument("corpus", nargs=-1, required=True, type=FILE), reading)
preset = click.option("--preset", type=click.Choice(list(PRESETS)), help="`paper`: the published models and rule.")
encoder = together(
    click.option("--encoder", help="A Hugging Face id or folder, or open_clip:ARCH/TAG_OR_CHECKPOINT."), preset
)
judging = together(
    click.option("--verifier", help="An NLI cross-encoder."),
    click.option("--reference", help="The sentence encoder for topics, groups and the paper's rule."),
    click.option("--min-similarity", type=COSINE, help="A failure's least cosine. Default: 0.88."),
    click.option("--min-different", type=FRACTION, help="A failure's `different` lies above this. Default: 0.5."),
)
scoring = together(encoder, judging)
prompts = click.option("--prompts", type=FILE, help="A folder of prompt templates that override the bundled ones.")
llm_url = click.option("--llm-url", help="A server that speaks OpenAI's protocol. Its key goes in MULTIMON_LLM_KEY.")
model = together(
    click.option("--model", help="The model under test: an id or folder, or openai:MODEL."),
    click.option("--model-url", help="The server of an openai: model. Its key goes in MULTIMON_MODEL_KEY."),
)
vlm = click.option("--vlm", help="A vision-language model that helps: an id or folder, openai:MODEL, auto or none.")
helper = together(vlm, llm_url)
detector = click.option("--detector", help="An object detector, or none. Default: facebook/detr-resnet-50.")
images = click.option("--images", type=FILE, help="The images' folder. Default: paths start from the table's.")
filtered = together(
    click.argument("query", metavar="[FILTER]...", nargs=-1),
    click.option("--limit", type=click.IntRange(0), help="List at most this many."),
)
language_model = together(
    click.option("--llm", help="local:ID, openai:MODEL or none. Default: a local model that suits the device."),
    llm_url,
    prompts,
)
engine = click.option(
    "--engine", type=click.Choice(["auto", "exact", "hnsw"]), help="The search engine. Default: auto."
)
steer = click.option("--steer", help="A subdomain, such as 'self-driving cars'.")
scraping = together(
    click.option("--embeddings", type=FILE, help="A .npy file of the encoder's vectors, one row per record."),
    click.option("--threshold", type=COSINE, help="A candidate's least cosine. Default: 0.9."),
    click.option("--top", type=click.IntRange(1), help="How many pairs to confirm. Default: 150."),
    click.option(
        "--rule", type=click.Choice(RULES), help="Who confirms: the verifier (default), or the published rule."
    ),
    engine,
)
steering_controls = together(
    click.option("--avoid", help="Things to leave out, separated by commas."),
    click.option("--stray", type=FRACTION, help="From 0, close to the kept pairs, to 1, far from them. Default: 0.5."),
)
fluency = click.option("--fluency", help="The small model that filters out nonsense, or none.")
generating = together(
    click.option("--count", type=click.IntRange(0), help="How many pairs to try; 0 for no limit. Default: 300."),
    click.option("--max-tokens", type=click.IntRange(0), help="A budget of language-model tokens."),
    click.option("--max-seconds", type=click.FloatRange(0), help="Seconds to spend on writing and scoring."),
    click.option("--source", type=click.Choice(["llm", "edits", "both"]), help="Who writes the pairs. Default: both."),
    click.option("--category", multiple=True, help="Write only for this category, by id or name. May be repeated."),
    steering_controls,
    click.option(
        "--judge/--no-judge", "judged", default=None, help="Ask the language model whether each difference matters."
    ),
    fluency,
)
detach = click.option("--detach", is_flag=True, help="Hand the job to the background worker and return.")


def split_settings(options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The settings among the options that were given, and the rest."""
    given = {name: value for name, value in options.items() if value is not None and value != ()}
    settings = {name: given.pop(name) for name in (*NAMES, "preset") if name in given}
    return settings, given


def quiet_stdout() -> AbstractContextManager[object]:
    """Whatever a library prints must not land in the JSON."""
    return redirect_stdout(sys.stderr)


def headless(show: Callable[[Result], None]) -> Decorator:
    """Give a command the common options and its session. It returns a result, which is printed as JSON or by `show`."""

    def decorate(function: Callable[..., Result]) -> Callable[..., Any]:
        @common
        @functools.wraps(function)
        def command(db: str | None, session: str | None, as_json: bool, **options: Any) -> int:
            settings, arguments = split_settings(options)
            with (
                TerminalProgress() as progress,
                quiet_stdout(),
                Multimon(session, db, progress, **settings) as multimon,
            ):
                result = function(multimon, **arguments)
            print_result(result, as_json, show)
            return 1 if result.get("passed") is False else 0

        return command

    return decorate
