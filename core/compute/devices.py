"""Which device runs a model, and in what precision."""

import torch

from multimon_core.compute.memory import left_by_others, left_on_each_card
from multimon_core.config.precision import Precision
from multimon_core.errors import InputError, ModelError

_DTYPES = {Precision.FLOAT32: torch.float32, Precision.FLOAT16: torch.float16, Precision.BFLOAT16: torch.bfloat16}
# In bytes: for 7 billion parameters of 16 bits, with the encoders and a batch beside them.
_BYTES_FOR_7B = 20e9
# A process leaves the card that holds its models only for one that has this much more free.
_WORTH_MOVING = 2e9


def choose_device(name: str = "auto") -> torch.device:
    counts = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available()), "cpu": 1}
    if name == "auto" and torch.cuda.is_available():
        return _freest_card()
    if name == "auto":
        name = "mps" if counts["mps"] else "cpu"
    try:
        device = torch.device(name)
    except RuntimeError:
        device = torch.device("meta")
    if device.type not in counts:
        raise InputError(f"There is no device called {name}. Use auto, cpu, cuda, cuda:N or mps.")
    if (device.index or 0) >= counts[device.type]:
        raise ModelError(f"The device {name} is not available here. Use --device auto or --device cpu.")
    return torch.device("cuda", device.index or 0) if device.type == "cuda" else device


def choose_devices(name: str = "auto") -> list[torch.device]:
    """Every GPU for `cuda`, and otherwise one device."""
    first = choose_device(name)
    return _cards() if name == "cuda" else [first]


def _cards() -> list[torch.device]:
    return [torch.device("cuda", index) for index in range(torch.cuda.device_count())]


def _freest_card() -> torch.device:
    cards = _cards()
    if len(cards) == 1:
        return cards[0]
    free: dict[torch.device, float] = dict(zip(cards, left_on_each_card(), strict=True))
    for card in cards:
        if torch.cuda.memory_reserved(card):
            free[card] += _WORTH_MOVING
    return max(cards, key=lambda card: free[card])


def fits_7b_model(device: torch.device) -> bool:
    """This process's own models do not count against it, since they can be unloaded."""
    return device.type == "cuda" and left_by_others(device) >= _BYTES_FOR_7B


def has_bfloat16(device: torch.device) -> bool:
    """Without instructions for it, bfloat16 is emulated, and much slower than float32."""
    if device.type == "cuda":
        # `is_bf16_supported` counts emulation, and asks about the current card whichever is meant.
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()


def asked_dtype(precision: Precision) -> torch.dtype | None:
    """None for `auto`, which leaves the choice to one of the functions below."""
    return _DTYPES.get(precision)


def check_precision(precision: Precision, device: torch.device) -> None:
    if precision is Precision.BFLOAT16 and not has_bfloat16(device):
        raise ModelError(f"The device {device} would only emulate bfloat16. Use --precision float32 or auto.")


def measuring_dtype(device: torch.device) -> torch.dtype:
    """For models whose outputs are reported. Never bfloat16, which steps by 0.004 near 0.9."""
    return torch.float32 if device.type == "cpu" else torch.float16


def fastest_dtype(device: torch.device) -> torch.dtype:
    """For work that tolerates rounding, or corrects it afterwards."""
    if device.type != "cpu":
        return torch.float16
    return torch.bfloat16 if has_bfloat16(device) else torch.float32


def writing_dtype(device: torch.device) -> torch.dtype:
    """For models that write. Many of them overflow in float16."""
    return torch.bfloat16 if has_bfloat16(device) else fastest_dtype(device)
