"""Which device runs a model, and in what precision."""

import os
import re
import shutil

import torch

from multimon_core.compute.memory import left_by_others, left_on_each_card
from multimon_core.config.precision import Precision
from multimon_core.errors import InputError, ModelError, first_line

_DTYPES = {Precision.FLOAT32: torch.float32, Precision.FLOAT16: torch.float16, Precision.BFLOAT16: torch.bfloat16}
# In bytes: for 7 billion parameters of 16 bits, with the encoders and a batch beside them.
_BYTES_FOR_7B = 20e9
# A process leaves the card that holds its models only for one that has this much more free.
_WORTH_MOVING = 2e9
CARD_REMEDY = "Install the build of PyTorch that fits the card and the driver in `nvidia-smi`."


def choose_device(name: str = "auto") -> torch.device:
    has_mps = torch.backends.mps.is_available()
    if name == "auto":
        return _freest_card(cards) if (cards := _usable_cards()) else torch.device("mps" if has_mps else "cpu")
    try:
        device = torch.device(name)
    except RuntimeError:
        device = torch.device("meta")
    if device.type not in ("cuda", "mps", "cpu"):
        raise InputError(f"There is no device called {name}. Use auto, cpu, cuda, cuda:N or mps.")
    if device.type == "cuda":
        if cards := [card for card in _usable_cards() if device.index in (None, card.index)]:
            return cards[0]
        if cause := why_a_card_is_unusable():
            raise ModelError(f"The device {name} is not available here: {cause}.\n{CARD_REMEDY} Or use --device cpu.")
    elif not device.index and (has_mps or device.type == "cpu"):
        return device
    raise ModelError(f"The device {name} is not available here. Use --device auto or --device cpu.")


def choose_devices(name: str = "auto") -> list[torch.device]:
    """Every GPU for `cuda`, and otherwise one device."""
    first = choose_device(name)
    return _usable_cards() if name == "cuda" else [first]


def why_a_card_is_unusable() -> str:
    """Empty if PyTorch can use all of this machine's NVIDIA cards, if there are none, or if they are hidden."""
    if torch.cuda.is_available():
        lacking = [torch.cuda.get_device_name(card) for card in _cards() if not _has_code_for(card)]
        return f"PyTorch {torch.__version__} has no code for the {lacking[0]}" if lacking else ""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1") or not shutil.which("nvidia-smi"):
        return ""
    try:
        # `is_available` only warns, and only once. This gives the driver's own complaint.
        torch.cuda.init()
    except (RuntimeError, AssertionError) as error:
        return first_line(error).partition(". ")[0]
    return ""


def has_faulted() -> bool:
    """After an illegal access or a failed assertion on a card, every later call of CUDA in the process fails."""
    try:
        for card in _cards() if torch.cuda.is_initialized() else ():
            # Asking a card that was never used would take up memory there.
            if torch.cuda.memory_reserved(card):
                torch.cuda.synchronize(card)
    except RuntimeError:
        return True
    return False


def _cards() -> list[torch.device]:
    return [torch.device("cuda", index) for index in range(torch.cuda.device_count())]


def _usable_cards() -> list[torch.device]:
    """The count of cards comes from the driver's tools, so it includes those whose driver is too old."""
    return list(filter(_has_code_for, _cards())) if torch.cuda.is_available() else []


def _has_code_for(card: torch.device) -> bool:
    """Machine code runs on later cards of its own generation. PTX, listed as compute_90, runs on any later card."""
    built = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    own = torch.cuda.get_device_capability(card)
    earlier = [(kind, int(major)) for kind, major, minor in built if (int(major), int(minor)) <= own]
    # AMD's architectures have other names.
    return not built or any(kind == "compute" or major == own[0] for kind, major in earlier)


def _freest_card(cards: list[torch.device]) -> torch.device:
    if len(cards) == 1:
        return cards[0]
    free: dict[torch.device, float] = dict(zip(_cards(), left_on_each_card(), strict=True))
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
