"""The main job's demo: find, prove and fix, as a row of jobs that a session can come back to."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from multimon_core.data import SAMPLE_CAPTIONS, TRAFFIC_CAPTIONS
from multimon_core.demos.jobs import EXAMPLE, ExampleArgs
from multimon_core.demos.streets import TABLE, draw_streets
from multimon_core.harm.jobs import HARM, HarmArgs
from multimon_core.jobs import queue
from multimon_core.jobs.arguments import Arguments
from multimon_core.jobs.kinds import JobKind
from multimon_core.pairs.jobs import RUN, RunArgs
from multimon_core.repair.jobs import REPAIR, Method, RepairArgs
from multimon_core.settings import Settings, resolve
from multimon_core.store import jobs
from multimon_core.store.connection import Store
from multimon_core.store.jobs import Job, State
from multimon_core.store.sessions import Key, Session
from multimon_core.text.languages import ENGLISH
from multimon_core.text.strings import digest

DEMO = RunArgs(
    corpus=(str(SAMPLE_CAPTIONS), str(TRAFFIC_CAPTIONS)), steer="cars, cyclists and pedestrians in traffic", count=80
)
# It is several times as quick as the default encoder, on texts and on pictures.
CLIP = "open_clip:ViT-B-32-quickgelu/openai"
_KINDS: tuple[JobKind[Any, Any], ...] = (RUN, HARM, REPAIR, EXAMPLE)


class _Plan(TypedDict):
    # A hash of the arguments and settings that were asked for.
    asked: str
    # The session's last job before it.
    after: int
    # By the kind of job.
    arguments: dict[str, dict[str, Any]]


_PLAN = Key[_Plan]("demo")


class Step(NamedTuple):
    kind: JobKind[Any, Any]
    args: Arguments
    # None until it is queued or begun.
    job: Job | None

    @property
    def result(self) -> Any:
        """None until it is done."""
        return self.job.result if self.job else None


def demo_folder(store: Store) -> Path:
    return Path(f"{store.path}-demo").absolute()


def demo_arguments(given: Mapping[str, Any]) -> RunArgs:
    args = replace(DEMO, **given)
    # Supplied vectors are those of the 800 sample captions.
    return replace(args, corpus=(str(SAMPLE_CAPTIONS),)) if args.embeddings else args


def demo_settings(session: Session, args: RunArgs, flags: Mapping[str, Any]) -> Settings:
    """CLIP and no language model, unless anything names others or the arguments call for them."""
    quick = {}
    if not args.embeddings:
        quick["encoder"] = CLIP
    if not (args.source == "llm" or args.judged or args.max_tokens):
        quick["llm"] = "none"
    users, usual = resolve(), Settings()
    unnamed = {name: value for name, value in quick.items() if getattr(users, name) == getattr(usual, name)}
    return resolve(flags, unnamed | session.settings)


def demo_steps(session: Session) -> list[Step]:
    """Those of the session's last demo. Empty if it has had none."""
    if not (plan := session.get(_PLAN)):
        return []
    since, steps = [job for job in jobs.session_jobs(session) if job.id > plan["after"]], []
    for kind in _KINDS:
        arguments = plan["arguments"][kind.name]
        own = [job for job in since if job.kind == kind.name and job.arguments == arguments]
        steps.append(Step(kind, kind.arguments.from_keywords(arguments), own[-1] if own else None))
    return steps


def steps_to_take(session: Session, args: RunArgs, settings: Settings) -> Iterator[Step]:
    """The same request goes on where it stopped, and another begins afresh.

    The pictures are drawn once the first step is taken or queued, since that needs none.
    """
    queue.mark_interrupted(session.store)
    plan, asked = session.get(_PLAN), _asked(args, settings)
    if not (plan and plan["asked"] == asked and _is_intact(demo_steps(session))):
        _plan_afresh(session, args, asked)
    for place, kind in enumerate(_KINDS):
        if kind is HARM:
            draw_streets(_streets(session.store))
        yield demo_steps(session)[place]


def queue_demo(session: Session, args: RunArgs, flags: Mapping[str, Any], launcher: queue.Launcher) -> None:
    """The worker takes the steps in their order, also with the app closed."""
    settings = demo_settings(session, args, flags)
    for kind, own_args, job in steps_to_take(session, args, settings):
        if job is None:
            queue.create_job(session, kind, own_args, settings)
        elif queue.is_stranded(session.store, job) if job.active else job.state != State.DONE:
            queue.resume(session.store, job.id, {kind.name: kind}, flags)
        launcher.ensure()


def _asked(args: RunArgs, settings: Settings) -> str:
    """The first step settles the models that were left to the language, which makes no other request."""
    named = asdict(settings.suited_to(settings.language or ENGLISH))
    deciding = {name: named.get(name) for name in (*RUN.settings, "seed", "precision")}
    return digest(json.dumps([asdict(args.portable()), deciding]))


def _is_intact(steps: list[Step]) -> bool:
    """A copy of a session has no jobs, and the demo's folder may have been deleted."""
    written = [target.path for step in steps if step.result for target in step.args.targets()]
    return steps[0].job is not None and all(path.exists() for path in written)


def _streets(store: Store) -> Path:
    return demo_folder(store) / "streets"


def _plan_afresh(session: Session, args: RunArgs, asked: str) -> None:
    store = session.store
    RUN.precheck_files(args)
    table = str(_streets(store) / TABLE)
    with store.write():
        for step in demo_steps(session):
            if step.job and step.job.active:
                queue.cancel(store, step.job.id)
        folders = (demo_folder(store) / f"repaired-{session.id}-{number}" for number in count(1))
        out = str(next(folder for folder in folders if not folder.exists()))
        every = (
            args,
            HarmArgs(table=table, objects=table),
            RepairArgs(table=table, objects=table, method=Method.QUERIES, out=out),
            ExampleArgs(repair=out, out=f"{out}-held-out.jsonl"),
        )
        arguments = {kind.name: asdict(one.portable()) for kind, one in zip(_KINDS, every, strict=True)}
        after = max((job.id for job in jobs.session_jobs(session, 1)), default=0)
        session.set(_PLAN, _Plan(asked=asked, after=after, arguments=arguments))
