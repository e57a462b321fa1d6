"""What follows from a job's one declaration."""

import json
from pathlib import Path

import pytest

from multimon_core.api import Multimon
from multimon_core.config.options import options_of
from multimon_core.errors import InputError
from multimon_core.jobs import queue
from multimon_core.pairs.jobs import GenerateArgs, ScrapeArgs
from multimon_core.store import jobs
from multimon_core.tools import JOB_KINDS
from multimon_tui.cli import cli, run

RELEASED = json.loads((Path(__file__).parents[1] / "release" / "jobs.json").read_text())


@pytest.fixture
def queued(db, monkeypatch, tmp_path):
    """Gives the row of a job that was handed to a worker which never starts."""
    monkeypatch.setattr(queue.Launcher, "ensure", lambda _: None)
    monkeypatch.chdir(tmp_path)
    with Multimon(db=db) as opened:
        yield lambda kind, **given: jobs.get_job(opened.store, opened.job(kind, detach=True, **given)["job"])


@pytest.mark.parametrize("name", RELEASED)
def test_a_job_stored_by_the_release_means_the_same(name):
    """The release stored only the arguments that were given, so their defaults are part of the format."""
    declared = options_of(JOB_KINDS[name].arguments)
    assert callable(JOB_KINDS[name].function())
    assert RELEASED[name].keys() <= declared.keys()
    for argument, option in declared.items():
        if RELEASED[name].get(argument) != "required":
            default = json.loads(json.dumps(option.default))
            assert default == RELEASED[name].get(argument, default), argument


def test_every_path_reaches_the_worker_absolute(queued, tmp_path):
    (tmp_path / "tuned").mkdir()
    (tmp_path / "a.txt").write_text("A dog.")
    assert queued("compare", encoders=["tuned", "org/model"]).arguments["encoders"] == [
        f"{tmp_path}/tuned",
        "org/model",
    ]
    assert queued("scrape", corpus=[Path("a.txt"), "coco"]).arguments["corpus"] == [f"{tmp_path}/a.txt", "coco"]


def test_python_takes_a_command_s_flags_settings_among_them(queued):
    job = queued("generate", llm="none", judge=False, category="Colour", count="12")
    assert (job.settings["llm"], job.arguments["judged"]) == ("none", False)
    assert (job.arguments["category"], job.arguments["count"]) == (["Colour"], 12)
    assert queued("generate").settings["llm"] == "local"
    with pytest.raises(InputError, match="no argument cuont"):
        queued("generate", cuont=3)


@pytest.mark.parametrize(
    "given", [{"top": 0}, {"top": 1.5}, {"threshold": float("nan")}, {"engine": "x"}, {"corpus": []}]
)
def test_a_bad_argument_is_refused_before_any_work(given):
    with pytest.raises(InputError, match=min(given)):
        ScrapeArgs.from_keywords({"corpus": "a.txt"} | given)


def test_a_step_that_was_run_twice_is_listed_twice(scraped, tmp_path):
    for _ in range(2):
        scraped.generate(count=2, llm="none")
    scraped.export(tmp_path / "set.jsonl", everything=True)
    steps = json.loads((tmp_path / "set.jsonl.manifest.json").read_text())["steps"]
    assert [step["command"] for step in steps] == ["scrape", "categorize", "generate", "generate"]
    assert steps[-1]["arguments"].keys() == options_of(GenerateArgs).keys()


def test_the_help_leads_with_the_main_job_and_cuts_no_summary(capsys):
    assert run(["--help"]) == run(["generate", "--help"]) == 0
    text = " ".join(capsys.readouterr().out.split())
    assert text.index("Pairs, the main job") < text.index(" run ") < text.index("Images, ")
    for command in cli.commands.values():
        assert f"{command.name} {command.help.split('.')[0]}".replace("- ", "-") in text.replace("- ", "-")
    assert "0 for no limit. Default: 300." in text
