use std::io::{self, ErrorKind};

use tusk_config::{ConfigError, HostPort};
use tusk_protocol::{Block, InvalidPath, RemoteError, class};

use crate::FsPath;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Match on [`Error::kind`] to treat `hdfs:` and `file:` paths alike.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    InvalidPath(#[from] InvalidPath),
    #[error("Illegal file pattern: {0}")]
    InvalidPattern(String),
    #[error("{0}")]
    InvalidArgument(String),
    #[error("{0}")]
    Unsupported(String),
    #[error(
        "cannot reach the namenode at {address}: {}\nhint: start one with `tusk up`, or check fs.defaultFS",
        describe(source)
    )]
    Unreachable { address: HostPort, source: io::Error },
    /// The NameNode refused the call.
    #[error(transparent)]
    Remote(#[from] RemoteError),
    #[error("`{path}': {}", describe(source))]
    Io { path: FsPath, source: io::Error },
    #[error("Could not obtain block: {block} file={}: {causes}", path.path())]
    MissingBlock { path: FsPath, block: Block, causes: String },
    #[error("cannot write {}: too few DataNodes of its last block work: {causes}", path.path())]
    Pipeline { path: FsPath, causes: String },
}

impl Error {
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Config(_) | Self::InvalidPath(_) | Self::InvalidPattern(_) | Self::InvalidArgument(_) => {
                ErrorKind::InvalidInput
            }
            Self::Unsupported(_) => ErrorKind::Unsupported,
            Self::Unreachable { .. } => ErrorKind::NotConnected,
            Self::Io { source, .. } => source.kind(),
            Self::MissingBlock { .. } | Self::Pipeline { .. } => ErrorKind::Other,
            Self::Remote(error) => match &*error.class {
                class::FILE_NOT_FOUND => ErrorKind::NotFound,
                class::FILE_ALREADY_EXISTS => ErrorKind::AlreadyExists,
                class::ACCESS_CONTROL => ErrorKind::PermissionDenied,
                class::NOT_EMPTY_DIRECTORY => ErrorKind::DirectoryNotEmpty,
                class::PARENT_NOT_DIRECTORY => ErrorKind::NotADirectory,
                class::INVALID_PATH | class::ILLEGAL_ARGUMENT => ErrorKind::InvalidInput,
                class::ALREADY_BEING_CREATED | class::RECOVERY_IN_PROGRESS => ErrorKind::ResourceBusy,
                class::SAFE_MODE => ErrorKind::ReadOnlyFilesystem,
                class::UNSUPPORTED | class::NO_SUCH_METHOD => ErrorKind::Unsupported,
                other if other.ends_with("QuotaExceededException") => ErrorKind::QuotaExceeded,
                _ => ErrorKind::Other,
            },
        }
    }

    /// Whether the NameNode answered with an error of this Java [`class`].
    pub fn is(&self, class: &str) -> bool {
        matches!(self, Self::Remote(error) if error.is(class))
    }

    pub(crate) fn at(path: &FsPath) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.clone(), source }
    }

    pub(crate) fn encrypted(path: &FsPath) -> Self {
        Self::Unsupported(format!("{path} is in an encryption zone, which tusk's client does not support"))
    }

    pub fn not_found(path: &FsPath) -> Self {
        Self::at(path)(io::Error::new(ErrorKind::NotFound, "No such file or directory"))
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::new(error.kind(), error)
    }
}

/// The system's words for an error, without the number that Rust adds.
pub(crate) fn describe(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or_default().to_owned()
}
