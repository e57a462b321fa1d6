"""These tests run the product on a CUDA device, most of them against the same weights on the CPU in float32."""

import json
from functools import partial

import pytest
import torch

from multimon_tui.cli import run
from support.stand_ins import stand_in


def _bytes_ever_allocated():
    return torch.cuda.memory_stats().get("allocated_bytes.all.allocated", 0)


@pytest.fixture(autouse=True)
def uses_the_gpu():
    """Without this check, a path that fell back on the CPU would agree with the CPU perfectly."""
    if not torch.cuda.is_available():
        pytest.skip("there is no CUDA device")
    before = _bytes_ever_allocated()
    yield
    assert _bytes_ever_allocated() > before


@pytest.fixture(scope="session")
def seeded(tmp_path_factory):
    """`seeded("siglip")` gives the name of a full-size model with seeded weights."""
    return partial(stand_in, parent=tmp_path_factory.mktemp("stand-ins"))


@pytest.fixture
def on(tmp_path, capsys, monkeypatch):
    """`on("cuda", ...)` runs a command and gives its JSON. No device sees the other's database or cache."""

    def command(device, *arguments, statuses=(0,)):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / f"{device}-cache"))
        capsys.readouterr()
        status = run([*map(str, arguments), "--device", device, "--db", str(tmp_path / f"{device}.db"), "--json"])
        output = capsys.readouterr()
        assert status in statuses, output.err + output.out
        return json.loads(output.out)

    return command


@pytest.fixture
def gap(record_property):
    """The largest difference between the GPU's numbers and the CPU's. It is also written to pytest's XML report."""

    def largest(name, on_gpu, on_cpu):
        first, second = torch.tensor(on_gpu, dtype=torch.float64), torch.tensor(on_cpu, dtype=torch.float64)
        assert first.shape == second.shape
        difference = float((first - second).abs().max())
        record_property(name, f"{difference:.1e} on values from {second.min():.4g} to {second.max():.4g}")
        return difference

    return largest
