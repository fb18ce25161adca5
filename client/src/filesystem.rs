use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;

use parking_lot::Mutex;
use tusk_config::{Config, keys, user_name};
use tusk_protocol::InvalidPath;

use crate::hdfs::Hdfs;
use crate::local;
use crate::mode::{Mode, umask};
use crate::{
    Access, BlockLocation, ChecksumMode, ContentSummary, CreateOptions, Error, FileChecksum, FileStatus, FsPath,
    Reader, Result, Space, Writer,
};

/// Files on any HDFS and on the local disk. Clones share their connections.
///
/// Calls on `file:` paths go straight to the operating system, on the caller's thread.
#[derive(Clone)]
pub struct FileSystem(Arc<Shared>);

struct Shared {
    config: Config,
    user: String,
    real_user: Option<String>,
    default_root: FsPath,
    home_prefix: String,
    umask: u16,
    clusters: Mutex<HashMap<String, Hdfs>>,
}

impl FileSystem {
    /// Acts as `HADOOP_USER_NAME`, else as this account. It connects on first use.
    ///
    /// With `HADOOP_PROXY_USER` set, it acts [on behalf of](Self::on_behalf_of) that user.
    pub fn new(config: &Config) -> Result<Self> {
        let own = Self::as_user(config, &user_name())?;
        match std::env::var("HADOOP_PROXY_USER") {
            Ok(user) if !user.is_empty() => own.on_behalf_of(&user),
            _ => Ok(own),
        }
    }

    pub fn as_user(config: &Config, user: &str) -> Result<Self> {
        Self::with_identity(config, user, None)
    }

    /// A client that acts as `user`. The NameNode's `hadoop.proxyuser.*` settings must allow this one's user that.
    pub fn on_behalf_of(&self, user: &str) -> Result<Self> {
        Self::with_identity(self.config(), user, Some(self.0.real_user.as_deref().unwrap_or(self.user())))
    }

    fn with_identity(config: &Config, user: &str, real_user: Option<&str>) -> Result<Self> {
        let default_root: FsPath = (config.get(&keys::DEFAULT_FS)?.parse())
            .map_err(|_| config.invalid(&keys::DEFAULT_FS, "hdfs://HOST:PORT or file:///"))?;
        Ok(Self(Arc::new(Shared {
            config: config.clone(),
            user: user.to_owned(),
            real_user: real_user.map(str::to_owned),
            default_root: default_root.root(),
            home_prefix: config.get(&keys::HOME_PREFIX)?,
            umask: umask(config)?,
            clusters: Mutex::default(),
        })))
    }

    pub fn config(&self) -> &Config {
        &self.0.config
    }

    pub fn user(&self) -> &str {
        &self.0.user
    }

    /// Reads a URI, an absolute path on `fs.defaultFS`, or a path relative to the user's home folder there.
    pub fn resolve(&self, text: &str) -> Result<FsPath> {
        self.resolve_on(&self.0.default_root, text)
    }

    /// Like [`Self::resolve`], but a path without a scheme is local, and relative to the current folder.
    pub fn resolve_local(&self, text: &str) -> Result<FsPath> {
        self.resolve_on(&FsPath::local_root(), text)
    }

    fn resolve_on(&self, root: &FsPath, text: &str) -> Result<FsPath> {
        Ok(match FsPath::split_uri(text, Some(&self.0.default_root))? {
            Some((root, path)) => root.join(path),
            None if text.is_empty() => return Err(InvalidPath("\"\"".into()).into()),
            None if text.starts_with('/') => root.join(text),
            None if root.is_local() => local::current_dir()?.join(text),
            None => self.home(root).join(text),
        })
    }

    /// The user's home folder on the filesystem of `path`.
    pub fn home(&self, path: &FsPath) -> FsPath {
        if path.is_local() {
            return path.root().join(&std::env::home_dir().unwrap_or_default().to_string_lossy());
        }
        path.root().join(&self.0.home_prefix).join(&self.0.user)
    }

    /// The client of the HDFS that `path` is on, for what only HDFS has. A local path is an error.
    pub fn hdfs(&self, path: &FsPath) -> Result<Hdfs> {
        self.cluster(path)?.ok_or_else(|| Error::Unsupported(format!("{path} is not on an HDFS")))
    }

    fn cluster(&self, path: &FsPath) -> Result<Option<Hdfs>> {
        let Some(authority) = path.authority() else { return Ok(None) };
        let mut clusters = self.0.clusters.lock();
        if !clusters.contains_key(authority) {
            let hdfs = Hdfs::new(self.config(), authority, self.user(), self.0.real_user.as_deref())?;
            clusters.insert(authority.to_owned(), hdfs);
        }
        Ok(clusters.get(authority).cloned())
    }

    /// Whether `path` is `ancestor` or lies below it, even if the two name one NameNode in different ways.
    pub async fn is_within(&self, path: &FsPath, ancestor: &FsPath) -> Result<bool> {
        let is_below = path.starts_with(&path.root().join(ancestor.path()));
        if !is_below || path.authority() == ancestor.authority() {
            return Ok(is_below);
        }
        let (ours, theirs) = (self.namenode_sockets(path).await?, self.namenode_sockets(ancestor).await?);
        Ok(ours.iter().any(|socket| theirs.contains(socket)))
    }

