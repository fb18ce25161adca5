use std::io;
use std::path::PathBuf;

use tusk_config::ConfigError;

/// Why a NameNode cannot start or go on. Calls fail with a [`Refusal`](crate::refusal::Refusal) instead.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Daemon(#[from] tusk_daemon::Error),
    /// [`Disk`](tusk_daemon::Disk) puts the path in the message.
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("{} holds no filesystem\nhint: create one with `tusk format`, or check dfs.namenode.name.dir", .0.display())]
    NotFormatted(PathBuf),
    #[error("{} already holds a filesystem, and was left untouched\nhint: to start afresh, move it away", .0.display())]
    AlreadyFormatted(PathBuf),
    #[error(
        "the NameNode's metadata is damaged, and was left untouched: {0}\n\
         hint: add a sound copy to dfs.namenode.name.dir, or restore a backup into empty folders"
    )]
    Damaged(String),
    #[error(
        "{name}, at {address}, holds a filesystem that this NameNode's folders are not part of, or has another secret\n\
         hint: `tusk format` is for one member only; to join {name}, move this one's name folders away and copy its secret"
    )]
    Rival { name: String, address: String },
    #[error("the NameNode has stopped, since its EditLog failed: {0}\nhint: see to the disk, then start it again")]
    LogFailed(String),
}
