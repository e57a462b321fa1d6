"""The Probes tab's forms that score, explain and export."""

from multimon_core.jobs import queue
from support.captioned import read_lines, write_lines
from support.processes import work_off


async def test_pope_answers_are_scored_and_exported(session, opened, tmp_path):
    asked = [{"image": "a.jpg", "text": f"Is there a {name} in the image?", "label": "no"} for name in ("dog", "cat")]
    write_lines(tmp_path / "q.jsonl", asked)
    write_lines(
        tmp_path / "a.jsonl",
        [{"question": one["text"], "answer": said} for one, said in zip(asked, ("Yes", "No"), strict=True)],
    )
    async with opened() as app:
        await app.press("4", "ctrl+n", "j", "j", "enter", ["q.jsonl"], "tab", ["a.jsonl"], "enter")
        work_off(session)
        await app.see("said yes · right is no")
        await app.press("f", "ctrl+e", "enter")
        await app.see("Wrote 1 probe to")
    assert [(row["object"], row["label"]) for row in read_lines(tmp_path / "test-probes.jsonl")] == [("dog", "fail")]


async def test_mmmu_outputs_are_scored_and_an_emptied_language_model_means_none(session, opened, tmp_path):
    write_lines(tmp_path / "out.jsonl", [{"id": f"q{n}", "answer": "A", "response": r} for n, r in enumerate("ABBB")])
    async with opened() as app:
        await app.press("4", "ctrl+n", "G", "enter", ["out.jsonl"], "enter")
        work_off(session)
        await app.see("3 wrong")
        await app.press("=")
        await app.see("1 of 4")
        await app.press("escape", "E", "tab", "ctrl+u", "enter")
    (job,) = queue.waiting_for_worker(session.store)
    assert (job.arguments["limit"], job.arguments["retest"], job.settings["llm"]) == (3, False, "none")
