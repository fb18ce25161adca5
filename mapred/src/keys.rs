//! The settings that jobs read, and those that are refused.

use tusk_client::codec::Codec;
pub use tusk_client::yarn::keys::CHECK_MEMORY;
use tusk_config::{ByteSize, Config, TimeLimit};

use crate::Result;

tusk_config::keys! {
    /// Where jobs run: `yarn` or `local`. By default `yarn`, unless `fs.defaultFS` is the local filesystem.
    pub FRAMEWORK: String = "mapreduce.framework.name";
    /// The name that YARN shows. By default, the one that the job was started by.
    pub JOB_NAME: String = "mapreduce.job.name";
    /// The YARN queue.
    pub QUEUE: String = "mapreduce.job.queuename", default "default";
    /// The number of reduce tasks. With 0, the maps write the output, one file per split.
    pub REDUCES: u32 = "mapreduce.job.reduces", default "1";
    /// Whether the job master runs a small job's tasks itself, wherever the input lies.
    pub SMALL_JOBS_IN_MASTER: bool = "mapreduce.job.ubertask.enable", default "true";
    /// The most input that a small job has. It also has no more than one block's worth.
    pub SMALL_JOB_BYTES: ByteSize = "mapreduce.job.ubertask.maxbytes", default "1m";
    /// The most splits that a small job has.
    pub SMALL_JOB_SPLITS: u32 = "mapreduce.job.ubertask.maxmaps", default "9";
    /// Whether folders inside input folders are read.
    pub RECURSIVE: bool = "mapreduce.input.fileinputformat.input.dir.recursive", default "false";
    /// The least size of a split. Between this and the greatest, a split is one block.
    pub MIN_SPLIT: ByteSize = "mapreduce.input.fileinputformat.split.minsize", default "1";
    /// The greatest size of a split.
    pub MAX_SPLIT: ByteSize = "mapreduce.input.fileinputformat.split.maxsize";
    /// What ends a record of text input. By default, any line end.
    pub DELIMITER: String = "textinputformat.record.delimiter";
    /// A line of text input that is this long with its end is skipped, and the task's log says so.
    pub MAX_LINE_BYTES: u64 = "mapreduce.input.linerecordreader.line.maxlength";
    /// What ends the key in a line of key-value text. By default, a tab.
    pub KEY_SEPARATOR: String = "mapreduce.input.keyvaluelinerecordreader.key.value.separator";
    /// The lines in each split of N-line input.
    pub LINES_PER_MAP: u32 = "mapreduce.input.lineinputformat.linespermap", default "1";
    /// Whether the output is compressed.
    pub COMPRESS: bool = "mapreduce.output.fileoutputformat.compress", default "false";
    /// What the output is compressed with.
    pub CODEC: Codec = "mapreduce.output.fileoutputformat.compress.codec", default "deflate";
    /// What a SequenceFile compresses at a time: `RECORD`, `BLOCK` or `NONE`.
    pub COMPRESSION_TYPE: String = "mapreduce.output.fileoutputformat.compress.type", default "RECORD";
    /// Files for every task to have, each as `PATH` or `PATH#NAME`.
    pub CACHE_FILES: Vec<String> = "mapreduce.job.cache.files";
    /// Archives for every task to have, unpacked.
    pub CACHE_ARCHIVES: Vec<String> = "mapreduce.job.cache.archives";
    /// How long a task may show no sign of life before it fails. 0 means for ever.
    pub TASK_TIMEOUT: TimeLimit = "mapreduce.task.timeout", default "600000";
    /// What text output puts between a key and its value. By default, a tab.
    pub SEPARATOR: String = "mapreduce.output.textoutputformat.separator";
    /// The start of the output files' names.
    pub BASENAME: String = "mapreduce.output.basename", default "part";
    /// Whether the output folder gets a `_SUCCESS` file.
    pub MARK_SUCCESS: bool = "mapreduce.fileoutputcommitter.marksuccessfuljobs", default "true";
    /// The most map tasks that run at once. 0 means no limit.
    pub RUNNING_MAPS: i32 = "mapreduce.job.running.map.limit", default "0";
    /// The most reduce tasks that run at once. 0 means no limit.
    pub RUNNING_REDUCES: i32 = "mapreduce.job.running.reduce.limit", default "0";
    /// How often a map task may fail before the job does.
    pub MAP_ATTEMPTS: u32 = "mapreduce.map.maxattempts", default "4";
    /// How often a reduce task may fail before the job does.
    pub REDUCE_ATTEMPTS: u32 = "mapreduce.reduce.maxattempts", default "4";
    /// How often the job's master may fail before the job does.
    pub MASTER_ATTEMPTS: u32 = "mapreduce.am.max-attempts", default "2";
    /// The memory of a map task. Containers run both kinds of task, so they get the greater of the two amounts. With
    /// neither set they get 1024, or less on small nodes.
    pub MAP_MEMORY_MB: i32 = "mapreduce.map.memory.mb", default "-1";
    /// The memory of a reduce task.
    pub REDUCE_MEMORY_MB: i32 = "mapreduce.reduce.memory.mb", default "-1";
    /// The cores of a map task.
    pub MAP_VCORES: u32 = "mapreduce.map.cpu.vcores", default "1";
    /// The cores of a reduce task.
    pub REDUCE_VCORES: u32 = "mapreduce.reduce.cpu.vcores", default "1";
    /// The memory in which a task combines, sorts and fetches, up to 2047. By default, 60% of its container's.
    pub SORT_MB: u32 = "mapreduce.task.io.sort.mb";
    /// The share of that memory which a map task fills before it writes to disk.
    pub SPILL_SHARE: f64 = "mapreduce.map.sort.spill.percent", default "1";
    /// Whether what maps write to disk, and reducers fetch, is compressed.
    pub COMPRESS_MAP_OUTPUT: bool = "mapreduce.map.output.compress", default "false";
    /// What map output is compressed with.
    pub MAP_OUTPUT_CODEC: Codec = "mapreduce.map.output.compress.codec", default "deflate";
    /// The most sorted runs that are merged at once.
    pub SORT_FACTOR: u32 = "mapreduce.task.io.sort.factor", default "100";
    /// The most nodes that a reduce task fetches from at once.
    pub PARALLEL_COPIES: u32 = "mapreduce.reduce.shuffle.parallelcopies", default "5";
    /// Whether a map that lags behind the others gets a twin on another node.
    pub SPECULATE_MAPS: bool = "mapreduce.map.speculative", default "true";
    /// Whether a reduce that lags behind the others gets a twin on another node.
    pub SPECULATE_REDUCES: bool = "mapreduce.reduce.speculative", default "true";
}

