"""Edits: the small change that turns one text of a pair into the other, and can be tried on further texts."""

from dataclasses import dataclass

Texts = tuple[str, str]
_REPLACE, _SWAP = " → ", " ⇄ "


@dataclass(frozen=True, order=True)
class Edit:
    """`before` becomes `after` or, in a swap, the two trade places."""

    before: str
    after: str
    swap: bool = False

    def __str__(self) -> str:
        return f"{self.before}{_SWAP if self.swap else _REPLACE}{self.after}"

    @classmethod
    def parse(cls, text: str) -> "Edit":
        before, _, after = text.partition(_SWAP if _SWAP in text else _REPLACE)
        return cls(before, after, _SWAP in text)

    def reversed(self) -> "Edit":
        return Edit(self.after, self.before, self.swap)

    def undirected(self) -> "Edit":
        return min(self, self.reversed())
