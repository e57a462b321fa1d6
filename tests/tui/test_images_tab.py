from multimon_core.images.jobs import LAST_SUGGESTIONS
from multimon_core.images.pool_queries import POOL
from multimon_core.images.queries import CASES
from multimon_core.images.topics import list_topics
from multimon_core.pairs.queries import save_pairs
from multimon_core.store import jobs
from support.made_up import fill, pair
from support.pictures import fill_topic


def queued(session):
    return [(job.kind, job.arguments) for job in jobs.active_jobs(session.store)]


def drawn_colours(app):
    segments = (segment for strip in app.app.screen._compositor.render_strips() for segment in strip)
    return [(s.style.color.triplet, len(s.text)) for s in segments if "▀" in s.text]


async def test_one_key_labels_and_the_last_label_asks_for_the_next_round(session, opened, tmp_path):
    session.remember({"model": "some/model"})
    ids = fill_topic(session, tmp_path)
    session.set(POOL, {"images": 3})
    async with opened() as app:
        await app.see("▀")
        assert {colour for colour, _ in drawn_colours(app)} == {(255, 0, 0)}
        await app.press("f", "p")
        await app.see("▀")
        assert {colour for colour, _ in drawn_colours(app)} == {(0, 0, 255)}
        small = sum(cells for _, cells in drawn_colours(app))
        await app.press("enter")
        assert sum(cells for _, cells in drawn_colours(app)) > small and "Topics" not in app.screen()
        assert queued(session) == []
        await app.press("o", "o", "escape")
        await app.see("50%")
    assert [test.label for test in CASES.get(session, ids)] == ["fail", "pass", "off-topic"]
    assert queued(session) == [("images-round", {"topic": list_topics(session)[0].id, "expected": None, "count": 20})]


async def test_an_empty_tab_leads_to_the_first_round(session, opened, tmp_path):
    async with opened() as app:
        await app.press("2")
        await app.see("Bring images")
        await app.press("ctrl+n", ["gone"], "enter")
        await app.see("gone does not exist")
        await app.press("ctrl+u", ["."], "enter")
        session.set(POOL, {"images": 3})
        await app.press("N", ["signs/in snow"], "tab", ["street sign"], "enter")
        await app.see("The model under test")
        await app.press(["a/b"], "enter")
        await app.see("Images · signs/in snow")
        await app.press("D")
        await app.see("Removed signs/in snow")
        await app.press("u")
    assert [kind for kind, _ in queued(session)] == ["images-index", "images-round"]
    assert [(topic.name, topic.expected) for topic in list_topics(session)][1] == ("signs/in snow", "street sign")
    assert session.settings["model"] == "a/b"


async def test_each_tab_opens_where_it_was_left(session, opened, tmp_path):
    fill(session)
    fill_topic(session, tmp_path)
    (tmp_path / "green.png").unlink()
    async with opened() as app:
        await app.press("j", "j", "2", "]", "j")
        await app.see("Cannot show green.png")
        await app.press("1")
        await app.see("3 of 10")
        await app.press("2")
        await app.see("2 of 3")
        await app.see("Images · signs")
    async with opened() as app:
        await app.see("Topics")


async def test_suggestions_show_their_counts_and_open_a_topic(session, opened, tmp_path):
    fill_topic(session, tmp_path)
    session.set(POOL, {"images": 3})
    session.remember({"model": "some/model"})
    session.set(LAST_SUGGESTIONS, {"topic": "signs", "suggestions": [{"name": "signs/[at] night", "matching": 12}]})
    async with opened() as app:
        await app.press("s")
        await app.see("12 images  [at] night")
        await app.press("enter")
        await app.see("Images · signs/[at] night")
        await app.press("[", "s")
    assert [kind for kind, _ in queued(session)] == ["images-round", "images-suggest"]


async def test_a_pair_of_images_shows_both(session, opened, tmp_path):
    fill_topic(session, tmp_path)
    (case_id,) = save_pairs(session, [pair("red.png", "green.png", source="images")])
    session.store.execute("INSERT INTO image_pairs VALUES (?, 1, 2)", [case_id])
    async with opened() as app:
        await app.see("B: green.png")
        await app.app.workers.wait_for_complete()
        await app.press("enter")
        await app.see("▀")
        assert {colour for colour, _ in drawn_colours(app)} == {(255, 0, 0), (0, 128, 0)}
        await app.press("e")
        await app.see("these are images")


async def test_the_forms_queue_their_jobs_and_export_a_folder(session, opened, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fill_topic(session, tmp_path)
    session.set(POOL, {"images": 3})
    (tmp_path / "tree.csv").write_text("topic,input,label\n/signs,,topic_marker\n")
    async with opened() as app:
        await app.press("f", "ctrl+e", "enter")
        await app.see("Wrote 1 image to")
        await app.press("]", "F", "enter")
        await app.press("B", "ctrl+u", ["0.9"], "enter")
        await app.press("i", ["tree.csv"], "enter")
    finetuning, blind_pairs, importing = jobs.active_jobs(session.store)
    assert (finetuning.arguments["out"], finetuning.arguments["topic"]) == (
        f"{tmp_path}/{session.name}-fixed",
        ["signs"],
    )
    assert (blind_pairs.arguments["threshold"], blind_pairs.arguments["below"]) == (0.9, 0.6)
    assert blind_pairs.settings["vlm"] == "none"
    assert importing.arguments["table"] == str(tmp_path / "tree.csv")
    assert (tmp_path / f"{session.name}-images/train/metadata.jsonl").is_file()
