//! The `file:` side of [`FileSystem`](crate::FileSystem).

use std::collections::HashMap;
use std::fs::{self, DirBuilder, File, FileTimes, Metadata, OpenOptions, Permissions};
use std::io::{self, BufRead, BufReader, BufWriter, ErrorKind, Seek, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use nix::unistd::{Group, User};
use parking_lot::Mutex;

use crate::{Access, BlockLocation, ContentSummary, Error, FileStatus, FsPath, Result, Space};

/// What Hadoop reports for local files, and so the size of a local job's splits.
const BLOCK_BYTES: u64 = 32 << 20;
const BUFFER_BYTES: usize = 256 << 10;

pub fn current_dir() -> Result<FsPath> {
    let root = FsPath::local_root();
    let dir = std::env::current_dir().map_err(Error::at(&root))?;
    Ok(root.join(utf8(dir.as_os_str()).map_err(Error::at(&root))?))
}

fn utf8(name: &std::ffi::OsStr) -> io::Result<&str> {
    name.to_str().ok_or_else(|| io::Error::new(ErrorKind::InvalidFilename, format!("the name {name:?} is not UTF-8")))
}

pub fn status(path: &FsPath) -> Result<Option<FileStatus>> {
    match fs::metadata(path) {
        Ok(metadata) => Ok(Some(describe(path.clone(), &metadata))),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(Error::at(path)(error)),
    }
}

fn describe(path: FsPath, metadata: &Metadata) -> FileStatus {
    // A look-up reads the account files anew, which would be most of the cost of a listing.
    static NAMES: LazyLock<Mutex<HashMap<[u32; 2], [String; 2]>>> = LazyLock::new(Mutex::default);
    let (uid, gid) = (metadata.uid(), metadata.gid());
    let look_up = || {
        let owner = User::from_uid(uid.into()).ok().flatten().map_or_else(|| uid.to_string(), |user| user.name);
        [owner, Group::from_gid(gid.into()).ok().flatten().map_or_else(|| gid.to_string(), |group| group.name)]
    };
    let [owner, group] = NAMES.lock().entry([uid, gid]).or_insert_with(look_up).clone();
    let millis = |time: io::Result<SystemTime>| Some(time.ok()?.duration_since(UNIX_EPOCH).ok()?.as_millis() as u64);
    FileStatus {
        path,
        is_dir: metadata.is_dir(),
        len: metadata.len(),
        replication: 1,
        block_size: BLOCK_BYTES,
        modified_ms: millis(metadata.modified()).unwrap_or(0),
        accessed_ms: millis(metadata.accessed()).unwrap_or(0),
        mode: (metadata.mode() & 0o1777) as u16,
        owner,
        group,
        has_acl: false,
        id: metadata.ino(),
        storage_policy_id: None,
    }
}

pub fn list(path: &FsPath) -> Result<Vec<FileStatus>> {
    let top = status(path)?.ok_or_else(|| Error::not_found(path))?;
    if !top.is_dir {
        return Ok(vec![top]);
    }
    let mut entries = Vec::new();
    for entry in fs::read_dir(path).map_err(Error::at(path))? {
        let entry = entry.map_err(Error::at(path))?;
        let child = path.join(utf8(&entry.file_name()).map_err(Error::at(path))?);
        // A link that leads nowhere lists as itself, so that reading it fails and it is not left out in silence.
        entries.extend(status(&child)?.or_else(|| Some(describe(child, &entry.metadata().ok()?))));
    }
    entries.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(entries)
}

pub fn located(status: FileStatus) -> (FileStatus, Vec<BlockLocation>) {
    let len = if status.is_dir { 0 } else { status.len };
    let block = |offset| BlockLocation { offset, len: BLOCK_BYTES.min(len - offset), replicas: Vec::new() };
    (status, (0..len).step_by(BLOCK_BYTES as usize).map(block).collect())
}

pub fn content_summary(path: &FsPath) -> Result<ContentSummary> {
    let mut summary = ContentSummary::default();
    let mut pending = vec![status(path)?.ok_or_else(|| Error::not_found(path))?];
    while let Some(entry) = pending.pop() {
        if entry.is_dir {
            summary.folders += 1;
            pending.extend(list(&entry.path)?);
        } else {
            summary.files += 1;
            summary.len += entry.len;
        }
    }
    Ok(ContentSummary { space_consumed: summary.len, ..summary })
}

pub fn space(path: &FsPath) -> Result<Space> {
    let disk = rustix::fs::statvfs(path.path()).map_err(|errno| Error::at(path)(errno.into()))?;
    let [capacity, free, remaining] = [disk.f_blocks, disk.f_bfree, disk.f_bavail].map(|blocks| blocks * disk.f_frsize);
    Ok(Space { capacity, used: capacity - free, remaining })
}

pub fn check_access(path: &FsPath, access: Access) -> Result<()> {
    let access = rustix::fs::Access::from_bits_truncate(access.bits().into());
    rustix::fs::access(path.path(), access).map_err(|errno| Error::at(path)(errno.into()))
}

pub fn truncate(path: &FsPath, len: u64) -> Result<()> {
    let cut = |file: File| match file.metadata()?.len() {
        old_len if old_len < len => Err(io::Error::new(ErrorKind::InvalidInput, "Cannot truncate to a larger size")),
        _ => file.set_len(len),
    };
    OpenOptions::new().write(true).open(path).and_then(cut).map_err(Error::at(path))
}

pub fn mkdirs(path: &FsPath, mode: u16) -> Result<()> {
    DirBuilder::new().recursive(true).mode(mode.into()).create(path).map_err(Error::at(path))
}

pub fn rename(from: &FsPath, to: &FsPath, overwrite: bool) -> Result<()> {
    if !overwrite && fs::symlink_metadata(to).is_ok() {
        return Err(Error::at(to)(io::Error::new(ErrorKind::AlreadyExists, "File exists")));
    }
    fs::rename(from, to).map_err(Error::at(from))
}

pub fn delete(path: &FsPath, recursive: bool) -> Result<bool> {
    let outcome = fs::symlink_metadata(path).and_then(|metadata| match (metadata.is_dir(), recursive) {
        (false, _) => fs::remove_file(path),
        (true, false) => fs::remove_dir(path),
        (true, true) => fs::remove_dir_all(path),
    });
    match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        outcome => outcome.map(|()| true).map_err(Error::at(path)),
    }
}

