"""Checking and comparing on photos, from the app."""

import pytest

from support.embeddings_server import EmbeddingsServer
from support.photographed import CLIP, add_categories, draw_photos
from support.processes import work_off


@pytest.mark.long
async def test_the_app_checks_with_a_baseline_and_limits_and_compares(session, opened, multimon, tmp_path):
    table, exported = draw_photos(tmp_path), tmp_path / "set.jsonl"
    add_categories(session, CLIP)
    multimon.harm(table)
    multimon.export(exported, everything=True, tool="photos")
    async with opened() as app:
        await app.press("X", [str(exported)], "tab", "tab", [CLIP], *["tab"] * 4, ["side=0.05"], "enter")
        work_off(session)
        await app.see("outranked in side")
        await app.press("escape", "B", "end", [f", {CLIP}"], "enter")
        work_off(session)
        await app.see("is not surely better or worse")


async def test_a_form_takes_a_served_encoder_with_its_address(session, opened, tmp_path, monkeypatch):
    monkeypatch.setenv("MULTIMON_ENCODER_KEY", "a-secret")
    add_categories(session, CLIP)
    (pairs := tmp_path / "pairs.csv").write_text("text_a,text_b\na man goes up,a man goes down\n")
    with EmbeddingsServer(key="a-secret") as server:
        async with opened() as app:
            await app.press("X", [str(pairs)], "tab", "end", "ctrl+u", [server.name], "enter")
            work_off(session)
            await app.see("Checked")
    assert "a man goes up" in server.texts and server.keys == {"a-secret"}
