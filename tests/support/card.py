"""A stand-in for CUDA. It computes on the CPU, but keeps track of which storages lie on which card.

It refuses what CUDA refuses: mixing devices in one operation, handing a card's tensor to numpy, and more bytes than
the card holds. It says nothing of speed, of CUDA's own kernels, or of what one operation needs only while it runs.
"""

import sys
import threading
import weakref
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from types import SimpleNamespace
from unittest.mock import patch

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from multimon_core.bench.trials import Size

HOST = torch.device("cpu")
# Of the models that run on it.
TINY = Size(layers=2, width=64, pixels=64, items=4)
# What a tensor on a card answers.
_ANSWERS = {
    Tensor.device.__get__: lambda device: device,
    Tensor.is_cuda.__get__: lambda device: True,
    Tensor.is_cpu.__get__: lambda device: False,
    Tensor.get_device: lambda device: device.index,
}
_ACROSS_DEVICES = {Tensor.copy_, Tensor.data.__set__, torch._has_compatible_shallow_copy_type}
_BY_SHAPE_ALONE = {Tensor.view_as, Tensor.reshape_as, Tensor.expand_as, Tensor.new_tensor}
_SUMS = {Tensor.matmul, Tensor.__matmul__, torch.matmul, torch.bmm, torch.conv2d, torch.nn.functional.linear}
# Libraries remember whether CUDA is there, and would go on using it in later tests.
_TOLD_OF_CUDA = ("multimon_core", "torch.amp", "torch.cuda.amp")


@dataclass
class Card:
    capacity: float = 80e9
    capability: tuple[int, int] = (9, 0)
    # In bytes: now, at most, and in all.
    used: int = 0
    peak: int = 0
    ever: int = 0
    times_full: int = 0

    def take(self, storage):
        size = storage.nbytes()
        if self.used + size > self.capacity:
            self.times_full += 1
            raise torch.OutOfMemoryError(f"CUDA out of memory. Tried to allocate {size} bytes.")
        self.used, self.ever, self.peak = self.used + size, self.ever + size, max(self.peak, self.used + size)
        weakref.finalize(storage, self._free, size)

    def _free(self, size):
        self.used -= size


class _OnCards(TorchFunctionMode):
    def __init__(self, cards):
        super().__init__()
        self._cards = cards

    def __torch_function__(self, function, types, arguments=(), options=None):
        options = dict(options or {})
        if function in _ANSWERS:
            device = _place(arguments[0])
            return function(*arguments) if device == HOST else _ANSWERS[function](device)
        if function in (Tensor.numpy, Tensor.__array__) and _place(arguments[0]) != HOST and not options.get("force"):
            raise TypeError("can't convert a cuda tensor to numpy. Use Tensor.cpu() to copy it to host memory first.")
        if function in (Tensor.to, Tensor.cuda, Tensor.cpu, Tensor.type_as):
            return self._moved(function, *arguments, **options)
        if function is Tensor.pin_memory:
            return arguments[0].clone()
        if function in _ACROSS_DEVICES:
            return function(*arguments, **options)

        inputs = list(_tensors([arguments, list(options.values())]))
        device = _common_place(function, arguments, inputs)
        if options.get("device") is not None:
            device = _named(options["device"])
        if device.type != "cuda":
            return self._put(function(*arguments, **options), device, inputs)
        if options.get("generator") is not None:
            raise RuntimeError("Expected a 'cuda' device type for generator but found 'cpu'")
        if "device" in options:
            options["device"] = HOST
        with ExitStack() as stack:
            if torch.is_autocast_enabled("cuda"):
                stack.enter_context(torch.autocast("cpu", torch.get_autocast_dtype("cuda"), cache_enabled=False))
            if torch.is_grad_enabled() and any(tensor.requires_grad for tensor in inputs):
                # What is kept for the backward pass takes most of a training's memory.
                kept = []
                # The graph holds the hooks, so the list would hold the graph for ever.
                stack.callback(kept.clear)
                stack.enter_context(torch.autograd.graph.saved_tensors_hooks(_keeping(kept), lambda tensor: tensor))
                result = function(*arguments, **options)
                self._put([one for one in kept if not _is_among(one, inputs)], device, [])
            elif function in _SUMS and inputs[0].element_size() == 2 and not torch.is_autocast_enabled("cpu"):
                result = _summed_in_float32(function, arguments, options, inputs)
            else:
                result = function(*arguments, **options)
        return self._put(result, device, inputs)

    def _moved(self, function, tensor, *arguments, copy=False, **options):
        if function is Tensor.cuda:
            device, dtype = _named(arguments[0] if arguments else options.get("device", "cuda")), None
        elif function is Tensor.cpu:
            device, dtype = HOST, None
        elif arguments and isinstance(arguments[0], Tensor):
            device, dtype = _place(arguments[0]), arguments[0].dtype
        else:
            device, dtype, *_ = torch._C._nn._parse_to(*arguments, **options)
        device = _place(tensor) if device is None else _named(device)
        if _place(tensor) == HOST and device.type != "cuda":
            return function(tensor, *arguments, **options | ({"copy": True} if copy else {}))
        layout = options.get("memory_format", torch.preserve_format)
        real = HOST if device.type == "cuda" else device
        return self._put(
            tensor.to(real, dtype, copy=copy or device != _place(tensor), memory_format=layout), device, []
        )

    def _put(self, result, device, inputs):
        if isinstance(result, Tensor) and _is_among(result, inputs) and _place(result) != device and result.ndim:
            # As `torch.as_tensor` does for another device.
            result = result.clone() if result.device == HOST else result
        if device.type == "cuda":
            for tensor in _tensors([result]):
                if _place(tensor) == HOST and not _is_among(tensor, inputs):
                    self._cards[device.index].take(tensor.untyped_storage())
                    tensor.untyped_storage().simulated_device = device
        return result


