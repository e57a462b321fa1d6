"""`compare`, which is two jobs: on the session's pairs or, with --photos, on a search test."""

from typing import Any

import click

from multimon_core.api import Multimon, Result
from multimon_core.config.options import options_of
from multimon_core.errors import InputError
from multimon_core.harm.checks.jobs import COMPARE_PHOTOS, ComparePhotosArgs
from multimon_core.pairs.jobs import COMPARE, CompareArgs
from multimon_tui.headless import flags
from multimon_tui.headless.commands import JOB_VIEWS, headless
from multimon_tui.tabs.harm.compare_views import comparison_sheet
from multimon_tui.tabs.harm.views import show_sheet
from multimon_tui.tabs.pairs.views import show_comparison


def _show(result: Any) -> None:
    if "set" in result:
        show_sheet(comparison_sheet(result))
    else:
        show_comparison(result)


JOB_VIEWS[COMPARE.name] = JOB_VIEWS[COMPARE_PHOTOS.name] = _show


@click.command(help=COMPARE.help)
@flags.argument_flags(CompareArgs)
@click.option("--photos", type=flags.FILE, metavar="TABLE", help=options_of(ComparePhotosArgs)["table"].help)
@flags.argument_flags(ComparePhotosArgs, without=("table", "encoders"))
@headless(_show, COMPARE_PHOTOS.settings, creates=True)
def compare(multimon: Multimon, encoders: tuple[str, ...], **arguments: Any) -> Result:
    if "photos" in arguments and "percentile" in arguments:
        raise InputError("--percentile is for comparing on the session's pairs. Leave it out, or leave out --photos.")
    if "photos" not in arguments and (stray := arguments.keys() - options_of(CompareArgs).keys()):
        raise InputError(f"--{min(stray).replace('_', '-')} is for comparing on photos. Name them with --photos TABLE.")
    return multimon.compare(*encoders, **arguments)
