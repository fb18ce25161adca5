//! Making a NameNode's folders: for a new filesystem, from a backup, or for a new member of a group.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tusk_config::{Config, account_name};
use tusk_daemon::{CancellationToken, Disk, Identity, Secret, StorageDir, now_millis};
use tusk_protocol::net::malformed;
use tusk_protocol::{random_bytes, random_uuid};

use super::folders::{ROLE, first_in_use};
use super::recover::replay;
use super::{Folders, Image, ImageMeta, Members, Position, SegmentId, read_image, seal};
use crate::namespace::{Generated, Namespace};
use crate::settings::name_dirs;
use crate::{Error, keys};

/// Creates an empty filesystem, and the cluster's secret if there is none. It never overwrites a filesystem.
pub fn format(config: &Config, disk: &Disk) -> Result<(), Error> {
    format_with(
        config,
        disk,
        Namespace::new(&account_name(), &config.get(&keys::SUPERGROUP)?, SystemTime::now().into()),
    )
}

/// Like [`format`], but with files, whose replicas a benchmark's DataNodes then claim to have.
pub fn format_generated(config: &Config, disk: &Disk, files: Generated) -> Result<(), Error> {
    format_with(
        config,
        disk,
        files.namespace((SystemTime::now() - Duration::from_hours(24)).into()).map_err(malformed)?,
    )
}

fn format_with(config: &Config, disk: &Disk, namespace: Namespace) -> Result<(), Error> {
    let filesystem_id = random_uuid();
    let block_pool_id = format!("BP-{}", &filesystem_id[..8]);
    let identity = Identity { role: ROLE.into(), filesystem_id, block_pool_id, node_uuid: String::new() };
    let meta = ImageMeta { applied: Some(Position::default()), ..ImageMeta::default() };
    found(config, disk, Image { identity, meta, namespace })
}

/// Like [`format`], but makes the filesystem that an image holds, or the name folder of a member that has stopped.
pub fn restore(config: &Config, disk: &Disk, backup: &Path) -> Result<(), Error> {
    check_unused(&name_dirs(config)?)?;
    found(config, disk, if backup.is_dir() { replay(disk, backup)? } else { read_image(disk, backup)? })
}

/// Starts a group of one. Its id is new, so that the members of any earlier group are strangers to it.
fn found(config: &Config, disk: &Disk, mut image: Image) -> Result<(), Error> {
    let roots = name_dirs(config)?;
    image.identity.node_uuid = random_uuid();
    (image.meta.members, image.meta.members_since) = (Members::founder_alone(), image.meta.applied);
    check_unused(&roots)?;
    let locks = lock(disk, &roots)?;
    check_unused(&roots)?;
    Secret::load_or_create(config, disk)?;
    install(&Folders::new(disk, &roots), &locks, &image, Members::FOUNDER)
}

/// Makes a new member of the group whose image has been fetched. Damaged files are moved aside, never deleted.
pub fn adopt_incoming_image(disk: &Disk, roots: &[PathBuf], is_damaged: bool) -> Result<(), Error> {
    let (folders, locks) = (Folders::new(disk, roots), lock(disk, roots)?);
    let image = read_image(disk, &folders.incoming_image())?;
    for dir in locks.iter().filter(|_| is_damaged) {
        let aside = dir.path().join(format!("damaged-{}", now_millis()));
        tracing::warn!("repairing from the leader; the damaged files stay in {}", aside.display());
        disk.rename(&dir.current(), &aside)?;
        disk.create_dir_all(&dir.current())?;
    }
    check_unused(roots)?;
    folders.remove_incoming_image();
    install(&folders, &locks, &image, u64::from_le_bytes(random_bytes()))
}

/// The filesystem that the folders say they are part of.
pub fn filesystem_id(roots: &[PathBuf]) -> Option<String> {
    roots.iter().find_map(|root| Some(StorageDir::inspect(root, ROLE).ok()??.filesystem_id))
}

fn check_unused(roots: &[PathBuf]) -> Result<(), Error> {
    first_in_use(roots)?.map_or(Ok(()), |root| Err(Error::AlreadyFormatted(root.clone())))
}

fn lock(disk: &Disk, roots: &[PathBuf]) -> Result<Vec<StorageDir>, tusk_daemon::Error> {
    roots.iter().map(|root| StorageDir::lock(disk, root)).collect()
}

fn install(folders: &Folders, locks: &[StorageDir], image: &Image, member: u64) -> Result<(), Error> {
    let (disk, segment) = (&folders.disk, SegmentId { number: 0, first_index: image.meta.index() + 1 });
    folders.remove_where(|name| SegmentId::from_file_name(name).is_some() || name == seal::FILE_NAME);
    let opening = segment.opening(member, None);
    folders.dirs.iter().try_for_each(|dir| disk.replace(&dir.join(segment.file_name()), &opening))?;
    // From here on the filesystem exists, and a start would finish what a crash left undone.
    image.write(folders, &CancellationToken::new())?;
    Ok(locks.iter().try_for_each(|dir| dir.write_identity(disk, &image.identity))?)
}