pub const DEFAULT_MEMORY_MB: u64 = 1024;

/// Part files are numbered with five digits.
const MAX_REDUCES: u32 = 100_000;

/// Settings that would change a job's results and that tusk does not honour, each with the values that ask for nothing.
pub const UNSUPPORTED: &[(&str, &[&str])] = &[
    ("mapred.child.env", &[]),
    ("mapred.input.format.class", &[]),
    ("mapred.output.format.class", &[]),
    ("mapred.partitioner.class", &[]),
    ("mapreduce.cluster.acls.enabled", &["false"]),
    ("mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs", &["false"]),
    ("mapreduce.input.pathFilter.class", &[]),
    ("mapreduce.job.combine.class", &[]),
    ("mapreduce.job.combiner.group.comparator.class", &[]),
    ("mapreduce.job.encrypted-intermediate-data", &["false"]),
    ("mapreduce.job.inputformat.class", &[]),
    ("mapreduce.job.map.class", &[]),
    ("mapreduce.job.output.group.comparator.class", &[]),
    ("mapreduce.job.output.key.comparator.class", &[]),
    ("mapreduce.job.outputformat.class", &[]),
    ("mapreduce.job.partitioner.class", &[]),
    ("mapreduce.job.reduce.class", &[]),
    ("mapreduce.map.failures.maxpercent", &["0"]),
    ("mapreduce.map.skip.maxrecords", &["0"]),
    ("mapreduce.output.lazyoutputformat.outputformat", &[]),
    ("mapreduce.partition.keycomparator.options", &[]),
    ("mapreduce.partition.keypartitioner.options", &[]),
    ("mapreduce.reduce.failures.maxpercent", &["0"]),
    ("mapreduce.reduce.skip.maxgroups", &["0"]),
];

pub fn reduces(config: &Config) -> Result<u32> {
    match config.get(&REDUCES)? {
        reduces @ ..=MAX_REDUCES => Ok(reduces),
        _ => Err(config.invalid(&REDUCES, format!("at most {MAX_REDUCES}")).into()),
    }
}

/// The memory that the configuration asks for a task of either kind, if any. Hadoop's -1 asks for none.
pub fn task_memory_mb(config: &Config) -> Result<Option<u64>> {
    let most = config.get(&MAP_MEMORY_MB)?.max(config.get(&REDUCE_MEMORY_MB)?);
    Ok(u64::try_from(most).ok().filter(|&memory_mb| memory_mb > 0))
}

/// The cores of a container, which runs tasks of both kinds.
pub fn task_vcores(config: &Config) -> Result<u64> {
    Ok(config.get(&MAP_VCORES)?.max(config.get(&REDUCE_VCORES)?).max(1).into())
}
