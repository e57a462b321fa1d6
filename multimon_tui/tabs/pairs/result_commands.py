"""Commands that hand results on, and put them to the test."""

from typing import Any

import click

from multimon_core.api import Multimon, Result
from multimon_core.pairs.export import FORMATS
from multimon_tui.figures import comparison_note, comparison_table, counted, rate_with_evidence
from multimon_tui.headless import flags as options
from multimon_tui.headless.output import say, say_table
from multimon_tui.headless.views import show_fields


def _show_export(result: Result) -> None:
    say(f"Wrote {counted(result['written'], 'pair')}: {', '.join(result['files'])}")
    if not result["written"]:
        say("Only kept pairs are exported. Label some with `multimon label keep ID...`, or add --all.")


def _show_check(result: Result) -> None:
    say_table(
        ("category", "still failing"),
        [(category["name"], rate_with_evidence(category)) for category in result["categories"]],
    )
    verdict = (
        ""
        if result["max_rate"] is None
        else f", {'within' if result['passed'] else 'above'} the limit of {result['max_rate']:.0%}"
    )
    say(f"{result['encoder']} fails on {rate_with_evidence(result)}{verdict}.")
    if result["percentile"] is None:
        say(
            f"A pair fails from a cosine of {result['min_similarity']:g}. "
            "For an encoder of another family, whose cosines run otherwise, add --percentile 0.1."
        )


def _show_comparison(result: Result) -> None:
    say_table(*comparison_table(result))
    say(comparison_note(result))


@click.command(epilog="\b\n" + "\n".join(f"{ending:9} {meaning}" for ending, meaning in FORMATS.items()))
@click.argument("file", type=options.FILE)
@click.option("--all", "everything", is_flag=True, help="Every pair, not only the kept ones.")
@options.headless(_show_export)
def export(multimon: Multimon, file: str, everything: bool) -> Result:
    """Write the kept pairs, with a manifest. The ending picks the format."""
    return multimon.export(file, everything)


@click.command()
@click.argument("exported", metavar="SET", type=options.FILE)
@click.option("--max-rate", type=options.FRACTION, help="Exit with status 1 if more than this share still fails.")
@click.option(
    "--percentile", type=options.FRACTION, help="Judge by this percentile of true paraphrases, not by a raw cosine."
)
@options.together(options.encoding, options.scoring)
@options.headless(_show_check)
def check(multimon: Multimon, exported: str, **arguments: Any) -> Result:
    """Score an exported set again, as a regression test."""
    return multimon.check(exported, **arguments)


@click.command()
@click.option(
    "--encoder",
    "encoders",
    multiple=True,
    required=True,
    help="An encoder to compare. Repeat it; one alone meets the session's.",
)
@click.option(
    "--percentile",
    type=options.FRACTION,
    help="A pair fails from this percentile of true paraphrases up. Default: 0.1.",
)
@options.headless(_show_comparison)
def compare(multimon: Multimon, encoders: tuple[str, ...], **arguments: Any) -> Result:
    """Compare encoders on the session's categories, with calibrated rates."""
    return multimon.compare(*encoders, **arguments)


@click.command()
@click.argument("paraphrases", required=False, type=options.FILE)
@options.together(options.encoding, options.encoder)
@options.headless(show_fields)
def calibrate(multimon: Multimon, **arguments: Any) -> Result:
    """Place cosines among true paraphrases: bundled ones, or your table."""
    return multimon.calibrate(**arguments)


COMMANDS = (export, check, compare, calibrate)
