import numpy as np
import pytest

from multimon_core.api import Multimon
from multimon_core.jobs import queue
from multimon_tui.tabs.sets.tab import TAB
from multimon_tui.triage.command import flattened
from support.pictures import save_all, scene
from support.processes import Terminal, wait_for, work_off
from support.vectors import clustered


@pytest.fixture
def tool(session, db):
    with Multimon("test", db) as opened:
        yield opened


@pytest.fixture
def pictures(tool, tmp_path):
    save_all(tmp_path / "drawn", {f"secret-{n}.png": scene(n) for n in range(5)})
    rows = (f"drawn/secret-{n}.png,a bus going up,a bus going down,a" for n in range(5))
    (tmp_path / "table.csv").write_text("\n".join(["image,text_a,text_b,drawn", *rows]))
    tool.job("pictures-import", table=tmp_path / "table.csv")


async def test_an_empty_tab_leads_to_sets_side_by_side(session, opened, tmp_path):
    rows = clustered(600)
    for name, part in {"real": rows[:200], "g3": rows[200:400], "g8": rows[400:] + 0.2}.items():
        np.save(tmp_path / f"{name}.npy", part)
    async with opened() as app:
        await app.press("5")
        await app.see("Bring a folder")
        await app.press("ctrl+n", "enter", ["g3.npy, g8.npy"], "tab", ["real.npy"], "enter")
        assert [job.kind for job in queue.waiting_for_worker(session.store)] == ["imageset"]
        work_off(session)
        await app.see("Fails in quality")
        await app.see("quality holds")
        await app.press("=")
        await app.see("━●")
        await app.press("escape", "ctrl+e", "enter")
        await app.see("Wrote")
    assert "g8" in (tmp_path / "test-sets.html").read_text()


async def test_labelling_is_blind(tool, pictures, opened):
    async with opened() as app:
        await app.see("▀")
        await app.see("B: a bus going [down]")
        for key in ("a", "b", "n", "s", "w", "escape", "enter", "escape"):
            await app.press(key)
            assert "secret" not in app.screen() and "drawn from" not in app.screen()
        await app.press("=")
        await app.see("67%")
    assert [case["label"] for case in tool.set_cases()] == ["a", "b", "neither", "same", None]
    assert tool.set_cases("secret") == []


@pytest.mark.parametrize("filled", [False, True])
async def test_no_command_breaks_the_tab(session, opened, request, filled):
    if filled:
        request.getfixturevalue("pictures")
    session.set("tab", "sets")
    async with opened() as app:
        for command in flattened(TAB.keys):
            await app.press(command.keys.split(",")[0], "escape")
        await app.see("Sets")


def test_the_published_study_is_labelled_in_a_real_terminal(tool, shared, db, tmp_path):
    result = tool.job("pictures-import", table=shared / "multimon-study/images.csv")
    assert (result["pictures"], result["unrecorded"]) == (400, 400)
    with Terminal(tmp_path, "--db", db, "--session", "test") as terminal:
        assert ".jpg" not in terminal.see("Which text does it show?")
        terminal.see("▀▀▀")
        terminal.press("a", "b")
        wait_for(lambda: len(tool.set_cases("label:any")) == 2)
