"""Starting a cluster, and moving data in and out of it."""

from pathlib import Path
from uuid import uuid4

from .clusters import Cluster, Hadoop, Tusk
from .inputs import Inputs
from .measure import Trial
from .shell import digest


def put(cluster: Cluster, source: Path, *hadoop_flags: str) -> Trial:
    target = f"/put-of-{source.name}"
    return Trial(
        work=lambda: cluster.dfs("-put", *cluster.tuning(*hadoop_flags), source, target),
        output=lambda: cluster.digest(f"{target}/*" if source.is_dir() else target),
        # On ext4 without a journal, making a file looks at every inode that was deleted within a minute.
        reset=lambda: (
            cluster.prepare("-mv", target, f"{target}-{uuid4()}") if source.is_dir() else cluster.free(target)
        ),
    )


def start_up(cluster: Cluster, inputs: Inputs) -> Trial:
    def write_and_read() -> str:
        cluster.dfs("-put", "-f", inputs.two_lines, "/probe")
        return cluster.digest("/probe")

    cluster.stop()
    return Trial(work=cluster.start, output=write_and_read, reset=cluster.stop)


def ls(cluster: Cluster, inputs: Inputs) -> Trial:
    folder = cluster.stored(inputs.ten_files)

    def listing_without_times() -> str:
        lines = cluster.printed("-ls", folder).read_text().splitlines()
        return "\n".join(" ".join(words[:5] + words[7:]) for words in map(str.split, lines))

    return Trial(work=lambda: cluster.dfs("-ls", folder), output=listing_without_times)


def cat(cluster: Cluster, inputs: Inputs) -> Trial:
    file = cluster.stored(inputs.text)
    return Trial(work=lambda: cluster.dfs("-cat", file), output=lambda: cluster.digest(file))


def upload(cluster: Cluster, inputs: Inputs) -> Trial:
    return Trial(
        work=lambda: cluster.curl("/uploaded", "CREATE", "--upload-file", inputs.text),
        output=lambda: cluster.digest("/uploaded"),
        reset=lambda: cluster.free("/uploaded"),
    )


def download(cluster: Cluster, inputs: Inputs) -> Trial:
    file, copy = cluster.stored(inputs.text), cluster.folder / "downloaded"

    def digest_of_copy() -> str:
        cluster.curl(file, "OPEN", "--output", copy)
        return digest(copy)

    return Trial(work=lambda: cluster.curl(file, "OPEN"), output=digest_of_copy)


def put_three_replicas(cluster: Cluster, inputs: Inputs) -> Trial:
    assert isinstance(cluster, Tusk)
    cluster.renew(workers=3)
    return put(cluster, inputs.text)


def random_reads(cluster: Cluster, inputs: Inputs) -> Trial:
    """A program on the client library, which has done the same reads once already."""
    file = cluster.stored(inputs.text)
    if isinstance(cluster, Hadoop):
        program = cluster.converse([cluster.program, "jar", cluster.jar, "RandomReads", file])
    else:
        program = cluster.converse([cluster.tusk.parent / "examples/random_reads", file])
    sums = [program("")]
    return Trial(work=lambda: sums.append(program("")), output=lambda: sums[-1])
