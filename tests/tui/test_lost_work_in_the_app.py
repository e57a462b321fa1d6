import asyncio

from textual.events import Key, Paste

from multimon_core.jobs import queue
from multimon_core.pairs.jobs import GENERATE, GenerateArgs
from multimon_core.pairs.queries import get_pairs
from multimon_core.settings import Settings
from multimon_core.store import jobs
from multimon_core.store.connection import Store
from support.made_up import fill


async def test_selecting_all_leaves_out_what_was_labelled_under_the_filter(session, opened):
    ids = fill(session)
    async with opened() as app:
        await app.press("slash", ["label:none"], "enter", "y", "y", "y", "V", "n")
    assert [pair.label for pair in get_pairs(session, ids)] == ["keep"] * 3 + ["reject"] * 7


async def test_a_paste_keeps_every_line_though_enter_follows_at_once(session, opened):
    first = fill(session)[0]
    async with opened() as app:
        await app.press("t")
        app.app.post_message(Paste("one\ntwo\r\nthree\n"))
        app.app.post_message(Key("enter", "\r"))
        await app.see("note: one two three")
    assert get_pairs(session, [first])[0].note == "one two three"


async def test_a_label_waits_in_sight_for_another_writer(session, opened, db):
    first = fill(session)[0]
    async with opened() as app:
        with Store(db) as other, other.write():
            pressing = asyncio.create_task(app.press("y"))
            await app.see("Another command is writing")
        await pressing
        await app.see("1 kept")
    assert get_pairs(session, [first])[0].label == "keep"


async def test_steering_does_not_revive_a_job_with_another_language_model(session, opened):
    fill(session)
    old = queue.create_job(
        session, GENERATE, GenerateArgs(), Settings(llm="openai:old", llm_url="http://127.0.0.1:9/v1")
    )
    queue.cancel(session.store, old)
    async with opened() as app:
        app.app.flags["llm"] = "none"
        await app.press("s", ["snow"], "enter")
    assert [(job.state, job.settings["llm"]) for job in jobs.session_jobs(session)] == [
        ("queued", "none"),
        ("cancelled", "openai:old"),
    ]
