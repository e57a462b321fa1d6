"""The Pairs tab, and what the tabs share."""

import json
import re

import numpy as np
import pytest
from textual import events

from multimon_core.pairs import launching
from multimon_core.pairs.categories import list_categories
from multimon_core.pairs.queries import get_pairs, save_learned_order, save_pairs
from multimon_core.pairs.steering.coverage import Holdings, measure_coverage, save_coverage
from multimon_core.store import jobs
from multimon_core.store.sessions import list_sessions
from multimon_tui.tabs.pairs.rows import merged, pair_row
from multimon_tui.tabs.pairs.tab import TAB
from multimon_tui.triage.command import flattened
from support.made_up import fill, pair


def labels_of(session, ids):
    return [found.label for found in get_pairs(session, ids)]


async def test_one_key_labels_and_moves_on_and_undo_survives_a_restart(session, opened):
    ids = fill(session)
    async with opened() as app:
        await app.press("y", "n", "o", "ctrl+c")
        await app.see("4 of 10")
        assert labels_of(session, ids[:4]) == ["keep", "reject", "off-topic", None]
    async with opened() as app:
        await app.see("4 of 10")
        await app.press("u", "u", "U")
        await app.see("2 of 10")
        assert labels_of(session, ids[:3]) == ["keep", "reject", None]


async def test_ranges_filters_and_notes(session, opened):
    ids = fill(session)
    async with opened() as app:
        await app.press("j", "v", "j", "j", "n")
        assert labels_of(session, ids[:5]) == [None, "reject", "reject", "reject", None]
        await app.press("slash", ["bus label:nonsense"], "enter")
        await app.see("label: takes one of")
        await app.press(*["backspace"] * 5, ["e"], "enter", "V", "y")
        assert [found.id for found in get_pairs(session, ids) if found.label == "keep"] == [
            ids[n] for n in (0, 4, 6, 8)
        ]
        await app.press("g", "t", ["yes, no"], "enter", "escape", "slash", ["yes,"], "enter")
        await app.see("1 of 1 ")
        await app.see("note: yes, no")


async def test_a_large_change_is_written_in_the_background(session, opened):
    fill(session, 2100)
    async with opened() as app:
        await app.press("V", "y")
        await app.see("2,100 kept")
        await app.press("u")
        await app.see(" 0 kept")


async def test_arrivals_never_move_the_row_under_the_cursor(session, opened):
    ids = fill(session, 3)
    async with opened() as app:
        await app.press("j")
        (new,) = save_pairs(session, [pair("A fresh cat", "A fresh dog", priority=9)])
        save_learned_order(session, [(ids[2], 5, "keep")])
        await app.see("2 of 4")
        assert list(app.app.tab.cases.ids) == [*ids[:2], new, ids[2]]
        await app.see("✗?.99 Bus 2")
        await app.press("y")
        assert labels_of(session, [*ids, new]) == [None, "keep", None, None]


async def test_shaping_categories(session, opened):
    fill(session, 6)

    def categories():
        return {finding.name: (finding.tally.size, finding.muted) for finding in list_categories(session)}

    async with opened() as app:
        await app.press("right_square_bracket", "R", "ctrl+u", ["Colour"], "enter")
        await app.see("There is already a category Colour")
        await app.press("ctrl+u", ["Slope"], "enter")
        await app.see("Pairs · Slope")
        await app.press("z", "m", "G", "enter", ["Buses"], "enter")
        await app.see("Buses     ")
        assert categories() == {"Slope": (2, True), "Colour": (3, False), "Buses": (1, False)}
        # The most severe category is offered first, and that is Buses.
        await app.press("M", "j", "enter")
        await app.see("Merged Slope into Colour")
        assert categories() == {"Colour": (5, False), "Buses": (1, False)}


async def test_steering_starts_one_job_and_then_steers_it(session, opened):
    ids = fill(session)
    async with opened() as app:
        await app.press("s", ["snowy roads"], "enter", "s", ["night"], "enter", "minus", "b", ["dogs"], "enter")
        await app.see("avoid dogs")
        (job,) = jobs.session_jobs(session)
        assert (job.arguments["steer"], job.controls) == (
            "snowy roads",
            {"text": "night", "avoid": "dogs", "stray": 0.4},
        )
        await app.press("space")
        await app.see("Steering · paused")
        await app.press("s", "up", "enter")
        await app.see("Steering · running")
        assert [launching.current_steering(session).text for job in jobs.session_jobs(session)] == ["snowy roads"]
        assert set(labels_of(session, ids)) == {None}


async def test_a_job_s_progress_and_its_error_are_shown(session, opened):
    async with opened() as app:
        await app.see("No pairs yet")
        await app.press("C")
        (job,) = jobs.session_jobs(session)
        jobs.update_job(
            session.store,
            job.id,
            state=jobs.State.RUNNING,
            stage="verifying",
            done=3,
            total=10,
            seconds_left=41,
        )
        await app.see("verifying ▓▓▓░░░░░░░ 3/10 · 0:41 left")
        jobs.update_job(session.store, job.id, state=jobs.State.FAILED, error="The [/b] server is down.")
        await app.see("Error: The [/b] server is down.")
        await app.press("escape", "J", "r")
        assert jobs.get_job(session.store, job.id).state == jobs.State.QUEUED


async def test_a_long_subdomain_shows_that_it_is_cut(session, opened):
    async with opened() as app:
        await app.press("s", ["cars, cyclists and pedestrians"], "enter")
        await app.see("│cars, cyclists and pedestr…│")
    assert launching.current_steering(session).text == "cars, cyclists and pedestrians"


