"""Python's search for garbage would take a quarter of a large plan, which builds many objects and few cycles."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_NEW_OBJECTS = 1_000_000  # between two searches; Python's default is 700 to 2,000


@contextmanager
def rare_garbage_collection(new_objects: int = _NEW_OBJECTS) -> Iterator[None]:
    before = gc.get_threshold()
    if before[0] == new_objects:  # a call on another thread has set it, and will put the caller's back
        yield
        return
    gc.set_threshold(new_objects)
    try:
        yield
    finally:
        gc.set_threshold(*before)
