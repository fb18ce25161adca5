//! What a NameNode does about its group until it is a part of it.

use std::io::{self, ErrorKind};
use std::time::Duration;

use futures_util::future::join_all;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep};
use tusk_daemon::Disk;

use super::messages::{Request, Standing, decode};
use super::peers::{ask, fetch_image};
use super::{Journal, Link};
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

impl Journal {
    /// Completes if this member leads by itself, and finds that its group was only away when it started.
    pub async fn rivalled(&self) -> Error {
        let (started, mut has_complained) = (Instant::now(), false);
        while self.is_alone() && !self.group.others.is_empty() {
            for (seat, answer) in probe_others(&*self.peers.link, &self.group).await {
                // A leftover of an earlier group is no reason to stop, unless it leads.
                let is_rival = match answer {
                    Ok(it) => it.leads || it.group_id == self.peers.group_id && it.has_several_voters,
                    Err(error) => error.kind() == ErrorKind::PermissionDenied,
                };
                if is_rival && self.is_alone() {
                    return Error::Rival { name: seat.name.clone(), address: seat.address.clone() };
                }
            }
            if started.elapsed() > 10 * QUIET_WAIT && !std::mem::replace(&mut has_complained, true) {
                tracing::warn!(
                    "until two more NameNodes have joined, edits are acknowledged on this one's disks alone"
                );
            }
            sleep(self.group.beat()).await;
        }
        std::future::pending().await
    }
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
                fetch_image(link, &seat.address, index, disk, &folders.incoming_image()).await?;
                let folders = folders.clone();
                spawn_blocking(move || folders.verify_incoming_image()).await?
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