    /// Whether every user may read the file: by its mode and those of the folders above it, none of which has an ACL.
    pub async fn is_public(&self, file: &FsPath) -> Result<bool> {
        let mut needed = 0o444;
        for path in std::iter::successors(Some(file.clone()), FsPath::parent) {
            let allows = |status: FileStatus| {
                status.mode & needed == needed && !status.has_acl && status.is_dir == (path != *file)
            };
            if !self.status(&path).await?.is_some_and(allows) {
                return Ok(false);
            }
            needed = 0o111;
        }
        Ok(true)
    }

    async fn namenode_sockets(&self, path: &FsPath) -> Result<Vec<SocketAddr>> {
        let mut sockets = Vec::new();
        for address in self.cluster(path)?.iter().flat_map(Hdfs::namenode_addresses) {
            // A standby whose name does not resolve is no reason to fail.
            sockets.extend(tokio::net::lookup_host(address.to_string()).await.into_iter().flatten());
        }
        Ok(sockets)
    }

    /// `None` if there is nothing at `path`.
    pub async fn status(&self, path: &FsPath) -> Result<Option<FileStatus>> {
        match self.cluster(path)? {
            Some(hdfs) => hdfs.status(path).await,
            None => local::status(path),
        }
    }

    /// The entries of a folder, by name. A file lists as itself.
    pub async fn list(&self, path: &FsPath) -> Result<Vec<FileStatus>> {
        match self.cluster(path)? {
            Some(hdfs) => Ok(hdfs.list(path, false).await?.into_iter().map(|(status, _)| status).collect()),
            None => local::list(path),
        }
    }

    /// [`Self::list`] with the blocks of each file, in as few calls as the listing alone.
    pub async fn list_located(&self, path: &FsPath) -> Result<Vec<(FileStatus, Vec<BlockLocation>)>> {
        match self.cluster(path)? {
            Some(hdfs) => hdfs.list(path, true).await,
            None => Ok(local::list(path)?.into_iter().map(local::located).collect()),
        }
    }

    pub async fn block_locations(&self, path: &FsPath) -> Result<Vec<BlockLocation>> {
        match self.cluster(path)? {
            Some(hdfs) => Ok(BlockLocation::from_proto(hdfs.blocks(path).await?)),
            None => Ok(local::located(local::status(path)?.ok_or_else(|| Error::not_found(path))?).1),
        }
    }

    pub async fn content_summary(&self, path: &FsPath) -> Result<ContentSummary> {
        match self.cluster(path)? {
            Some(hdfs) => hdfs.content_summary(path).await,
            None => local::content_summary(path),
        }
    }

    /// The size of the filesystem that `path` is on.
    pub async fn space(&self, path: &FsPath) -> Result<Space> {
        match self.cluster(path)? {
            Some(hdfs) => hdfs.space().await,
            None => local::space(path),
        }
    }

    /// Fails with [`PermissionDenied`](std::io::ErrorKind::PermissionDenied) unless the user has all of `access`.
    pub async fn check_access(&self, path: &FsPath, access: Access) -> Result<()> {
        match self.cluster(path)? {
            Some(hdfs) => hdfs.check_access(path, access).await,
            None => local::check_access(path, access),
        }
    }

    /// A checksum of the whole file, equal to Hadoop's. No data is read for it. A local file has none.
    pub async fn checksum(&self, path: &FsPath, mode: ChecksumMode) -> Result<FileChecksum> {
        self.hdfs(path)?.checksum(path, mode).await
    }

    /// Creates a folder and its missing parents. It is no error if it exists.
    pub async fn mkdirs(&self, path: &FsPath) -> Result<()> {
        self.mkdirs_with_mode(path, 0o777).await
    }

    /// The umask applies to `mode`.
    pub async fn mkdirs_with_mode(&self, path: &FsPath, mode: u16) -> Result<()> {
        match self.cluster(path)? {
            Some(hdfs) => hdfs.mkdirs(path, self.mode(mode)).await,
            None => local::mkdirs(path, self.mode(mode).masked),
        }
    }

    /// Moves a file or a folder in one step. Fails if `to` exists.
    pub async fn rename(&self, from: &FsPath, to: &FsPath) -> Result<()> {
        self.rename_with(from, to, false).await
    }

    /// Moves a file or a folder in one step, in place of a file or an empty folder at `to`.
    pub async fn rename_over(&self, from: &FsPath, to: &FsPath) -> Result<()> {
        self.rename_with(from, to, true).await
    }

    async fn rename_with(&self, from: &FsPath, to: &FsPath, overwrite: bool) -> Result<()> {
        same_filesystem(from, to)?;
        match self.cluster(from)? {
            Some(hdfs) => hdfs.rename(from, to, overwrite).await,
            None => local::rename(from, to, overwrite),
        }
    }

