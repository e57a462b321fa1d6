"""A new tool is two folders, a name in the list of tools and a migration. See docs/architecture.md."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.processes import Terminal

ROOT, TOOL = Path(__file__).parents[1], Path(__file__).with_name("sixth_tool")


def add_to_list(path, end_of_list, item):
    text = path.read_text()
    assert text.count(end_of_list) == 1
    path.write_text(text.replace(end_of_list, item + end_of_list))


@pytest.fixture
def product(tmp_path):
    """A copy of the product with the Lengths tool in it."""
    copy = tmp_path / "product"
    for folder, package in (("core", "multimon_core"), ("multimon_tui", "multimon_tui")):
        shutil.copytree(ROOT / folder, copy / package)
    shutil.copytree(TOOL / "core", copy / "multimon_core/lengths")
    shutil.copytree(TOOL / "tab", copy / "multimon_tui/tabs/lengths")
    add_to_list(copy / "multimon_core/tools.py", ")\n\nTOOLS", ', "lengths"')
    migration = f'    "lengths": {(TOOL / "migration.sql").read_text()!r},\n'
    add_to_list(copy / "multimon_core/store/migrations.py", "}\n\n\ndef migrate", migration)
    (tmp_path / "captions.txt").write_text("A bus.\nA red bus on a hill.\nA dog that runs after a red bus.\n")
    return os.pathsep.join([str(copy), *filter(None, [os.environ.get("PYTHONPATH")])])


def test_its_commands(product, db, tmp_path):
    def multimon(*words):
        command = [sys.executable, "-c", "from multimon_tui.cli import main; main()", *map(str, words), "--db", db]
        environment = os.environ | {"PYTHONPATH": product}
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True).stdout

    assert "Lengths, for captions that are too long" in multimon("--help")
    assert "Default: 20." in " ".join(multimon("lengths", "measure", "--help").split())
    assert json.loads(multimon("lengths", "measure", "captions.txt", "--most", 0, "--json"))["status"] == 2
    assert multimon("lengths", "measure", "captions.txt", "--most", 3) == "captions: 3\ntoo_long: 2\n"
    assert multimon("label", "keep", "--tab", "lengths", "--where", "words>7") == "labelled: 1\n"
    multimon("sessions", "copy", "default", "twin")
    multimon("undo")
    assert json.loads(multimon("lengths", "list", "label:keep", "--json"))["captions"] == []
    multimon("lengths", "export", "long.jsonl", "--session", "twin")
    assert json.loads((tmp_path / "long.jsonl").read_text())["text"] == "A dog that runs after a red bus."
    (step,) = json.loads((tmp_path / "long.jsonl.manifest.json").read_text())["steps"]
    assert step["arguments"] == {
        "table": str(tmp_path / "captions.txt"),
        "most": 3,
        "column": None,
        "role": [],
        "encoding": "utf-8",
    }


def test_its_tab_and_its_form_with_the_real_worker(product, db, tmp_path):
    with Terminal(tmp_path, "--db", db, "--session", "s", size=(100, 24), environment=[f"PYTHONPATH={product}"]) as app:
        app.see("6 Lengths")
        app.press("6")
        app.see("Ctrl+N measures a file.")
        app.press("C-n", "captions.txt", "Tab", "C-u", "none", "Enter")
        app.see("Most words must be a whole number from 1")
        app.press("C-u", "3", "Enter")
        app.see("2 of 3 are too long.")
        app.see("8 words: A dog that runs")
        app.press("y")
        app.see("✗ A dog that runs")
