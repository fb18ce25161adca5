"""Three NameNodes: their speed beside one, their calm under load, and how soon they get over a killed leader."""

import argparse
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .clusters import CORES, Tusk
from .shell import ROOT, BenchError, build_tusk, log
from .waiting import PATIENCE_SECONDS

FILES_PER_FOLDER = 10_000


class Group(Tusk):
    def __init__(self, scratch: Path, tusk: Path, namenodes: int) -> None:
        super().__init__(scratch, tusk)
        self.namenodes = namenodes

    def start(self, settings: object = None, *options: str) -> None:
        super().start({}, "--namenodes", str(self.namenodes))

    def members(self) -> list[list[str]]:
        """The words of each line of `haadmin`: name, address, state, term, applied, lag, DataNodes and remarks."""
        table = subprocess.run([self.tusk, "haadmin"], env=self.env, capture_output=True, text=True, check=False)
        return [line.split() for line in table.stdout.splitlines()[1:]]

    def await_leader(self) -> tuple[str, int]:
        """Its name and term, once every member has caught up and has the DataNode's report."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            members = self.members()
            leaders = [(words[0], int(words[3])) for words in members if words[2] == "active"]
            if leaders and all(words[5:] == ["0", "1"] for words in members):
                return leaders[0]
            time.sleep(0.2)
        raise BenchError(f"the group did not settle: {self.members()}")

    def put(self, local: Path, path: str) -> None:
        self.dfs("-put", "-d", "-t", "64", local, path)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def folder_of_files(folder: Path, content: bytes) -> Path:
    folder.mkdir()
    for number in range(FILES_PER_FOLDER):
        (folder / str(number)).write_bytes(content)
    return folder


def rates(group: Group, empty: Path) -> str:
    """The best of five runs."""
    edits = min(seconds(lambda: group.put(empty, f"/{time.monotonic_ns()}")) for _ in range(5))
    group.put(empty, "/r")
    paths = [f"/r/{number}" for number in range(FILES_PER_FOLDER)] * 2
    reads = min(seconds(lambda: group.dfs("-stat", "%b", *paths)) for _ in range(5))
    # Each file is created and closed.
    return f"{2 * FILES_PER_FOLDER / edits:,.0f} edits/s, {len(paths) / reads:,.0f} lookups/s"


def elections_under_load(group: Group, folders: list[Path], minutes: float) -> str:
    """Fills the namespace, and then makes and deletes files until the time is up."""
    (_, term), start, (idle, total) = group.await_leader(), time.monotonic(), _cpu_ticks()
    for number, folder in enumerate(folders):
        group.put(folder, f"/{number}")

    def churn(path: str) -> None:
        while time.monotonic() - start < 60 * minutes:
            group.put(folders[-1], path)
            group.remove(path)

    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(churn, [f"/churn{number}" for number in range(CORES)]))
    (idle_after, total_after), taken = _cpu_ticks(), (time.monotonic() - start) / 60
    busy = 1 - (idle_after - idle) / (total_after - total)
    return f"{group.await_leader()[1] - term} in {taken:.0f} minutes, with the cores {busy:.0%} busy"


def _cpu_ticks() -> tuple[int, int]:
    ticks = [int(word) for word in Path("/proc/stat").read_text().split()[1:9]]
    return ticks[3] + ticks[4], sum(ticks)


def failovers(group: Group, small: Path, kills: int) -> str:
    def kill_and_write(leader: str, path: str) -> float:
        pid = int((group.folder / f"{leader}.pid").read_text())
        start = time.perf_counter()
        os.kill(pid, signal.SIGKILL)
        group.dfs("-put", small, path)
        return time.perf_counter() - start

    times = [kill_and_write(group.await_leader()[0], f"/after{number}") for number in range(kills)]
    if group.prepare("-cat", "/after*") != small.read_bytes() * kills:
        raise BenchError("an acknowledged file is missing or wrong")
    return f"median {statistics.median(times):.2f} s, worst {max(times):.2f} s, over {kills} kills"


def main() -> None:
    parser = argparse.ArgumentParser("bench/failover", description=__doc__)
    add = parser.add_argument
    add("--files", type=int, default=1_000_000, help="in the namespace (default: 1000000)")
    add("--with-data", type=int, default=20_000, help="how many of those have a block (default: 20000)")
    add("--kills", type=int, default=50, help="of the leader; 0 for none (default: 50)")
    add("--minutes", type=float, default=10, help="of full load, at least (default: 10)")
    add("--dir", type=Path, default=ROOT / "target/bench", help="for the clusters (default: target/bench)")
    add("--tusk", type=Path, help="measure this binary instead of building one")
    arguments = parser.parse_args()
    tusk = arguments.tusk.resolve() if arguments.tusk else build_tusk()
    arguments.dir.mkdir(parents=True, exist_ok=True)

    with tempfile.TemporaryDirectory(dir=arguments.dir.resolve(), prefix="failover-") as name:
        scratch = Path(name)
        empty, full = folder_of_files(scratch / "empty", b""), folder_of_files(scratch / "full", b"some data\n")
        for count in (1, 3):
            with Group(scratch, tusk, count) as group:
                print(f"NameNodes: {count}: {rates(group, empty)}", flush=True)
        with Group(scratch, tusk, 3) as group:
            log(f"making {arguments.files:,} files")
            folders = [
                full if made < arguments.with_data else empty for made in range(0, arguments.files, FILES_PER_FOLDER)
            ]
            print(f"Elections: {elections_under_load(group, folders, arguments.minutes)}", flush=True)
            if arguments.kills:
                # Only so that each killed member is back sooner.
                group.run([tusk, "dfsadmin", "-saveNamespace"])
                print(f"From kill -9 to the next write: {failovers(group, full / '0', arguments.kills)}")


if __name__ == "__main__":
    try:
        main()
    except (BenchError, subprocess.CalledProcessError, OSError) as error:
        sys.exit(f"bench: {error}")
