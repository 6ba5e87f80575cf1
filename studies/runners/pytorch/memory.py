"""How much memory a device has free, and how it says that it has none."""

import re

import psutil
import torch

_EXHAUSTED = re.compile("out of memory|allocate memory|not enough memory|ALLOC_FAILED")


def free_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + cached
    return int(psutil.virtual_memory().available)


def out_of_memory(error: BaseException) -> bool:
    """Only CUDA's allocator has an error of its own: the others raise a `RuntimeError`."""
    named = isinstance(error, torch.OutOfMemoryError | MemoryError)
    return named or (isinstance(error, RuntimeError) and bool(_EXHAUSTED.search(str(error))))
