"""What is timed, on what, and how."""

import contextlib
import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Self

from .shell import BenchError, Command, run
from .usage import MARKER, MemoryWatch, cpu_seconds

# Work is not repeated once its runs have taken this long.
ENOUGH_SECONDS = 30

# By name. Less is better.
Figures = dict[str, float]


class Engine:
    """tusk or a peer. It is set up on entry and leaves nothing behind on exit, so only one runs at a time."""

    name: str

    def __init__(self, scratch: Path, tusk: Path) -> None:
        self.tusk = tusk
        self.folder = scratch / type(self).__name__.lower()
        # A place for an input that lasts for one row.
        self.spare_file = self.folder / "input"
        # HADOOP_CONF_DIR may name a production cluster, and unbuffered output would slow the scripts.
        self.env = {
            name: value for name, value in os.environ.items() if not name.startswith(("HADOOP_", "PYTHONUNBUFFERED"))
        }
        self.env[MARKER] = str(self.folder)
        self._programs: list[subprocess.Popen[str]] = []

    def __enter__(self) -> Self:
        self.folder.mkdir()
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.end_programs()
        self.stop()
        shutil.rmtree(self.folder)

    def tidy_up(self) -> None:
        """Frees what a row has left."""
        self.end_programs()
        self.spare_file.unlink(missing_ok=True)

    def end_programs(self) -> None:
        while self._programs:
            self._programs.pop().communicate()

    def start(self) -> None:
        pass

    def stop(self) -> None:
        pass

    def run(self, command: Command, stdout: IO[bytes] | None = None) -> None:
        run(command, self.env, stdout)

    def converse(self, command: Command) -> Callable[[str], str]:
        """Starts a program that answers each line with a line, and so stays warm."""
        pipe = subprocess.PIPE
        program = subprocess.Popen(command, env=self.env, cwd=self.folder, stdin=pipe, stdout=pipe, text=True)
        self._programs.append(program)

        def ask(question: str) -> str:
            assert program.stdin and program.stdout
            print(question, file=program.stdin, flush=True)
            if not (answer := program.stdout.readline()):
                raise BenchError(f"{self.name} failed: see its messages above")
            return answer

        return ask


@dataclass(frozen=True)
class Trial:
    """One row's work on one engine. Only `work` is timed."""

    work: Callable[[], object]
    # What the work produced, in a form that is equal on every engine that got it right.
    output: Callable[[], str]
    # Undoes the work, between runs.
    reset: Callable[[], object] = lambda: None
    # What the row is about, if that is not the time of its work. It is asked for after the last run.
    figures: Callable[[], Figures] = dict


@dataclass(frozen=True)
class Measurement:
    best_wall_seconds: float
    mean_cpu_seconds: float
    peak_bytes: int
    largest_process_bytes: int
    output: str
    figures: Figures = field(default_factory=dict)


def measure(engine: Engine, trial: Trial, runs: int) -> Measurement:
    wall, cpu, outputs, memory = [], [], set(), MemoryWatch(engine.folder)
    for number in range(runs):
        if number > 0:
            trial.reset()
        # Otherwise this run would pay for writing out what the last one left in the page cache.
        os.sync()
        cpu_before = cpu_seconds(engine.folder)
        # Watching takes some of a core, so only one run pays for it.
        with memory if number == 0 else contextlib.nullcontext():
            start = time.perf_counter()
            trial.work()
            wall.append(time.perf_counter() - start)
        cpu.append(cpu_seconds(engine.folder) - cpu_before)
        outputs.add(trial.output())
        if sum(wall) >= ENOUGH_SECONDS:
            break
    if len(outputs) > 1:
        raise BenchError(f"{engine.name}'s runs gave different outputs: {sorted(outputs)}")
    engine.tidy_up()
    sizes = (memory.total_bytes, memory.largest_bytes)
    return Measurement(min(wall), statistics.fmean(cpu), *sizes, outputs.pop(), trial.figures())
