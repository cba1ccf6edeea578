"""Allocators keep freed memory for later, which speeds a small job but swells a large one."""

import ctypes
import os
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def keep_little() -> None:
    """Have them return it at once. This is for a process of our own, before Polars is imported."""
    os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:0,muzzy_decay_ms:0")
    _glibc("mallopt", _M_MMAP_THRESHOLD, 3 * 2**20)
    _glibc("mallopt", _M_TRIM_THRESHOLD, 16 * 2**20)
    _glibc("mallopt", _M_ARENA_MAX, 1)


def trim() -> None:
    """Return the free pages between the arrays that are still in use."""
    _glibc("malloc_trim", 0)


def _glibc(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
