"""What is the same in every tab."""

import asyncio

import pytest

from multimon_core.api import Multimon
from multimon_core.errors import InputError
from multimon_core.probes.queries import list_sets
from multimon_core.store import jobs
from multimon_core.tools import JOB_KINDS, TOOLS
from multimon_tui.widgets.text_input import completion
from support.captioned import write_lines
from support.pictures import drawn, fill_topic
from support.processes import work_off
from support.stored import restore


@pytest.fixture
def every_tool(db):
    """Ask for it before `session`."""
    return restore(6, db)


@pytest.mark.parametrize("tool", TOOLS)
async def test_y_marks_a_real_failure_and_n_marks_none(every_tool, session, opened, tool):
    with Multimon("driving", every_tool) as stored:
        stored.label("clear", [case["id"] for case in stored.cases(tool)])
        stored.session.set("tab", tool)
        async with opened("driving") as app:
            if tool == "sets":
                await app.press("slash", ["source:copy"], "enter")
            await app.press("y", "k")
            await app.see("▸✗")
            assert app.app.tab.cases.current.label in ("keep", "fail")
            await app.press("n", "k")
            await app.see("▸✓")
            assert app.app.tab.cases.current.label in ("reject", "pass")


async def test_no_job_s_internal_name_is_shown(session, opened):
    for kind in JOB_KINDS:
        if "-" in kind:
            job_id = jobs.add_job(session, kind, {}, {}, state=jobs.State.CANCELLED)
    async with opened(size=(120, 60)) as app:
        await app.see(f"{JOB_KINDS[jobs.get_job(session.store, job_id).kind].title} cancelled")
        await app.press("J")
        await app.see("Caption audit")
        assert [kind for kind in JOB_KINDS if "-" in kind and kind in app.screen()] == []


def test_a_path_is_completed_as_far_as_it_is_certain(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "photos").mkdir()
    for name in ("photos/run-1.csv", "photos/run-2.csv", "photos/.hidden", "\x1b[31m"):
        (tmp_path / name).touch()
    typed = {
        "ph": "otos/",
        "photos/": "run-",
        "photos/run-": "1.csv",
        "photos/run-2.csv": "",
        "gone/": "",
        "\x1b": "",
        "\0/": "",
    }
    assert {text: completion(text) for text in typed} == typed


async def test_a_form_completes_a_path(session, opened, tmp_path):
    (tmp_path / "holiday photos").mkdir()
    drawn().save(tmp_path / "holiday photos/a.png")
    async with opened() as app:
        await app.press("2", "ctrl+n", ["hol"])
        await app.see("holiday photos/")
        await app.press("right", "enter")
    assert jobs.active_jobs(session.store)[0].arguments["pool"] == [str(tmp_path / "holiday photos")]


async def test_after_an_import_a_label_goes_to_the_new_set(every_tool, session, opened, tmp_path):
    drawn().save(tmp_path / "a.png")
    write_lines(tmp_path / "drawn.jsonl", [{"image": "a.png", "text_a": "up", "text_b": "down", "drawn": "a"}])
    with Multimon("driving", every_tool) as stored:
        before = stored.set_cases()
        async with opened("driving") as app:
            await app.press("5", "i", ["drawn.jsonl"], "enter")
            work_off(stored.session)
            await app.see("1 pictures")
            await app.press("n")
        assert [case["label"] for case in stored.set_cases() if case not in before] == ["neither"]


async def test_two_runs_are_compared_and_a_set_folds(session, opened, cli, tmp_path):
    asked = write_lines(
        tmp_path / "q.jsonl",
        [{"question_id": 1, "image": "1.jpg", "text": "Is there a zebra in the image?", "label": "yes"}],
    )
    for name, text in (("old", "Yes"), ("new", "No")):
        cli("pope", "score", asked, write_lines(tmp_path / f"{name}.jsonl", [{"question_id": 1, "text": text}]))
    async with opened() as app:
        await app.press("C")
        await app.see("could be chance")
        await app.see("lost: 1 of 1")
        await app.press("escape", "space")
        await app.see("+new")
    async with opened() as app:
        assert [group.name for group in app.app.tab.groups.items] == ["new", "old", "zebra"]


async def test_a_model_that_cannot_answer_leaves_no_set_and_can_be_replaced(session, audited, opened, chat_server):
    chat_server.answer = lambda _: "Yes"
    async with opened() as app:
        await app.press("P", ["python:gone.py:look"], "enter")
        await app.see("Probes · handbag")
        with pytest.raises(InputError, match="needs a vision-language model"):
            work_off(session)
        await app.see("Error:")
        assert list_sets(session) == []
        await app.press("escape", "3", "P", "ctrl+u", ["openai:eye"], "tab", [chat_server.url], "enter")
        work_off(session)
        await app.see("said yes")
    assert [one.name for one in list_sets(session)] == ["handbag ← bus · openai:eye"]


async def test_another_model_is_checked_and_shown_beside_the_first(session, opened, tmp_path):
    session.remember({"model": "first/model"})
    fill_topic(session, tmp_path)
    (tmp_path / "next.py").write_text("def look(image):\n    return 'a red thing'\n")
    async with opened() as app:
        await app.press("y", "n", "n", "ctrl+e", "ctrl+u", ["tree.csv"], "enter")
        await app.see("Wrote 3 images")
        await app.press("X", ["tree.csv"], "tab", "ctrl+u", ["python:next.py:look"], "enter")
        work_off(session)
        await app.see("2 undecided")
        await app.see("said by next.py:look")
        await app.press("y", "M")
        await app.see("1 broken, 1 undecided")


@pytest.mark.long
@pytest.mark.parametrize(
    ("tab", "field"), [("images", "tests"), ("captions", "findings"), ("probes", "objects"), ("sets", "sets")]
)
def test_each_tab_has_a_demo(cli, tab, field):
    assert cli("demo", tab)[field]


async def test_rows_that_arrive_while_the_app_closes_are_dropped(session, audited, opened):
    async with opened() as app:
        cases, groups = app.app.tab.cases, app.app.tab.groups

        async def until_the_other_list_is_gone():
            while groups.parent:
                await asyncio.sleep(0.01)

        cases.call_later(until_the_other_list_is_gone)
        cases.post_message(cases.Loaded(cases._ticket, cases.ids[:1], fresh=True, whole=True))
        before = list(cases.ids)
    assert len(before) > 1 and list(cases.ids) == before
