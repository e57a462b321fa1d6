"""Every role of `doctor --bench`, against its library on the CPU."""

import pytest

from multimon_core.bench import running
from multimon_core.bench.trials import FULL_SIZE, Bench
from multimon_core.compute.devices import choose_device
from multimon_core.settings import Settings
from support.card import TINY


@pytest.mark.parametrize("role", running.ROLES, ids=lambda role: role.name)
def test_a_role_runs_on_the_card_and_agrees_with_the_cpu(card, monkeypatch, tmp_path, role):
    monkeypatch.setenv("MULTIMON_DEBUG", "1")
    if not card:
        # It is slow beside the models that other tests keep loaded.
        monkeypatch.setattr(running.gc, "collect", lambda: 0)
    size = FULL_SIZE if card else TINY
    result = running._result(role, Bench(Settings(), choose_device(), size, tmp_path, tmp_path / "pictures"))
    assert (result["status"], result["detail"]) == ("ok", "")
