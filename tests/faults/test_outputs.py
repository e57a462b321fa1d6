"""No output replaces an input, and no two commands write one output."""

import os
import re
import shutil
import stat
from contextlib import contextmanager

import click
import numpy as np
import pytest
from safetensors.numpy import save_file

from multimon_core.api import Multimon
from multimon_core.config.options import Role, options_of
from multimon_core.config.paths import filling, replacing
from multimon_core.errors import InputError
from multimon_core.jobs import queue
from multimon_core.jobs.arguments import InspectArgs
from multimon_core.jobs.kinds import JobKind
from multimon_core.settings import OPTIONS, Settings
from multimon_core.store.sessions import copy_session
from multimon_core.tools import JOB_KINDS
from multimon_tui.cli import cli as root
from support.made_up import fill
from support.pictures import drawn
from support.processes import enqueue

ARGUMENTS = [InspectArgs, *(kind.arguments for kind in JOB_KINDS.values())]
DECLARED = [*OPTIONS.values(), *(one for arguments in ARGUMENTS for one in options_of(arguments).values())]
INPUTS = [one for one in DECLARED if one.role in (Role.INPUT, Role.CORPUS, Role.MODEL)]
READ = {"db", *(one.name for one in INPUTS), *(one.flag_name for one in INPUTS)}


def is_output(parameter):
    """Any path that no declaration calls an input, and anything else that is named like an output."""
    if isinstance(parameter.type, click.Path):
        return parameter.name.removeprefix("setting_") not in READ
    return bool(re.fullmatch(r"(.*_)?(out|output|to|save|file|folder|dir)", parameter.name))


def outputs_under(command, words=()):
    for name, child in getattr(command, "commands", {}).items():
        yield from outputs_under(child, (*words, name))
    yield from (pytest.param(words, command, one, id=" ".join(words)) for one in command.params if is_output(one))


OUTPUTS = list(outputs_under(root))


def command_line(words, command, output, target, source):
    """With `source` for everything else that the command needs."""
    line = list(words)
    for parameter in command.params:
        if parameter is output or parameter.required:
            flag = parameter.opts[:1] if isinstance(parameter, click.Option) else []
            line += [*flag, target if parameter is output else source]
    return line


@pytest.fixture
def idle_jobs(monkeypatch):
    """Jobs do whatever is put in the list, which by default is to write their output and nothing else."""

    def write(work, args):
        if getattr(args, "out", None):
            with open(args.out, "w") as stream:
                stream.write("written")

    bodies = [write]
    monkeypatch.setattr(JobKind, "function", lambda _: lambda work, args: bodies[-1](work, args) or {})
    monkeypatch.setattr(queue.Launcher, "ensure", lambda _: None)
    return bodies


@pytest.fixture
def table(tmp_path):
    (tmp_path / "in.jsonl").write_text('{"image": "a.png", "caption": "Precious."}\n')
    return tmp_path / "in.jsonl"


def test_the_walk_finds_the_outputs_of_jobs_of_exports_and_of_plain_commands():
    assert {"embed", "repair", "pictures draw", "export", "sets export", "prompts"} <= {one.id for one in OUTPUTS}


def test_every_job_calls_its_output_out():
    """The guard tells a stored job's output from its inputs by that name."""
    assert {one.name for one in DECLARED if one.role not in (None, Role.INPUT, Role.CORPUS, Role.MODEL)} == {"out"}


@pytest.mark.parametrize(("words", "command", "output"), OUTPUTS)
def test_every_output_of_every_command_is_guarded(cli, multimon, idle_jobs, db, table, words, command, output):
    fill(multimon.session)
    earlier = shutil.copy(table, table.with_name("earlier.jsonl"))
    multimon.job("embed", corpus=[earlier], out=table.with_name("vectors.npy"))
    (link := table.with_name("link.jsonl")).symlink_to(earlier)
    (hard_link := table.with_name("hard.jsonl")).hardlink_to(earlier)
    (database := table.with_name("database.jsonl")).symlink_to(db)

    def refusal(target):
        return cli(*command_line(words, command, output, target, table), status=2)["error"]

    for target in (earlier, link, hard_link, f"{db}-run/../earlier.jsonl"):
        assert "files that are read" in refusal(target)
    if any(parameter.required and parameter.name in READ for parameter in command.params):
        assert "files that are read" in refusal(table)
    for target in (db, database, f"{db}-wal", f"{db}-journal", f"{db}.format-4.backup", f"{db}-run/new.jsonl"):
        assert "is the database" in refusal(target)
    refusals = []
    idle_jobs.append(lambda work, args: refusals.append(refusal(args.out)))
    with Multimon(db=db.with_name("other.db")) as other:
        other.job("embed", corpus=[table], out=table.with_name("busy.jsonl"))
    assert "being written by another command" in refusals[0]
    assert earlier.read_text() == table.read_text() and "Precious" in table.read_text()


