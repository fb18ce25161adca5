//! Counters, under Hadoop's groups and names.

use std::fmt;

use serde::{Deserialize, Serialize};
use tusk_client::Meters;
use tusk_client::jobs::CounterName;

/// A counter's group and name, as they are shown.
pub(crate) type Counter = (&'static str, &'static str);

macro_rules! counters {
    ($($group:literal $group_title:literal { $($counter:ident = $name:literal $title:literal,)* })*) => {
        $($(pub(crate) const $counter: Counter = ($group_title, $title);)*)*
        /// In the order in which they are shown, each with the names by which Hadoop's tools ask for it.
        const BUILT_IN: &[(Counter, (&str, &str))] = &[$($(($counter, ($group, $name)),)*)*];
    };
}

counters! {
    "org.apache.hadoop.mapreduce.FileSystemCounter" "File System Counters" {
        FILE_BYTES_READ = "FILE_BYTES_READ" "FILE: Number of bytes read",
        FILE_BYTES_WRITTEN = "FILE_BYTES_WRITTEN" "FILE: Number of bytes written",
        FILE_READ_OPS = "FILE_READ_OPS" "FILE: Number of read operations",
        FILE_WRITE_OPS = "FILE_WRITE_OPS" "FILE: Number of write operations",
        HDFS_BYTES_READ = "HDFS_BYTES_READ" "HDFS: Number of bytes read",
        HDFS_BYTES_WRITTEN = "HDFS_BYTES_WRITTEN" "HDFS: Number of bytes written",
        HDFS_READ_OPS = "HDFS_READ_OPS" "HDFS: Number of read operations",
        HDFS_WRITE_OPS = "HDFS_WRITE_OPS" "HDFS: Number of write operations",
    }
    "org.apache.hadoop.mapreduce.JobCounter" "Job Counters " {
        FAILED_MAPS = "NUM_FAILED_MAPS" "Failed map tasks",
        FAILED_REDUCES = "NUM_FAILED_REDUCES" "Failed reduce tasks",
        KILLED_MAPS = "NUM_KILLED_MAPS" "Killed map tasks",
        KILLED_REDUCES = "NUM_KILLED_REDUCES" "Killed reduce tasks",
        LAUNCHED_MAPS = "TOTAL_LAUNCHED_MAPS" "Launched map tasks",
        LAUNCHED_REDUCES = "TOTAL_LAUNCHED_REDUCES" "Launched reduce tasks",
        OTHER_LOCAL_MAPS = "OTHER_LOCAL_MAPS" "Other local map tasks",
        DATA_LOCAL_MAPS = "DATA_LOCAL_MAPS" "Data-local map tasks",
        RACK_LOCAL_MAPS = "RACK_LOCAL_MAPS" "Rack-local map tasks",
        MAP_TIME = "MILLIS_MAPS" "Total time spent by all map tasks (ms)",
        REDUCE_TIME = "MILLIS_REDUCES" "Total time spent by all reduce tasks (ms)",
        MAP_VCORE_TIME = "VCORES_MILLIS_MAPS" "Total vcore-milliseconds taken by all map tasks",
        REDUCE_VCORE_TIME = "VCORES_MILLIS_REDUCES" "Total vcore-milliseconds taken by all reduce tasks",
        MAP_MEMORY_TIME = "MB_MILLIS_MAPS" "Total megabyte-milliseconds taken by all map tasks",
        REDUCE_MEMORY_TIME = "MB_MILLIS_REDUCES" "Total megabyte-milliseconds taken by all reduce tasks",
        MAP_HOSTS = "MAP_NODES" "Nodes that ran map tasks",
        SPLIT_BYTES = "MAP_INPUT_BYTES" "Map input bytes",
        DATA_LOCAL_BYTES = "DATA_LOCAL_MAP_INPUT_BYTES" "Data-local map input bytes",
    }
    "org.apache.hadoop.mapreduce.TaskCounter" "Map-Reduce Framework" {
        MAP_INPUT_RECORDS = "MAP_INPUT_RECORDS" "Map input records",
        MAP_OUTPUT_RECORDS = "MAP_OUTPUT_RECORDS" "Map output records",
        MAP_OUTPUT_RAW_BYTES = "MAP_OUTPUT_BYTES" "Map output bytes",
        MAP_OUTPUT_BYTES = "MAP_OUTPUT_MATERIALIZED_BYTES" "Map output materialized bytes",
        COMBINE_INPUT_RECORDS = "COMBINE_INPUT_RECORDS" "Combine input records",
        COMBINE_OUTPUT_RECORDS = "COMBINE_OUTPUT_RECORDS" "Combine output records",
        REDUCE_INPUT_GROUPS = "REDUCE_INPUT_GROUPS" "Reduce input groups",
        REDUCE_SHUFFLE_BYTES = "REDUCE_SHUFFLE_BYTES" "Reduce shuffle bytes",
        REDUCE_INPUT_RECORDS = "REDUCE_INPUT_RECORDS" "Reduce input records",
        REDUCE_OUTPUT_RECORDS = "REDUCE_OUTPUT_RECORDS" "Reduce output records",
        SPILLED_RECORDS = "SPILLED_RECORDS" "Spilled Records",
        SHUFFLED_MAPS = "SHUFFLED_MAPS" "Shuffled Maps ",
        FAILED_SHUFFLES = "FAILED_SHUFFLE" "Failed Shuffles",
        MERGED_MAPS = "MERGED_MAP_OUTPUTS" "Merged Map outputs",
        CPU_MILLIS = "CPU_MILLISECONDS" "CPU time spent (ms)",
        MEMORY_BYTES = "PHYSICAL_MEMORY_BYTES" "Physical memory (bytes) snapshot",
        PEAK_MAP_MEMORY = "MAP_PHYSICAL_MEMORY_BYTES_MAX" "Peak Map Physical memory (bytes)",
        PEAK_REDUCE_MEMORY = "REDUCE_PHYSICAL_MEMORY_BYTES_MAX" "Peak Reduce Physical memory (bytes)",
    }
    "Shuffle Errors" "Shuffle Errors" {
        BAD_ID = "BAD_ID" "BAD_ID",
        CONNECTION = "CONNECTION" "CONNECTION",
        SHUFFLE_IO_ERRORS = "IO_ERROR" "IO_ERROR",
        WRONG_LENGTH = "WRONG_LENGTH" "WRONG_LENGTH",
        WRONG_MAP = "WRONG_MAP" "WRONG_MAP",
        WRONG_REDUCE = "WRONG_REDUCE" "WRONG_REDUCE",
    }
    "org.apache.hadoop.mapreduce.lib.input.FileInputFormatCounter" "File Input Format Counters " {
        BYTES_READ = "BYTES_READ" "Bytes Read",
    }
    "org.apache.hadoop.mapreduce.lib.output.FileOutputFormatCounter" "File Output Format Counters " {
        BYTES_WRITTEN = "BYTES_WRITTEN" "Bytes Written",
    }
}

