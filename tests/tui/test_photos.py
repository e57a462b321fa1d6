from multimon_core.api import Multimon
from multimon_core.media.pictures import Picture
from multimon_core.pairs.categories import find_category
from multimon_core.pairs.pair import Origin
from multimon_core.pairs.queries import save_pairs
from multimon_core.store import jobs
from support.made_up import pair
from support.photographed import CLIP, add_categories, draw_photos, trust_control
from support.seeded import seeded_clip


async def test_from_the_form_to_rejecting_a_photo_and_back(session, opened, tmp_path, db, monkeypatch):
    trust_control(monkeypatch)
    table = draw_photos(tmp_path)
    add_categories(session, seeded_clip(tmp_path / "clip")[2])
    async with opened() as app:
        await app.press("h", [table.name], "enter")
        (job,) = jobs.session_jobs(session)
        assert (job.kind, job.arguments["table"]) == ("harm", str(table))
        with Multimon(db=db) as multimon:
            overall = multimon.harm(table)["overall"]
            multimon.export(tmp_path / "trials.jsonl", everything=True, tool="photos")
            multimon.check(tmp_path / "trials.jsonl")
        await app.see("severity, harm")
        await app.see(f"{overall['search']['outranked']:.0%}")
        await app.press("h")
        await app.see("Preferred: A ")
        await app.press("n")
        await app.see("1 rejected")
        await app.press("equals_sign", "enter")
        await app.see(f"n={overall['n'] - 1}")
        await app.press("escape", "equals_sign", "j", "enter")
        await app.see("wrong on photos")
        await app.press("escape", "escape")
        await app.see("Steering")
        await app.press("F", "enter")
        assert jobs.session_jobs(session)[0].arguments["out"] == str(tmp_path / "test-repaired")


async def test_the_categories_are_sorted_by_search_and_one_can_be_previewed(session, opened, tmp_path, db):
    table = draw_photos(tmp_path)
    add_categories(session, CLIP)
    async with opened(size=(120, 30)) as app:
        await app.see("side")
        assert app.screen().index("colour") < app.screen().index("side")
        with Multimon(db=db) as multimon:
            multimon.harm(table)
        await app.see("severity, harm")
        assert app.screen().index("side") < app.screen().index("colour")
        await app.press("]", "Z", "enter")
        job = jobs.session_jobs(session)[0]
        assert (job.kind, job.arguments["category"]) == ("preview", [str(find_category(session, "side").id)])


async def test_a_scraped_pair_shows_its_two_photos(session, opened, tmp_path):
    draw_photos(tmp_path, 2)
    first, second = (Origin({"video": "[b]v0"}, Picture(str(path))) for path in sorted(tmp_path.glob("*.png")))
    save_pairs(session, [pair("A ball", "A box", origin_a=first, origin_b=second)])
    async with opened() as app:
        await app.see("A: video [b]v0")
        assert "A: red-ball-0.png" not in app.screen()
        await app.press("enter")
        await app.see("B: red-box-1.png")
        await app.see("▀")
    async with opened(size=(200, 50)) as app:
        await app.see("A: red-ball-0.png")
