//! Copies files, each so that nothing but its whole content is ever under its name.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tusk_client::blocking::{FileSystem, Writer};
use tusk_client::{CreateOptions, FileStatus, FsPath};

use super::compare::is_same_content;
use super::crc_file;
use super::keep::Keep;
use super::staging::Staging;
use crate::dfs::display::pour;
use crate::dfs::{Entry, Failure, Item, Problem, Result, Shell};

#[derive(Clone, Copy)]
pub struct Options {
    pub existing: Existing,
    pub keep: Keep,
    /// Whether to write straight to the final name.
    pub is_direct: bool,
    pub replication: Option<u16>,
    pub ignores_checksums: bool,
    pub writes_crc_files: bool,
    /// Whether a source and its copy are compared by content: before an update, and after each copy.
    pub compares: bool,
    /// Whether each source is deleted once it is copied.
    pub moves: bool,
    /// Whether to remove what a folder's copy holds and no source does.
    pub prunes: bool,
    pub threads: usize,
    pub queue: usize,
}

/// What to do about a file that is at the target already.
#[derive(Clone, Copy, PartialEq)]
pub enum Existing {
    Refuse,
    Skip,
    Replace,
    ReplaceIfDifferent,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            existing: Existing::Refuse,
            keep: Keep::default(),
            is_direct: false,
            replication: None,
            ignores_checksums: false,
            writes_crc_files: false,
            compares: false,
            moves: false,
            prunes: false,
            threads: 64,
            queue: 1024,
        }
    }
}

pub struct Copier<'a> {
    pub(super) shell: &'a Shell,
    pub(super) options: Options,
    staging: Arc<Staging>,
    /// Draws only on a terminal.
    pub(super) progress: ProgressBar,
    pub copied: Tally,
    pub skipped: Tally,
}

#[derive(Default)]
pub struct Tally {
    pub files: AtomicU64,
    pub bytes: AtomicU64,
}

impl<'a> Copier<'a> {
    pub fn new(shell: &'a Shell, options: Options) -> Result<Self> {
        let style = ProgressStyle::with_template("{bytes}/{total_bytes} {wide_bar} {bytes_per_sec}, {eta} left");
        let progress = ProgressBar::new(0).with_style(style.expect("the template is valid"));
        let (progress, staging) = (progress.with_finish(ProgressFinish::AndClear), Staging::start(&shell.fs)?);
        Ok(Self { shell, options, staging, progress, copied: Tally::default(), skipped: Tally::default() })
    }

    /// Makes `target` what `fill` writes.
    pub fn write(&self, target: &Item, fill: impl FnOnce(&mut Writer) -> Result) -> Result {
        self.check_replaceable(target)?;
        self.produce(&self.shell.fs, target, CreateOptions::default(), fill, |_| Ok(()))
    }

    pub(super) fn copy_file(&self, source: &Entry, target: &Item) -> Result {
        let (fs, Options { keep, compares, moves, .. }) = (&self.shell.fs, self.options);
        self.check_replaceable(target)?;
        if let Some(old) = &target.status {
            // By inode, since two paths can name one file.
            let is_itself =
                (old.id, old.modified_ms, old.len) == (source.status.id, source.status.modified_ms, source.status.len);
            if is_itself && (moves || self.is_direct(target)) {
                return Err(Failure::Other(format!("`{source}' to `{}': are identical", target.shown)));
            }
            if self.can_skip(&source.status, old)? {
                self.progress.dec_length(source.status.len);
                self.skipped.add(source);
                return keep.refresh(fs, &source.status, &target.path);
            }
        }
        let mut reader = fs.open(source.path())?;
        if self.options.ignores_checksums {
            reader.ignore_checksums();
        }
        let fill = |file: &mut Writer| {
            pour(reader, |bytes| Ok(file.write_all(bytes).map(|()| self.progress.inc(bytes.len() as u64))?))
        };
        let check = |copy: &FsPath| match !compares || is_same_content(fs, source.path(), copy)? {
            true => Ok(()),
            false => Err(Failure::Other(format!("Checksum mismatch between {} and {copy}", source.path()))),
        };
        self.produce(&keep.client_for(fs, &source.status)?, target, keep.layout(&source.status), fill, check)?;
        self.copied.add(source);
        keep.apply(fs, &source.status, &target.path)?;
        if moves {
            fs.delete(source.path(), false)?;
            fs.delete(&crc_file::path_for(source.path()), false)?;
        }
        Ok(())
    }

    fn check_replaceable(&self, target: &Item) -> Result {
        let is_refused = target.is_dir() || (target.status.is_some() && self.options.existing == Existing::Refuse);
        if is_refused { Err(target.fails(Problem::Exists)) } else { Ok(()) }
    }

    fn can_skip(&self, source: &FileStatus, old: &FileStatus) -> Result<bool> {
        Ok(match self.options.existing {
            Existing::ReplaceIfDifferent if source.len == old.len => {
                !self.options.compares || is_same_content(&self.shell.fs, &source.path, &old.path)?
            }
            existing => existing == Existing::Skip,
        })
    }

    /// A rename would put a plain file in the place of a link, a pipe or a device such as `/dev/null`.
    fn is_direct(&self, target: &Item) -> bool {
        let is_special = || std::fs::symlink_metadata(&target.path).is_ok_and(|metadata| !metadata.is_file());
        self.options.is_direct || (target.path.is_local() && is_special())
    }

    /// `check` sees the complete file before it gets its name.
    fn produce(
        &self,
        fs: &FileSystem,
        target: &Item,
        layout: CreateOptions,
        fill: impl FnOnce(&mut Writer) -> Result,
        check: impl FnOnce(&FsPath) -> Result,
    ) -> Result {
        let replication = self.options.replication.or(layout.replication);
        let layout = CreateOptions { overwrite: true, replication, ..layout };
        let complete = |mut file: Writer, path: &FsPath| {
            fill(&mut file)?;
            file.close()?;
            check(path)
        };
        if self.is_direct(target) {
            complete(fs.create(&target.path, &layout)?, &target.path)?;
        } else {
            self.staging.stage(fs, &target.path, &layout, |file, temporary| {
                complete(file, temporary)?;
                Ok(match self.options.existing {
                    Existing::Refuse | Existing::Skip => fs.rename(temporary, &target.path),
                    Existing::Replace | Existing::ReplaceIfDifferent => fs.rename_over(temporary, &target.path),
                }?)
            })?;
        }
        match (target.path.is_local(), self.options.writes_crc_files) {
            (true, true) => crc_file::write(fs, &target.path),
            // Hadoop refuses a local file that does not match the old checksums beside it.
            (true, false) if target.status.is_some() => {
                Ok(fs.delete(&crc_file::path_for(&target.path), false).map(drop)?)
            }
            _ => Ok(()),
        }
    }
}

impl Tally {
    fn add(&self, file: &Entry) {
        self.files.fetch_add(1, Relaxed);
        self.bytes.fetch_add(file.status.len, Relaxed);
    }
}
