"""The jobs that are timed, as each engine is asked for them."""

import dataclasses
import sys
from collections.abc import Callable
from pathlib import Path

from .clusters import CORES, Cluster, Hadoop, Settings, Tusk
from .inputs import Inputs
from .measure import Trial
from .peers import ShellPipeline
from .shell import ROOT, BenchError

Source = Callable[[Inputs], Path]

OUTPUT = "/output"

COUNT_WORDS = (
    "select word, count(*) as n from (select {} as word from lines) where word <> '' group by word order by word"
)
DUCKDB_WORDS = "unnest(string_split(line, ' '))"
DUCKDB_INDEX = f"""
    select word, array_to_string(list_sort(list(path)), ',')
    from (select distinct {DUCKDB_WORDS} as word, path from lines) where word <> '' group by word order by word"""
SORT_LINES = "select line from lines order by line nulls first"
SORT_RECORDS = "select line from lines order by substring(line, 1, 10)"

SCRIPTS = [f"{sys.executable} {ROOT}/bench/streaming/{name}.py" for name in ("mapper", "reducer")]
SMALL_TASKS = [f"-Dmapreduce.{kind}.memory.mb=256" for kind in ("map", "reduce")]


def into_output(cluster: Cluster, work: Callable[[], object], output: Callable[[], str] | None = None) -> Trial:
    """Work that fills `OUTPUT`. By default its part files are compared."""
    return Trial(work, output or (lambda: cluster.digest(f"{OUTPUT}/part-*")), lambda: cluster.free(OUTPUT))


def job(cluster: Cluster, source: Path, run: Callable[[str, str], None]) -> Trial:
    stored = cluster.stored(source)
    return into_output(cluster, lambda: run(stored, OUTPUT))


def example(name: str, source: Path, cluster: Cluster, tuning: Settings, *options: str) -> Trial:
    return job(cluster, source, lambda *paths: cluster.example(name, *options, *paths, hadoop_settings=tuning))


def word_count(source: Source, cluster: Cluster, inputs: Inputs) -> Trial:
    return example("wordcount", source(inputs), cluster, Hadoop.large_job(inputs.size_bytes))


def terasort(source: Source, cluster: Cluster, inputs: Inputs) -> Trial:
    options = [f"-Dmapreduce.job.reduces={CORES}"]
    return example("terasort", source(inputs), cluster, Hadoop.large_sort(inputs.size_bytes), *options)


def sort_lines(source: Source, cluster: Cluster, inputs: Inputs) -> Trial:
    options = [f"-Dmapreduce.job.reduces={CORES}", *cluster.definitions(Hadoop.large_sort(inputs.size_bytes))]
    program = ["jar", cluster.jar, "SortLines"] if isinstance(cluster, Hadoop) else ["example", "sortlines"]
    return job(cluster, source(inputs), lambda *paths: cluster.run([cluster.program, *program, *options, *paths]))


def streaming(cluster: Cluster, source: Path, mapper: str, reducer: str, *options: str) -> Trial:
    def run(stored: str, target: str) -> None:
        steps = ["-input", stored, "-output", target, "-mapper", mapper, "-reducer", reducer]
        cluster.run([cluster.program, "streaming", *options, *steps])

    return job(cluster, source, run)


def piped(shell: ShellPipeline, inputs: Inputs) -> Trial:
    return shell.pipe(inputs.text, SCRIPTS[0], "LC_ALL=C sort", SCRIPTS[1])


def users_word_count(cluster: Cluster, inputs: Inputs) -> Trial:
    """The job of the guide, as a program of its own."""
    program = cluster.tusk.parent / "examples/word_count"
    return job(cluster, inputs.text, lambda *paths: cluster.run([program, "wordcount", *paths]))


def tenfold(name: str, source: Source, cluster: Cluster, inputs: Inputs) -> Trial:
    """A job on ten copies of its input."""
    cluster.dfs("-mkdir", "/spread")
    for copy in range(10):
        cluster.dfs("-put", source(inputs), f"/spread/{copy}")
    return _on_spread(cluster, name, "-Dmapreduce.input.fileinputformat.input.dir.recursive=true")


def tenfold_sort(options: list[str], cluster: Cluster, inputs: Inputs) -> Trial:
    """The rows are made in the cluster, which spares the disk a copy."""

    def validated() -> str:
        cluster.remove("/output-report")
        cluster.run([cluster.tusk, "example", "teravalidate", OUTPUT, "/output-report"])
        if b"error" in (report := cluster.prepare("-cat", "/output-report/part-*")):
            raise BenchError(f"the rows are out of order: {report!r}")
        return report.decode()

    cluster.run([cluster.tusk, "example", "teragen", str(inputs.size_bytes // 10), "/spread"])
    trial = _on_spread(cluster, "terasort", f"-Dmapreduce.job.reduces={CORES}", *options)
    return dataclasses.replace(trial, output=validated)


def on_workers(workers: int, name: str, cluster: Cluster, inputs: Inputs) -> Trial:
    """Each worker holds an equal share of the input, and runs a reducer."""
    assert isinstance(cluster, Tusk)
    cluster.renew(workers, {"dfs.replication": 1})
    files = inputs.record_files(8) if name == "terasort" else inputs.text_files(8)
    cluster.dfs("-mkdir", "/spread")
    for number, file in enumerate(sorted(files.iterdir())):
        cluster.dfs(f"-Dtusk.client.source.address=127.0.0.{number % workers + 1}", "-put", file, "/spread")
    return _on_spread(cluster, name, f"-Dmapreduce.job.reduces={max(workers, CORES)}")


def _on_spread(cluster: Cluster, name: str, *options: str) -> Trial:
    return into_output(cluster, lambda: cluster.example(name, *options, "/spread", OUTPUT, hadoop_settings={}))
