"""Where a column's role is in doubt, a form has the analyst pick it."""

from support.processes import work_off
from support.tables import write_records

RUN = [
    {"question": "Is there a tug in the image?", "answer": "yes", "mine": "No, [b]none[/b].", "took": 2},
    {"question": "Is there a gull in the image?", "answer": "no", "mine": "No.", "took": 3},
]


async def test_a_form_shows_the_columns_and_runs_with_the_one_that_is_picked(session, opened, tmp_path):
    write_records(tmp_path / "run.csv", RUN)
    async with opened() as app:
        await app.press("4", "ctrl+n", "j", "j", "enter", ["run.csv"], "enter")
        await app.see("Which column of run.csv is the reply?")
        await app.see("No, [b]none[/b].")
        await app.press("escape")
        await app.see("Score POPE answers")
        await app.press("enter", "j", "enter")
        work_off(session)
        await app.see("Accuracy 50.0%")


async def test_a_file_is_inspected(opened, tmp_path):
    write_records(tmp_path / "ships.csv", [{"image": "a.jpg", "title": "A tug tows a barge."}])
    async with opened() as app:
        await app.press("ctrl+f", ["ships.csv"], "tab", ["captions"], "enter")
        await app.see("Which column of ships.csv is the caption?")
        await app.press("enter")
        await app.see("Read as captions (no known layout): 1 record, 0 skipped.")
        await app.see("A tug tows a barge.")
