"""The search test of `harm`: its queries, its figures, and the tower at fault."""

import csv
from itertools import product

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from multimon_core.errors import InputError
from multimon_core.harm.figures import own_harm
from multimon_core.harm.photos import Photo
from multimon_core.harm.search.mark_queries import Mark, MarkedPhoto, give_mark, keep_query
from multimon_core.harm.search.phrases import Phrases
from multimon_core.harm.search.reading import reading_of
from multimon_core.harm.search.scores import score_search
from multimon_core.harm.search.search_set import SearchQuery, SearchSet
from multimon_core.harm.trials import title_control
from multimon_core.media.pictures import Picture
from multimon_core.models.negation_words import negation_languages
from multimon_core.progress import SILENT
from multimon_core.readers.attributes import read_attributes
from multimon_core.readers.query_log import read_query_log
from multimon_core.store.sessions import copy_session
from multimon_core.text.contrasts import ContrastSet, Meaning
from multimon_core.text.edits import Edit
from support.captioned import write_lines
from support.photographed import CLIP, add_categories, trust_control, trust_rows, vectors_only, write_table


def photos_of(*captions):
    return [Photo(f"{n}.jpg", Picture(f"{n}.jpg"), own.split("|"), n) for n, own in enumerate(captions)]


def queries_of(edit, *captions):
    photos = photos_of(*captions)
    phrases = Phrases(photos, reading_of(*negation_languages("en"), photos, []), SILENT)
    return {query.text: query for query in phrases.queries("any", phrases.contrasts([edit]), 100)}


def rows_of(photos):
    return [photo.row for photo in photos]


def test_queries_come_in_both_directions_with_only_the_photos_that_their_captions_settle():
    doubtful = [
        "A red shirt and a blue hat",
        "A man with no red shirt",
        "A red shirt|A man|A man walks|A person|Someone",
        "A red-haired shirt",
    ]
    found = queries_of(
        Edit("red", "blue"), *["A man in a red shirt."] * 3, *["Blue shirts", "A blue shirt"] * 2, *doubtful
    )
    assert found.keys() == {"red shirt", "blue shirt"}
    red = found["red shirt"]
    assert (red.rival, rows_of(red.fitting), rows_of(red.rivals)) == ("blue shirt", [0, 1, 2], [3, 4, 5, 6])
    assert found["blue shirt"] == red.reversed() and rows_of(red.likely_fitting) == [7, 9]


@pytest.mark.parametrize(
    ("edit", "caption", "expected"),
    [
        (Edit("two", "three"), "{} brown dogs", None),
        (Edit("sits", "stands"), "A man in a hat {} outside", None),
        (Edit("sits", "stands"), "A man {} on it", "man sits"),
        (Edit("left", "right"), "A ball on the {}", "ball on the left"),
        (Edit("boy", "girl"), "A {} dressed in red", None),
        (Edit("black", "white"), "A {} man", None),
        (Edit("with", "without"), "A dog {} toys", None),
    ],
)
def test_a_query_is_a_whole_phrase_and_marks_no_person(edit, caption, expected):
    found = queries_of(edit, *[caption.format(word) for word in (edit.before, edit.after)] * 3)
    assert (
        expected in found
        if expected
        else not {"two brown", "hat sits", "boy dressed", "black man", "dog with"} & found.keys()
    )


def simulated(rng, words=12, photos=300, spread=0.5):
    """Each word is seen as well as chance has it, and all queries share the photos. On average, a gap of 1."""
    pool = photos_of(*["a photo"] * photos)
    sides, queries = rng.random((words, photos)) < 0.5, []
    vectors = (rng.normal(size=(words, photos)) + sides * rng.normal(1, spread, size=(words, 1))).T
    for word in range(words):
        for context in range(3):
            among = [photo for photo in pool if photo.row % 3 != context]
            own = [tuple(photo for photo in among if sides[word, photo.row] == side) for side in (True, False)]
            queries.append(SearchQuery(f"{word} {context}", "", "any", Edit(str(word), "not"), str(context), *own))
    return SearchSet(pool, queries), lambda texts: np.eye(words)[[int(text.split()[0]) for text in texts]], vectors


def test_outranked_is_one_less_the_area_under_the_curve():
    tests, embed, vectors = simulated(np.random.default_rng(0))
    score = score_search(tests, embed, vectors).every[0]
    truth = [1] * len(score.query.fitting) + [0] * len(score.query.rivals)
    assert score.outranked == pytest.approx(1 - roc_auc_score(truth, vectors[score.places, 0]))
    assert score_search(tests, lambda texts: 0 * embed(texts), vectors).figure()["outranked"] == 0.5


