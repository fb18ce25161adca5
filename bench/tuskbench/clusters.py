"""tusk and Apache Hadoop, each as a cluster of one worker, behind the command line that they share."""

import contextlib
import getpass
import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import ClassVar
from xml.etree import ElementTree

from .measure import Engine
from .shell import ROOT, digest_of_output
from .waiting import require

Settings = Mapping[str, object]

CORES = len(os.sched_getaffinity(0))


class Cluster(Engine):
    # The words that start a DataNode.
    DATANODE: ClassVar[list[str]]

    def __init__(self, scratch: Path, tusk: Path) -> None:
        super().__init__(scratch, tusk)
        self.program = tusk
        self._datanodes: list[subprocess.Popen[bytes]] = []
        self.env["HADOOP_CONF_DIR"] = str(self.folder / "conf")
        self.last_printed = self.folder / "printed"
        self._stored: set[str] = set()

    def __exit__(self, *_: object) -> None:
        self.end_datanodes()
        super().__exit__()

    def end_datanodes(self) -> None:
        while self._datanodes:
            self._datanodes[-1].kill()
            self._datanodes.pop().wait()

    def start(self, settings: Settings | None = None) -> None:
        raise NotImplementedError

    def namenode_pid(self) -> int:
        raise NotImplementedError

    def add_datanode(self) -> subprocess.Popen[bytes]:
        number = len(self._datanodes) + 2
        settings = [f"-Ddfs.datanode.{kind}address=localhost:0" for kind in ("", "ipc.", "http.")]
        settings.append(f"-Ddfs.datanode.data.dir={self.folder}/dn{number}")
        command = [str(self.program), *self.DATANODE, *settings]
        quiet = subprocess.DEVNULL
        self._datanodes.append(subprocess.Popen(command, env=self.env, stdin=quiet, stdout=quiet, stderr=quiet))
        return self._datanodes[-1]

    def dfs(self, *arguments: str | Path) -> None:
        self.run([self.program, "dfs", *arguments])

    @property
    def web_root(self) -> str:
        """The NameNode's, which sends a browser on to the other servers."""
        sites = (ElementTree.parse(site) for site in (self.folder / "conf").glob("*-site.xml"))
        found = (site.findtext("property[name='dfs.namenode.http-address']/value") for site in sites)
        return f"http://{next(filter(None, found))}"

    def curl(self, path: str, operation: str, *arguments: str | Path) -> None:
        """A WebHDFS call, with its redirect."""
        url = f"{self.web_root}/webhdfs/v1{path}?op={operation}&user.name={getpass.getuser()}"
        self.run(["curl", "--fail", "--silent", "--show-error", "--location", "--noproxy", "*", *arguments, url])

    def example(self, name: str, *arguments: str, hadoop_settings: Settings) -> None:
        self.run([self.program, "example", name, *self.definitions(hadoop_settings), *arguments])

    def definitions(self, hadoop_settings: Settings) -> tuple[str, ...]:
        return self.tuning(*(f"-D{key}={value}" for key, value in hadoop_settings.items()))

    def tuning(self, *arguments: str) -> tuple[str, ...]:
        """Arguments that only Hadoop gets. tusk is measured with its defaults."""
        return ()

    def stored(self, local: Path) -> str:
        """The path of a copy of `local` in the cluster's filesystem."""
        path = f"/{local.name}"
        if path not in self._stored:
            self.prepare("-put", local, path)
            self._stored.add(path)
        return path

    def remove(self, path: str) -> None:
        self.prepare("-rm", "-r", "-f", "-skipTrash", path)

    def free(self, path: str) -> None:
        """Removes a path in the root folder, and waits for its replicas to go, or the next run would pay for that."""
        entries = (line.split() for line in self.prepare("-du", "/").decode().splitlines())
        length = sum(int(words[0]) for words in entries if words[-1] == path)
        before = self._block_lengths()
        self.remove(path)
        require(
            lambda: sum(before[name] for name in before.keys() - self._block_lengths()) >= length,
            f"the DataNodes to delete {path}",
        )

    def _block_lengths(self) -> dict[str, int]:
        lengths = {}
        for folder, _, names in os.walk(self.folder):
            for name in (name for name in names if name.startswith("blk_") and "." not in name):
                with contextlib.suppress(FileNotFoundError):
                    lengths[name] = Path(folder, name).stat().st_size
        return lengths

    def tidy_up(self) -> None:
        super().tidy_up()
        for path in ["/output*", "/put-of-*", "/spread", "/uploaded", "/nnThroughputBenchmark", *self._stored]:
            self.remove(path)
        self._stored.clear()

    def printed(self, *dfs_arguments: str) -> Path:
        """A file with what a `dfs` command prints, valid until the next call."""
        with self.last_printed.open("wb") as stdout:
            self.run([self.program, "dfs", *dfs_arguments], stdout)
        return self.last_printed

    def prepare(self, *dfs_arguments: str | Path) -> bytes:
        """Runs a command that is not timed. It uses tusk's shell on either cluster, which spares the start of a JVM."""
        with tempfile.TemporaryFile() as stdout:
            self.run([self.tusk, "dfs", *dfs_arguments], stdout)
            stdout.seek(0)
            return stdout.read()

    def digest(self, glob: str) -> str:
        return digest_of_output([self.tusk, "dfs", "-cat", glob], self.env)


