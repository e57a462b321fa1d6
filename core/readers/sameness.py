"""`sameness_key` for many texts at once."""

from collections.abc import Sequence

import numpy as np

from multimon_core.text.strings import sameness_key

_SPACE, _LINE_END, _FULL_STOP = b" \n."
_MARKS = b",;:!?"


def sameness_keys(texts: Sequence[str]) -> list[bytes]:
    """In UTF-8. Texts of printable ASCII take the same steps as in `sameness_key`, all together as one array."""
    if not texts:
        return []
    others = [position for position, text in enumerate(texts) if not (text.isascii() and text.isprintable())]
    plain = list(texts)
    for position in others:
        plain[position] = ""
    keys = _plain_keys(plain)
    for position in others:
        keys[position] = sameness_key(texts[position]).encode()
    return keys


def _plain_keys(texts: list[str]) -> list[bytes]:
    codes = np.frombuffer("\n".join(["", *texts, ""]).lower().encode(), dtype=np.uint8)
    # Runs of spaces become one, and those at a text's ends go.
    codes = _without(codes, (codes == _SPACE) & np.roll(codes <= _SPACE, 1))
    codes = _without_last(codes, _SPACE)
    # A space goes before or after a mark, unless a digit follows.
    is_mark = np.logical_or.reduce([codes == mark for mark in _MARKS])
    is_before_digit = np.roll((codes >= ord("0")) & (codes <= ord("9")), -1)
    is_needless = (np.roll(is_mark, 1) & ~is_before_digit) | np.roll(is_mark & ~is_before_digit, -1)
    codes = _without(codes, (codes == _SPACE) & is_needless)
    codes = _without_last(_without_last(codes, _FULL_STOP), _SPACE)
    return codes[1:-1].tobytes().split(b"\n")


def _without_last(codes: np.ndarray, code: int) -> np.ndarray:
    """Each text loses its last character if it is this one."""
    return _without(codes, (codes == code) & np.roll(codes == _LINE_END, -1))


def _without(codes: np.ndarray, unwanted: np.ndarray) -> np.ndarray:
    return codes[~unwanted] if unwanted.any() else codes