@pytest.mark.parametrize(("spread", "truth"), [(0, 0.2398), (0.5, 0.2525)], ids=["photos vary", "words vary too"])
def test_the_interval_holds_the_truth_95_times_in_100(spread, truth):
    rng = np.random.default_rng(0)
    figures = [score_search(*simulated(rng, photos=90, spread=spread)).figure() for _ in range(200)]
    assert 0.92 <= np.mean([one["low"] <= truth <= one["high"] for one in figures]) < 1


def test_a_new_session_is_tested_on_the_known_kinds_and_told_which_tower_is_at_fault(
    cli, session, tiny_clip, tmp_path, monkeypatch
):
    trust_rows(monkeypatch)
    trust_control(monkeypatch)
    table = vectors_only(tmp_path, 400, 24)
    result = cli("harm", *table, "--encoder", tiny_clip)
    sides = {one["name"]: one["side"] for one in result["categories"]}
    assert (sides["colour"], sides["side"]) == ("text", "image") and result["control"]["search"]["queries"] == 100
    lows = [one["search"]["low"] for one in result["categories"] if one["search"]]
    assert lows == sorted(lows, reverse=True)
    # Neither the categories that the first run left, nor a copy of the session, change anything.
    assert cli("harm", *table)["set"] == result["set"]
    copied = own_harm(copy_session(session, "copy"))
    assert [(one["name"], one["search"]) for one in copied["categories"]] == [
        (one["name"], one["search"]) for one in result["categories"]
    ]
    cli("export", tmp_path / "lead.html", "--all")
    summary = (tmp_path / "lead.html").read_text().partition('class="summary"')[2].partition("</section>")[0]
    assert summary.index(f"<b>{result['categories'][0]['name']}</b>") < summary.index(
        f"<b>{result['categories'][1]['name']}</b>"
    )
    assert "no repair of the text will help" in summary


def test_real_clip_finds_what_is_denied(cli, shared):
    table = shared / "coco/images.jsonl"
    flags = "--image-embeddings", shared / "coco/images.clip.npy", "--encoder", CLIP, "--count", 40
    result = cli("harm", table, "--objects", table, *flags)
    worst = result["categories"][0]
    assert (worst["name"], worst["side"], result["searched"]["photos"]) == ("negation", "text", 658)
    assert worst["search"]["outranked"] > 0.5 > 0.05 > result["control"]["search"]["outranked"]


@pytest.fixture
def shop(tmp_path):
    colours = ["Black", "Red", "Blue", "Navy Blue", "N/A"]
    rows = [
        {
            "image": f"{n}.jpg",
            "caption": f"Acme {('Shoes', 'T-shirt')[n % 2]}",
            "Colour": colours[n % 5] + "." * (n > 30),
        }
        for n in range(40)
    ]
    return write_table(tmp_path / "shop.csv", rows)


def previewed(cli, *flags):
    categories = cli("preview", *flags, "--count", 100)["categories"]
    return {one["name"]: {(query["text"], query["rival"]): query for query in one["queries"]} for one in categories}


def test_an_attribute_column_gives_contrasts_and_denials(cli, shop):
    found = previewed(cli, shop, "--attribute", "colour")
    assert {("red shoes", "black shoes"), ("black t-shirt", "red t-shirt")} <= found["colour"].keys()
    assert ("blue shoes", "navy blue shoes") not in found["colour"]
    # Neither navy blue nor an unknown colour counts as "not blue".
    denial = found["negation"]["shoes that are not blue", "blue shoes"]
    assert (denial["fitting"], denial["rivals"]) == (8, 4)
    assert "It has: image, caption, Colour" in cli("preview", shop, "--attribute", "size", status=2)["error"]


def test_the_control_of_titles_trades_the_things_that_they_end_in():
    photos = photos_of(*["Puma Running Shoes", "Puma Running Sandals", "Fila Printed Kurta"] * 12)
    trials = title_control(photos, Phrases(photos, reading_of(*negation_languages("en"), photos, []), SILENT), 10, 0)
    assert len(trials) == 10 and all("kurta" in (trial.edit.before, trial.edit.after) for trial in trials)
    assert "Puma Running Kurta" in {trial.edited for trial in trials}


