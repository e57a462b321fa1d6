"""`multimon demo`, in the app and headless."""

import time
from collections.abc import Mapping
from typing import Any

import click

from multimon_core.api import Multimon, Result
from multimon_core.demos.jobs import EXAMPLE
from multimon_core.demos.main_job import (
    CLIP,
    DEMO,
    Step,
    demo_arguments,
    demo_folder,
    demo_settings,
    queue_demo,
    steps_to_take,
)
from multimon_core.demos.other_tabs import DEMOS
from multimon_core.errors import InputError
from multimon_core.jobs import queue
from multimon_core.pairs.categories import CategoryKind
from multimon_core.pairs.jobs import RunArgs
from multimon_core.pairs.pair import NAME
from multimon_core.progress import Progress
from multimon_core.store.connection import Store
from multimon_core.store.jobs import State
from multimon_core.store.sessions import DEMO_SESSION, open_session
from multimon_tui.headless import flags
from multimon_tui.headless.commands import JOB_VIEWS, quiet_stdout
from multimon_tui.headless.output import TerminalProgress, print_result
from multimon_tui.tabs.demo import views
from multimon_tui.tabs.demo.screen import IN_VIEW
from multimon_tui.tabs.pairs.launch import APP_FLAGS, has_terminal, run_app

_POLL_SECONDS = 0.5
JOB_VIEWS[EXAMPLE.name] = views.show_example


@click.command(epilog=f"Unless you name others, the encoder is {CLIP}, and edits write the pairs, with --llm none.")
@click.argument("tab", required=False, type=click.Choice([NAME, *DEMOS]))
@click.option(
    "--headless", is_flag=True, help="Print the results instead of opening the app, as is done without a terminal."
)
@flags.together(
    flags.argument_flags(DEMO, without=["corpus", "column", "join", "lines", "encoding", "images"]), APP_FLAGS
)
def demo(
    tab: str | None,
    headless: bool,
    db: str | None,
    session: str | None,
    analyst: str | None,
    as_json: bool,
    **given: Any,
) -> int:
    """Find, prove and fix on bundled captions and drawn pictures, or show another tab at work."""
    settings, arguments = flags.split_settings(given)
    in_the_app = not (headless or as_json) and has_terminal()
    if tab and tab != NAME:
        if arguments:
            raise InputError(f"--{min(arguments).replace('_', '-')} belongs to the demo of {NAME}. Leave it out.")
        session = session or f"{DEMO_SESSION}-{tab}"
        kind, result = _other_tab(tab, db, session, settings)
        if in_the_app:
            return run_app(db, analyst, settings, lambda _: session, tab)
        print_result(result, as_json, JOB_VIEWS[kind])
        return 0
    name, args = session or DEMO_SESSION, demo_arguments(arguments)

    def begin(store: Store) -> str:
        own = open_session(store, name)
        queue_demo(own, args, settings, queue.Launcher(store))
        own.set(IN_VIEW, True)
        return own.name

    if in_the_app:
        return run_app(db, analyst, settings, begin, NAME)
    with _FirstFailure() as progress, quiet_stdout(), Multimon(name, db, progress, **settings) as multimon:
        progress.note(views.ABOUT)
        progress.multimon = multimon
        result = _main_job(multimon, args, settings, progress)
    print_result(result, as_json, views.show_demo)
    return 0


class _FirstFailure(TerminalProgress):
    """It tells of the first pair as soon as that is verified, since the results are printed only at the end."""

    multimon: Multimon | None = None

    def update(self, stage: str, done: int = 0, total: int = 0) -> None:
        super().update(stage, done, total)
        if self.multimon and stage == "verifying" and done:
            for pair in self.multimon.pairs(limit=1):
                self.note(f"Embedded alike (cosine {pair['similarity']:.2f}): {pair['text_a']} ↔ {pair['text_b']}")
                self.multimon = None


def _main_job(multimon: Multimon, args: RunArgs, given: Mapping[str, Any], progress: Progress) -> Result:
    """The fields of `run`, and beside them the results of the later steps."""
    settings = demo_settings(multimon.session, args, given)
    models = {"encoder": settings.encoder, "llm": settings.llm}
    steps = steps_to_take(multimon.session, args, settings)
    found = _take(multimon, next(steps), models, progress)
    if "pairs" not in found:
        # A job's row does not keep them.
        found["pairs"] = [pair for pair in multimon.pairs("show:all") if pair["category"] != CategoryKind.CONTROL]
    later: Result = dict.fromkeys(("harm", "repair", "example"))
    try:
        for field, step in zip(later, steps, strict=True):
            later[field] = _take(multimon, step, models, progress)
    except InputError as error:
        # An encoder of texts alone has failures to find, but cannot search pictures.
        if settings.encoder == CLIP:
            raise
        progress.note(f"The demo ends here. {error}")
    multimon.session.set(IN_VIEW, True)
    return found | later


def _take(multimon: Multimon, step: Step, models: Mapping[str, str], progress: Progress) -> Result:
    """One that the worker has is left to it."""
    if (job := step.job) is None:
        return multimon.job(step.kind.name, **vars(step.args), **models)
    launcher = queue.Launcher(multimon.store)
    while job.active and not queue.is_stranded(multimon.store, job):
        launcher.ensure()
        progress.update(job.stage, job.done, job.total)
        time.sleep(_POLL_SECONDS)
        job = queue.find_job(multimon.store, job.id)
    return dict(job.result or {}) if job.state == State.DONE else multimon.resume(job.id)


def _other_tab(tab: str, db: str | None, session: str, settings: dict[str, Any]) -> tuple[str, Result]:
    """The kind of its last job, and that job's result."""
    with TerminalProgress() as progress, quiet_stdout(), Multimon(session, db, progress, **settings) as multimon:
        progress.note(DEMOS[tab].about)
        steps = DEMOS[tab].prepare(demo_folder(multimon.store), multimon.settings)
        results = [multimon.job(step.kind.name, **step.keywords) for step in steps]
    return steps[-1].kind.name, results[-1]
