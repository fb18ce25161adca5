"""Hadoop's other examples. With the default size, each has input that takes Hadoop about a minute on two cores."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

from .clusters import CORES, Cluster, Hadoop, Settings
from .inputs import Inputs
from .jobs import OUTPUT, into_output
from .measure import Trial
from .shell import digest_of_output, run

TEXT = "org.apache.hadoop.io.Text"


def _example(cluster: Cluster, words: str, tuning: Settings, output: Callable[[], str] | None = None) -> Trial:
    return into_output(cluster, lambda: cluster.example(*words.split(), hadoop_settings=tuning), output)


def _through(cluster: Cluster, pipeline: str) -> Callable[[], str]:
    """Digests the output's records as text, after a shell command."""
    script = f"\"$0\" dfs -text '{OUTPUT}/part-*' | LC_ALL=C {pipeline}"
    return lambda: digest_of_output(["bash", "-o", "pipefail", "-c", script, cluster.tusk], cluster.env)


def _scaled(inputs: Inputs, share: float) -> Inputs:
    folder = inputs.folder / f"times-{share}"
    folder.mkdir(exist_ok=True)
    return dataclasses.replace(inputs, folder=folder, size_bytes=int(inputs.size_bytes * share))


def _on_text(words: str, share: float, pipeline: str = "cat") -> Callable[[Cluster, Inputs], Trial]:
    def trial(cluster: Cluster, inputs: Inputs) -> Trial:
        inputs = _scaled(inputs, share)
        # The older API takes its number of splits from this.
        tuning = {**Hadoop.large_job(inputs.size_bytes), "mapreduce.job.maps": CORES}
        return _example(cluster, words.format(cluster.stored(inputs.text)), tuning, _through(cluster, pipeline))

    return trial


def _random_settings(writer: str, size_bytes: int) -> str:
    return f"-Dmapreduce.{writer}.totalbytes={size_bytes} -Dmapreduce.{writer}.bytespermap={size_bytes // CORES}"


def _made_by_tusk(cluster: Cluster, inputs: Inputs, name: str, words: str) -> Path:
    """The output of a local job, whose `words` end before that folder."""
    example, *rest = words.split()
    local = ["-fs", "file:///", "-Dmapreduce.framework.name=local"]
    return inputs.made(name, lambda folder: run([cluster.tusk, "example", example, *local, *rest, folder], cluster.env))


def _random_text(cluster: Cluster, inputs: Inputs) -> Path:
    settings = _random_settings("randomtextwriter", inputs.size_bytes)
    return _made_by_tusk(cluster, inputs, "random-text", f"randomtextwriter {settings}")


SORT = f"sort -r {CORES} -outKey {TEXT} -outValue {TEXT}"


def _sort(cluster: Cluster, inputs: Inputs) -> Trial:
    words = f"{SORT} {cluster.stored(_random_text(cluster, inputs))} {OUTPUT}"
    return _example(cluster, words, Hadoop.large_sort(inputs.size_bytes), _through(cluster, "cat"))


def _join(cluster: Cluster, inputs: Inputs) -> Trial:
    side = cluster.stored(_made_by_tusk(cluster, inputs, "sorted-text", f"{SORT} {_random_text(cluster, inputs)}"))
    formats = f"-outKey {TEXT} -outFormat org.apache.hadoop.mapreduce.lib.output.TextOutputFormat"
    words = f"join -r {CORES} {formats} -joinOp inner {side} {side} {OUTPUT}"
    return _example(cluster, words, Hadoop.large_sort(inputs.size_bytes))


def _secondary_sort(cluster: Cluster, inputs: Inputs) -> Trial:
    inputs = _scaled(inputs, 0.2)
    words = f"secondarysort -Dmapreduce.job.reduces={CORES} {cluster.stored(inputs.pairs)} {OUTPUT}"
    return _example(cluster, words, Hadoop.large_sort(inputs.size_bytes))


def _teragen(cluster: Cluster, inputs: Inputs) -> Trial:
    return _example(cluster, f"teragen -Dmapreduce.job.maps={CORES} {inputs.size_bytes // 50} {OUTPUT}", {})


def _teravalidate(cluster: Cluster, inputs: Inputs) -> Trial:
    rows = _made_by_tusk(cluster, inputs, "rows", f"teragen {inputs.size_bytes // 50}")
    in_order = _made_by_tusk(cluster, inputs, "sorted-rows", f"terasort -Dmapreduce.job.reduces={CORES} {rows}")
    return _example(cluster, f"teravalidate {cluster.stored(in_order)} {OUTPUT}", {})


def _random_writer(writer: str) -> Callable[[Cluster, Inputs], Trial]:
    def trial(cluster: Cluster, inputs: Inputs) -> Trial:
        def rough_size() -> str:
            return f"{int(cluster.prepare('-du', '-s', OUTPUT).split()[0]) / inputs.size_bytes:.1f}"

        return _example(cluster, f"{writer} {_random_settings(writer, 2 * inputs.size_bytes)} {OUTPUT}", {}, rough_size)

    return trial


def _pi(cluster: Cluster, inputs: Inputs) -> Trial:
    def work() -> None:
        with cluster.last_printed.open("wb") as stdout:
            cluster.run([cluster.program, "example", "pi", str(CORES), str(inputs.size_bytes)], stdout)

    return Trial(work, lambda: cluster.last_printed.read_text().splitlines()[-1])


def _bbp(cluster: Cluster, inputs: Inputs) -> Trial:
    words = f"bbp 1 {int(inputs.size_bytes**0.5) // 4 * 4} {CORES} {OUTPUT}"
    return _example(cluster, words, {}, lambda: cluster.digest(f"{OUTPUT}/pi.txt"))


TRIALS = {
    # Hadoop leaves matches that are equally frequent in no fixed order.
    "grep": _on_text(f"grep {{}} {OUTPUT} [a-z]+ing", 1, "sort"),
    "wordmean": _on_text(f"wordmean {{}} {OUTPUT}", 0.4),
    "aggregatewordcount": _on_text(f"aggregatewordcount {{}} {OUTPUT} {CORES} textinputformat", 0.2),
    "aggregatewordhist": _on_text(f"aggregatewordhist {{}} {OUTPUT} 1 textinputformat", 0.1),
    "secondarysort": _secondary_sort,
    "sort": _sort,
    "join": _join,
    "teragen": _teragen,
    "teravalidate": _teravalidate,
    "randomwriter": _random_writer("randomwriter"),
    "randomtextwriter": _random_writer("randomtextwriter"),
    "pi": _pi,
    "bbp": _bbp,
}
