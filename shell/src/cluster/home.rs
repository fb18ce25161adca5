//! The folder of a cluster that `tusk up` runs, and the configuration that it keeps there.
//!
//! ```text
//! conf/       a whole HADOOP_CONF_DIR, for tusk's clients and Apache's
//! data/       what the servers store
//! tusk.pid    locked while the cluster runs
//! nn1.pid     the process of that NameNode, if there are several
//! tusk.log    the output of a detached cluster
//! ```

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use tusk_config::{Config, default_cluster_dir, keys as common_keys, read_text};
use tusk_daemon::Disk;
use tusk_datanode::keys as datanode_keys;
use tusk_yarn::keys as yarn_keys;

use super::java;

tusk_config::keys! {
    /// The folder of a cluster of `tusk up`. The other paths are given relative to it, so that it can be moved.
    DIR: PathBuf = "tusk.up.dir";
    /// How many workers `tusk up` runs.
    pub WORKERS: u16 = "tusk.up.workers", default "1";
    /// How many racks `tusk up` deals its workers into.
    RACKS: u16 = "tusk.up.racks", default "1";
}

/// Each worker has an address in 127.0.0.0/24.
pub const MAX_WORKERS: u16 = 254;

#[derive(Args)]
pub struct Location {
    /// The cluster's folder [default: tusk in your data folder, ~/.local/share]
    #[arg(long)]
    pub dir: Option<PathBuf>,
}

#[derive(Clone)]
pub struct Home {
    pub dir: PathBuf,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Shape {
    pub workers: u16,
    pub racks: u16,
}

impl Shape {
    pub fn of(config: &Config) -> Result<Self> {
        let shape = Self { workers: config.get(&WORKERS)?, racks: config.get(&RACKS)? };
        if !(1..=MAX_WORKERS).contains(&shape.workers) {
            bail!("a cluster has from 1 to {MAX_WORKERS} workers, not {}", shape.workers);
        }
        if !(1..=shape.workers).contains(&shape.racks) {
            bail!(
                "{} workers cannot fill {} racks\nhint: give --racks from 1 to --workers",
                shape.workers,
                shape.racks
            );
        }
        Ok(shape)
    }

    pub fn change(config: &mut Config, workers: Option<u16>, racks: Option<u16>) {
        config.extend([(&WORKERS, workers), (&RACKS, racks)].into_iter().filter_map(|(key, it)| Some((key, it?))));
    }

    fn replication(self) -> u16 {
        self.workers.min(3)
    }

    /// The topology's lines for the workers after the first `known`.
    fn table_lines(self, known: u16) -> String {
        let line = |host: &str, worker: u16| format!("{host}\t/rack{}\n", (worker - 1) % self.racks + 1);
        let by_name = (known == 0).then(|| line("localhost", 1));
        by_name.into_iter().chain((known + 1..=self.workers).map(|it| line(&format!("127.0.0.{it}"), it))).collect()
    }
}

impl Home {
    pub fn new(location: &Location) -> Result<Self> {
        Ok(Self { dir: std::path::absolute(location.dir.clone().unwrap_or_else(default_cluster_dir))? })
    }

    pub fn conf_dir(&self) -> PathBuf {
        self.dir.join("conf")
    }

    fn table_file(&self) -> PathBuf {
        self.conf_dir().join("topology.table")
    }

    fn exclude_file(&self) -> PathBuf {
        self.conf_dir().join("dfs.exclude")
    }

    /// `config` as servers can check it now, before [`Self::save`] has made the files that it names.
    pub fn before_save(&self, config: &Config) -> Result<Config> {
        let (mut config, key) = (config.clone(), &tusk_namenode::keys::EXCLUDED_HOSTS);
        if config.get_opt(key)? == Some(self.exclude_file()) && !self.exclude_file().exists() {
            config.unset(key);
        }
        Ok(config)
    }