@pytest.mark.parametrize("name", ["model/config.json", "photos/deep/a.txt", "elsewhere.txt", "photo.png", "p/x.txt"])
def test_what_lies_in_a_folder_that_is_read_is_not_replaced(multimon, idle_jobs, tmp_path, table, name):
    for folder in ("model", "photos/deep", "p"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / name).write_text("precious")
    (tmp_path / "photos/link.txt").symlink_to(tmp_path / "elsewhere.txt")
    multimon.job("images-index", pool=[tmp_path / "photos"])
    with pytest.raises(InputError, match="files that are read"):
        multimon.job("embed", corpus=[table], out=tmp_path / name, encoder=tmp_path / "model", prompts=tmp_path / "p")
    assert (tmp_path / name).read_text() == "precious"


def test_another_database_is_not_replaced(multimon, idle_jobs, tmp_path, table):
    with Multimon(db=tmp_path / "other.db"), pytest.raises(InputError, match="is the database"):
        multimon.job("embed", corpus=[table], out=tmp_path / "other.db")
    (tmp_path / "train").touch()
    (tmp_path / "train-run").mkdir()
    multimon.job("embed", corpus=[table], out=tmp_path / "train-run/vectors.npy")
    assert (tmp_path / "train-run/vectors.npy").read_text() == "written"


@pytest.mark.parametrize(("export", "side"), [("a.csv", "a.csv.manifest.json"), ("a.parquet", "a.parquet.README.md")])
def test_a_side_file_replaces_no_input(multimon, idle_jobs, tmp_path, export, side):
    fill(multimon.session)
    (tmp_path / side).write_text("precious")
    multimon.job("embed", corpus=[tmp_path / side], out=tmp_path / "vectors.npy")
    with pytest.raises(InputError, match="files that are read"):
        multimon.export(tmp_path / export, everything=True)
    assert (tmp_path / side).read_text() == "precious"


def test_an_export_replaces_an_earlier_one_until_that_has_been_read(multimon, idle_jobs, db, tmp_path):
    fill(multimon.session)
    exported = tmp_path / "set.jsonl"
    for _ in range(2):
        assert multimon.export(exported, everything=True)["written"] == 10
    multimon.check(exported)
    with Multimon(copy_session(multimon.session, "copy").name, db) as copy:
        for opened in (multimon, copy):
            with pytest.raises(InputError, match="another name, or delete it first"):
                opened.export(exported, everything=True)
    exported.unlink()
    exported.with_name("set.jsonl.manifest.json").unlink()
    for _ in range(2):
        assert multimon.export(exported, everything=True)["written"] == 10


def test_a_table_can_be_written_again_among_the_photos_that_it_describes(multimon, idle_jobs, tmp_path):
    (photos := tmp_path / "photos").mkdir()
    drawn().save(photos / "a.png")
    for _ in range(2):
        multimon.job("captions-write", pool=[photos], out=photos / "captions.jsonl")
    assert sorted(os.listdir(photos)) == ["a.png", "captions.jsonl"]


def test_the_second_of_two_equal_repairs_is_refused_before_it_is_queued(multimon, idle_jobs, table, tmp_path):
    first = multimon.repair(table, tmp_path / "repaired", detach=True)["job"]
    for detach in (True, False):
        with pytest.raises(InputError, match=f"being written by job {first}"):
            multimon.repair(table, tmp_path / "repaired", detach=detach)
    queue.cancel(multimon.store, first)
    assert multimon.repair(table, tmp_path / "repaired", detach=True) == {"job": first + 1}


def test_a_job_may_write_what_the_one_queued_behind_it_reads(multimon, idle_jobs, table, tmp_path):
    (vectors := tmp_path / "vectors.npy").write_text("old")
    first = enqueue(multimon.session, "embed", {"corpus": [table], "out": vectors}, Settings())
    enqueue(multimon.session, "search", {"vectors": vectors}, Settings())
    queue.cancel(multimon.store, first)
    multimon.resume(first)
    assert vectors.read_text() == "written"


def test_the_lock_that_a_killed_command_left_stands_in_nobody_s_way(multimon, tmp_path):
    fill(multimon.session)
    (tmp_path / ".set.csv.lock").touch()
    assert multimon.export(tmp_path / "set.csv", everything=True)["written"] == 10
    assert not list(tmp_path.glob(".*"))


@contextmanager
def umask(mask):
    usual = os.umask(mask)
    try:
        yield
    finally:
        os.umask(usual)


@pytest.mark.parametrize(("mask", "mode"), [(0o022, 0o644), (0o007, 0o660), (0o077, 0o600)])
def test_saved_weights_follow_the_umask(tmp_path, mask, mode):
    with umask(mask):
        with filling(tmp_path / "model") as scratch:
            save_file({"weight": np.zeros(2)}, scratch / "model.safetensors")
        with replacing(tmp_path / "alone.safetensors") as scratch:
            save_file({"weight": np.zeros(2)}, scratch)
    assert [stat.S_IMODE(file.stat().st_mode) for file in tmp_path.rglob("*.safetensors")] == [mode, mode]
