"""An export says which release made it."""

import json
import re
from pathlib import Path

from multimon_core import __version__
from support.made_up import fill


def test_the_changelog_s_newest_heading_is_the_version():
    changelog = (Path(__file__).parents[2] / "CHANGELOG.md").read_text(encoding="utf-8")
    assert re.findall(r"^## (.*)", changelog, re.MULTILINE)[0] == __version__


def test_a_manifest_carries_the_version(multimon, tmp_path):
    fill(multimon.session)
    multimon.export(tmp_path / "set.jsonl", everything=True)
    assert json.loads((tmp_path / "set.jsonl.manifest.json").read_text())["version"] == __version__