def _summed_in_float32(function, arguments, options, inputs):
    """As CUDA does with 16 bits. Most processors would take fifty times as long over them."""
    if options or len({tensor.dtype for tensor in inputs}) > 1:
        return function(*arguments, **options)
    return function(*(one.float() if isinstance(one, Tensor) else one for one in arguments)).to(inputs[0].dtype)


def _keeping(kept):
    def pack(tensor):
        kept.append(tensor)
        return tensor.detach()

    return pack


def _tensors(values):
    for value in values:
        if isinstance(value, Tensor):
            yield value
        elif isinstance(value, (list, tuple)):
            yield from _tensors(value)


def _place(tensor):
    """oneDNN's packed weights have no storage."""
    return getattr(tensor.untyped_storage(), "simulated_device", HOST) if tensor.layout == torch.strided else HOST


def _is_among(tensor, others):
    strided = (other for other in others if other.layout == tensor.layout == torch.strided)
    return any(other.untyped_storage() is tensor.untyped_storage() for other in strided)


def _named(device):
    device = torch.device("cuda", device) if isinstance(device, int) else torch.device(device)
    return torch.device("cuda", device.index or 0) if device.type == "cuda" else device


def _common_place(function, arguments, inputs):
    """The host may give an operation on a card single numbers and indices, and nothing else."""
    places = {_place(tensor) for tensor in inputs}
    if places <= {HOST} or (function in (torch.tensor, torch.asarray) and not isinstance(arguments[0], Tensor)):
        return HOST
    if function in _BY_SHAPE_ALONE:
        return _place(arguments[0])
    if function in (Tensor.__getitem__, Tensor.__setitem__):
        indices = list(_tensors(arguments[1:2]))
        if function is Tensor.__setitem__ and not indices and not isinstance(arguments[1], list):
            # A slice is filled by a copy.
            return _place(arguments[0])
        inputs = [arguments[0], *_tensors(arguments[2:]), *(one for one in indices if _place(one) != HOST and one.ndim)]
    places = {_place(tensor) for tensor in inputs if tensor.ndim or _place(tensor) != HOST} or {HOST}
    if len(places) > 1:
        names = " and ".join(sorted(map(str, places)))
        raise RuntimeError(f"Expected all tensors to be on the same device, but {function.__name__} got {names}")
    return places.pop()


@contextmanager
def simulated(*cards):
    """Also for the threads that are started meanwhile."""

    def card(device=None):
        return cards[_named("cuda" if device is None else device).index]

    answers = {
        "is_available": lambda: sys._getframe(1).f_globals["__name__"].startswith(_TOLD_OF_CUDA),
        "device_count": lambda: len(cards),
        "get_device_name": lambda device=None: "Simulated card",
        "get_device_capability": lambda device=None: card(device).capability,
        "get_device_properties": lambda device=None: SimpleNamespace(uuid=f"simulated-{device}"),
        "get_arch_list": lambda: ["sm_75", "sm_80", "sm_90"],
        "is_bf16_supported": lambda including_emulation=True: True,
        "is_current_stream_capturing": lambda: False,
        "synchronize": lambda device=None: None,
        "mem_get_info": lambda device=None: (int(card(device).capacity) - card(device).used, card(device).capacity),
        "memory_allocated": lambda device=None: card(device).used,
        "memory_reserved": lambda device=None: card(device).used,
        "memory_stats": lambda device=None: {"allocated_bytes.all.allocated": card(device).ever},
    }
    run = threading.Thread.run

    def run_on_cards(thread):
        with _OnCards(cards):
            run(thread)

    with patch.multiple(torch.cuda, **answers), patch.object(threading.Thread, "run", run_on_cards), _OnCards(cards):
        yield
