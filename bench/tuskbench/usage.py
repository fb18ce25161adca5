"""The CPU time and memory of an engine: its commands, its servers, and all that they start."""

import contextlib
import os
import re
import resource
import threading
import time
from collections import defaultdict
from pathlib import Path
from typing import Self

# An engine's processes have this variable set to its folder, which finds its servers however they detach.
MARKER = "TUSK_BENCH_ENGINE"
SAMPLE_SECONDS = 0.05
# The most that watching may take.
SHARE_OF_A_CORE = 0.02


def cpu_seconds(folder: Path) -> float:
    """A running total, of which only differences mean anything."""
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    total = ended.ru_utime + ended.ru_stime
    for pid in _family(folder):
        with contextlib.suppress(OSError):
            reaped_ticks = sum(map(int, _stat(pid)[13:15]))
            total += time.clock_gettime(_cpu_clock(pid)) + reaped_ticks / os.sysconf("SC_CLK_TCK")
    return total


def server_cpu_seconds(pid: int) -> float:
    """The same for one process."""
    return time.clock_gettime(_cpu_clock(pid))


class MemoryWatch:
    """The peaks of anonymous resident memory, of all of an engine's processes together and of the largest one."""

    def __init__(self, folder: Path) -> None:
        self.total_bytes = self.largest_bytes = 0
        self._folder = folder
        self._is_over = threading.Event()
        self._thread = threading.Thread(target=self._watch)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_over.set()
        self._thread.join()
        self._sample()

    def _watch(self) -> None:
        pause = SAMPLE_SECONDS
        while not self._is_over.wait(pause):
            before = time.thread_time()
            self._sample()
            pause = max(SAMPLE_SECONDS, (time.thread_time() - before) / SHARE_OF_A_CORE)

    def _sample(self) -> None:
        sizes = [0]
        for pid in _family(self._folder):
            with contextlib.suppress(OSError):
                found = re.search(rb"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_bytes())
                sizes.append(1024 * int(found[1]) if found else 0)
        self.total_bytes, self.largest_bytes = max(self.total_bytes, sum(sizes)), max(self.largest_bytes, *sizes)


def _family(folder: Path) -> set[int]:
    marker = f"{MARKER}={folder}".encode()
    children: dict[int, list[int]] = defaultdict(list)
    pending = []
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):  # noqa: PTH208
        # A process may end at any time, and those of other accounts cannot be read.
        with contextlib.suppress(OSError):
            children[int(_stat(pid)[1])].append(pid)
            if marker in Path(f"/proc/{pid}/environ").read_bytes().split(b"\0"):
                pending.append(pid)

    family = set()
    while pending:
        family.add(pid := pending.pop())
        pending += children.pop(pid, [])
    return family


def _stat(pid: int) -> list[bytes]:
    """The fields after the name."""
    return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()


def _cpu_clock(pid: int) -> int:
    """Linux's `clock_getcpuclockid`, which counts nanoseconds where /proc counts hundredths of a second."""
    return ~pid << 3 | 2
