"""What counts as the same text, and how foreign text is kept inert."""

import hashlib
import json
import re
import unicodedata

MAX_TEXT_CHARACTERS = 20_000

_SPACED_PUNCTUATION = re.compile(r" ?([,;:!?]) ?(?!\d)")
# C0 and C1 controls drive a terminal, and direction overrides reorder what stands around them.
_CONTROLS = {
    **{code: 0x2400 + code for code in range(0x20)},
    **dict.fromkeys([*range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)], 0xFFFD),
    **dict.fromkeys(range(0xD800, 0xE000), 0xFFFD),
    **dict.fromkeys([0x09, 0x0A, 0x0D, 0x2028, 0x2029], 0x20),
}
# The same, less the tabs and line ends that a quoted cell may hold, and the NUL, which has a sign of its own.
_CONTROL_IN_A_CELL = re.compile(r"[\x01-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@])")


def sameness_key(text: str) -> str:
    """Equal for texts that differ only in case, spacing or a final full stop."""
    folded = " ".join(unicodedata.normalize("NFC", text).casefold().split())
    return _SPACED_PUNCTUATION.sub(r"\1", folded).removesuffix(".").removesuffix("。").rstrip()


def digest(*parts: object) -> str:
    """A stable hash of JSON-like values."""
    return hashlib.blake2b(json.dumps(parts, sort_keys=True).encode(), digest_size=12).hexdigest()


def inert(text: str) -> str:
    """One line that a terminal shows and does not obey. Each character keeps its position."""
    return text.translate(_CONTROLS)


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def storable(text: str) -> str:
    """Without the lone surrogates that JSON can carry and SQLite cannot."""
    return text.encode(errors="replace").decode()


def guard_cell(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would run as a formula, and spell out what a terminal would obey."""
    text = re.sub("[␀␛]", r"␛\g<0>", text).replace("\0", "␀")
    text = _CONTROL_IN_A_CELL.sub(lambda match: f"␛u{ord(match[0]):04x}", text)
    return f"'{text}" if _FORMULA.match(text) else text


def unguard_cell(text: str) -> str:
    text = text[1:] if text.startswith("'") and _FORMULA.match(text) else text
    return re.sub("␛([␀␛])|␀", lambda match: match[1] or "\0", with_controls(text))


def with_controls(text: str) -> str:
    """Only the controls that `guard_cell` spelt out, so it suits a table that may have come from anywhere."""
    return re.sub(
        "␛␛|␛u(00[0189][0-9a-f]|007f|20[26][0-9a-f])",
        lambda match: chr(int(match[1], 16)) if match[1] else match[0],
        text,
    )
