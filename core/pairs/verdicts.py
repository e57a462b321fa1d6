"""The verifier's answers, so that no pair is put to it twice."""

import json
from collections.abc import Mapping, Sequence

from multimon_core.store.connection import Store


def known_verdicts(store: Store, keys: Sequence[str]) -> dict[str, float]:
    rows = store.rows("SELECT * FROM verdicts WHERE key IN (SELECT value FROM json_each(?))", [json.dumps(list(keys))])
    return {row["key"]: row["contradiction"] for row in rows}


def save_verdicts(store: Store, verdicts: Mapping[str, float]) -> None:
    with store.write():
        store.execute_many("INSERT OR IGNORE INTO verdicts VALUES (?, ?)", verdicts.items())