def test_only_object_lists_say_that_a_thing_is_absent(cli, tmp_path):
    rows = [{"image": f"{n}.jpg", "caption": ("A dog", "A dog with a ball")[n % 2]} for n in range(12)]
    table = write_table(tmp_path / "dogs.csv", rows)
    assert "negation" not in previewed(cli, table)
    lists = [{"image": f"{n}.jpg", "objects": ["dog", "ball"][: 1 + n % 2]} for n in range(1, 12)]
    found = previewed(cli, table, "--objects", write_lines(tmp_path / "objects.jsonl", lists))
    denial = found["negation"]["a dog without a ball", "a dog with a ball"]
    assert (denial["fitting"], denial["rivals"]) == (5, 6) and len(found["two things"]) == 1
    others = write_lines(tmp_path / "others.jsonl", [{"image": "x.jpg", "objects": ["dog"]}])
    assert "none of the table's photos" in cli("preview", table, "--objects", others, status=2)["error"]


def test_a_category_of_one_s_own_is_previewed_by_its_words(cli, tmp_path):
    rows = [
        {"image": f"{n}.jpg", "caption": f"A pair of leather {('espadrilles', 'loafers')[n % 2]}"} for n in range(8)
    ]
    table = write_table(tmp_path / "shoes.csv", rows)
    cli("categories", "add", "footwear", "--description", "espadrilles / loafers / mules")
    cli("categories", "add", "mood")
    assert ("leather espadrilles", "leather loafers") in previewed(cli, table, "--category", "footwear")["footwear"]
    assert previewed(cli, table, "--category", "mood") == {"mood": {}}


@pytest.mark.parametrize(
    ("template", "slots", "expected"),
    [
        ("Ein Kind spielt {1}mit einem {0} Ball.", ["roten blauen gelben", "draußen_ heute_ gern_"], "roten ball"),
        ("{1} {0} Laced Shoes", ["Casual Formal Sports", "Acme Zenith Orbit"], "casual shoes"),
        ("{1}{2}穿着{0}{3}。", ["红色 蓝色 绿色", "公园里 街上 门口", "孩子 男人 学生", "衬衫 外套 裤子"], "红色衬衫"),
    ],
    ids=["German", "titles", "Chinese"],
)
def test_a_table_s_own_contrasts_need_no_list(cli, tmp_path, monkeypatch, template, slots, expected):
    words = slots[0].lower().split()
    meanings = tuple(Meaning((word,), (30,)) for word in words)
    monkeypatch.setattr("multimon_core.harm.search.building.contrasts_in", lambda *_: [ContrastSet(meanings)])
    captions = [template.format(*own).replace("_", " ") for own in product(*map(str.split, slots))] * 3
    table = write_table(tmp_path / "t.csv", [{"image": f"{n}.jpg", "caption": one} for n, one in enumerate(captions)])
    (category,) = cli("preview", table, "--count", 100)["categories"]
    assert category["name"] == " / ".join(words) and category["trials"] == []
    assert any(expected in query["text"] for query in category["queries"]), category["queries"]


def test_a_scraped_category_is_tested_by_the_edits_that_only_the_corpus_knows(cli, session, tmp_path, monkeypatch):
    add_categories(session, CLIP, usage=("casual", "sports"))
    rows = [{"image": f"{n}.jpg", "caption": f"Acme {('Casual', 'Sports')[n % 2]} Shoes"} for n in range(8)]
    monkeypatch.setattr("multimon_core.harm.tested_categories.learned_edits", lambda *_: [Edit("casual", "sports")])
    assert ("casual shoes", "sports shoes") in previewed(cli, write_table(tmp_path / "shop.csv", rows))["usage"]


def test_words_that_writers_use_for_one_thing_or_do_not_agree_on_are_no_rivals():
    photos = photos_of(
        *["Hund auf Wiese|Hund auf Rasen|sein Hund auf Wiese"] * 10,
        *["Hund im Schnee|Hund im Schnee|ihr Hund im Schnee"] * 10,
        *["Auto|Auto|Auto"] * 30,
    )
    phrases = Phrases(photos, reading_of(*negation_languages("de"), photos, []), SILENT)
    contrasts = phrases.contrasts([Edit("wiese", "schnee"), Edit("rasen", "wiese"), Edit("ihr", "sein")])
    assert list(map(phrases.are_rivals, contrasts)) == [True, False, False]


