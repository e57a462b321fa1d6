"""Prompt templates: bundled files, any of which the user can override."""

import hashlib
import re
import string
from dataclasses import dataclass
from pathlib import Path

import multimon_prompts
from multimon_core.config.paths import config_folder
from multimon_core.errors import InputError

BUNDLED = Path(multimon_prompts.__file__).parent
_TURN = re.compile(r"^### (system|user|assistant)[ \t]*\n", re.MULTILINE)


@dataclass(frozen=True)
class Template:
    path: Path
    text: str

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()

    def fill(self, **values: object) -> list[dict[str, str]]:
        """Turns are split before values go in, so no caption can start a turn.

        A line with a value of None is left out.
        """
        opening, *parts = _TURN.split(self.text)
        turns = list(zip(parts[::2], parts[1::2], strict=True))
        if opening.strip():
            turns.insert(0, ("user", opening))
        return [{"role": role, "content": self._fill_turn(content, values)} for role, content in turns]

    def _fill_turn(self, content: str, values: dict[str, object]) -> str:
        lines = []
        for line in map(string.Template, content.strip().splitlines()):
            if unknown := set(line.get_identifiers()) - set(values):
                raise InputError(f"{self.path} uses ${min(unknown)}. It can use ${', $'.join(values)}.")
            if all(values[name] is not None for name in line.get_identifiers()):
                lines.append(line.safe_substitute(values))
        return "\n".join(lines)


def load_template(name: str, folder: str = "") -> Template:
    if folder and not Path(folder).is_dir():
        raise InputError(f"--prompts {folder} is not a folder. `multimon prompts --copy-to FOLDER` makes one.")
    path = Path(folder or config_folder() / "prompts") / f"{name}.txt"
    path = path if path.exists() else BUNDLED / path.name
    try:
        return Template(path, path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"Cannot read the prompt {path}: {error}. Save it as UTF-8.") from None
