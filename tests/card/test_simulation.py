"""The simulated card refuses what CUDA refuses, and so catches faults that are planted in the product."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from multimon_core.bench import running
from multimon_core.models import model_cache
from multimon_core.models.encoders import base, towers
from support.card import HOST, TINY, Card

MIXED = RuntimeError, "same device"


@pytest.mark.parametrize(
    ("fault", "error", "message"),
    [
        (lambda there, here: there + here, *MIXED),
        (lambda there, here: torch.cat([there[:2], here]), *MIXED),
        (lambda there, here: there.index_select(0, here.long()), *MIXED),
        (lambda there, here: here[there.long()], *MIXED),
        (lambda there, here: torch.nn.Linear(4, 1)(there), *MIXED),
        (lambda there, here: torch.nn.Linear(4, 1).to("cuda")(here), *MIXED),
        (lambda there, here: there * there.to("cuda:1"), *MIXED),
        (lambda there, here: ThreadPoolExecutor(1).submit(torch.add, there, here).result(), *MIXED),
        (lambda there, here: there.exp().view(2, 2).numpy(), TypeError, "to numpy"),
        (lambda there, here: np.asarray(there), TypeError, "to numpy"),
        (lambda there, here: torch.rand(1, device="cuda", generator=torch.Generator()), RuntimeError, "generator"),
    ],
)
def test_what_cuda_refuses_is_refused(simulate, fault, error, message):
    simulate(Card(), Card())
    with pytest.raises(error, match=message):
        fault(torch.ones(4, device="cuda"), torch.ones(4))


def test_what_cuda_allows_is_allowed(simulate):
    simulate(Card())
    there, here = torch.zeros(4, device="cuda"), torch.arange(4.0)
    there[:2] = here[2:]
    result = there[torch.tensor([1, 0])] * torch.tensor(2.0)
    assert (result.device, result.cpu().device, here.device) == (torch.device("cuda:0"), HOST, HOST)
    assert result.cpu().numpy().tolist() == [6, 4]
    assert torch.as_tensor(here, device="cuda").is_cuda and here.is_cpu


def test_bytes_are_counted_until_they_are_freed(simulate):
    simulate(card := Card(capacity=1000))
    first = torch.zeros(200, device="cuda")
    view = first[:1]
    del first
    assert torch.cuda.mem_get_info() == (200, 1000)
    with pytest.raises(torch.OutOfMemoryError):
        torch.zeros(100).to("cuda")
    del view
    weight = torch.zeros(50, device="cuda", requires_grad=True)
    loss = weight.exp().sum()
    # The backward pass needs the exponentials.
    assert card.used == 200 + 200 + 4
    loss.backward()
    assert card.used == 200 + 4 and weight.grad.is_cuda


@pytest.mark.parametrize(
    ("owner", "name", "fault", "detail"),
    [
        (towers.Tree, "to", lambda tree, _device: tree, "same device"),
        (base, "unit_vectors", lambda outputs, _name: outputs.float().numpy(), "to numpy"),
        (model_cache.Models, "_devices", lambda _models: [HOST], "did not run on cuda:0"),
    ],
    ids=["tokens left on the host", "vectors not fetched", "a model left on the host"],
)
def test_a_planted_fault_fails_its_role(simulate, tmp_path, monkeypatch, owner, name, fault, detail):
    simulate(Card())
    monkeypatch.setattr(owner, name, fault)
    monkeypatch.setattr(running.gc, "collect", lambda: 0)
    (role,) = (role for role in running.ROLES if role.name == "encoder, CLIP")
    result = running._result(role, running.Bench(running.Settings(), torch.device("cuda:0"), TINY, tmp_path, tmp_path))
    assert not result["ok"] and detail in result["detail"]
