"""The status line hides nothing, and the app holds its jobs to its settings."""

import time

import pytest

from multimon_core.config.environment import worker_name
from multimon_core.jobs import queue
from multimon_core.settings import Settings
from multimon_core.store import jobs
from multimon_core.store.connection import Store
from multimon_core.store.jobs import State
from multimon_tui.app import MultimonApp
from support.made_up import fill
from support.processes import enqueue


def update(db, job_id, **columns):
    """As a worker would, on a connection of its own."""
    with Store(db) as store:
        jobs.update_job(store, job_id, **columns)


async def test_a_job_behind_generation_says_what_it_waits_for(session, opened, db, tmp_path):
    fill(session)
    (tmp_path / "photos.csv").write_text("image,caption\na.png,A dog.\n")
    first = enqueue(session, "generate", {}, Settings(), state=State.RUNNING, runner=worker_name())
    update(db, first, stage="generating", done=5, total=300)
    async with opened() as app:
        await app.press("H", ["photos.csv"], "enter")
        await app.see(f"Harm on photos: waiting for job {first} (Generating), which comes first")
        enqueue(session, "gaps", {}, Settings())
        update(db, first, done=6)
        await app.see("also Probing known kinds")
        assert "6/300" in app.screen()


async def test_an_old_error_hides_no_newer_result(session, opened, db):
    fill(session)
    first, second = (enqueue(session, "categorize", {}, Settings()) for _ in range(2))
    async with opened() as app:
        update(db, second, state=State.FAILED, error="No such model.", finished_at=time.time())
        await app.see("Error: No such model.")
        update(db, first, state=State.DONE, result={}, finished_at=time.time())
        await app.see("Categorizing done")
        assert "No such model." in app.screen()
        await app.press("u")
        await app.see("Nothing to undo")
        assert "Error" not in app.screen()


async def test_a_job_that_was_asked_for_after_an_error_ends_it(session, opened, db):
    fill(session)
    async with opened() as app:
        app.app.show_error("No such file.")
        job = enqueue(session, "categorize", {}, Settings())
        update(db, job, state=State.RUNNING, stage="naming")
        await app.see("naming…")
        update(db, job, state=State.DONE, result={}, finished_at=time.time())
        await app.see("Categorizing done")
        assert "Error" not in app.screen()


@pytest.mark.parametrize("keys", [[], ["space"], ["J", "r"]], ids=["opening", "space", "resuming"])
async def test_an_app_without_a_language_model_takes_a_job_off_the_paid_one(session, chat_server, monkeypatch, keys):
    monkeypatch.setattr(queue.Launcher, "ensure", lambda _: None)
    fill(session)
    job = enqueue(session, "generate", {}, Settings(**chat_server.settings))
    if keys:
        queue.cancel(session.store, job)
    async with MultimonApp(session.store, {"llm": "none"}, "test").run_test() as pilot:
        await pilot.press("f12", *keys)
        assert [one.settings["llm"] for one in queue.under_way(session)] == ["none"]