pub fn set_permission(path: &FsPath, mode: u16) -> Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode.into())).map_err(Error::at(path))
}

pub fn set_owner(path: &FsPath, owner: Option<&str>, group: Option<&str>) -> Result<()> {
    let unknown = |name| io::Error::new(ErrorKind::InvalidInput, format!("there is no user or group {name:?} here"));
    let change = || {
        let uid = owner.map(|name| User::from_name(name)?.map(|user| user.uid.as_raw()).ok_or_else(|| unknown(name)));
        let gid =
            group.map(|name| Group::from_name(name)?.map(|group| group.gid.as_raw()).ok_or_else(|| unknown(name)));
        std::os::unix::fs::chown(path, uid.transpose()?, gid.transpose()?)
    };
    change().map_err(Error::at(path))
}

pub fn set_times(path: &FsPath, modified_ms: Option<u64>, accessed_ms: Option<u64>) -> Result<()> {
    let time = |millis| UNIX_EPOCH + Duration::from_millis(millis);
    let times = modified_ms.map(time).into_iter().fold(FileTimes::new(), FileTimes::set_modified);
    let times = accessed_ms.map(time).into_iter().fold(times, FileTimes::set_accessed);
    File::open(path).and_then(|file| file.set_times(times)).map_err(Error::at(path))
}

pub struct Reader {
    path: FsPath,
    file: BufReader<File>,
    pub len: u64,
    pub position: u64,
}

impl Reader {
    pub fn open(path: &FsPath) -> Result<Self> {
        let file = File::open(path).map_err(Error::at(path))?;
        let len = file.metadata().map_err(Error::at(path))?.len();
        // Many small files may be open at once. A pipe gives no length.
        let buffer_bytes = if len == 0 { BUFFER_BYTES } else { len.min(BUFFER_BYTES as u64) as usize };
        Ok(Self { path: path.clone(), file: BufReader::with_capacity(buffer_bytes, file), len, position: 0 })
    }

    pub fn buffer(&self) -> &[u8] {
        self.file.buffer()
    }

    pub fn fill(&mut self) -> Result<()> {
        self.file.fill_buf().map(drop).map_err(Error::at(&self.path))
    }

    pub fn consume(&mut self, count: usize) {
        self.file.consume(count);
        self.position += count as u64;
    }

    pub fn seek(&mut self, position: u64) -> Result<()> {
        self.position = self.file.seek(io::SeekFrom::Start(position)).map_err(Error::at(&self.path))?;
        Ok(())
    }

    pub fn read_at(&self, offset: u64, out: &mut [u8]) -> Result<usize> {
        let count = out.len().min(self.len.saturating_sub(offset) as usize);
        self.file.get_ref().read_exact_at(&mut out[..count], offset).map_err(Error::at(&self.path))?;
        Ok(count)
    }
}

pub struct Writer {
    path: FsPath,
    file: BufWriter<File>,
    pub position: u64,
}

impl Writer {
    pub fn create(path: &FsPath, overwrite: bool, mode: u16) -> Result<Self> {
        Self::open(
            path,
            OpenOptions::new().write(true).create(true).truncate(true).create_new(!overwrite).mode(mode.into()),
        )
    }

    pub fn append(path: &FsPath) -> Result<Self> {
        Self::open(path, OpenOptions::new().append(true))
    }

    fn open(path: &FsPath, options: &OpenOptions) -> Result<Self> {
        let file = options.open(path).map_err(Error::at(path))?;
        let position = file.metadata().map_err(Error::at(path))?.len();
        Ok(Self { path: path.clone(), file: BufWriter::with_capacity(64 << 10, file), position })
    }

    pub fn write(&mut self, data: &[u8]) -> Result<()> {
        self.position += data.len() as u64;
        self.file.write_all(data).map_err(Error::at(&self.path))
    }

    pub fn flush(&mut self, sync: bool) -> Result<()> {
        let flushed = self.file.flush().and_then(|()| if sync { self.file.get_ref().sync_data() } else { Ok(()) });
        flushed.map_err(Error::at(&self.path))
    }
}
