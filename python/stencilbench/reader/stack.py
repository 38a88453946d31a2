"""The depth of recursion that reading a program needs."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# Enough for the longest chain of definitions, and for a sum of a thousand terms.
STACK_FRAMES = 4000

# All threads have one limit, and GT4Py compiles in several. The last to leave restores what the first found.
_found_limits: list[int] = []
_turn = threading.Lock()


@contextmanager
def deep_stack() -> Iterator[None]:
    """Gives the reader the stack that it needs, and the model its own limit back."""
    with _turn:
        _found_limits.append(sys.getrecursionlimit())
        sys.setrecursionlimit(max(_found_limits[-1], STACK_FRAMES))
    try:
        yield
    finally:
        with _turn:
            sys.setrecursionlimit(_found_limits.pop())
