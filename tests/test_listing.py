"""A long list is printed whole, without being held."""

import json
import tracemalloc
from contextlib import redirect_stdout

import pytest

from multimon_core.pairs.pair import Pair
from multimon_core.pairs.queries import save_pairs
from multimon_tui.cli import run

COUNT, TEXT = 600, "A café."


@pytest.mark.parametrize("as_json", [False, True])
def test_a_long_list_is_not_held(multimon, db, tmp_path, monkeypatch, as_json):
    monkeypatch.setattr("multimon_core.api._CASES_AT_ONCE", 25, raising=False)
    monkeypatch.setattr("multimon_tui.headless.output._AT_ONCE", 20, raising=False)
    monkeypatch.setattr("multimon_tui.headless.output._MOST_HELD_BYTES", 5000, raising=False)
    save_pairs(multimon.session, [Pair(f"{TEXT}{n}", TEXT, 0.9, 0.9, True, str(n), priority=n) for n in range(COUNT)])
    # Whatever the command loads once is not counted.
    run(["pairs", "--db", str(db), "--limit", "1"])
    with (tmp_path / "out").open("w", encoding="utf-8") as out, redirect_stdout(out):
        tracemalloc.start()
        status = run(["pairs", "--db", str(db), *(["--json"] if as_json else [])])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    printed, pairs = (tmp_path / "out").read_text(encoding="utf-8"), multimon.pairs()
    assert (status, [pair["id"] for pair in pairs]) == (0, list(range(COUNT, 0, -1)))
    if as_json:
        assert printed == json.dumps({"pairs": pairs}) + "\n"
    else:
        header, *rows = printed.splitlines()
        assert [row[header.index("pair") :] for row in rows] == [f"{one['text_a']} ↔ {TEXT}" for one in pairs]
    # A pair's fields take about twice this.
    assert peak < COUNT * 600