pub(crate) const OF_MAP_ATTEMPTS: [Counter; 6] =
    [LAUNCHED_MAPS, FAILED_MAPS, KILLED_MAPS, MAP_TIME, MAP_VCORE_TIME, MAP_MEMORY_TIME];
pub(crate) const OF_REDUCE_ATTEMPTS: [Counter; 6] =
    [LAUNCHED_REDUCES, FAILED_REDUCES, KILLED_REDUCES, REDUCE_TIME, REDUCE_VCORE_TIME, REDUCE_MEMORY_TIME];
pub(crate) const SHUFFLE_ERRORS: [Counter; 6] =
    [BAD_ID, CONNECTION, SHUFFLE_IO_ERRORS, WRONG_LENGTH, WRONG_MAP, WRONG_REDUCE];

/// The counters of a task or a job: Hadoop's in Hadoop's order, then the job's own by group and name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counters(Vec<(String, String, u64)>);

impl Counters {
    pub(crate) fn add(&mut self, counter: (&str, &str), amount: u64) {
        match self.0.iter_mut().find(|(group, name, _)| (&**group, &**name) == counter) {
            Some((_, _, value)) => *value += amount,
            None => {
                let index = self.0.partition_point(|(group, name, _)| rank((group, name)) < rank(counter));
                self.0.insert(index, (counter.0.to_owned(), counter.1.to_owned(), amount));
            }
        }
    }

