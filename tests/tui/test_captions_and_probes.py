import asyncio

import pytest

from multimon_core.jobs import queue
from multimon_core.probes.queries import CASES, Probe, probes_of, save_explanation, save_set
from multimon_core.store import jobs
from multimon_core.store.findings import list_findings
from multimon_tui.app import TABS
from multimon_tui.triage.command import flattened
from support.captioned import read_lines
from support.made_up import HOSTILE
from support.processes import Terminal, wait_for, work_off


def exam_set(session):
    details = {"choice": True, "options": {"A": HOSTILE[0], "B": "two"}, "image_types": ["Tables"]}
    wrong = [Probe(f"q{n}", text, text, [], ["A"], details, text, "B") for n, text in enumerate(HOSTILE)]
    probes = probes_of(session, save_set(session, "exam", {"kind": "mmmu"}, wrong))
    save_explanation(session, probes[0], "knowledge", {"explanation": "It forgot."})
    return [probe.id for probe in probes]


async def test_findings_and_sentences_are_judged_refocused_and_exported(session, audited, opened, tmp_path):
    async with opened() as app:
        await app.see("[handbag]")
        await app.see("▀")
        await app.press("n", "tab", "j")
        await app.see("mentions a handbag that is not there")
        await app.press("y", "n", "u")
        assert [group.verdict for group in list_findings(session, "captions")] == ["confirmed", None]
        await app.press("s", ["vehicles"], "enter")
        (job,) = queue.waiting_for_worker(session.store)
        assert (job.arguments["focus"], job.settings["detector"]) == ("vehicles", "none")
        await app.press("ctrl+e", "tab", "ctrl+u", ["cleaned"], "enter")
        await app.see("Wrote 240 records")
    rows, cleaned = audited[0], read_lines(tmp_path / "test-audit.jsonl")
    still = [row for row in cleaned if row["caption"].count("handbag") > row["true"].count("handbag")]
    assert len(still) == 1 and sum(r["caption"].count("clock") for r in cleaned) == sum(
        r["caption"].count("clock") for r in rows
    )


async def test_one_key_hands_a_finding_over(session, audited, opened, chat_server):
    chat_server.answer = lambda _: "Yes"
    async with opened() as app:
        await app.press("P", ["openai:eye"], "tab", [chat_server.url], "enter")
        await app.see("Probes · handbag ← bus")
        work_off(session)
        await app.see("said yes · right is no")
        await app.press("=")
        await app.see("without a bus")
        await app.press("escape", "3", "T")
        await app.see("Images · bus")
        await app.see("a guess: fail")
    assert [job.kind for job in queue.waiting_for_worker(session.store)] == ["images-index"]


async def test_a_guessed_kind_is_confirmed_or_corrected(session, opened):
    ids = exam_set(session)
    async with opened() as app:
        await app.see("a guess: knowledge · It forgot.")
        await app.press("y", "R", "p", "y", "tab", "j")
        await app.see("knowledge 1+0? · reasoning 1+0?")
        await app.press("D")
        await app.see("Removed exam")
        await app.press("u")
    assert [probe.label for probe in CASES.get(session, ids[:4])] == ["knowledge", "reasoning", "pass", "fail"]


async def test_an_empty_tab_leads_from_lists_to_answers(session, opened, captioned, chat_server, tmp_path):
    chat_server.answer = lambda _: "No"
    async with opened() as app:
        await app.press("3")
        await app.see("Ctrl+N audits")
        await app.press(
            "4", "ctrl+n", "enter", [str(captioned / "objects.jsonl")], "tab", "tab", "ctrl+u", ["2"], "enter"
        )
        work_off(session)
        await app.see("Wrote 36 questions")
        await app.press("ctrl+n", "j", "enter", "tab", "tab", ["openai:eye"], "tab", [chat_server.url], "enter")
        work_off(session)
        await app.see("Accuracy 50.0%")
        await app.see("18 wrong")
    assert {job.state for job in jobs.session_jobs(session)} == {jobs.State.DONE}


@pytest.mark.parametrize("filled", [False, True])
@pytest.mark.parametrize("tab", ["captions", "probes"])
async def test_no_command_breaks_a_tab(session, opened, request, tab, filled):
    sections = TABS[tab].sections
    if filled:
        request.getfixturevalue("audited") if tab == "captions" else exam_set(session)
    session.set("tab", tab)
    async with opened() as app:
        for command in flattened(sections):
            if command not in sections["Session"] and command.keys != "T":
                await app.press(command.keys.split(",")[0], "escape")
        await asyncio.sleep(0.1)
        await app.see(tab.title())


def test_a_finding_is_confirmed_and_hostile_answers_stay_text_in_a_real_terminal(session, audited, db, tmp_path):
    exam_set(session)
    with Terminal(tmp_path, "--db", db, "--session", "test", environment=("NO_COLOR=1",)) as terminal:
        terminal.see("[handbag]")
        terminal.press("]", "Tab", "y")
        wait_for(lambda: list_findings(session, "captions")[0].verdict == "confirmed")
        terminal.press("4")
        terminal.see("␛]0;pwned")


async def test_written_captions_are_offered_to_chair_and_to_the_audit(
    session, opened, captioned, chat_server, tmp_path
):
    chat_server.answer = lambda _: "A zebra."
    async with opened() as app:
        await app.press("3", "W", [str(captioned / "0.png")], "tab", ["openai:eye"], "tab", [chat_server.url], "enter")
        work_off(session)
        await app.see("Wrote 1 captions")
        await app.press("C", "tab", "tab", [str(captioned / "objects.jsonl")], "enter")
        work_off(session)
        await app.see("CHAIR_I 100.0%")
        await app.press("=")
        await app.see("zebra")
        await app.press("escape", "ctrl+n", "enter")
    (job,) = queue.waiting_for_worker(session.store)
    assert (job.kind, job.arguments["table"]) == ("captions-audit", str(tmp_path / "test-captions.jsonl"))
