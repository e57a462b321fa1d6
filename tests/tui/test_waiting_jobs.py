"""A job that waits says what for."""

from multimon_core.config.environment import worker_name
from multimon_core.settings import Settings
from multimon_core.store import jobs
from multimon_core.store.sessions import open_session
from multimon_tui.cli import run
from support.processes import enqueue


async def test_the_app_and_the_list_of_jobs_say_what_a_job_waits_for(session, opened, db, capsys):
    other = open_session(session.store, "driving")
    endless = enqueue(other, "generate", {"count": 0}, Settings(), state=jobs.State.RUNNING, runner=worker_name())
    first, _ = enqueue(session, "categorize", {}, Settings()), enqueue(session, "gaps", {}, Settings())
    async with opened(size=(120, 24)) as app:
        await app.see(f"Categorizing: waiting for job {endless} (Generating in driving) to finish a step")
        jobs.update_job(session.store, first, state=jobs.State.RUNNING, stage="naming")
        await app.see(f"naming… · taking turns with job {endless} (Generating in driving)")
        await app.press("J")
        await app.see(f"Probing known kinds: waiting for job {first} (Categorizing), which comes first")
    assert run(["jobs", "--db", str(db), "--session", "test"]) == 0
    assert f"waiting for job {first} (Categorizing)" in capsys.readouterr().out
