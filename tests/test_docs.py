"""The manual is held to the code."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from multimon_core.pairs.pair import JSON_FIELDS
from multimon_core.settings import NAMES
from multimon_core.text.templates import BUNDLED
from multimon_tui.app import TABS
from multimon_tui.cli import cli
from multimon_tui.triage.command import flattened, key_names

DOCS = Path(__file__).parents[1] / "docs"
COMMANDS = [command for tab in TABS.values() for command in flattened(tab.sections)]
GROUPS = {name: group.commands for name, group in cli.commands.items() if hasattr(group, "commands")}


def documented(command):
    return f"{' '.join(f'`{key}`' for key in key_names(command.keys).split())} | {command.title}"


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("commands.md", [f"`multimon {name}" for name in cli.commands]),
        ("commands.md", [f"`multimon {group} {name}" for group, own in GROUPS.items() for name in own]),
        ("commands.md", [f"`{name}`" for name in NAMES]),
        ("formats.md", [f"`{name}" for name in JSON_FIELDS]),
        ("models.md", [f"`{path.stem}`" for path in BUNDLED.glob("*.txt")]),
        ("app.md", list(map(documented, COMMANDS))),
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


def shell_examples():
    for page in (DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))):
        for block in re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL):
            for line in block.replace("\\\n", " ").splitlines():
                if (words := shlex.split(line, comments=True)) and Path(words[0]).name == "multimon":
                    yield words[1:]


@pytest.mark.parametrize("words", list(shell_examples()), ids=lambda words: " ".join(words)[:50])
def test_every_example_parses(words):
    command, context = cli, cli.make_context("multimon", ["open"])
    while hasattr(command, "commands") and words:
        name, command, words = command.resolve_command(context, words)
    assert command.make_context(name, words, context).args == []


def test_every_link_leads_to_a_page_and_heading():
    for page in (DOCS.parent / "README.md", *DOCS.glob("*.md")):
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            linked = page.parent / (target or page.name)
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE) if anchor else [""]
            assert linked.exists() and anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_a_key_that_every_tab_has_does_the_same_in_each():
    tabs = [flattened(tab.sections) for tab in TABS.values()]
    keys = [[key for command in tab for key in command.keys.split(",")] for tab in tabs]
    assert [len(set(own)) for own in keys] == [len(own) for own in keys]
    everywhere = (DOCS / "app.md").read_text(encoding="utf-8").partition("### In every tab")[2].partition("###")[0]
    for tab in tabs:
        assert {f"| {row} |" for row in map(documented, tab)} >= set(everywhere.strip().splitlines()[2:])
