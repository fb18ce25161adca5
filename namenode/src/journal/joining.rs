//! What a NameNode does about its group before it has a running log.

use std::io::{self, ErrorKind};
use std::time::Duration;

use futures_util::future::join_all;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep};
use tusk_daemon::Disk;

use super::Link;
use super::messages::{Request, Standing, decode};
use super::peers::{ask, fetch_image};
use crate::Error;
use crate::settings::{Group, Settings};
use crate::storage::{self, Folders, Seat};

/// Members that are started together find their leader sooner than this.
const QUIET_WAIT: Duration = Duration::from_secs(3);

async fn probe_others<'g>(link: &dyn Link, group: &'g Group) -> Vec<(&'g Seat, io::Result<Standing>)> {
    let probe = async |seat: &Seat| decode(&ask(link, &seat.address, Request::Probe, group.lease).await?);
    group.others.iter().zip(join_all(Vec::from_iter(group.others.iter().map(probe))).await).collect()
}

/// Keeps a NameNode that would lead by itself from doing so beside a group that has gone on without it.
pub async fn refuse_rivals(link: &dyn Link, group: &Group, group_id: &str) -> Result<(), Error> {
    for (seat, answer) in probe_others(link, group).await {
        let is_rival = match answer {
            Ok(standing) => standing.group_id != group_id || standing.has_several_voters,
            Err(error) => error.kind() == ErrorKind::PermissionDenied,
        };
        if is_rival {
            return Err(Error::Rival { name: seat.name.clone(), address: seat.address.clone() });
        }
    }
    Ok(())
}

/// Waits for a leader, and makes a new member from its image. `cause` is why the folders cannot be used as they are.
pub async fn join(link: &dyn Link, settings: &Settings, disk: &Disk, cause: &Error) -> Result<(), Error> {
    let (roots, started, mut has_complained) = (settings.name_dirs.clone(), Instant::now(), false);
    let folders = Folders::new(disk, &roots);
    let filesystem_id = storage::filesystem_id(&roots);
    loop {
        let mut problems = Vec::new();
        for (seat, answer) in probe_others(link, &settings.group).await {
            let fetch = async {
                let standing = answer?;
                if filesystem_id.as_ref().is_some_and(|own| *own != standing.filesystem_id) {
                    return Err(io::Error::other("it has another filesystem"));
                }
                let index = standing.newest_image.filter(|_| standing.leads);
                let index = index.ok_or_else(|| io::Error::other("it does not lead"))?;
                fetch_image(link, &seat.address, index, disk, &folders.incoming_image()).await
            };
            match fetch.await {
                Ok(()) => {
                    let (disk, is_damaged) = (disk.clone(), matches!(cause, Error::Damaged(_)));
                    let adopt = move || storage::adopt_incoming_image(&disk, &roots, is_damaged);
                    return spawn_blocking(adopt).await.map_err(io::Error::from)?;
                }
                Err(error) => problems.push(format!("{} at {}: {error}", seat.name, seat.address)),
            }
        }
        if started.elapsed() > QUIET_WAIT && !std::mem::replace(&mut has_complained, true) {
            let problems = problems.join("; ");
            tracing::warn!("waiting for a leader to copy the filesystem from ({problems}), since {cause}");
        }
        sleep(settings.group.beat() / 4).await;
    }
}
