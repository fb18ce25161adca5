"""Each side's jobs on the other's cluster."""

from .clusters import Hadoop, Settings, Tusk

# Those of Hadoop's settings that its clients and jobs read, and not its servers.
JOBS_KEYS = ("mapreduce.", "yarn.app.", "yarn.client.", "dfs.client.")


class HadoopsJobOnTusk(Tusk):
    """Apache's examples jar, with the settings that it has on its own cluster."""

    name = "Hadoop's job on tusk"

    def example(self, name: str, *arguments: str, hadoop_settings: Settings) -> None:
        of_jobs = {key: value for key, value in Hadoop.SETTINGS.items() if key.startswith(JOBS_KEYS)}
        self.run([Hadoop.PROGRAM, "example", name, *self.definitions({**of_jobs, **hadoop_settings}), *arguments])

    def tuning(self, *arguments: str) -> tuple[str, ...]:
        return arguments


class TusksJobOnHadoop(Hadoop):
    """The time includes uploading tusk's binary in the first run, and the NodeManager's fetching it."""

    name = "tusk's job on Hadoop"

    def example(self, name: str, *arguments: str, hadoop_settings: Settings) -> None:
        self.run([self.tusk, "example", name, *arguments])
