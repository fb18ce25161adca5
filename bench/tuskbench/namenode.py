"""What a NameNode costs: CPU time per call, memory per file, the time to load an image, and how it bears up."""

import hashlib
import re
import shutil
import subprocess
from functools import partial
from pathlib import Path

from .clusters import Cluster, Hadoop
from .inputs import Inputs
from .measure import Figures, Trial
from .shell import ROOT, BenchError, run
from .usage import server_cpu_seconds

# NNThroughputBenchmark's names, and ours.
OPERATIONS = {
    "create": "create and close",
    "mkdirs": "`mkdirs`",
    "rename": "rename",
    "delete": "delete",
    "fileStatus": "`getFileInfo`",
    "open": "open",
}
THREADS = 32
PACKAGE = "org.apache.hadoop.hdfs.server.namenode"
IMAGE_FILES = 1_000_000
# As long as the names that CreateEditsLog makes.
IMAGE_NAME_BYTES = 42
LOAD_TIME = "ns per file to load"
# CreateEditsLog needs these.
MOCKITO = ["org.mockito:mockito-core:4.11.0", "net.bytebuddy:byte-buddy:1.12.19", "org.objenesis:objenesis:3.3"]


def calls(operation: str, cluster: Cluster, inputs: Inputs) -> Trial:
    """Hadoop's client makes the calls on both clusters. A first round, which is not measured, warms the JVMs."""
    folder, per_thread = "/nnThroughputBenchmark", -(-inputs.tree_file_count // THREADS)
    classes = cluster.folder / "classes"
    run(["javac", "-proc:none", "-cp", Hadoop.class_path(), "-d", classes, ROOT / "bench/java/NameNodeCalls.java"])
    command = _hadoop_tool(classes, "NameNodeCalls", operation, str(THREADS), str(per_thread))
    ask, cpu_seconds = cluster.converse(command), []
    is_edit, before = operation not in ("fileStatus", "open"), ""

    def paths() -> str:
        """Those in the folder, which is missing until the first call makes it."""
        found = sorted(line for line in cluster.prepare("-find", "/").split() if line.startswith(folder.encode()))
        return hashlib.sha256(b"\n".join(found)).hexdigest()

    def prepare() -> None:
        nonlocal before
        cluster.remove(folder)
        ask("prepare")
        before = paths()

    def output() -> str:
        if ((after := paths()) != before) != is_edit:
            raise BenchError(f"{operation} on {cluster.name} did not have its effect")
        return after

    def work() -> None:
        start = server_cpu_seconds(cluster.namenode_pid())
        ask("run")
        cpu_seconds.append(server_cpu_seconds(cluster.namenode_pid()) - start)

    def reset() -> None:
        if is_edit:
            prepare()

    prepare()
    ask("run")
    reset()
    return Trial(
        work,
        output=output,
        reset=reset,
        figures=lambda: {"µs of the NameNode's CPU per call": min(cpu_seconds) / (THREADS * per_thread) * 1e6},
    )


def image_load(cluster: Cluster, inputs: Inputs) -> Trial:
    if isinstance(cluster, Hadoop):
        return _hadoop_image_load(cluster, inputs)
    return _simulation("load", IMAGE_FILES, IMAGE_NAME_BYTES, cluster)


def at_scale(cluster: Cluster, inputs: Inputs) -> Trial:
    return _simulation("stress", inputs.namenode_file_count, 16, cluster)


def _simulation(last_stage: str, files: int, name_bytes: int, cluster: Cluster) -> Trial:
    """See namenode/examples/scale. It checks its own results."""
    command = [cluster.tusk.parent / "examples/scale", last_stage, cluster.folder / "scale", files, name_bytes]
    best: Figures = {}

    def work() -> None:
        printed = subprocess.check_output(list(map(str, command)), env=cluster.env, text=True)
        for name, _, value in (line.rpartition(": ") for line in printed.splitlines()):
            best[name] = min(best.get(name, float("inf")), float(value))

    return Trial(work, output=lambda: f"{files} files", figures=lambda: best)


def _hadoop_image_load(hadoop: Hadoop, inputs: Inputs) -> Trial:
    """A NameNode of its own replays what CreateEditsLog wrote and saves that, and each later start is timed."""
    folder, edits = hadoop.folder / "image", hadoop.folder / "edits"
    current = folder / "data/dfs/name/current"
    settings = ["dfs.image.parallel.load=true", "dfs.namenode.checkpoint.txns=1000"]
    up = partial(
        hadoop.run,
        [hadoop.program, "up", folder, "--port", str(Hadoop.FIRST_PORT + 50), "--only", "namenode", *settings],
    )
    down = partial(hadoop.run, [hadoop.program, "down", folder])
    milliseconds = []

    def work() -> None:
        up()
        down()
        said = (folder / "logs/namenode.log").read_text()
        loaded = re.search(r"Loading (\d+) INodes.*Finished loading FSImage in (\d+) msecs", said, re.DOTALL)
        if not loaded or int(loaded[1]) < IMAGE_FILES:
            raise BenchError(f"Hadoop did not load its image:\n{said[-2000:]}")
        milliseconds.append(int(loaded[2]))

    jars = inputs.downloads / "jars"
    for jar in MOCKITO:
        run(["mvn", "-B", "-q", "dependency:copy", f"-Dartifact={jar}", f"-DoutputDirectory={jars}"])
    up()
    down()
    edits.mkdir()
    hadoop.run(
        _hadoop_tool(jars / "*", "CreateEditsLog", "-f", str(IMAGE_FILES), "0", "1", "-r", "3", "-d", str(edits))
    )
    for empty in current.glob("edits_*"):
        empty.unlink()
    for log in edits.glob("edits_*"):
        shutil.move(log, current)
    up()
    down()
    return Trial(
        work, lambda: f"{IMAGE_FILES} files", figures=lambda: {LOAD_TIME: min(milliseconds) * 1e6 / IMAGE_FILES}
    )


def _hadoop_tool(classes: Path, name: str, *arguments: str) -> list[str | Path]:
    return ["env", f"HADOOP_CLASSPATH={classes}:{Hadoop.class_path()}", Hadoop.PROGRAM, f"{PACKAGE}.{name}", *arguments]
