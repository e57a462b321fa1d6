"""The manual is held to the code."""

import re
import shutil
from pathlib import Path

import pytest

from multimon_core.settings import NAMES
from multimon_core.store.pairs import JSON_FIELDS
from multimon_core.templates import BUNDLED
from multimon_tui.cli import cli
from multimon_tui.commands.command import flattened, key_names
from multimon_tui.commands.keymap import CAPTIONS, IMAGES, PAIRS, PROBES, SETS

DOCS = Path(__file__).parents[1] / "docs"
COMMANDS = [command for tab in (PAIRS, IMAGES, CAPTIONS, PROBES, SETS) for command in flattened(tab)]
GROUPS = {name: group.commands for name, group in cli.commands.items() if hasattr(group, "commands")}
KEYS = [f"{' '.join(f'`{key}`' for key in key_names(command.keys).split())} | {command.title}" for command in COMMANDS]


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("commands.md", [f"`multimon {name}" for name in cli.commands]),
        ("commands.md", [f"`multimon {group} {name}" for group, own in GROUPS.items() for name in own]),
        ("commands.md", [f"`{name}`" for name in NAMES]),
        ("formats.md", [f"`{name}" for name in JSON_FIELDS]),
        ("models.md", [f"`{path.stem}`" for path in BUNDLED.glob("*.txt")]),
        ("app.md", KEYS),
    ],
    ids=["commands", "subcommands", "settings", "fields", "prompts", "keys"],
)
def test_everything_is_documented(page, expected):
    text = (DOCS / page).read_text(encoding="utf-8")
    assert [name for name in expected if name not in text] == []


def test_the_python_example_runs(corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(corpus, "captions.txt")
    exec(re.search(r"```python\n(.*?)```", (DOCS / "walkthrough.md").read_text(encoding="utf-8"), re.DOTALL)[1])
    assert "pairs of texts (those that an analyst kept)" in Path("driving.parquet.README.md").read_text()
