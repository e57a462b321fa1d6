import json

import pytest

from multimon_core.models.language.local import CPU_DEFAULT, LocalModel
from support.processes import free_port

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
INSTRUMENTS = [
    ("A man in a dark coat plays a guitar on a busy street.", "A man in a dark coat plays a violin on a busy street."),
    (
        "A girl in a red dress holds a flute on a small stage.",
        "A girl in a red dress holds a trumpet on a small stage.",
    ),
]


def category_of(session, words):
    return session.pairs(f'"{words}"')[0]["category"]


def test_without_a_model_groups_are_named_by_their_kind(scraped):
    assert category_of(scraped, "bus is going") == category_of(scraped, "stairs")
    assert category_of(scraped, "stairs") == "direction"
    assert category_of(scraped, "slicing bread") == category_of(scraped, "kite") == "gender"
    assert category_of(scraped, "horse") == "speed"
    assert sum(category["size"] for category in scraped.categories()) == len(scraped.pairs("show:all"))


@pytest.mark.long
def test_the_default_local_model_names_groups_and_writes_pairs(scraped, cli):
    scraped.score(INSTRUMENTS, min_similarity=0.5)
    categories = cli("categorize", "--llm", f"local:{CPU_DEFAULT}")["categories"]
    named = [category["name"] for category in categories if category["named_by"] == f"local:{CPU_DEFAULT}"]
    assert named == [category_of(scraped, "guitar")]
    assert "instrument" in named[0]
    written = cli("generate", "--source", "llm", "--count", 4, "--steer", "cooking")["pairs"]
    assert len(written) >= 3
    assert {pair["source"] for pair in written} == {"llm"}
    assert any(pair["is_failure"] and pair["matters"] is not None for pair in written)


def test_a_kind_that_no_list_has_gets_a_plain_name(scraped):
    scraped.score(INSTRUMENTS, min_similarity=0.5)
    scraped.categorize(llm="none")
    assert category_of(scraped, "guitar") == category_of(scraped, "flute") == "musical instrument"


def test_a_small_model_is_not_loaded_for_known_kinds(scraped, monkeypatch):
    monkeypatch.setattr(LocalModel, "__init__", lambda *_: pytest.fail("The language model was loaded."))
    before = scraped.categories()
    assert scraped.categorize(llm=f"local:{SMALL}")["categories"] == before


def test_a_strong_model_s_twins_are_merged(scraped, cli, chat_server):
    def answer(request):
        prompt = request["messages"][-1]["content"]
        if "Name the general kinds" in prompt:
            return json.dumps([{"name": name, "description": "Who."} for name in ("Gender", "Gender swaps")])
        lines = [line.partition(". ") for line in prompt.splitlines()]
        names = {"A man": "Gender", "A boy": "Gender swaps"}
        return json.dumps(
            [
                {"pair": number, "category": name}
                for number, _, text in lines
                for who, name in names.items()
                if who in text
            ]
        )

    chat_server.answer = answer
    assert {category["name"] for category in cli("categorize", *chat_server.flags)["categories"]} == {"Gender", "other"}
    assert category_of(scraped, "kite") == "Gender"


def test_a_strong_model_proposes_freely_and_is_never_asked_twice(scraped, cli, chat_server):
    first = cli("categorize", *chat_server.flags)["categories"]
    assert {category["name"] for category in first} == {"Direction", "Who", "other"}
    assert (category_of(scraped, "stairs"), category_of(scraped, "horse")) == ("Direction", "other")
    asked = len(chat_server.requests)
    assert cli("categorize")["categories"] == first
    assert len(chat_server.requests) == asked == len(cli("calls")["calls"])


def test_nonsense_from_a_model_leaves_names_by_edits(scraped, cli, chat_server):
    chat_server.answer = lambda _: "I would rather talk about the weather today, if that is all right with you."
    assert cli("categorize", *chat_server.flags)["categories"] == scraped.categories()
    assert category_of(scraped, "stairs") == "direction"


def test_the_analyst_s_choices_survive(scraped, cli, chat_server):
    cli("categories", "rename", category_of(scraped, "stairs"), "Slope")
    cli("categories", "add", "Animals", scraped.pairs("horse")[0]["id"], "--description", "Mine.")
    cli("categories", "move", "Slope", scraped.pairs("kite")[0]["id"])
    cli("categorize", *chat_server.flags)
    assert [category_of(scraped, words) for words in ("stairs", "kite", "horse", "bread")] == [
        "Slope",
        "Slope",
        "Animals",
        "Who",
    ]
    assert "do not repeat them: Slope, Animals" in chat_server.prompts("Name the general")[0]


def test_a_dead_server_changes_nothing(scraped, cli):
    before = scraped.pairs(), scraped.categories(), scraped.settings
    error = cli("categorize", "--llm", "openai:x", "--llm-url", f"http://127.0.0.1:{free_port()}/v1", status=3)["error"]
    assert "cannot be reached" in error
    assert (scraped.pairs(), scraped.categories(), scraped.settings) == before


def test_a_user_s_prompt_is_used_and_recorded(scraped, cli, chat_server, tmp_path):
    cli("prompts", "--copy-to", tmp_path / "mine")
    (tmp_path / "mine/propose_categories.txt").write_text("Name the general kinds, in Welsh.\n$pairs")
    cli("categorize", *chat_server.flags, "--prompts", tmp_path / "mine")
    assert chat_server.prompts("in Welsh")
    hashes = {prompt["name"]: prompt["sha256"] for prompt in cli("prompts", "--copy-to", tmp_path / "mine")["prompts"]}
    assert {"name": "propose_categories", "sha256": hashes["propose_categories"]} in scraped.session.recorded("prompt")