async def test_the_steering_pane_says_when_the_corpus_has_too_little(session, opened):
    held = np.array([[True, True], [True, False], [True, False]])
    holdings = Holdings("dogs at night", ["dogs", "at night"], held, np.ones(3, dtype=bool), 0)
    save_coverage(session, measure_coverage(holdings, 2))
    async with opened() as app:
        await app.press("s", ["dogs at night"], "enter")
        await app.see("too few captions: 1")
        await app.see("leave out “at night”")
        await app.press("s", ["dogs"], "enter")
        await app.see("on-domain")


async def test_half_typed_text_outlasts_a_look_at_another_window(session, opened):
    fill(session)
    async with opened() as app:
        for key, first, rest in (("/", "goes", " up"), ("s", "snowy", " roads")):
            await app.press(key, [first])
            for event in (events.AppBlur(), events.AppFocus()):
                app.app.post_message(event)
                await app.pilot.pause()
                save_pairs(session, [pair(f"{first} {event} arrives", "It leaves", 0.95)])
                await app.pilot.pause(0.6)
            await app.press([rest], "enter")
        await app.see("Pairs · goes up")
        assert launching.current_steering(session).text == "snowy roads"


async def test_advice_after_generating_holds_in_every_tab(session, opened):
    job_id = jobs.add_job(session, "generate", {}, {})
    jobs.update_job(session.store, job_id, state=jobs.State.DONE, result={"stopped": "exhausted"})
    async with opened() as app:
        await app.press("3")
        await app.see("Generating done: nothing new was left to write. In Pairs, Space writes more.")


async def test_export_asks_before_replacing(session, opened, tmp_path):
    fill(session)
    (tmp_path / "test.jsonl").write_text("precious")
    async with opened() as app:
        await app.press("ctrl+e", "enter")
        await app.see("No pair has been kept")
        await app.press("escape", "y", "ctrl+e", "enter", "enter")
        assert (tmp_path / "test.jsonl").read_text() == "precious"
        await app.press("ctrl+e", "enter", "j", "enter")
        await app.see("Wrote 1 pair to")
    assert json.loads((tmp_path / "test.jsonl").read_text())["text_a"] == "Bus 0 goes up"


async def test_the_start_screen_offers_a_session_a_corpus_and_the_demo(session, opened, tmp_path):
    (tmp_path / "streets.csv").write_text("caption\nA bus")
    async with opened(None) as app:
        assert re.search("Continue test.*Scrape a corpus.*Run the demo", app.screen(), re.DOTALL)
        await app.press("j", "enter", "j", "j", "enter", "tab", ["traffic"], "enter")
        await app.see("streets  1 Pairs")
        (job,) = jobs.session_jobs(app.app.tab.session)
        assert (job.kind, job.arguments["corpus"], job.arguments["steer"]) == (
            "run",
            [str(tmp_path / "streets.csv")],
            "traffic",
        )


async def test_sessions_are_copied_renamed_switched_and_deleted(session, opened):
    fill(session)
    async with opened() as app:
        await app.press("ctrl+o", "c", "enter")
        await app.see("test-2")
        await app.press("j", "r", ["b"], "enter")
        await app.see("test-2b")
        await app.press("enter")
        await app.see("test-2b  1 Pairs")
        await app.press("ctrl+o", "d", "j", "enter")
        await app.see("Continue test ")
    assert [row["name"] for row in list_sessions(session.store)] == ["test"]


async def test_help_palette_clipboard_and_theme(session, opened):
    fill(session)
    async with opened(size=(200, 90)) as app:
        await app.press("c")
        assert app.app.clipboard == "Bus 0 goes up\nBus 0 goes down"
        assert re.search(r"Bus 0 goes \[up\] +↔ Bus 0 goes \[down\]", app.screen())
        await app.press("question_mark")
        assert all(command.title in app.screen() for command in flattened(TAB.sections))
        await app.press("escape", "ctrl+p", ["off-topic"])
        await app.see("key: o")
        await app.press("enter")
        await app.see("○ .99 Bus 0")
        app.app.theme = "nord"
        await app.press("f12")
    async with opened() as app:
        assert app.app.theme == "nord"


@pytest.mark.parametrize("filled", [0, 3])
async def test_no_key_breaks_the_app(session, opened, filled):
    fill(session, filled)
    async with opened() as app:
        for command in flattened(TAB.sections):
            await app.press(command.keys.partition(",")[0], "escape")
        assert app.app.screen is app.app.tab


def test_a_narrow_row_shows_the_change():
    assert merged(pair("A cat playing", "A cat not playing")).plain == "A cat [+not] playing"
    assert merged(pair("Wet roads", "roads")).plain == "[−Wet] roads"
    long = "Several people in bright coats are standing around in the cold waiting for a bus that goes"
    row = pair_row(pair(f"{long} north", f"{long} south"), 47)
    assert "[north ↔ south]" in row.plain
    assert row.cell_len == 47


@pytest.mark.parametrize("tab", "12345")
async def test_the_top_line_and_the_hints_follow_the_width(opened, tab):
    async with opened() as app:
        await app.press(tab)
        await app.see("? help")
        assert "J jobs" not in app.screen()
        await app.pilot.resize_terminal(200, 50)
        for text in ("multimon · test", "u undo", "^e export", "J jobs", "? help"):
            await app.see(text)
        await app.pilot.resize_terminal(60, 24)
        await app.see("? help")


async def test_the_header_names_an_encoder_from_the_environment(opened, monkeypatch):
    monkeypatch.setenv("MULTIMON_ENCODER", "org/own-clip")
    async with opened(size=(120, 24)) as app:
        await app.see("own-clip")
