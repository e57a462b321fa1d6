import subprocess
import sys

import pytest

from multimon_core.pairs.queries import save_pairs
from multimon_core.settings import ENGLISH_MODELS, Settings
from multimon_tui.cli import cli as command_line
from multimon_tui.cli import run
from support.captions import CAPTIONS
from support.made_up import HOSTILE, fill, pair
from support.processes import MULTIMON


def leaves(command):
    inner = getattr(command, "commands", {}).values()
    return [leaf for child in inner for leaf in leaves(child)] or [command]


@pytest.mark.parametrize("command", leaves(command_line), ids=lambda command: command.name)
def test_every_command_takes_the_common_options(command):
    flags = {flag for parameter in command.params for flag in parameter.opts}
    assert {"--db", "--session", "--device", "--seed", "--json"} <= flags


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["scrape", "missing.txt"], 2, "does not exist"),
        (["scrape", "."], 2, "is a folder"),
        (["scrape", "empty.txt"], 2, "is empty"),
        (["scrape", "CORPUS", "--encoder", "./no-such-model"], 3, "Cannot load the encoder"),
        (["scrape", "CORPUS", "--verifier", ENGLISH_MODELS["reference"]], 3, "no label for contradiction"),
        (["scrape", "CORPUS", "--encoder", ENGLISH_MODELS["reference"]], 2, "another --session"),
        (["scrape", "CORPUS", "--threshold", "9"], 2, "--threshold"),
        (["scrape", "CORPUS", "--threshold", "nan"], 2, "threshold"),
        (["scrape", "CORPUS", "--device", "cuda:99"], 3, "not available"),
        (["search", "CORPUS"], 2, "not a whole .npy"),
        (["score", "CORPUS"], 2, "--role text_a=1"),
        (["generate", "--category", "99"], 2, "no category 99"),
        (["generate", "--llm", "none", "--source", "llm"], 2, "needs a language model"),
        (["generate", "--llm", "gpt-4"], 2, "openai:MODEL"),
        (["run", "CORPUS", "--llm", "openai:gpt-4"], 2, "OPENAI_API_KEY"),
        (["categorize", "--session", "new"], 2, "no pairs yet"),
        (["label", "keep", "1", "999"], 2, "no case 999"),
        (["label", "maybe", "1"], 2, "maybe"),
        (["steer", "cars"], 2, "Nothing is generating"),
        (["jobs", "cancel", "1"], 2, "is done"),
        (["sessions", "delete", "default"], 2, "--yes"),
        (["scarpe", "CORPUS"], 2, "Did you mean `multimon scrape`"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_a_failure_is_one_message_and_loses_nothing(
    scraped, cli, corpus, tmp_path, monkeypatch, arguments, status, cause
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.txt").write_text("\n\n")
    before = scraped.pairs("show:all"), scraped.categories(), scraped.settings
    assert cause in cli(*(corpus if word == "CORPUS" else word for word in arguments), status=status)["error"]
    assert (scraped.pairs("show:all"), scraped.categories(), scraped.settings) == before


def test_the_session_remembers_its_encoder_and_is_the_next_default(cli, corpus):
    cli("scrape", corpus, "--session", "mini", "--encoder", ENGLISH_MODELS["reference"])
    assert cli("settings")["encoder"] == ENGLISH_MODELS["reference"]
    cli("images", "topics", "add", "signs", "--session", "fresh")
    assert cli("settings", "--session", "fresh")["encoder"] == Settings.encoder
    cli("sessions", "copy", "mini", "twin")
    cli("sessions", "rename", "twin", "pair")
    cli("sessions", "delete", "fresh", "--yes")
    listed = cli("sessions", "switch", "pair")["sessions"]
    assert [(row["name"], row["encoder"]) for row in listed] == [
        ("pair", ENGLISH_MODELS["reference"]),
        ("mini", ENGLISH_MODELS["reference"]),
    ]


def test_a_corpus_stays_out_of_the_session_that_the_demo_left_open(cli, corpus):
    cli("scrape", corpus, "--session", "demo", "--top", 1, "--encoder", ENGLISH_MODELS["reference"], "--threshold", 0.7)
    cli("scrape", corpus, "--top", 3)
    default, demo = sorted(cli("sessions")["sessions"], key=lambda session: session["name"])
    assert (default["name"], default["encoder"]) == ("default", cli("settings")["encoder"])
    assert demo["encoder"] == ENGLISH_MODELS["reference"] != default["encoder"]


def test_labels_notes_and_undo(cli, session):
    ids = fill(session, 4)
    assert cli("label", "keep", "--where", "category:colour") == {"labelled": 2}
    assert cli("label", "clear", ids[1]) == {"labelled": 1}
    cli("note", ids[0], "check")
    assert [cli("undo"), cli("undo"), cli("redo")] == [{"undone": "note"}, {"undone": "clear 1"}, {"redone": "clear 1"}]
    assert [row["id"] for row in cli("pairs", "label:keep")["pairs"]] == [ids[3]]


def test_plain_output_is_inert(session, db, capsys):
    save_pairs(session, [pair(text, "other") for text in HOSTILE])
    assert run(["pairs", "--db", str(db)]) == 0
    output = capsys.readouterr().out
    assert len(output.splitlines()) == len(HOSTILE) + 1
    assert "\x1b" not in output
    assert HOSTILE[3] in output


def test_light_commands_and_the_app_import_nothing_heavy(corpus, db):
    script = f"""
import sys
import multimon_tui.app
from multimon_tui.cli import run
run(["corpus", {str(corpus)!r}])
run(["export", {str(db.with_suffix(".csv"))!r}, "--db", {str(db)!r}])
print(sorted({{"torch", "hnswlib", "openai", "transformers"}} & set(sys.modules)))"""
    lines = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.splitlines()
    assert (lines[: len(CAPTIONS)], lines[-1]) == (CAPTIONS, "[]")


def test_completion_in_a_real_bash(cli):
    script = cli("completion", "bash")["script"]
    probe = (
        f"{script}\nCOMP_WORDS=(multimon cate); COMP_CWORD=1; _multimon_completion {MULTIMON}; echo ${{COMPREPLY[@]}}"
    )
    assert subprocess.run(["bash", "-c", probe], capture_output=True, text=True).stdout.split() == [
        "categories",
        "categorize",
    ]
