"""The time estimate, on a scripted clock."""

from types import SimpleNamespace

import pytest
from rich.console import Console

from multimon_core.jobs import queue
from multimon_core.jobs.runner import _JobProgress
from multimon_core.jobs.time_left import TimeLeft
from multimon_core.pairs.jobs import GENERATE, GenerateArgs
from multimon_core.progress import SILENT
from multimon_core.settings import Settings
from multimon_tui.headless.output import TerminalProgress


def after(reports, total=100):
    """Each report is a time and a count."""
    time_left = TimeLeft()
    for now, done in reports:
        time_left.record(now, "writing", done, total)
    return time_left


def burst(now, first, last, apart=0.01):
    return [(now + apart * (done - first), done) for done in range(first, last + 1)]


@pytest.mark.parametrize("apart", [0, 0.01, 0.15])
def test_one_batch_that_reports_all_at_once_is_no_evidence(apart):
    reports = [(0, 0), *burst(360, 1, 16, apart)]
    for count in range(1, len(reports) + 1):
        assert after(reports[:count], total=32).estimate(reports[count - 1][0]) is None
    assert after(reports, total=32).estimate(365) is None


def test_a_slow_first_step_does_not_count():
    reports = [(0, 0), *((300 + 2 * done, done) for done in range(1, 11))]
    assert after(reports).estimate(320) == pytest.approx(180)


def test_batches_give_their_true_pace_at_every_report():
    reports = [(0, 0), *burst(100, 1, 10), *burst(160, 11, 20), *burst(220, 21, 30)]
    for report in burst(280, 31, 40):
        reports.append(report)
        assert after(reports).estimate(report[0]) == pytest.approx(6 * (100 - report[1]))


def test_many_quick_reports_give_an_estimate_after_a_few_seconds():
    reports = [(done / 100, done) for done in range(601)]
    assert after(reports[:200], total=6000).estimate(2) is None
    assert after(reports, total=6000).estimate(6) == pytest.approx(54)


def test_it_counts_down_through_a_step_and_is_withdrawn_in_a_stall():
    time_left = after([(10 * done, done) for done in range(5)], total=10)
    assert [time_left.estimate(now) for now in (40, 45, 50, 60, 71)] == [60, 55, 50, 50, None]


def test_a_stage_keeps_its_pace_across_another_and_loses_it_when_it_starts_again():
    time_left = after([(10 * done, done) for done in range(5)], total=10)
    time_left.record(41, "finding edits", 0, 5)
    assert time_left.estimate(41) is None
    time_left.record(42, "writing", 4, 10)
    assert time_left.estimate(42) == 58
    time_left.record(43, "writing", 0, 10)
    assert time_left.estimate(43) is None


@pytest.mark.parametrize("total", [0, 5, 9])
def test_there_is_none_without_work_that_is_known_to_be_left(total):
    assert after([(10 * done, done) for done in range(10)], total).estimate(92) is None


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    for module in ("multimon_core.jobs.runner", "multimon_tui.headless.output"):
        monkeypatch.setattr(f"{module}.time", clock)
    return clock


def follow_batches(progress, clock, shown):
    """What is shown 10 s after each of three batches of 16, which come a minute apart."""
    progress.update("naming", 0, 64)
    seen = []
    for batch in range(3):
        clock.now = 360 + 60 * batch
        for item in range(1, 17):
            progress.update("naming", 16 * batch + item, 64)
        clock.now += 10
        progress.tick()
        seen.append(shown())
    return seen


def test_the_jobs_row_holds_the_estimate_and_the_whole_batch(session, clock):
    job_id = queue.create_job(session, GENERATE, GenerateArgs(), Settings())

    def row():
        job = queue.find_job(session.store, job_id)
        return job.done, job.seconds_left

    progress = _JobProgress(session.store, queue.find_job(session.store, job_id), SILENT, None)
    assert follow_batches(progress, clock, row) == [(16, None), (32, None), (48, 50)]


def test_the_bar_shows_the_same_estimate(clock, capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)

    def end_of_bar():
        console = Console(width=100, color_system=None)
        with console.capture() as drawn:
            console.print(progress._bar)
        return drawn.get().partition("/64")[2].strip()

    with TerminalProgress() as progress:
        assert follow_batches(progress, clock, end_of_bar) == ["", "", "0:50 left"]
