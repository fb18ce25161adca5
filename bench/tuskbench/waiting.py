"""Waiting for a cluster to get somewhere."""

import time
from collections.abc import Callable

from .shell import BenchError

PATIENCE_SECONDS = 120


def wait_until(holds: Callable[[], bool]) -> bool:
    """Whether it came to hold in time."""
    start = time.monotonic()
    while not holds():
        if time.monotonic() - start > PATIENCE_SECONDS:
            return False
        time.sleep(0.03)
    return True


def require(holds: Callable[[], bool], what: str) -> None:
    if not wait_until(holds):
        raise BenchError(f"gave up waiting for {what}")
