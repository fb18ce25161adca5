//! The same API for threads that may block. Do not call it from async code.
//!
//! The work is done on the caller's thread. A runtime only tells it when a socket is ready, and sends written packets.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Read, Seek, SeekFrom, Write};
use std::sync::LazyLock;

use tokio::runtime::{Builder, Handle, Runtime};

use crate::traffic::Meter;
use crate::{
    Access, AclEntry, BlockLocation, ChecksumMode, Config, ContentSummary, CreateOptions, FileChecksum, FileStatus,
    FsPath, Meters, QuotaUsage, Result, Space, StoragePolicy, StorageType,
};

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let runtime = Builder::new_multi_thread().worker_threads(1).thread_name("tusk-client").enable_all().build();
    runtime.expect("the system can start a thread")
});

/// The blocking form of [`crate::FileSystem`].
#[derive(Clone)]
pub struct FileSystem {
    inner: crate::FileSystem,
    runtime: Handle,
    meters: Option<Meters>,
}

macro_rules! blocking_methods {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $output:ty;)*) => {$(
        #[doc = concat!("See [`crate::FileSystem::", stringify!($name), "`].")]
        pub fn $name(&self, $($argument: $type),*) -> Result<$output> {
            self.block_on(self.inner.$name($($argument),*))
        }
    )*};
}

impl FileSystem {
    pub fn new(config: &Config) -> Result<Self> {
        crate::FileSystem::new(config).map(Self::from)
    }

    /// Shares the connections of `inner`, and a multi-threaded runtime that the program already has.
    pub fn on_runtime(inner: crate::FileSystem, runtime: Handle) -> Self {
        Self { inner, runtime, meters: None }
    }

    /// A clone whose open files count what is read and written in `meters`.
    pub fn metered(&self, meters: &Meters) -> Self {
        Self { meters: Some(meters.clone()), ..self.clone() }
    }

    /// See [`crate::FileSystem::on_behalf_of`].
    pub fn on_behalf_of(&self, user: &str) -> Result<Self> {
        Ok(Self::on_runtime(self.inner.on_behalf_of(user)?, self.runtime.clone()))
    }

    pub fn as_async(&self) -> &crate::FileSystem {
        &self.inner
    }

    /// Runs a call that has no blocking form, such as one of [`Hdfs`](crate::hdfs::Hdfs).
    pub fn block_on<F: Future>(&self, call: F) -> F::Output {
        self.runtime.block_on(call)
    }

    /// See [`crate::FileSystem::resolve`].
    pub fn resolve(&self, text: &str) -> Result<FsPath> {
        self.inner.resolve(text)
    }

    blocking_methods! {
        fn status(path: &FsPath) -> Option<FileStatus>;
        fn is_within(path: &FsPath, ancestor: &FsPath) -> bool;
        fn list(path: &FsPath) -> Vec<FileStatus>;
        fn list_located(path: &FsPath) -> Vec<(FileStatus, Vec<BlockLocation>)>;
        fn block_locations(path: &FsPath) -> Vec<BlockLocation>;
        fn glob(pattern: &FsPath) -> Vec<FileStatus>;
        fn content_summary(path: &FsPath) -> ContentSummary;
        fn mkdirs(path: &FsPath) -> ();
        fn mkdirs_with_mode(path: &FsPath, mode: u16) -> ();
        fn rename(from: &FsPath, to: &FsPath) -> ();
        fn rename_over(from: &FsPath, to: &FsPath) -> ();
        fn delete(path: &FsPath, recursive: bool) -> bool;
        fn set_permission(path: &FsPath, mode: u16) -> ();
        fn set_owner(path: &FsPath, owner: Option<&str>, group: Option<&str>) -> ();
        fn set_times(path: &FsPath, modified_ms: Option<u64>, accessed_ms: Option<u64>) -> ();
        fn read(path: &FsPath) -> Vec<u8>;
        fn write(path: &FsPath, content: &[u8]) -> ();
        fn space(path: &FsPath) -> Space;
        fn check_access(path: &FsPath, access: Access) -> ();
        fn checksum(path: &FsPath, mode: ChecksumMode) -> FileChecksum;
        fn set_replication(path: &FsPath, replication: u16) -> bool;
        fn truncate(path: &FsPath, len: u64) -> bool;
        fn concat(target: &FsPath, sources: &[FsPath]) -> ();
        fn recover_lease(path: &FsPath) -> bool;
        fn is_file_closed(path: &FsPath) -> bool;

        fn acl(path: &FsPath) -> Vec<AclEntry>;
        fn set_acl(path: &FsPath, entries: &[AclEntry]) -> ();
        fn modify_acl(path: &FsPath, entries: &[AclEntry]) -> ();
        fn remove_acl_entries(path: &FsPath, entries: &[AclEntry]) -> ();
        fn remove_default_acl(path: &FsPath) -> ();
        fn remove_acl(path: &FsPath) -> ();

        fn xattrs(path: &FsPath) -> BTreeMap<String, Vec<u8>>;
        fn xattr(path: &FsPath, name: &str) -> Vec<u8>;
        fn set_xattr(path: &FsPath, name: &str, value: &[u8]) -> ();
        fn remove_xattr(path: &FsPath, name: &str) -> ();

        fn quota_usage(path: &FsPath) -> QuotaUsage;
        fn set_name_quota(path: &FsPath, limit: Option<u64>) -> ();
        fn set_space_quota(path: &FsPath, limit: Option<u64>) -> ();
        fn set_storage_quota(path: &FsPath, storage: StorageType, limit: Option<u64>) -> ();

        fn storage_policies(path: &FsPath) -> Vec<StoragePolicy>;
        fn storage_policy(path: &FsPath) -> StoragePolicy;
        fn set_storage_policy(path: &FsPath, name: Option<&str>) -> ();
    }

