"""How much memory a model could still be given, and handing what is not needed back to the system.

The ways to hand it back are Linux's, and do nothing elsewhere.
"""

import ctypes
import mmap
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import psutil
import torch

_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_MEBIBYTE = 2**20
_MAPS = Path("/proc/self/maps")


class _GroupFiles(NamedTuple):
    folder: str
    limit: str
    usage: str
    # The lines of memory.stat that count cached files, which the system drops when it must.
    cached: tuple[str, ...]


_VERSION_1 = _GroupFiles(
    "memory", "memory.limit_in_bytes", "memory.usage_in_bytes", ("total_active_file", "total_inactive_file")
)
_VERSION_2 = _GroupFiles("", "memory.max", "memory.current", ("active_file", "inactive_file"))


def free_memory(device: torch.device) -> int:
    if device.type == "cuda":
        return _free_on_card(device) + torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    on_machine = psutil.virtual_memory().available + psutil.swap_memory().free
    return min([on_machine, *_free_in_control_groups()])


def left_by_others(card: torch.device) -> int:
    """What this process would have there if it unloaded its models."""
    return _free_on_card(card) + torch.cuda.memory_reserved(card)


def left_on_each_card() -> list[int]:
    """As `left_by_others`, for every card. Asking CUDA takes up memory on a card, so the driver is asked first."""
    by_uuid, left = _free_by_uuid(), []
    for index in range(torch.cuda.device_count()):
        card = torch.device("cuda", index)
        uuid = f"GPU-{torch.cuda.get_device_properties(card).uuid}"
        left.append(by_uuid[uuid] + torch.cuda.memory_reserved(card) if uuid in by_uuid else left_by_others(card))
    return left


def _free_on_card(card: torch.device) -> int:
    try:
        return torch.cuda.mem_get_info(card)[0]
    except RuntimeError:
        # A card that is full, or that another process has to itself, cannot even be asked.
        return 0


def _free_by_uuid() -> dict[str, int]:
    command = ["nvidia-smi", "--query-gpu=uuid,memory.free", "--format=csv,noheader,nounits"]
    try:
        listing = subprocess.run(command, capture_output=True, text=True, timeout=10).stdout
    except (OSError, subprocess.TimeoutExpired):
        return {}
    rows = (line.partition(", ") for line in listing.splitlines())
    return {uuid: int(free) * _MEBIBYTE for uuid, _, free in rows if free.isdecimal()}


def _free_in_control_groups() -> Iterator[int]:
    """A container or a Slurm job is killed at its own limit, however much the machine has left."""
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controllers, path = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        files, own = _VERSION_1 if controllers else _VERSION_2, Path(path.lstrip("/"))
        for group in (own, *own.parents):
            if (free := _free_in_group(_GROUPS / files.folder / group, files)) is not None:
                yield free


def _free_in_group(folder: Path, files: _GroupFiles) -> int | None:
    """None if it has no limit."""
    try:
        limit, usage = int((folder / files.limit).read_text()), int((folder / files.usage).read_text())
        counts = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
    except (OSError, ValueError):
        return None
    return max(0, limit - usage + sum(int(counts.get(name, 0)) for name in files.cached))


class MappedFiles:
    """The files that are mapped into this process, as transformers maps a checkpoint.

    Every page of a checkpoint that has been read stays resident for as long as any of its tensors lives. A weight
    that was converted to another form would thus be held twice.
    """

    def __init__(self) -> None:
        self._spans: list[range] = []
        if sys.platform == "linux" and _MAPS.exists():
            for line in _MAPS.read_bytes().splitlines():
                addresses, _permissions, _offset, _device, inode, *_path = line.split()
                if inode != b"0":
                    start, end = addresses.split(b"-")
                    self._spans.append(range(int(start, 16), int(end, 16)))

    def release(self, tensor: torch.Tensor) -> None:
        """Drop the pages of a tensor that lies in a file and has not been written to. Reading it brings them back."""
        if tensor.device.type != "cpu" or tensor.is_inference() or tensor._version or not tensor.is_contiguous():
            return
        first, last = tensor.data_ptr(), tensor.data_ptr() + tensor.nbytes
        # Only whole pages, since the tensor's neighbours share those at its ends.
        start, end = first + -first % mmap.PAGESIZE, last - last % mmap.PAGESIZE
        if start < end and any(start in span and end - 1 in span for span in self._spans):
            ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), mmap.MADV_DONTNEED)


def release_freed_memory() -> None:
    """glibc keeps what large batches have freed, in case it is wanted again."""
    if sys.platform == "linux" and hasattr(library := ctypes.CDLL(None), "malloc_trim"):
        library.malloc_trim(0)
