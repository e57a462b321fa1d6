"""Every tool on texts that are not English: it works without English, or it says why not and gives no number."""

import json

import pytest

from multimon_core.errors import InputError
from multimon_core.images.pool import Pool
from multimon_core.jobs.work import Work
from multimon_core.models.model_cache import ModelCache
from multimon_core.models.query_correction import Correction
from multimon_core.progress import SILENT
from multimon_core.sets.jobs import OrderArgs
from multimon_core.sets.orders import wanted_pictures
from multimon_core.sets.records import CONTROL, TextPair
from multimon_core.settings import ENGLISH_MODELS, MULTILINGUAL_MODELS
from multimon_core.text.contrasts import ContrastSet, Meaning
from support.captioned import write_lines
from support.photographed import CLIP, trust_rows, vectors_only
from support.pictures import drawn
from support.seeded import seeded_clip

GERMAN = [
    "Ein Mann fährt mit dem Fahrrad den Berg hinauf.",
    "Ein Mann fährt mit dem Fahrrad den Berg hinunter.",
    "Zwei Hunde spielen draußen im Schnee.",
    "Zwei Hunde spielen im Schnee.",
    "Eine Frau sitzt auf einer Bank neben dem Bus.",
    "Eine Frau steht auf einer Bank neben dem Bus.",
]


@pytest.fixture
def german_photos(tmp_path):
    for number in range(len(GERMAN)):
        drawn(size=(90 + number, 96)).save(tmp_path / f"{number}.png")
    rows = [{"image": f"{number}.png", "caption": text} for number, text in enumerate(GERMAN)]
    objects = [{"image": row["image"], "objects": ["person", "dog"]} for row in rows]
    return write_lines(tmp_path / "de.jsonl", rows), "--objects", write_lines(tmp_path / "objects.jsonl", objects)


@pytest.mark.long
def test_a_german_session_from_the_scrape_to_the_check(cli, corpus, tmp_path):
    (tmp_path / "de.txt").write_text("\n".join(GERMAN))
    cli("scrape", tmp_path / "de.txt", "--encoder", CLIP)
    assert "German" in cli("gaps", status=2)["error"]
    assert "multimon calibrate TABLE" in cli("calibrate", status=2)["error"]
    assert "another --session" in cli("scrape", corpus, status=2)["error"]
    compared = cli("compare", "--encoder", ENGLISH_MODELS["reference"])["encoders"]
    assert [(one["rate"], one["n"]) for one in compared] == [(None, 0)] * 2

    cli("export", tmp_path / "set.jsonl", "--all")
    assert json.loads((tmp_path / "set.jsonl.manifest.json").read_text())["language"] == "de"
    check = "check", tmp_path / "set.jsonl", "--session", "new", "--max-rate", 1
    assert cli(*check)["rate"] == 1
    other = cli(*check, "--encoder", ENGLISH_MODELS["reference"], status=1)
    assert any("threshold is not for this encoder" in reason for reason in other["reasons"])


def test_a_german_corpus_gets_a_verifier_that_reads_it(cli, tmp_path):
    (tmp_path / "de.txt").write_text("\n".join(GERMAN[:4]))
    result = cli("scrape", tmp_path / "de.txt", "--threshold", 0.8)
    found = [{pair["text_a"], pair["text_b"]} for pair in result["pairs"]]
    assert result["language"] == "de" and set(GERMAN[:2]) in found and set(GERMAN[2:4]) not in found
    assert {pair["percentile"] for pair in result["pairs"]} == {None}
    assert {role: cli("settings")[role] for role in MULTILINGUAL_MODELS} == MULTILINGUAL_MODELS


@pytest.mark.long
def test_a_named_language_and_a_named_verifier_stand(cli, tmp_path):
    (tmp_path / "de.txt").write_text("\n".join(GERMAN))
    assert cli("scrape", tmp_path / "de.txt", "--language", "en", "--session", "a")["language"] == "en"
    assert cli("scrape", tmp_path / "de.txt", "--session", "a")["language"] == "en"
    named = cli("scrape", tmp_path / "de.txt", "--verifier", ENGLISH_MODELS["verifier"], "--session", "b")
    assert (named["language"], cli("settings", "--session", "b")["verifier"]) == ("de", ENGLISH_MODELS["verifier"])


def test_chair_has_no_figure_though_an_english_word_turns_up(cli, german_photos):
    result = cli("captions", "chair", *german_photos)
    assert (result["chair_i"], result["chair_s"], result["objects"]) == (None, None, [])
    assert "German" in result["reason"]


