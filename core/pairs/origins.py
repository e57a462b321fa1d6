"""Where a caption came from: its photo, and the other cells of its row in the corpus."""

import json
from dataclasses import dataclass
from typing import Any

from multimon_core.media.pictures import Picture


@dataclass(frozen=True)
class Origin:
    columns: dict[str, Any]
    photo: Picture | None = None

    def dumps(self) -> str:
        return json.dumps({"columns": self.columns, "photo": self.photo})

    @classmethod
    def loads(cls, stored: str | None) -> "Origin | None":
        if not stored:
            return None
        fields = json.loads(stored)
        return cls(fields["columns"], Picture(*fields["photo"]) if fields["photo"] else None)


def share_a_photo(first: Origin | None, second: Origin | None) -> bool:
    return bool(first and second and first.photo and first.photo == second.photo)