    pub fn stored_config(&self) -> Result<Config> {
        let dir = self.conf_dir();
        Ok(if dir.exists() { Config::load_dir(&dir)? } else { Config::in_dir(&dir) })
    }

    /// Adds what a cluster in this folder needs and `config` does not say. `before` is what the last run left.
    pub fn complete(&self, config: &mut Config, before: &Config) -> Result<()> {
        let Some(dir) = self.dir.to_str().filter(|dir| !dir.contains([',', '$', '\n'])) else {
            bail!(
                "{} cannot stand in Hadoop's settings\nhint: choose a folder without , or $ in its path",
                self.dir.display()
            );
        };
        config.set(&DIR, dir);
        let shape = Shape::of(config)?;
        // It follows the number of workers, unless the user chose it.
        let replication = |config: &Config| config.get(&common_keys::REPLICATION).ok();
        if replication(config) == replication(before) && replication(before) == Some(Shape::of(before)?.replication()) {
            config.unset(&common_keys::REPLICATION);
        }
        let defaults = [
            (common_keys::DEFAULT_FS.name, "hdfs://localhost:8020"),
            (common_keys::DATA_ROOT.name, "${tusk.up.dir}/data"),
            (common_keys::REPLICATION.name, &shape.replication().to_string()),
            (common_keys::TOPOLOGY_TABLE.name, "${tusk.up.dir}/conf/topology.table"),
            (tusk_daemon::keys::TOPOLOGY_KIND.name, "org.apache.hadoop.net.TableMapping"),
            (tusk_namenode::keys::EXCLUDED_HOSTS.name, "${tusk.up.dir}/conf/dfs.exclude"),
            (yarn_keys::AUX_SERVICES.name, "mapreduce_shuffle"),
            (yarn_keys::GATHER_LOGS.name, "true"),
        ];
        let missing =
            Vec::from_iter(defaults.into_iter().chain(java::SETTINGS).filter(|(name, _)| !config.is_set(name)));
        config.extend(missing);
        // It is remembered, and the next `up` may be run from another folder.
        for key in [common_keys::DATA_ROOT.name, tusk_namenode::keys::NAME_DIRS.name, datanode_keys::DATA_DIRS.name] {
            let dirs = config.lookup(key)?.unwrap_or_default();
            let mut dirs =
                dirs.split(',').map(|dir| dir.trim().trim_start_matches("[DISK]")).filter(|dir| !dir.is_empty());
            if dirs.any(|dir| !dir.starts_with('/') && !dir.starts_with("file:/")) {
                return Err(config.invalid(key, "absolute paths").into());
            }
        }
        Ok(())
    }

    /// Writes the configuration, keeping all that the user has put in its files.
    pub fn save(&self, disk: &Disk, config: &Config, before: &Config) -> Result<()> {
        let (shape, old) = (Shape::of(config)?, Shape::of(before)?);
        let mut edits = config.edits_to(&self.conf_dir())?;
        if !self.table_file().exists() || shape.racks != old.racks || shape.workers < old.workers {
            edits.push((self.table_file(), shape.table_lines(0)));
        } else if shape.workers > old.workers {
            let table = read_text(&self.table_file())?;
            edits.push((self.table_file(), format!("{}\n{}", table.trim_end(), shape.table_lines(old.workers))));
        }
        let excluded = "# The DataNodes to decommission, one on a line. Then run `tusk dfsadmin -refreshNodes`.\n";
        let templates = [(self.exclude_file(), excluded), (self.conf_dir().join("log4j.properties"), java::LOG4J)];
        edits.extend(templates.into_iter().filter(|(file, _)| !file.exists()).map(|(file, text)| (file, text.into())));
        disk.create_dir_all(&self.conf_dir())?;
        // The site files last: they say that the others are up to date.
        Ok(edits.iter().rev().try_for_each(|(file, text)| disk.replace(file, text.as_bytes()))?)
    }
}
