import re

import pytest

from multimon_core.models.language.local import CPU_DEFAULT
from support.processes import free_port


def category_of(session, words):
    return session.pairs(f'"{words}"')[0]["category"]


def test_without_a_model_groups_are_named_by_their_edits(scraped):
    assert category_of(scraped, "bus is going") == category_of(scraped, "stairs")
    assert "down/up" in category_of(scraped, "stairs")
    assert "man/woman" in category_of(scraped, "slicing bread")
    assert sum(category["size"] for category in scraped.categories()) == len(scraped.pairs("show:all"))


@pytest.mark.long
def test_the_default_local_model_names_groups_and_writes_pairs(scraped, cli):
    categories = cli("categorize", "--llm", f"local:{CPU_DEFAULT}")["categories"]
    assert {category["named_by"] for category in categories if category["name"] != "other"} == {f"local:{CPU_DEFAULT}"}
    assert re.search("gender|sex|person|people", category_of(scraped, "slicing bread").lower())
    written = cli("generate", "--source", "llm", "--count", 4, "--steer", "cooking")["pairs"]
    assert len(written) >= 3
    assert {pair["source"] for pair in written} == {"llm"}
    assert any(pair["is_failure"] and pair["matters"] is not None for pair in written)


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
    assert "down/up" in category_of(scraped, "stairs")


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