def test_chair_counts_with_a_vocabulary_of_the_language(cli, german_photos, tmp_path):
    (tmp_path / "words.txt").write_text("person, Mann, Frau\ndog, Hund, Hunde\nbicycle, Fahrrad\n")
    assert cli("captions", "chair", *german_photos, "--synonyms", tmp_path / "words.txt")["chair_i"] == 2 / 8


def test_an_audit_is_refused(cli, german_photos):
    assert "needs English" in cli("captions", "audit", *german_photos, status=2)["error"]


def test_pope_builds_no_english_question_around_a_german_word(cli, tmp_path):
    names = ["Fahrrad", "Kühlschrank", "Handtasche", "Zahnbürste", "Regenschirm", "Flugzeug", "Schere", "Weinglas"]
    lists = write_lines(tmp_path / "o.jsonl", [{"image": f"{n}.png", "objects": names[n::2]} for n in range(2)])
    assert "German" in cli("pope", "build", lists, "--out", tmp_path / "q.jsonl", status=2)["error"]


@pytest.mark.parametrize(("reply", "status"), [("Ja", 2), ("Ja, auf dem Bild ist ein Hund.", 2), ("Yes", 0)])
def test_pope_scores_only_replies_that_it_can_read(cli, tmp_path, reply, status):
    asked = {"image": "a.png", "text": "Ist auf dem Bild ein Hund zu sehen?", "label": "yes"}
    questions = write_lines(tmp_path / "q.jsonl", [{"question_id": number, **asked} for number in range(4)])
    answers = write_lines(tmp_path / "a.jsonl", [{"question_id": number, "answer": reply} for number in range(4)])
    result = cli("pope", "score", questions, answers, status=status)
    assert "German" in result["error"] if status else result["accuracy"] == 1


@pytest.mark.parametrize(("reply", "status"), [("根据图片，正确的答案是第二个选项。", 2), ("(B)", 0)])
def test_mmmu_scores_only_replies_that_it_can_read(cli, tmp_path, reply, status):
    row = {"question": "图片中有几只狗？", "options": ["一只", "两只"], "answer": "B", "response": reply}
    outputs = write_lines(tmp_path / "o.jsonl", [{"id": f"validation_Math_{number}", **row} for number in range(4)])
    result = cli("mmmu", "score", outputs, status=status)
    assert "Chinese" in result["error"] if status else result["accuracy"] == 1


def test_german_prompts_get_no_figure_from_an_english_encoder(cli, german_photos):
    card = cli("imageset", german_photos[0], "--clip", CLIP, "--inception", "none", "--features", "encoder")
    reasons = {one["metric"]: one["reason"] for one in card["not_measured"]}
    assert all("German" in reasons[name] for name in ("clipscore", "alignment", "off_prompt"))


def test_a_control_to_draw_is_made_of_the_sessions_own_texts():
    pairs = [TextPair(texts=(GERMAN[at], GERMAN[at + 1]), category="kind", edit=None) for at in (0, 4)]
    controls = {one.texts for one in wanted_pictures(pairs, OrderArgs(), 0, "de") if one.category == CONTROL}
    assert controls and all({text.split()[1] for text in texts} == {"Mann", "Frau"} for texts in controls)


def test_a_topic_in_a_script_that_the_encoder_never_saw_is_refused(multimon, german_photos):
    multimon.job("images-index", pool=[german_photos[0]])
    work = Work(multimon.session, multimon.settings, ModelCache(), SILENT, 0)
    with pytest.raises(InputError, match="Japanese"):
        Pool.open(work).text_vectors(work, ["赤いボール"])


def test_a_repair_keeps_the_negation_of_its_own_language_with_the_users_words(multimon, tmp_path, monkeypatch):
    trust_rows(monkeypatch)
    colours = ("vermelha", "azul")
    meanings = tuple(Meaning((colour,), (100,)) for colour in colours)
    monkeypatch.setattr("multimon_core.harm.search.building.contrasts_in", lambda *_: [ContrastSet(meanings)])
    _, _, vectors = vectors_only(tmp_path, 200, 24)
    rows = [{"image": f"{n}.png", "caption": f"Uma bola {colours[n // 2 % 2]} está no chão."} for n in range(200)]
    (tmp_path / "words.txt").write_text("desprovido de\n")
    given = {"encoder": seeded_clip(tmp_path / "clip")[2], "negation": tmp_path / "words.txt", "method": "queries"}
    multimon.repair(write_lines(tmp_path / "pt.jsonl", rows), tmp_path / "out", image_embeddings=vectors, **given)
    split = Correction.load(tmp_path / "out").split
    queries = "cão sem bola", "cão desprovido de bola", "cão no parque"
    assert [split(query).denied for query in queries] == [("bola",), ("bola",), ()]
