"""Fitting a query correction."""

import csv
import json
import zlib

import numpy as np
import pytest

from multimon_core.compute.vectors import unit_rows
from multimon_core.harm.photos import Photo
from multimon_core.harm.search.scores import score_search
from multimon_core.harm.search.search_set import NEGATION, SearchQuery, SearchSet
from multimon_core.media.pictures import Picture
from multimon_core.models.embedding_cache import embed
from multimon_core.repair.correction import corrected, fit_correction
from multimon_core.repair.distilling import corrected_queries
from multimon_core.text.edits import Edit
from support.models import open_encoder
from support.vectors import CPU

CLIP = "open_clip:ViT-B-32-quickgelu/openai"
THINGS, PACES = ["dog", "horse", "cow", "goat", "cat", "deer"], ["running", "walking"]


def sense(word):
    return np.random.default_rng(zlib.crc32(word.encode())).normal(size=64)


def blind_to_pace(texts):
    """A bag of the things that a text names."""
    return unit_rows(np.array([2 * sense("") + sum(sense(one) for one in THINGS if one in text) for text in texts]))


def queries_on(photos, pairs):
    def saying(*words):
        return tuple(photo for photo in photos if set(words) <= set(" ".join(photo.captions).lower().split()))

    found = []
    for thing, (word, other) in pairs:
        own, others = set(saying(thing, word)), set(saying(thing, other))
        sides = [tuple(photo for photo in photos if photo in side) for side in (own - others, others - own)]
        query = SearchQuery(f"{word} {thing}", f"{other} {thing}", "contrast", Edit(word, other), thing, *sides)
        found += [query, query.reversed()]
    return SearchSet(photos, found)


def animals(seed, shows_pace=1.0, count=400):
    rng, photos, vectors = np.random.default_rng(seed), [], []
    for row in range(count):
        (thing, other), pace = rng.choice(THINGS, 2, replace=False), rng.choice(PACES)
        photos.append(Photo(f"{row}.png", Picture(f"{row}.png"), [f"a {pace} {thing} by a {other}"], row))
        seen = sense(thing) + sense(other) + shows_pace * sense(pace)
        vectors.append(3 * sense("") + seen + rng.normal(size=64))
    return queries_on(photos, [(thing, PACES) for thing in THINGS]), unit_rows(np.array(vectors))


def test_a_word_gets_the_direction_that_the_photos_show_in_all_its_forms():
    fixed = corrected(blind_to_pace, fit_correction(blind_to_pace, *animals(0)))
    tests, vectors = animals(1)
    assert score_search(tests, blind_to_pace, vectors).figure()["outranked"] == pytest.approx(0.5)
    assert score_search(tests, fixed, vectors).figure()["outranked"] < 0.15
    np.testing.assert_allclose(fixed(["dog runs"]), fixed(["dog running"]), atol=1e-6)
    np.testing.assert_array_equal(fixed(["a dog"]), blind_to_pace(["a dog"]))


def test_a_word_that_the_photos_do_not_show_is_not_learned_by_heart():
    correction = fit_correction(blind_to_pace, *animals(0, shows_pace=0))
    tests, vectors = animals(1, shows_pace=0)
    before, after = (score_search(tests, one, vectors) for one in (blind_to_pace, corrected(blind_to_pace, correction)))
    assert after.figure()["right_in_top"] > before.figure()["right_in_top"] - 0.1


@pytest.mark.parametrize("count", [1, 3, 400])
def test_denials_are_mended_with_no_query_to_fit_on(count):
    tests, vectors = animals(0, count=count)
    fixed = corrected(blind_to_pace, fit_correction(blind_to_pace, SearchSet(tests.photos, []), vectors))
    tests, vectors = animals(1)
    top = [tests.photos[place].captions[0] for place in np.argsort(-vectors @ fixed(["a dog without a cat"])[0])[:10]]
    assert all("dog" in caption and "cat" not in caption for caption in top)


def test_a_tower_is_given_varied_queries_with_their_corrected_vectors():
    correction = fit_correction(blind_to_pace, *animals(0))
    texts, vectors = corrected_queries(blind_to_pace, correction, animals(0)[0], 300, 0)
    np.testing.assert_allclose(vectors, correction.apply(texts, blind_to_pace), atol=1e-6)
    denied = [thing for text in texts for thing in correction.split(text).denied]
    assert 100 < len(denied) < 250 and len(set(denied)) > 50 and "running dog" in texts


@pytest.mark.long
def test_real_clip_is_mended_on_other_photos(shared):
    encoder = open_encoder(CLIP, CPU)

    def plain(texts):
        return embed(encoder, texts)

    photos = {}
    with (shared / "flickr8k/captions.csv").open() as stream:
        for row in csv.DictReader(stream):
            photos.setdefault(row["image"], Photo(row["image"], Picture(row["image"]))).captions.append(row["caption"])
    contrasts = [("red", "blue"), ("black", "white"), ("sitting", "standing"), ("two", "three")]
    every = list(photos.values())
    tests = queries_on(every, [(thing, words) for thing in ("dog", "shirt", "boy", "people") for words in contrasts])
    vectors = unit_rows(np.load(shared / "flickr8k/images.clip.npy"))
    fixed = corrected(plain, fit_correction(plain, tests.on(every[:2500]), vectors[:2500]))
    before, after = (score_search(tests.on(every[2500:]), one, vectors[2500:]).figure() for one in (plain, fixed))
    assert after["outranked"] < 0.85 * before["outranked"]

    lists = [json.loads(line)["objects"] for line in (shared / "coco/images.jsonl").read_text().splitlines()]
    coco = [Photo(str(row), Picture(str(row))) for row in range(len(lists))]
    denials = []
    for thing, other in [("person", "car"), ("cup", "bowl"), ("chair", "tv"), ("bottle", "sink"), ("dog", "person")]:
        having = [(photo, other in own) for photo, own in zip(coco, lists, strict=True) if thing in own]
        sides = [tuple(photo for photo, has in having if has == wanted) for wanted in (False, True)]
        denials.append(SearchQuery(f"a {thing} without a {other}", "", NEGATION, Edit("", other), thing, *sides))
    vectors = unit_rows(np.load(shared / "coco/images.clip.npy"))
    before, after = (score_search(SearchSet(coco, denials), one, vectors).figure() for one in (plain, fixed))
    assert after["rival_in_top"] < 0.5 * before["rival_in_top"]
