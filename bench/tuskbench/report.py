"""The results as Markdown."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from .clusters import CORES, Tusk
from .inputs import Inputs
from .measure import Measurement
from .rows import Row
from .shell import BenchError

Results = Mapping[str, Mapping[Row, Measurement]]

HEADER = """\
| Work | Engine | Wall time | CPU time | Peak memory | Largest process | Wall ÷ tusk's | CPU ÷ tusk's |
| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: |"""

FIGURES_HEADER = """\
| Work | Figure | Engine | Value | ÷ tusk's |
| --- | --- | --- | ---: | ---: |"""


def report(rows: list[Row], results: Results, inputs: Inputs, runs: int) -> str:
    for row in rows:
        _compare_outputs(row, results)
    timed = [row for row in rows if not results[Tusk.name][row].figures]
    tables = {
        HEADER: [line for row in timed for line in _lines(row, results, inputs)],
        FIGURES_HEADER: [line for row in rows for line in _figure_lines(row, results, inputs)],
    }
    method = f"Wall time is the best of up to {runs} runs, and CPU time the mean. Every engine's output was the same."
    shown = ["\n".join([header, *lines]) for header, lines in tables.items() if lines]
    return "\n\n".join([*shown, f"{_machine()}. {method}"])


def _compare_outputs(row: Row, results: Results) -> None:
    tusk = results[Tusk.name][row]
    for engine, measurements in results.items():
        if (measured := measurements.get(row)) and measured.output != tusk.output:
            raise BenchError(f"{row.name}: outputs differ\ntusk: {tusk.output}\n{engine}: {measured.output}")


def title(row: Row, inputs: Inputs) -> str:
    counts = {"files": inputs.file_count, "tree": inputs.tree_file_count, "namenode": inputs.namenode_file_count}
    return row.title.format(size=_size(inputs.size_bytes), **{name: f"{count:,}" for name, count in counts.items()})


def _figure_lines(row: Row, results: Results, inputs: Inputs) -> Iterator[str]:
    first = title(row, inputs)
    for name, ours in results[Tusk.name][row].figures.items():
        yield f"| {first} | {name} | {Tusk.name} | {ours:,.1f} | |"
        first = ""
        for engine, measurements in results.items():
            if engine != Tusk.name and (measured := measurements.get(row)):
                yield f"| | | {engine} | {measured.figures[name]:,.1f} | {_ratio(measured.figures[name] / ours)} |"


def _lines(row: Row, results: Results, inputs: Inputs) -> Iterator[str]:
    tusk = results[Tusk.name][row]
    for engine, measurements in results.items():
        if measured := measurements.get(row):
            wall, cpu = measured.best_wall_seconds, measured.mean_cpu_seconds
            over = "over " if wall >= row.patience_seconds else ""
            ratios = [over + _ratio(wall / tusk.best_wall_seconds), _ratio(cpu / tusk.mean_cpu_seconds)]
            memory = [f"{size / 2**20:,.0f} MB" for size in (measured.peak_bytes, measured.largest_process_bytes)]
            first, last = (title(row, inputs), ["", ""]) if measured is tusk else ("", ratios)
            yield f"| {' | '.join([first, engine, over + time_text(wall), time_text(cpu), *memory, *last])} |"


def _ratio(ratio: float) -> str:
    return f"{ratio:.2f}x" if ratio < 10 else f"{ratio:.1f}x"


def time_text(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.2f} s"


def _size(size_bytes: int) -> str:
    return f"{size_bytes / 1e9:g} GB" if size_bytes >= 1e9 else f"{size_bytes / 1e6:g} MB"


def _machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return f"{CORES} cores of {model[1] if model else os.uname().machine}, {memory_gib:.0f} GiB"
