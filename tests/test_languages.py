import csv

import pytest

from multimon_core.errors import InputError
from multimon_core.settings import ENGLISH_MODELS, MULTILINGUAL_MODELS, Settings
from multimon_core.text.languages import detect_language
from multimon_core.text.words import family, word_count, words
from support.captions import CAPTIONS


def captions_of(table):
    with table.open(newline="") as file:
        return [row["caption"] for row in csv.DictReader(file)]


@pytest.mark.parametrize(
    ("code", "texts"),
    [
        ("de", ["Ein Mann hält eine Tasse.", "Zwei Hunde spielen im Schnee."]),
        ("fr", ["Un chien court dans le parc.", "Deux enfants jouent sur la plage."]),
        ("zh", ["一只狗在草地上跑", "两个孩子在海滩上玩"]),
        ("ja", ["犬が公園を走っている"]),
        ("th", ["สุนัขวิ่งอยู่ในสวน"]),
        ("hi", ["एक कुत्ता पार्क में दौड़ रहा है"]),
        ("en", CAPTIONS),
    ],
)
def test_the_language_is_detected(code, texts):
    assert detect_language(texts) == code


@pytest.mark.parametrize("texts", [[], [""], ["a", "b"], ["cat", "dog"], ["1", "2.5"], ["Fila Puma Nike"]])
def test_too_little_text_is_in_no_language(texts):
    assert detect_language(texts) is None


def test_a_few_titles_full_of_brands_are_never_foreign(shared):
    titles = captions_of(shared / "fashion" / "products.csv")
    assert detect_language(titles) == "en"
    for size in (1, 2, 5, 20):
        assert {detect_language(titles[start : start + size]) for start in range(0, 3000, 20)} <= {"en", None}


def test_a_mixed_corpus_is_in_the_language_of_most_texts(shared):
    english, german = (captions_of(shared / "flickr8k" / name) for name in ("captions.csv", "captions-de.csv"))
    for most, rest, code in ((english, german, "en"), (german, english, "de")):
        assert detect_language(sorted(most[:800] + rest[:200], key=len)) == code


def test_the_language_chooses_only_the_models_that_were_not_named():
    suited = Settings(verifier=ENGLISH_MODELS["verifier"]).suited_to("de")
    assert (suited.verifier, suited.reference) == (ENGLISH_MODELS["verifier"], MULTILINGUAL_MODELS["reference"])


def test_a_language_is_a_code():
    assert Settings(language="de_CH").language == "de"
    with pytest.raises(InputError, match="two letters"):
        Settings(language="German")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("एक कुत्ता दौड़ रहा है।", "एक कुत्ता दौड़ रहा है"),
        ("Ma\u0308dchen im Kleid", "ma\u0308dchen im kleid"),
        ("两只狗，在跑。", "两 只 狗 在 跑"),
        ("赤いボールで遊ぶ犬", "赤 い ボール で 遊 ぶ 犬"),
        ("เด็กวิ่งในน้ำ", "เด็ ก วิ่ ง ใน น้ำ"),
        ("¿Dónde está?", "dónde está"),
    ],
)
def test_words_keep_their_marks_and_need_no_spaces(text, expected):
    assert [word.text for word in words(text)] == expected.split()


def test_words_are_counted_without_spaces():
    assert word_count("一只黑色的狗在草地上奔跑") == word_count("a black dog runs on grass") == 6


def test_twins_fold_whatever_their_punctuation():
    assert family("一只狗在跑。", "一只猫在跑。") == family("一只猫，在跑", "一只狗在跑！")


def test_the_stored_hash_of_an_english_pair_with_an_accent_stands():
    assert family("A cafe\u0301 is open.", "A cafe\u0301 is closed.") == "cce4a35ad996ed715cbfcb06"
