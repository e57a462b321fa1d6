"""The number format in which local models compute."""

from enum import StrEnum


class Precision(StrEnum):
    AUTO = "auto"
    FLOAT32 = "float32"
    FLOAT16 = "float16"
    BFLOAT16 = "bfloat16"

    def mark(self, revision: str) -> str:
        """Answers are stored under a model's revision. Those of one precision do not stand in for another's."""
        return revision if self is Precision.AUTO else f"{revision} ({self})"
