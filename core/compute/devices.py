"""Which device runs a model, and in what precision."""

import torch

from multimon_core.errors import InputError, ModelError


def choose_device(name: str = "auto") -> torch.device:
    counts = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available()), "cpu": 1}
    if name == "auto" and torch.cuda.is_available():
        name = "cuda"
    elif name == "auto":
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
    """Every GPU, unless one was named by its number."""
    first = choose_device(name)
    if first.type == "cuda" and ":" not in name:
        return [torch.device("cuda", index) for index in range(torch.cuda.device_count())]
    return [first]


def is_large_gpu(device: torch.device) -> bool:
    """Whether it has room for a model of 7 billion parameters beside the others."""
    return device.type == "cuda" and torch.cuda.get_device_properties(device).total_memory >= 22e9


def measuring_dtype(device: torch.device) -> torch.dtype:
    """For models whose outputs are reported. Never bfloat16, which steps by 0.004 near 0.9."""
    return torch.float32 if device.type == "cpu" else torch.float16


def fastest_dtype(device: torch.device) -> torch.dtype:
    """For work that tolerates rounding, or corrects it afterwards."""
    if device.type != "cpu":
        return torch.float16
    # Without instructions for it, bfloat16 is emulated and much slower than float32.
    native = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    return torch.bfloat16 if native else torch.float32


def writing_dtype(device: torch.device) -> torch.dtype:
    """For models that write. Many of them overflow in float16."""
    return torch.bfloat16 if device.type == "cuda" and torch.cuda.is_bf16_supported() else fastest_dtype(device)
