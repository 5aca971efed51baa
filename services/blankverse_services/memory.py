"""Gives memory back to the system after a model is loaded or dropped."""

import ctypes
import gc


def release_memory() -> None:
    gc.collect()  # A model's caches refer to it, so nothing else would free it soon.
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):  # glibc would keep the pages.
        trim(0)
