"""Splitting a query into what it affirms and what it denies. The queries are model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from multimon_core.errors import InputError
from multimon_core.models.negation_words import negation_languages
from multimon_core.models.query_correction import Parts, terms_of

(ENGLISH,), (GERMAN,) = negation_languages("en"), negation_languages("de")
# Each line has the query, what it affirms, and what it denies.
DENYING = """
a dog without a ball | a dog | a ball
A DOG WITHOUT A BALL | A DOG | A BALL
a dog with no ball on the grass | a dog on the grass | ball
shirts that are not red | shirts | red
shirts that aren’t navy blue for men | shirts for men | navy blue
a dog, no ball | a dog | ball
animals except dogs | animals | dogs
no animals except dogs | dogs | animals
fruit other than apples, pears or plums | fruit | apples | pears | plums
no cats, a dog | a dog | cats
not a cat but a dog | a dog | a cat
neither a cat nor a dog | | a cat | a dog
a kitchen lacking a sink | a kitchen | a sink
pizza minus olives | pizza | olives
a car-free street | a street | car
non-red shirts | shirts | red
a street free of cars and people | a street | cars | people
There is no dog in this image. | | dog
A dog is not present in the park | in the park | A dog
A cat is present and a dog is not. | A cat | a dog
A cat and a dog are absent from this picture | | A cat | a dog
This image shows a dog but doesn't include a cat. | a dog | a cat
No cat is visible, but there is a dog. | a dog | cat
Without a ball, a dog runs | a dog runs | a ball
a man with no shirt rides a bike | a man rides a bike | shirt
a man without a shirt playing tennis | a man playing tennis | a shirt
a man not wearing a hat | a man | a hat
a man not sitting on a bench | a man | sitting on a bench
a woman with no hat and a scarf | a woman and a scarf | hat
a woman without a hat and a scarf | a woman | a hat | a scarf
a woman without a hat and smiling | a woman and smiling | a hat
a street with no stop sign | a street | stop sign
a street with no parking meter | a street | parking meter
a wall without a picture | a wall | a picture
a trash can without a lid | a trash can | a lid
the dog's bowl with no food and the cat's bed | the dog's bowl and the cat's bed | food
a beach with no one on it | a beach | people
a dog -ball | a dog | ball
a dog that doesn't play with a ball | a dog | play with a ball
a dog sitting outside without a ball | a dog sitting outside | a ball
a pizza with a slice missing sitting on a plate | a pizza sitting on a plate | a slice
a kitchen missing a sink | a kitchen | a sink
a dog except when there's a cat | a dog | a cat
a no parking sign without graffiti | a no parking sign | graffiti
"""
DENYING_IN_GERMAN = """
ein Hund ohne Ball auf einer Wiese | ein Hund auf einer Wiese | Ball
Hemden, die nicht rot sind | Hemden | rot
Auf diesem Bild ist kein Hund zu sehen | | Hund
weder Hund noch Katze | | Hund | Katze
"""
# Each line starts with its language.
IN_OTHER_LANGUAGES = """
es | un perro sin pelota en la playa | un perro en la playa | pelota
es | camisas que no son rojas | camisas | rojas
fr | un chien sans balle sur la plage | un chien sur la plage | balle
fr | une chemise qui n'est pas rouge | une chemise | rouge
it | pizza senza olive | pizza | olive
pt | um cachorro sem bola no parque | um cachorro no parque | bola
pt | um cachorro no parque | um cachorro no parque
nl | een hond zonder bal | een hond | bal
pl | pies bez piłki na plaży | pies na plaży | piłki
ru | собака без мяча на пляже | собака на пляже | мяча
tr | şapkası olmayan bir adam | bir adam | şapkası
id | anjing tanpa bola di pantai | anjing di pantai | bola
vi | con chó không có bóng | con chó | bóng
ar | كلب بدون كرة على الشاطئ | كلب على الشاطئ | كرة
hi | गेंद के बिना कुत्ता | कुत्ता | गेंद
hi | कुत्ता गेंद के बिना | कुत्ता | गेंद
hi | बिना टोपी वाला आदमी | आदमी | टोपी
zh | 没有球的狗 | 狗 | 球
zh | 不戴帽子的男人在海边 | 男人在海边 | 帽子
zh | 街道 没有汽车和行人 | 街道 | 汽车 | 行人
zh | 无人机和不锈钢杯子 | 无人机和不锈钢杯子
zh | 写着“不要停车”的牌子 | 写着“不要停车”的牌子
ja | ボールのない犬 | 犬 | ボール
ja | 帽子をかぶっていない男性 | 男性 | 帽子
ja | ピザ オリーブなし | ピザ | オリーブ
ko | 모자 없는 남자 | 남자 | 모자
th | สุนัขที่ไม่มีลูกบอล | สุนัข | ลูกบอล
th | โต๊ะไม้ | โต๊ะไม้
"""
BAD_LISTS = ["[]", '{"denies": ["no"]}', '{"denies_next": "no"}', '{"denies_next": [1]}', '{"means": {"a": 1}}']
DENYING_NOTHING = [
    "a no parking sign", "no parking sign", "do not enter sign", "don't walk sign", "not only a dog but also a cat",
    "Chanel no. 5", "player no 7", 'a shirt with "no fear" on it', "a poster, 'not today'", "a sign that says no dogs",
    "a non-stick pan", "a free throw", "a knot in the north", "dogs with or without a leash", "a missing dog poster",
    "no", "", " ",
]  # fmt: skip


@pytest.mark.parametrize(("language", "lines"), [(ENGLISH, DENYING), (GERMAN, DENYING_IN_GERMAN)])
def test_denials_are_split_off(language, lines):
    for line in lines.strip().splitlines():
        query, affirmed, *denied = (field.strip() for field in line.split("|"))
        assert language.split(query) == Parts(affirmed, tuple(denied)), query


@pytest.mark.parametrize("line", IN_OTHER_LANGUAGES.strip().splitlines())
def test_denials_are_split_off_in_other_languages(line):
    code, query, affirmed, *denied = (field.strip() for field in line.split("|"))
    (language,) = negation_languages(code)
    assert language.split(query) == Parts(affirmed, tuple(denied))


def test_terms_are_found_without_spaces_and_with_marks():
    assert terms_of("一件红色的衬衫", {"红 色", "蓝 色"}) == ["红 色"]
    assert terms_of("लाल कमीज़", {"लाल"}) == ["लाल"]


@pytest.mark.parametrize(
    ("code", "cue", "query", "parts"),
    [("sw", "bila", "mbwa bila mpira", Parts("mbwa", ("mpira",))), ("ja", "レス", "袖レスの服", Parts("服", ("袖",)))],
)
def test_the_user_adds_words_by_a_plain_list(tmp_path, code, cue, query, parts):
    (tmp_path / "words.txt").write_text(f"{cue}\n")
    assert negation_languages(code)[0].split(query) == Parts(query)
    assert negation_languages(code, str(tmp_path / "words.txt"))[0].split(query) == parts


def test_the_user_adds_lists_and_languages_by_json(tmp_path):
    (file := tmp_path / "words.json").write_text('{"languages": {"de": {}, "en": {"fixed": ["zero", "no frills"]}}}')
    english, german = negation_languages("en", str(file))
    assert [english.split(query).denied for query in ("zero sugar", "no frills", "no dog")] == [(), (), ("dog",)]
    assert german.split("Hund ohne Ball").denied == ("Ball",)


@pytest.mark.parametrize("text", ["", "{", "[]", "{}", *(f'{{"languages": {{"en": {lists}}}}}' for lists in BAD_LISTS)])
def test_a_bad_file_of_words_is_refused(tmp_path, text):
    (file := tmp_path / ("words.json" if text else "words.txt")).write_text(text)
    with pytest.raises(InputError, match="Cannot read --negation"):
        negation_languages("en", str(file))


def test_a_query_that_denies_nothing_stays_as_it_is():
    assert [ENGLISH.split(query) for query in DENYING_NOTHING] == list(map(Parts, DENYING_NOTHING))


def test_a_very_long_list_is_read():
    assert ENGLISH.split("no " + "cats, " * 3000).denied == ("cats",)


PIECES = ["no", "not", "n't", "isn't", "absent", "except", "or", "and", ",", "a", "dog", "is", "in", "non-", "'", '"']


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=10).map(" ".join))
def test_any_text_is_split_or_left_whole(query):
    affirmed, denied = ENGLISH.split(query)
    assert all(denied) if denied else affirmed == query