    pub fn open(&self, path: &FsPath) -> Result<Reader> {
        let reader = self.reader(self.block_on(self.inner.open(path))?);
        Ok(Reader { meter: Meter::reading(self.meters.as_ref().zip(Some(path))), ..reader })
    }

    /// The blocking form of a file that was opened with [`Self::as_async`].
    pub fn reader(&self, inner: crate::Reader) -> Reader {
        Reader { inner, runtime: self.runtime.clone(), meter: Meter::reading(None) }
    }

    /// Creates a file and its missing parents.
    pub fn create(&self, path: &FsPath, options: &CreateOptions) -> Result<Writer> {
        Ok(self.writer(path, self.block_on(self.inner.create(path, options))?))
    }

    pub fn append(&self, path: &FsPath) -> Result<Writer> {
        Ok(self.writer(path, self.block_on(self.inner.append(path))?))
    }

    /// Like [`Self::append`], but what is written starts a block of its own.
    pub fn append_in_new_block(&self, path: &FsPath) -> Result<Writer> {
        Ok(self.writer(path, self.block_on(self.inner.hdfs(path)?.append_to(path, true))?))
    }

    fn writer(&self, path: &FsPath, inner: crate::Writer) -> Writer {
        Writer { inner, runtime: self.runtime.clone(), meter: Meter::writing(self.meters.as_ref().zip(Some(path))) }
    }
}

impl From<crate::FileSystem> for FileSystem {
    fn from(inner: crate::FileSystem) -> Self {
        Self::on_runtime(inner, RUNTIME.handle().clone())
    }
}

/// The blocking form of [`crate::Reader`]. It has a buffer of its own.
pub struct Reader {
    inner: crate::Reader,
    runtime: Handle,
    meter: Meter,
}

impl Reader {
    pub fn len(&self) -> u64 {
        self.inner.len()
    }

    pub fn is_empty(&self) -> bool {
        self.inner.is_empty()
    }

    pub fn position(&self) -> u64 {
        self.inner.position()
    }

    /// See [`crate::Reader::expect_end`].
    pub fn expect_end(&mut self, offset: u64) {
        self.inner.expect_end(offset);
    }

    /// See [`crate::Reader::ignore_checksums`].
    pub fn ignore_checksums(&mut self) {
        self.inner.ignore_checksums();
    }

    /// See [`crate::Reader::read_at`].
    pub fn read_at(&self, offset: u64, out: &mut [u8]) -> Result<usize> {
        self.runtime.block_on(self.inner.read_at(offset, out))
    }
}

impl BufRead for Reader {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.inner.buffer().is_empty() {
            self.runtime.block_on(self.inner.fill_buf())?;
        }
        Ok(self.inner.buffer())
    }

    fn consume(&mut self, count: usize) {
        self.meter.bytes += count as u64;
        self.inner.consume(count);
    }
}

impl Read for Reader {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        let len = self.inner.take_buffered(out);
        self.meter.bytes += len as u64;
        Ok(len)
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(delta) => self.position().checked_add_signed(delta),
            SeekFrom::End(delta) => self.len().checked_add_signed(delta),
        };
        let negative = || io::Error::new(io::ErrorKind::InvalidInput, "Cannot seek to a negative offset");
        self.inner.seek(position.ok_or_else(negative)?)?;
        Ok(self.position())
    }
}

/// The blocking form of [`crate::Writer`]. It has a buffer of its own, and must be [closed](Self::close).
#[must_use = "a file is complete only once its writer is closed"]
pub struct Writer {
    inner: crate::Writer,
    runtime: Handle,
    meter: Meter,
}

impl Writer {
    pub fn position(&self) -> u64 {
        self.inner.position()
    }

    /// See [`crate::Writer::hflush`].
    pub fn hflush(&mut self) -> Result<()> {
        self.runtime.block_on(self.inner.hflush())
    }

    /// See [`crate::Writer::hsync`].
    pub fn hsync(&mut self) -> Result<()> {
        self.runtime.block_on(self.inner.hsync())
    }

    /// See [`crate::Writer::close`].
    pub fn close(self) -> Result<()> {
        self.runtime.block_on(self.inner.close())
    }
}

impl Write for Writer {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        if !self.inner.try_write(data)? {
            self.runtime.block_on(self.inner.write(data))?;
        }
        self.meter.bytes += data.len() as u64;
        Ok(data.len())
    }

    /// The same as [`Writer::hflush`].
    fn flush(&mut self) -> io::Result<()> {
        Ok(self.hflush()?)
    }
}
