"""How long a job's current stage will still take, once its pace is known."""

from dataclasses import dataclass, field
from itertools import pairwise

# Reports this close together are one step: a batch may report each of its items when it ends.
_STEP_SECONDS = 1.0
# The evidence that an estimate needs, not counting the first step.
_FEWEST_STEPS, _FEWEST_SECONDS = 2, 3.0
_STEPS_KEPT = 300
# A stage that has been silent for this many times its longest step has lost its pace.
_STALL_FACTOR, _SHORTEST_STALL = 3, 10.0


@dataclass
class _Step:
    first_report: float
    last_report: float
    done: int


@dataclass
class _Stage:
    done: int = 0
    total: int = 0
    steps: list[_Step] = field(default_factory=list)


class TimeLeft:
    """The pace is measured from the end of a stage's first step, which often loads a model. Times are in seconds."""

    def __init__(self) -> None:
        # A stage may be interrupted by others, and goes on where it was.
        self._stages: dict[str, _Stage] = {}
        self._current = _Stage()

    def record(self, now: float, name: str, done: int, total: int) -> None:
        stage = self._stages.get(name)
        if stage is None or total != stage.total or done < stage.done:
            stage = self._stages[name] = _Stage(done, total)
        if done > stage.done:
            if stage.steps and now - stage.steps[-1].first_report < _STEP_SECONDS:
                stage.steps[-1].last_report, stage.steps[-1].done = now, done
            else:
                stage.steps = [*stage.steps[-_STEPS_KEPT:], _Step(now, now, done)]
            stage.done = done
        self._current = stage

    def estimate(self, now: float) -> float | None:
        """None until there is evidence. This changes nothing, so the thread that draws a bar may call it."""
        stage = self._current
        # The latest step counts once it is sure that no more of its items are coming.
        steps = [step for step in stage.steps if now - step.first_report >= _STEP_SECONDS]
        lengths = [later.last_report - earlier.last_report for earlier, later in pairwise(steps)]
        if stage.done >= stage.total or len(lengths) < _FEWEST_STEPS or sum(lengths) < _FEWEST_SECONDS:
            return None
        silence = now - stage.steps[-1].last_report
        if silence > max(_SHORTEST_STALL, _STALL_FACTOR * max(lengths)):
            return None
        seconds_each = sum(lengths) / (steps[-1].done - steps[0].done)
        # The step under way is counted down, but for no longer than a step usually takes.
        left = seconds_each * (stage.total - stage.done) - min(silence, sum(lengths) / len(lengths))
        return left if left > 0 else None
