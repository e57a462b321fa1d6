"""The query box, under the pilot and in a real terminal."""

from pathlib import Path

import pytest
from textual.geometry import Size

from multimon_core.api import Multimon
from multimon_core.harm.search.mark_queries import kept_queries
from multimon_core.repair.results import LAST_REPAIR
from multimon_core.store import jobs
from multimon_tui.tabs.harm.query_keys import SECTIONS
from multimon_tui.tabs.harm.query_results import Arrangement
from multimon_tui.triage.command import flattened
from support.photographed import COLOURS, add_categories, draw_photos
from support.processes import Terminal, work_off
from support.seeded import seeded_clip


@pytest.fixture
def searched(session, db, tmp_path):
    """Gives the encoder that has searched a table."""
    encoder = str(seeded_clip(tmp_path / "clip")[2])
    with Multimon("test", db, encoder=encoder) as multimon:
        multimon.query(draw_photos(tmp_path, 8), "a ball")
    return encoder


def test_every_key_is_documented_and_bound_once():
    page, commands = (Path(__file__).parents[2] / "docs/app.md").read_text(encoding="utf-8"), flattened(SECTIONS)
    assert [command.title for command in commands if f"| {command.title} |" not in page] == []
    keys = [key for command in commands for key in command.keys.split(",")]
    assert len(set(keys)) == len(keys)


def test_a_small_screen_shows_few_large_photos_and_a_large_one_two_rows_of_five():
    assert Arrangement.fitting(Size(80, 21), 1, coarse=True).page == 2
    assert Arrangement.fitting(Size(80, 21), 2, coarse=True) == (False, 1, 1)
    assert Arrangement.fitting(Size(80, 21), 1, coarse=False).page == 10
    assert Arrangement.fitting(Size(200, 47), 2, coarse=True) == (True, 5, 1)
    assert Arrangement.fitting(Size(10, 2), 2, coarse=True).page == 1


async def test_marks_go_to_the_query_on_their_side_and_never_to_old_results(searched, session, opened):
    async with opened() as app:
        await app.press("Q", ["a [red] ball"], "enter", "y")
        await app.see("no results yet")
        work_off(session)
        await app.see("8 photos of photos.csv")
        await app.press("y", "T")
        await app.see("once you have marked a right photo")
        await app.press("n", "n", "u")
        await app.see("✗✓··· ···kept")
        await app.press("b", ["a box"], "enter")
        work_off(session)
        await app.see("▸1 ·")
        await app.press("n", "T", "tab", "x")
        await app.see("✗···· ···kept")
        await app.press("equals_sign")
        await app.see("a box  kept: 1 right, 0 wrong")
        await app.press("escape", "escape")
        await app.see("Steering")
    found = [(kept.text, len(kept.right), len(kept.wrong)) for kept in kept_queries(session)]
    assert found == [("a [red] ball", 0, 1), ("a box", 1, 0)]


async def test_the_last_repair_stands_beside_its_base_until_it_is_sent_away(searched, session, opened, tmp_path):
    session.set(LAST_REPAIR, {"base": searched, "encoder": str(seeded_clip(tmp_path / "mended")[2])})
    async with opened(size=(200, 50)) as app:
        await app.press("Q", ["a ball"], "enter")
        assert not jobs.active_jobs(session.store)[0].quick
        work_off(session)
        await app.see("8 photos")
        await app.press("y")
        assert "mended" in app.screen() and app.screen().count("1 ✗") == 2
        await app.press("E", "ctrl+u", "enter")
        work_off(session)
        await app.see("6 ·")
        await app.press("escape", "Q")
        assert "mended" not in app.screen()
        assert jobs.active_jobs(session.store)[0].quick


async def test_a_measured_category_opens_on_its_worst_query_beside_the_rival(session, opened, db, tmp_path):
    add_categories(session, seeded_clip(tmp_path / "clip")[2], colour=COLOURS)
    with Multimon("test", db) as multimon:
        (colour,) = (one for one in multimon.harm(draw_photos(tmp_path))["categories"] if one["name"] == "colour")
    session.set("tab", "pairs")
    async with opened() as app:
        app.app.tab.groups.choose(colour["id"])
        for worst, key in zip(colour["worst"][:2], ("Q", "right_square_bracket"), strict=True):
            await app.press(key)
            work_off(session)
            await app.see("▸1 ·")
            assert app.screen().splitlines()[0].split() == f"/ {worst['text']} / {worst['rival']}".split()


def test_from_the_first_screen_to_a_kept_query(db, tmp_path):
    draw_photos(tmp_path, 8)
    seeded_clip(tmp_path / "clip")
    with Terminal(tmp_path, "--db", db) as terminal:
        terminal.see("Search your photos")
        terminal.press("jj\rphotos.csv\t\t\t\x15clip\ra red ball\r")
        terminal.see("8 photos of photos.csv")
        terminal.see("▀" * 30)
        terminal.press("ynT")
        terminal.see("Kept, with 1 right and 1 wrong")
        terminal.press("b", "a box", "Enter")
        assert "a box" in terminal.see("▸1 ·")
    with Multimon(db=db) as multimon:
        assert [(kept["text"], kept["testable"]) for kept in multimon.kept_queries()] == [("a red ball", True)]
