"""Every command line that the release accepted is still accepted, and every value that it refused is still refused."""

import re

import click
import pytest

from multimon_tui.cli import cli as command_line
from multimon_tui.cli import run

from .interface import recorded

COMMANDS = recorded("commands.json")
# These take an action. test_actions.py runs them with every flag, so they may be commands or groups.
WITH_ACTIONS = ("categories", "sessions", "jobs", "images topics", "captions findings")
PARSED = [name for name in COMMANDS if name not in WITH_ACTIONS]
# Two values for each kind. The lines that hold them are only parsed, so no address is ever called.
SAMPLES = {"text": ("one", "two"), "path": ("one.csv", "two.csv"), "integer": ("1", "2"), "number": ("0.5", "1")}
FLAG_SAMPLES = {"--device": "cpu", "--llm": "none", "--encoding": "utf-8", "--ray": "localhost:6379"}


def accepted(value, flag=""):
    """Values that the release took: each choice, or the ends of the range."""
    if flag in FLAG_SAMPLES:
        return [FLAG_SAMPLES[flag]]
    if flag.endswith("-url"):
        return ["http://localhost:8000/v1"]
    if "choices" in value:
        return value["choices"]
    if "least" in value:
        return [str(value["least"]), str(value.get("most", value["least"] + 1000))]
    return SAMPLES[value["takes"]]


def refused(value):
    values = []
    if "choices" in value:
        values.append("unheard")
    if "least" in value:
        values.append(value["least"] - 1)
    if "above" in value:
        values.append(value["above"])
    if "most" in value:
        values.append(value["most"] + 1)
    return values


def required_flags(name, without=None):
    flags = COMMANDS[name]["flags"].items()
    return [f"{flag}={accepted(value, flag)[0]}" for flag, value in flags if value.get("required") and flag != without]


def shortest_line(name, without=None):
    words = [accepted(value)[0] for value in COMMANDS[name]["positionals"] if value.get("required")]
    return [*words, *required_flags(name, without)]


def parse(name, words):
    """What the command would be called with. Nothing runs."""
    context = click.Context(command_line, info_name="multimon", **command_line.context_settings)
    *groups, last = name.split()
    for group in groups:
        context = click.Context(subcommand(context, group), context, group)
    parsed = subcommand(context, last).make_context(last, list(words), context)
    assert not parsed.args
    return parsed.params


def subcommand(context, name):
    assert name in context.command.list_commands(context)
    return context.command.get_command(context, name)


@pytest.mark.parametrize("name", PARSED)
def test_every_flag_and_positional_is_accepted(name):
    parse(name, shortest_line(name))
    for spellings, value in COMMANDS[name]["flags"].items():
        line = shortest_line(name, without=spellings)
        for flag in spellings.split():
            if value["takes"] == "nothing":
                # Last on the line, it would be refused if it had come to need a value.
                parse(name, [*line, flag])
                continue
            given = [f"{flag}={sample}" for sample in accepted(value, flag)]
            singly = [parse(name, [*line, word]) for word in given]
            if value.get("repeatable"):
                assert parse(name, [*line, *given]) not in singly, f"{flag} keeps only one of its values"

    earlier = required_flags(name)
    positionals = COMMANDS[name]["positionals"]
    for position, value in enumerate(positionals):
        later = [accepted(other)[0] for other in positionals[position + 1 :] if other.get("required")]
        singly = [parse(name, [*earlier, sample, *later]) for sample in accepted(value)]
        if value.get("repeatable"):
            assert parse(name, [*earlier, *accepted(value)]) not in singly
        earlier.append(accepted(value)[0])


@pytest.mark.parametrize("name", [name for name in PARSED if any(map(refused, COMMANDS[name]["flags"].values()))])
def test_a_value_out_of_range_exits_with_2(name, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # A value that slips through must not start a real job.
    monkeypatch.setenv("MULTIMON_ENCODER", "./no-such-model")
    monkeypatch.setenv("MULTIMON_LLM", "none")
    for flag, value in COMMANDS[name]["flags"].items():
        for sample in refused(value):
            error = cli(*name.split(), *shortest_line(name), f"{flag}={sample}", status=2)["error"]
            # The sample files are missing, which also gives 2. So the message must be about the flag or its value.
            subject = flag.removeprefix("--").replace("-", "[-_ ]")
            assert re.search(rf"\b{subject}\b|(?<!\S){sample}\b", error.replace(str(tmp_path), "")), (flag, error)


@pytest.mark.parametrize("flag", ["-h", "--help"])
def test_every_command_has_help(flag, capsys):
    groups = {name.rpartition(" ")[0] for name in COMMANDS}
    for name in (*groups, *COMMANDS):
        assert run([*name.split(), flag]) == 0
        assert f"multimon {name}" in capsys.readouterr().out


def test_the_version(capsys):
    assert run(["--version"]) == 0
    assert re.fullmatch(r"multimon, version \d\S+\n", capsys.readouterr().out)


@pytest.mark.parametrize("command", [[], ["open"]])
def test_the_app_opens_with_no_command_or_only_a_corpus(command, corpus, db, capsys):
    for words in ([], [str(corpus), "--top", "5"], ["--top", "5", str(corpus)]):
        assert run([*command, *words, "--db", str(db)]) == 2
        assert "needs a terminal" in capsys.readouterr().err
