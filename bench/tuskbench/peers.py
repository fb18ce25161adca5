"""The peers that read and write local files."""

import sys
from pathlib import Path

from .measure import Engine, Trial
from .shell import Command, digest, pip_install


class LocalEngine(Engine):
    @property
    def output(self) -> Path:
        return self.folder / "output"

    def trial(self, command: Command) -> Trial:
        return Trial(lambda: self.run(command), lambda: digest(self.output), self.output.unlink)

    def tidy_up(self) -> None:
        super().tidy_up()
        self.run(["rm", "-rf", self.output])


class PlainCopy(LocalEngine):
    """What the disk allows: no network, no checksums."""

    name = "a synced copy"

    def copy(self, file: Path) -> Trial:
        return self.trial(["dd", f"if={file}", f"of={self.output}", "bs=1M", "conv=fsync"])


class ShellPipeline(LocalEngine):
    name = "a shell pipeline"

    def pipe(self, file: Path, *commands: str) -> Trial:
        return self.trial(["sh", "-c", f'<"$0" {" | ".join(commands)} >"$1"', file, self.output])


class DuckDB(LocalEngine):
    name = "DuckDB"

    def start(self) -> None:
        pip_install("duckdb~=2.0")

    def query(self, sql: str, source: Path) -> Trial:
        """Runs `sql` over the table `lines` of a file or a folder, in a new process."""
        # A long query runs only once, and should find its input cached too.
        self.run(["find", source, "-type", "f", "-exec", "cat", "{}", "+"])
        return self.trial([sys.executable, "-m", "tuskbench.duckdb_query", sql, source, self.output])


class Spark(LocalEngine):
    name = "Spark"

    def start(self) -> None:
        pip_install("pyspark~=4.3")

    def query(self, sql: str, file: Path) -> Trial:
        """Like DuckDB's, in a JVM that has run the query once already."""
        session = self.converse([sys.executable, "-m", "tuskbench.spark_session"])
        request = f"{sql}\t{file}\t{self.output}"
        session(request)
        return Trial(lambda: session(request), lambda: digest(*sorted(self.output.glob("part-*"))))