    /// Of two peaks, the higher stays.
    pub(crate) fn add_all(&mut self, other: &Self) {
        for (group, name, value) in &other.0 {
            let is_peak = [PEAK_MAP_MEMORY, PEAK_REDUCE_MEMORY].contains(&(group, name));
            self.add((group, name), if is_peak { value.saturating_sub(self.get(group, name)) } else { *value });
        }
    }

    pub(crate) fn add_traffic(&mut self, meters: &Meters) {
        let local = (meters.local(), [FILE_BYTES_READ, FILE_BYTES_WRITTEN, FILE_READ_OPS, FILE_WRITE_OPS]);
        let hdfs = (meters.hdfs(), [HDFS_BYTES_READ, HDFS_BYTES_WRITTEN, HDFS_READ_OPS, HDFS_WRITE_OPS]);
        for (traffic, counters) in [local, hdfs] {
            let amounts = [traffic.bytes_read, traffic.bytes_written, traffic.files_read, traffic.files_written];
            counters.into_iter().zip(amounts).for_each(|(counter, amount)| self.add(counter, amount));
        }
    }

    /// As the history keeps them. A job's own counters are named as they are shown.
    pub(crate) fn named(&self) -> impl Iterator<Item = (CounterName, u64)> {
        self.0.iter().map(|(group_title, title, value)| {
            let shown = (&**group_title, &**title);
            let (group, name) = BUILT_IN.iter().find(|(known, _)| *known == shown).map_or(shown, |(_, names)| *names);
            let [group, group_title, name, title] = [group, group_title, name, title].map(str::to_owned);
            (CounterName { group, group_title, name, title }, *value)
        })
    }

    /// A counter's value, or 0 if nothing counted it. Some of Hadoop's names end in a space, which may be left out.
    pub fn get(&self, group: &str, name: &str) -> u64 {
        let wanted = (group.trim_end(), name.trim_end());
        self.0.iter().find(|(group, name, _)| (group.trim_end(), name.trim_end()) == wanted).map_or(0, |found| found.2)
    }
}

fn rank<'a>(counter: (&'a str, &'a str)) -> impl Ord + 'a {
    (BUILT_IN.iter().position(|(known, _)| *known == counter).unwrap_or(BUILT_IN.len()), counter)
}

/// From each counter's group, name and value.
impl<'a> FromIterator<(&'a str, &'a str, u64)> for Counters {
    fn from_iter<I: IntoIterator<Item = (&'a str, &'a str, u64)>>(all: I) -> Self {
        let mut counters = Self::default();
        all.into_iter().for_each(|(group, name, value)| counters.add((group, name), value));
        counters
    }
}

/// Hadoop's layout, which mrjob and others parse.
impl fmt::Display for Counters {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let one_line = |text: &str| text.replace(char::is_control, " ");
        write!(f, "Counters: {}", self.0.len())?;
        for group in self.0.chunk_by(|a, b| a.0 == b.0) {
            write!(f, "\n\t{}", one_line(&group[0].0))?;
            group
                .iter()
                .try_for_each(|(_, name, value)| write!(f, "\n\t\t{}={}", one_line(name), value.cast_signed()))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn are_shown_in_hadoops_order_and_layout() {
        let mut counters = Counters::default();
        counters.add(("Mine", "two\nlines"), 1);
        counters.add(DATA_LOCAL_MAPS, 2);
        counters.add(LAUNCHED_MAPS, 1);
        counters.add_all(&counters.clone());
        let expected = "Counters: 3\n\tJob Counters \n\t\tLaunched map tasks=2\n\t\tData-local map tasks=4\n\
                        \tMine\n\t\ttwo lines=2";
        assert_eq!(counters.to_string(), expected);
    }
}
