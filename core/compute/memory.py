"""Handing memory that is not needed back to the system. Both ways are Linux's, and do nothing elsewhere."""

import ctypes
import mmap
import sys
from pathlib import Path

import torch

_MAPS = Path("/proc/self/maps")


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
