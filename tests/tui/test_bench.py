"""`doctor --bench`."""

import pytest

from multimon_core.bench import running
from multimon_core.bench.trials import Size
from multimon_core.models.encoders.base import TextEncoder


@pytest.fixture
def one_small_role(monkeypatch):
    monkeypatch.setattr(running, "CPU_SIZE", Size(layers=1, width=64, items=16))
    monkeypatch.setattr(running, "ROLES", [role for role in running.ROLES if role.name == "encoder, SigLIP"])


def test_results_that_belong_to_other_texts_fail(cli, one_small_role, monkeypatch):
    (role,) = cli("doctor", "--bench", "--device", "cpu")["roles"]
    assert role["ok"] and role["rate"] > 0 and role["library_rate"] > 0
    forward = TextEncoder._forward
    monkeypatch.setattr(TextEncoder, "_forward", lambda self, inputs: forward(self, inputs)[::-1])
    (role,) = cli("doctor", "--bench", "--device", "cpu", status=1)["roles"]
    assert role["detail"] == "its results are not the CPU's"


@pytest.mark.long
def test_every_role_passes(cli):
    assert {role["status"] for role in cli("doctor", "--bench")["roles"]} == {"ok"}