class Tusk(Cluster):
    name = "tusk"
    DATANODE: ClassVar = ["serve", "datanode"]

    def start(self, settings: Settings | None = None, *options: str) -> None:
        definitions = (f"-D{key}={value}" for key, value in (settings or {}).items())
        self.run([self.program, "up", "--dir", self.folder, "--free-ports", "--detach", *options, *definitions])

    def stop(self) -> None:
        self.run([self.program, "down", "--dir", self.folder])

    def namenode_pid(self) -> int:
        return int((self.folder / "tusk.pid").read_text())

    def renew(self, workers: int, settings: Settings | None = None) -> None:
        """Replaces the cluster with an empty one."""
        self.end_datanodes()
        self.stop()
        shutil.rmtree(self.folder)
        self.start(settings, "--workers", str(workers))


class Hadoop(Cluster):
    name = "Hadoop"
    DATANODE: ClassVar = ["datanode"]

    PROGRAM = ROOT / "integration-tests/apache/apache"
    FIRST_PORT = 19500
    TASK_MB = 2560
    SETTINGS: ClassVar[Settings] = {
        "dfs.datanode.synconclose": "true",
        "dfs.client.block.write.locateFollowingBlock.initial.delay.ms": 2,
        "dfs.heartbeat.interval": 1,
        "dfs.namenode.redundancy.interval.seconds": 1,
        "dfs.namenode.replication.work.multiplier.per.iteration": 1000,
        "dfs.namenode.replication.max-streams": 1000,
        "dfs.namenode.replication.max-streams-hard-limit": 1000,
        # A task on every core, beside the job's master and the lingering master of the run before.
        "yarn.nodemanager.resource.memory-mb": (CORES + 2) * 3072,
        "yarn.nodemanager.resource.cpu-vcores": CORES + 2,
        "yarn.scheduler.capacity.maximum-am-resource-percent": 1,
        "yarn.log-aggregation-enable": "false",
        "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": 100,
        "yarn.client.application-client-protocol.poll-interval-ms": 100,
        "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms": 100,
        "mapreduce.client.completion.pollinterval": 100,
        "mapreduce.client.progressmonitor.pollinterval": 100,
        "mapreduce.map.speculative": "false",
        "mapreduce.reduce.speculative": "false",
        "mapreduce.job.reduce.slowstart.completedmaps": 1,
        "mapreduce.reduce.input.buffer.percent": 0.7,
    }

    def __init__(self, scratch: Path, tusk: Path) -> None:
        super().__init__(scratch, tusk)
        self.program = self.PROGRAM

    @classmethod
    def class_path(cls) -> str:
        """Hadoop's jars, with those of its tests and benchmarks."""
        home = subprocess.run([cls.PROGRAM, "home"], check=True, capture_output=True, text=True).stdout.strip()
        return f"{home}/lib/*:{home}/tests/*"

    def namenode_pid(self) -> int:
        return int((self.folder / "pids").read_text().split()[0])

    @classmethod
    def large_job(cls, input_bytes: int) -> Settings:
        """One split for each core, in tasks with room to spare."""
        return {
            "mapreduce.input.fileinputformat.split.minsize": input_bytes // CORES + 1,
            "mapreduce.input.fileinputformat.split.maxsize": input_bytes // CORES + 1,
            "mapreduce.map.memory.mb": cls.TASK_MB,
            "mapreduce.reduce.memory.mb": cls.TASK_MB,
        }

    @classmethod
    def large_sort(cls, input_bytes: int) -> Settings:
        return {**cls.large_job(input_bytes), "mapreduce.task.io.sort.mb": 900}

    @cached_property
    def jar(self) -> Path:
        """Our programs for Hadoop, compiled."""
        classes, jar = self.folder / "classes", self.folder / "bench.jar"
        self.run(
            ["javac", "-proc:none", "-cp", self.class_path(), "-d", classes, *(ROOT / "bench/java").glob("*.java")]
        )
        self.run(["jar", "--create", "--file", jar, "-C", classes, "."])
        return jar

    def tuning(self, *arguments: str) -> tuple[str, ...]:
        return arguments

    def start(self, settings: Settings | None = None) -> None:
        words = (f"{key}={value}" for key, value in {**self.SETTINGS, **(settings or {})}.items())
        self.run([self.program, "up", self.folder, "--port", str(self.FIRST_PORT), *words])

    def stop(self) -> None:
        self.run([self.program, "down", self.folder])


class UntunedHadoop(Hadoop):
    """Runs only the rows that ask for it."""

    name = "Hadoop, defaults"
    SETTINGS: ClassVar[Settings] = {}
