"""The command line: sets up, measures each engine in turn, and prints the table."""

import argparse
import dataclasses
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from .chart import chart
from .clusters import Hadoop, Tusk, UntunedHadoop
from .crossed import HadoopsJobOnTusk, TusksJobOnHadoop
from .inputs import Inputs
from .measure import Engine, Measurement, measure
from .peers import DuckDB, PlainCopy, ShellPipeline, Spark
from .report import report, title
from .rows import CHARTED, GOALS, ROWS, Row
from .shell import ROOT, BenchError, build_tusk, log
from .sources import SOURCES

PEERS: dict[str, type[Engine]] = {
    "hadoop": Hadoop,
    "untuned": UntunedHadoop,
    "java-on-tusk": HadoopsJobOnTusk,
    "tusk-on-hadoop": TusksJobOnHadoop,
    "duckdb": DuckDB,
    "spark": Spark,
    "copy": PlainCopy,
    "pipeline": ShellPipeline,
}
GROUPS = sorted({row.group for row in ROWS.values() if row.group})
UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}
# An input, its copy in the filesystem, a job's spills and its output; and those last ten times over, beside all inputs.
COPIES_AT_PEAK, TENFOLD_COPIES_AT_PEAK = 4, 40


def size_in_bytes(text: str) -> int:
    match = re.fullmatch(r"([1-9]\d*)([kmg]?)b?", text.lower())
    if not match:
        raise argparse.ArgumentTypeError("expected a size such as 20m or 1g")
    return int(match[1]) * UNITS[match[2]]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("bench/run", description="Runs tusk beside its peers and prints the ratios.")
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help=f"any of {', '.join([*ROWS, *GROUPS])} or goals (default: all)")
    add("--size", type=size_in_bytes, default="1g", help="of the large inputs (default: 1g)")
    add("--source", choices=SOURCES, default="dictionary", help="of the text (default: dictionary)")
    add("--files", type=int, default=2000, help="how many small files (default: 2000)")
    add("--tree-files", type=int, default=200_000, help="how many files in the large tree (default: 200000)")
    add("--namenode-files", type=int, default=10**7, help="how many for a NameNode at scale (default: 10000000)")
    add("--runs", type=int, default=3, help="of each command, at most; the best counts (default: 3)")
    add("--peers", default=",".join(PEERS), help=f"any of {','.join(PEERS)} (default: all)")
    add("--dir", type=Path, default=ROOT / "target/bench", help="for inputs and clusters (default: target/bench)")
    add("--tusk", type=Path, help="measure this binary instead of building one")
    add("--chart", type=Path, metavar="SVG", help="also draw the headline rows in this file")
    add("--keep", action="store_true", help="keep the inputs and the peers' figures, and use those that were kept")
    arguments = parser.parse_args()
    arguments.rows = [name for asked in arguments.rows for name in (GOALS if asked == "goals" else [asked])]
    arguments.peers = [peer for peer in arguments.peers.split(",") if peer]
    if unknown := (set(arguments.rows) - {*ROWS, *GROUPS}) | (set(arguments.peers) - set(PEERS)):
        parser.error(f"no row or peer is named {', '.join(sorted(unknown))}")
    if min(arguments.runs, arguments.files, arguments.tree_files) < 1:
        parser.error("--runs, --files and --tree-files must be at least 1")
    return arguments


def measure_engine(engine: Engine, rows: list[Row], inputs: Inputs, runs: int) -> dict[Row, Measurement]:
    files = {row: inputs.folder / f"{row.name} on {engine.name}.json" for row in rows if row.runs_on(engine)}
    if missing := [row for row, file in files.items() if type(engine) is Tusk or not file.exists()]:
        with engine:
            for row in missing:
                log(f"{row.name} on {engine.name}")
                measured = measure(engine, row.trial(engine, inputs), runs if row.is_repeatable else 1)
                files[row].write_text(json.dumps(dataclasses.asdict(measured)))
    return {row: Measurement(**json.loads(file.read_text())) for row, file in files.items()}


def main() -> None:
    arguments = parse_arguments()
    rows = [row for name, row in ROWS.items() if {name, row.group} & set(arguments.rows or ROWS)]
    charted = [row for row in rows if row.name in CHARTED]
    if arguments.chart and not charted:
        raise BenchError(f"--chart has nothing to draw: add one of the rows {', '.join(sorted(CHARTED))}")
    folder = arguments.dir.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    copies = TENFOLD_COPIES_AT_PEAK if {row.group for row in rows} & {"tenfold", "bounded"} else COPIES_AT_PEAK
    if shutil.disk_usage(folder).free < copies * arguments.size:
        raise BenchError(f"{folder} needs {copies} times --size free: make room, or pass another --dir")
    binary = arguments.tusk.resolve() if arguments.tusk else build_tusk("random_reads", "word_count", "scale")

    with tempfile.TemporaryDirectory(dir=folder, prefix="run-") as name:
        scratch = Path(name)
        shape = (arguments.source, arguments.size, arguments.files, arguments.tree_files)
        kept = (folder if arguments.keep else scratch) / "-".join(map(str, shape))
        kept.mkdir(exist_ok=True)
        inputs = Inputs(folder / "downloads", kept, *shape, arguments.namenode_files)
        engines: list[Engine] = [Tusk(scratch, binary)]
        engines += [PEERS[peer](scratch, binary) for peer in arguments.peers]
        results = {engine.name: measure_engine(engine, rows, inputs, arguments.runs) for engine in engines}
    print(report(rows, results, inputs, arguments.runs))
    if arguments.chart:
        arguments.chart.write_text(chart({row: title(row, inputs) for row in charted}, results))


if __name__ == "__main__":
    try:
        main()
    except (BenchError, subprocess.CalledProcessError, OSError) as error:
        sys.exit(f"bench: {error}")