    /// Deletes for good, with no trash. Returns whether there was something to delete.
    pub async fn delete(&self, path: &FsPath, recursive: bool) -> Result<bool> {
        match self.cluster(path)? {
            Some(hdfs) => hdfs.delete(path, recursive).await,
            None => local::delete(path, recursive),
        }
    }

    pub async fn set_permission(&self, path: &FsPath, mode: u16) -> Result<()> {
        match self.cluster(path)? {
            Some(hdfs) => hdfs.set_permission(path, mode).await,
            None => local::set_permission(path, mode),
        }
    }

    /// `None` leaves that part as it is.
    pub async fn set_owner(&self, path: &FsPath, owner: Option<&str>, group: Option<&str>) -> Result<()> {
        match self.cluster(path)? {
            Some(hdfs) => hdfs.set_owner(path, owner, group).await,
            None => local::set_owner(path, owner, group),
        }
    }

    /// Times are milliseconds since 1970, and `None` leaves one as it is.
    pub async fn set_times(&self, path: &FsPath, modified_ms: Option<u64>, accessed_ms: Option<u64>) -> Result<()> {
        match self.cluster(path)? {
            Some(hdfs) => hdfs.set_times(path, modified_ms, accessed_ms).await,
            None => local::set_times(path, modified_ms, accessed_ms),
        }
    }

    /// Replicas are added or removed afterwards. Returns false if `path` is not a file. A local file stays as it is.
    pub async fn set_replication(&self, path: &FsPath, replication: u16) -> Result<bool> {
        match self.cluster(path)? {
            Some(hdfs) => hdfs.set_replication(path, replication).await,
            None => Ok(local::status(path)?.is_some_and(|status| !status.is_dir)),
        }
    }

    /// Cuts a file to `len` bytes. After false, it takes no writer until it [is closed](Self::is_file_closed).
    pub async fn truncate(&self, path: &FsPath, len: u64) -> Result<bool> {
        match self.cluster(path)? {
            Some(hdfs) => hdfs.truncate(path, len).await,
            None => local::truncate(path, len).map(|()| true),
        }
    }

    /// Moves the blocks of `sources` to the end of `target`, and deletes them. All must be in one folder of an HDFS.
    pub async fn concat(&self, target: &FsPath, sources: &[FsPath]) -> Result<()> {
        sources.iter().try_for_each(|source| same_filesystem(source, target))?;
        self.hdfs(target)?.concat(target, sources).await
    }

    /// Takes a file from its writer and starts to close it. Returns whether it is closed already.
    pub async fn recover_lease(&self, path: &FsPath) -> Result<bool> {
        self.hdfs(path)?.recover_lease(path).await
    }

    pub async fn is_file_closed(&self, path: &FsPath) -> Result<bool> {
        self.hdfs(path)?.is_file_closed(path).await
    }

    pub async fn open(&self, path: &FsPath) -> Result<Reader> {
        match self.cluster(path)? {
            Some(hdfs) => hdfs.open(path).await.map(Reader::from),
            None => local::Reader::open(path).map(Reader::from),
        }
    }

    /// Creates a file and its missing parents.
    pub async fn create(&self, path: &FsPath, options: &CreateOptions) -> Result<Writer> {
        let mode = self.mode(options.mode.unwrap_or(0o666));
        match self.cluster(path)? {
            Some(hdfs) => match hdfs.create(path, options, mode).await {
                // Apache's way to say that a client cannot encrypt.
                Err(error) if error.is("org.apache.hadoop.hdfs.UnknownCryptoProtocolVersionException") => {
                    Err(Error::encrypted(path))
                }
                writer => writer.map(Writer::from),
            },
            None => {
                if let Some(parent) = path.parent().filter(|_| !options.needs_parent) {
                    self.mkdirs(&parent).await?;
                }
                local::Writer::create(path, options.overwrite, mode.masked).map(Writer::from)
            }
        }
    }

    /// Opens a file to write on from its end.
    pub async fn append(&self, path: &FsPath) -> Result<Writer> {
        match self.cluster(path)? {
            Some(hdfs) => hdfs.append_to(path, false).await,
            None => local::Writer::append(path).map(Writer::from),
        }
    }

    /// The whole content of a file.
    pub async fn read(&self, path: &FsPath) -> Result<Vec<u8>> {
        let reader = self.open(path).await?;
        let mut content = vec![0; reader.len() as usize];
        let count = reader.read_at(0, &mut content).await?;
        content.truncate(count);
        Ok(content)
    }

    /// Writes a whole file, in place of any that is there.
    pub async fn write(&self, path: &FsPath, content: &[u8]) -> Result<()> {
        let mut writer = self.create(path, &CreateOptions { overwrite: true, ..CreateOptions::default() }).await?;
        writer.write(content).await?;
        writer.close().await
    }

    fn mode(&self, unmasked: u16) -> Mode {
        Mode { masked: unmasked & !self.0.umask, unmasked }
    }
}

fn same_filesystem(source: &FsPath, target: &FsPath) -> Result<()> {
    let other = || Error::Unsupported(format!("`{source}': Does not match target filesystem"));
    (source.authority() == target.authority()).then_some(()).ok_or_else(other)
}
