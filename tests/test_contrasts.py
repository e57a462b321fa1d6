import csv
import random
from collections import defaultdict
from functools import partial

import pytest

from multimon_core.models.embedding_cache import embed
from multimon_core.models.model_cache import ModelCache, Models
from multimon_core.settings import Settings
from multimon_core.text.contrasts import learn_contrasts
from multimon_core.text.terms import Splitter


@pytest.fixture(scope="module")
def reference():
    return partial(embed, Models(Settings(), ModelCache()).reference())


def set_with(sets, word):
    """Its meanings' forms."""
    (found,) = [one for one in sets if any(word in meaning.forms for meaning in one.meanings)]
    return [meaning.forms for meaning in found.meanings]


def rivals(sets, word):
    return {form for forms in set_with(sets, word) if word not in forms for form in forms}


def test_a_shop_s_brands_and_columns_are_contrasts(shared, reference):
    with (shared / "fashion/products.csv").open(encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream))
    titles = [[row["caption"]] for row in rows]
    learned = learn_contrasts(titles, reference)
    assert {"puma", "fila", "peter england"} <= rivals(learned, "reebok")
    assert "formal" in rivals(learned, "casual")
    assert {"blue", "green"} <= rivals(learned, "grey")
    assert not {"shoe", "black", "men"} & rivals(learned, "shoes")
    assert learned == learn_contrasts(titles, reference)

    by_column = {one.column: one for one in learn_contrasts(titles, reference, rows)}
    assert set(by_column) == {"", "colour", "gender", "type", "usage"}
    assert by_column["usage"].name == "casual / sports / formal"


def test_words_for_the_same_photo_are_one_meaning(shared, reference):
    photos = defaultdict(list)
    with (shared / "flickr8k/captions.csv").open(encoding="utf-8") as stream:
        for row in csv.DictReader(stream):
            photos[row["image"]].append(row["caption"])
    learned = learn_contrasts(list(photos.values()), reference)
    assert any({"grey", "gray"} <= set(forms) for forms in set_with(learned, "red"))
    assert {"walking", "walks"} <= rivals(learned, "running")
    assert "runs" not in rivals(learned, "running")
    assert not any("is" in meaning.forms for one in learned for meaning in one.meanings)


def test_a_script_without_spaces_has_words_and_contrasts(reference):
    rng = random.Random(0)
    slots = [
        ["红色", "蓝色", "绿色", "黑白"],
        ["的"],
        ["汽车", "卡车", "飞机", "轮船"],
        ["停在", "经过", "离开"],
        ["桥下", "港口", "城市"],
    ]
    texts = ["".join(map(rng.choice, slots)) for _ in range(400)]
    assert Splitter(texts).terms("黑白的飞机经过港口")[-3:] == ["飞机", "经过", "港口"]
    assert {"轮船"} <= rivals(learn_contrasts([[text] for text in texts], reference), "飞机")


def test_marks_and_hyphens_stay_in_their_words():
    assert Splitter([]).terms("लाल किताब, Men's T-Shirt (2).") == ["लाल", "किताब", "men's", "t-shirt", "2"]


@pytest.mark.parametrize("documents", [[], [[]], [[""]], [["?"]] * 9, [["dog"]] * 9, [["a dog", "a dog"]] * 9])
def test_too_little_gives_no_contrast(documents, reference):
    assert learn_contrasts(documents, reference) == []