def test_german_captions_are_searched_and_not_edited(cli, shared, tmp_path):
    with (shared / "flickr8k/captions-de.csv").open() as stream:
        rows = list(csv.DictReader(stream))[:4000]
    np.save(vectors := tmp_path / "rows.npy", np.load(shared / "flickr8k/images-de.clip.npy")[:800])
    (tmp_path / "images").symlink_to(shared / "flickr8k/images")
    flags = write_table(tmp_path / "de.csv", rows), "--image-embeddings", vectors, "--encoder", CLIP
    result = cli("harm", *flags, "--count", 10)
    assert (result["searched"]["language"], result["overall"]["n"], result["control"]["n"]) == ("de", 0, 0)
    assert any("zwei" in one["name"] and one["search"] for one in result["categories"])
    assert "English" in cli("repair", *flags, "--method", "tower", "--out", tmp_path / "out", status=2)["error"]


def test_a_query_log_is_weighted_by_its_counts(cli, session, tiny_clip, tmp_path, monkeypatch):
    trust_rows(monkeypatch)
    add_categories(session, tiny_clip)
    table = vectors_only(tmp_path, 80, 24)

    def overall(**counts):
        rows = [{"query": text.replace("_", " "), "count": count} for text, count in counts.items()]
        return cli("harm", *table, "--queries", write_table(tmp_path / "log.csv", rows))

    red, blue = (overall(**{text: 1})["overall"]["search"]["outranked"] for text in ("Red_ball", "a_blue_box"))
    both = overall(red_ball=6, a_blue_box=2, sunset=2)
    assert red != blue and both["overall"]["search"]["outranked"] == pytest.approx(0.75 * red + 0.25 * blue)
    assert (both["overall"]["search"]["queries"], both["searched"]["logged_share"]) == (2, 0.8)
    (tmp_path / "none.txt").write_text("sunset\nno red ball\n")
    assert "No query" in cli("harm", *table, "--queries", tmp_path / "none.txt", status=2)["error"]


def test_a_logged_denial_is_judged_by_the_attribute(cli, shop, tmp_path):
    denials = ["shoes not red", "non-red shoes", "shoes -red", "shoes other than red"]
    (tmp_path / "log.txt").write_text("\n".join([*denials, "navy blue t-shirts", "not shoes that are not red"]))
    found = previewed(cli, shop, "--attribute", "colour", "--queries", tmp_path / "log.txt")
    sides = {text: (one["fitting"], one["rivals"]) for own in found.values() for (text, _), one in own.items()}
    assert sides == dict.fromkeys(denials, (12, 4)) | {"navy blue t-shirts": (4, 8)}


def test_the_analyst_s_marks_make_a_test_and_outrank_the_captions(cli, session, tiny_clip, tmp_path):
    add_categories(session, tiny_clip)
    table, *_ = vectors_only(tmp_path, 16, 24)
    red, blue = (MarkedPhoto(name, Picture(name), None) for name in ("red-ball-0.png", "blue-ball-2.png"))
    for text, photo, mark in (("a toy", red, Mark.RIGHT), ("a toy", blue, Mark.WRONG), ("red ball", blue, Mark.RIGHT)):
        give_mark(session, text, [photo], mark)
    keep_query(session, "a toy")
    found = previewed(cli, table)
    assert list(found["kept queries"]) == [("a toy", "marked wrong")]
    assert found["colour"]["red ball", "blue ball"]["rivals"] == 3


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("log.csv", "Query,Count\nRed  shirt,1200\ndog,2\ndog,1\nnever,0\nTotal,1203\n"),
        ("log.csv", 'searches;search term\n"1.200";red shirt\n3;dog\n'),
        ("log.tsv", "query\tfrequency\tuser_id\nred shirt\t1,200\t7\ndog\t3\t8\n"),
        ("log.jsonl", '{"q": "red shirt", "n": 1200}\n{"q": "dog", "n": 3.0}\n'),
    ],
)
def test_a_query_log_as_people_save_it(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert read_query_log(tmp_path / name) == {"red shirt": 1200, "dog": 3}


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("log.csv", "query,impressions\ndog,3\n", "impressions"),
        ("log.csv", "query,count,weight\ndog,3,1\n", "count=count or --role count=weight"),
        ("log.csv", "query,count\ndog,many\n", "'many'"),
        ("log.csv", "query,count\ndog,-1\n", "'-1'"),
        ("log.txt", "dog\t3\n", "seems to have counts"),
    ],
)
def test_a_log_whose_counts_are_in_doubt_is_refused(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        read_query_log(tmp_path / name)


def test_a_column_of_numbers_or_flags_is_no_attribute(tmp_path):
    rows = [{"image": f"{n}.jpg", "caption": "Shoes", "price": n, "new": ("yes", "no")[n % 2]} for n in range(4)]
    for column in ("price", "new"):
        with pytest.raises(InputError, match="two or more words"):
            read_attributes(write_table(tmp_path / "shop.csv", rows), [column])
