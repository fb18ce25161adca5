"""The benchmarks. A row says what a cluster does, and what each other peer does that has a way to do the same."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from . import commands, examples, healing, jobs, namenode, pages, storage, waiting
from .clusters import Cluster, Hadoop, Tusk, UntunedHadoop
from .crossed import HadoopsJobOnTusk, TusksJobOnHadoop
from .inputs import Inputs
from .measure import Engine, Trial
from .peers import DuckDB, PlainCopy, ShellPipeline, Spark

ClusterTrial = Callable[[Cluster, Inputs], Trial]
PeerTrials = dict[type[Engine], Callable[[Any, Inputs], Trial]]


@dataclass(frozen=True, eq=False)
class Row:
    name: str
    # May mention {size}, {files}, {tree} and {namenode}.
    title: str
    on_cluster: ClusterTrial
    on_peer: PeerTrials = field(default_factory=dict)
    is_on_hadoop: bool = True
    is_repeatable: bool = True
    # A name that asks for several rows at once.
    group: str | None = None
    # A run that takes this long was cut short.
    patience_seconds: float = math.inf

    def runs_on(self, engine: Engine) -> bool:
        return self.is_on_hadoop if type(engine) is Hadoop else type(engine) in (Tusk, *self.on_peer)

    def trial(self, engine: Engine, inputs: Inputs) -> Trial:
        if isinstance(engine, Cluster):
            return self.on_cluster(engine, inputs)
        return self.on_peer[type(engine)](engine, inputs)


def _word_count(name: str, title: str, source: jobs.Source, group: str) -> Row:
    on_peer: PeerTrials = {
        DuckDB: lambda db, inputs: db.query(jobs.COUNT_WORDS.format(jobs.DUCKDB_WORDS), source(inputs)),
    }
    if name == "wordcount":
        query = jobs.COUNT_WORDS.format("explode(split(line, ' '))")
        on_peer[Spark] = lambda spark, inputs: spark.query(query, source(inputs))
    return Row(name, f"word count, {title}", partial(jobs.word_count, source), on_peer, group=group)


def _sort(name: str, title: str, source: jobs.Source, group: str) -> Row:
    on_peer: PeerTrials = {DuckDB: lambda db, inputs: db.query(jobs.SORT_LINES, source(inputs))}
    return Row(name, f"sort of lines, {title}", partial(jobs.sort_lines, source), on_peer, group=group)


def _on_tusk(name: str, title: str, trial: ClusterTrial, group: str | None = None) -> Row:
    return Row(name, title, trial, group=group, is_on_hadoop=False)


_OTHER_DATA: dict[str, tuple[str, jobs.Source]] = {
    "long": ("{size} of long keys with a common start", lambda inputs: inputs.long_keys),
    "distinct": ("{size} of millions of distinct keys", lambda inputs: inputs.distinct_keys),
    "repeats": ("{size} of heavy repeats", lambda inputs: inputs.repeats),
    "sorted": ("{size} of sorted text", lambda inputs: inputs.sorted_text),
    "gzip": ("{size} in 16 gzip files", lambda inputs: inputs.gzip_files),
}

_TENFOLD: dict[str, jobs.Source] = {
    "wordcount": lambda inputs: inputs.text,
    "invertedindex": lambda inputs: inputs.text_files(1000),
}

_COUNT_TEXT = partial(jobs.word_count, lambda inputs: inputs.text)

# Start-up comes first, while the filesystem is empty. Rows that leave more workers running come last.
_ROWS = [
    Row("start", "start-up", storage.start_up),
    Row("ls", "`dfs -ls`", storage.ls),
    Row(
        "two-lines",
        "word count of two lines",
        lambda cluster, inputs: jobs.example(
            "wordcount", inputs.two_lines, cluster, {"mapreduce.job.ubertask.enable": "true"}
        ),
    ),
    _word_count("wordcount", "{size}", lambda inputs: inputs.text, "headline"),
    Row(
        "crossed",
        "word count, {size}, each job on each cluster",
        _COUNT_TEXT,
        {HadoopsJobOnTusk: _COUNT_TEXT, TusksJobOnHadoop: _COUNT_TEXT},
    ),
    _on_tusk("wordcount-own", "the same in a program of its own", jobs.users_word_count),
    _on_tusk(
        "wordcount-files",
        "the same in 10,000 files",
        partial(jobs.word_count, lambda inputs: inputs.text_files(10_000)),
    ),
    Row(
        "terasort",
        "terasort, {size}",
        partial(jobs.terasort, lambda inputs: inputs.records),
        {
            DuckDB: lambda db, inputs: db.query(jobs.SORT_RECORDS, inputs.records),
            Spark: lambda spark, inputs: spark.query(jobs.SORT_RECORDS, inputs.records),
        },
        group="headline",
    ),
    Row(
        "invertedindex",
        "inverted index, {size} in 1,000 files",
        lambda cluster, inputs: jobs.example("invertedindex", inputs.text_files(1000), cluster, {}),
        {DuckDB: lambda db, inputs: db.query(jobs.DUCKDB_INDEX, inputs.text_files(1000))},
        group="headline",
        is_on_hadoop=False,
    ),
    _sort("sort-text", "{size}", lambda inputs: inputs.text, "sorts"),
    *(_word_count(f"wordcount-{name}", *data, "counts") for name, data in _OTHER_DATA.items()),
    *(_sort(f"sort-{name}", *data, "sorts") for name, data in _OTHER_DATA.items()),
    *(Row(name, f"`{name}`", trial, group="examples") for name, trial in examples.TRIALS.items()),
    Row(
        "streaming",
        "word count in Python, {size}",
        lambda cluster, inputs: jobs.streaming(cluster, inputs.text, *jobs.SCRIPTS),
        {ShellPipeline: jobs.piped},
        is_on_hadoop=False,
    ),
    Row(
        "put",
        "`-put` of {size}",
        lambda cluster, inputs: storage.put(cluster, inputs.text),
        {PlainCopy: lambda disk, inputs: disk.copy(inputs.text)},
    ),
    Row("cat", "`-cat` of {size}", storage.cat),
    Row("upload", "WebHDFS upload of {size}", storage.upload, {PlainCopy: lambda disk, inputs: disk.copy(inputs.text)}),
    Row("download", "WebHDFS download of {size}", storage.download),
    Row("random-reads", "50,000 random reads of 4 KB", storage.random_reads),
    Row(
        "put-small",
        "`-put` of {files} files of 4 KB",
        lambda cluster, inputs: storage.put(cluster, inputs.small_files, "-t", "16"),
    ),
    *(
        Row(f"shell{flag}", f"`dfs {flag}`, small", partial(commands.small, command), group="shell")
        for command in commands.SMALL
        for flag in command.split()[:1]
    ),
    Row("tree-ls", "`-ls -R` of {tree} files", partial(commands.on_tree, "-ls -R"), group="tree"),
    Row("tree-du", "`-du` of {tree} files", partial(commands.on_tree, "-du"), group="tree"),
    Row(
        "tree-rm",
        "`-rm -r -skipTrash` of {tree} files",
        partial(commands.on_tree, "-rm -r -skipTrash"),
        is_repeatable=False,
        group="tree",
    ),
    _on_tusk("page-folder", f"the page of a folder of {pages.FILES:,} files", pages.folder, "pages"),
    _on_tusk("page-job", f"the page of a job of {pages.TASKS:,} tasks", pages.job, "pages"),
    # Freeing what these leave slows the disk for a while, which the CPU times after them can bear.
    Row(
        "put-tenfold",
        "`-put` of ten times {size}",
        lambda cluster, inputs: storage.put(cluster, inputs.tenfold_text(cluster.spare_file)),
        {PlainCopy: lambda disk, inputs: disk.copy(inputs.tenfold_text(disk.spare_file))},
        is_on_hadoop=False,
        is_repeatable=False,
        group="tenfold",
    ),
    *(
        _on_tusk(f"{job}-tenfold", f"{job}, ten times {{size}}", partial(jobs.tenfold, job, source), "tenfold")
        for job, source in _TENFOLD.items()
    ),
    _on_tusk("terasort-tenfold", "terasort, ten times {size}", partial(jobs.tenfold_sort, []), "tenfold"),
    _on_tusk(
        "bounded-sort",
        "terasort, ten times {size}, in tasks of 256 MB",
        partial(jobs.tenfold_sort, jobs.SMALL_TASKS),
        "bounded",
    ),
    _on_tusk(
        "bounded-keys",
        "a count of 100 million distinct keys, in tasks of 256 MB",
        lambda cluster, inputs: jobs.example("wordcount", inputs.numbers(10**8), cluster, {}, *jobs.SMALL_TASKS),
        "bounded",
    ),
    _on_tusk(
        "bounded-values",
        "one key with 2 GB of values, in tasks of 256 MB",
        lambda cluster, inputs: jobs.streaming(cluster, inputs.one_key(2 * 10**9), "cat", "wc -c", *jobs.SMALL_TASKS),
        "bounded",
    ),
    *(
        Row(f"calls-{name}", f"{title}, {{tree}} times", partial(namenode.calls, name), group="calls")
        for name, title in namenode.OPERATIONS.items()
    ),
    Row("image-load", f"an image of {namenode.IMAGE_FILES:,} files", namenode.image_load),
    Row(
        "namenode-scale",
        "{namenode} files on 1,000 DataNodes",
        namenode.at_scale,
        is_on_hadoop=False,
        is_repeatable=False,
    ),
    Row(
        "heal",
        "healing {files} blocks",
        healing.heal,
        {UntunedHadoop: healing.heal},
        is_repeatable=False,
        patience_seconds=waiting.PATIENCE_SECONDS,
    ),
    _on_tusk("put-three", "`-put` of {size}, three replicas", storage.put_three_replicas),
    *(
        _on_tusk(
            f"{job}-on-{count}", f"{job}, {{size}}, workers: {count}", partial(jobs.on_workers, count, job), "workers"
        )
        for job in ("wordcount", "terasort")
        for count in (1, 2, 4, 8)
    ),
]
ROWS = {row.name: row for row in _ROWS}

# The rows and groups that have a goal. That of `namenode-scale` is at a size which takes a run of its own.
GOALS = {"start", "ls", "two-lines", "headline", "wordcount-own", "counts", "sorts", "tenfold", "workers"}
GOALS |= {"put", "put-three", "put-small", "cat", "random-reads", "calls", "image-load"}
CHARTED = {"wordcount", "terasort", "put", "cat"}
