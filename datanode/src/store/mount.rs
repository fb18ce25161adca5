//! Brings volumes into the store, at a start and after a failure, and takes them out.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};

use tusk_daemon::{Disk, Identity, StorageDir};
use tusk_protocol::proto::tusk::IdentifyReply;
use tusk_protocol::random_uuid;

use super::{ROLE, Replica, Store, Volume, files, scan};
use crate::Error;
use crate::settings::Settings;

/// The identity of the volumes that have one. Those that cannot be read are left for [`Store::open`] to take out.
pub fn identity(settings: &Settings) -> Result<Option<(Identity, &Path)>, Error> {
    let mut known: Option<(Identity, &Path)> = None;
    // On threads of their own, since a disk may hang.
    let inspections = Vec::from_iter(settings.data_dirs.iter().cloned().map(|dir| {
        let (done, inspection) = mpsc::channel();
        std::thread::spawn(move || done.send(StorageDir::inspect(&dir, ROLE)).is_ok());
        inspection
    }));
    for (dir, inspection) in settings.data_dirs.iter().zip(inspections) {
        match (inspection.recv_timeout(settings.disk_check_timeout).unwrap_or(Ok(None)), &known) {
            (Err(error @ tusk_daemon::Error::ForeignStorage { .. }), _) => return Err(error.into()),
            (Ok(Some(found)), Some((first, _))) if found != *first => {
                let [found, expected] = [&found, first].map(|it| format!("DataNode {}", it.node_uuid));
                return Err(Error::OtherOwner { dir: dir.clone(), found, expected });
            }
            (Ok(Some(found)), None) => known = Some((found, dir)),
            _ => {}
        }
    }
    Ok(known)
}

impl Store {
    /// Locks and scans the volumes, formatting those that are new. One that fails takes only itself out.
    pub fn open(disk: &Disk, settings: Arc<Settings>, filesystem: IdentifyReply) -> Result<Arc<Self>, Error> {
        let IdentifyReply { filesystem_id, block_pool_id, .. } = filesystem;
        let identity = match identity(&settings)? {
            Some((found, dir)) if found.filesystem_id != filesystem_id => {
                let [found, expected] = [found.filesystem_id, filesystem_id].map(|id| format!("filesystem {id}"));
                return Err(Error::OtherOwner { dir: dir.into(), found, expected });
            }
            Some((found, _)) => found,
            None => Identity { role: ROLE.into(), filesystem_id, block_pool_id, node_uuid: random_uuid() },
        };
        let volume = |dir: &PathBuf| Arc::new(Volume::new(disk, dir, &identity.block_pool_id, settings.reserved_bytes));
        let volumes = settings.data_dirs.iter().map(volume).collect();
        let (next_volume, state, changed) = Default::default();
        let store = Arc::new(Self { identity, settings, volumes, next_volume, state, changed });

        let mut failures = Vec::new();
        for outcome in store.mount_all() {
            match outcome {
                Err(error @ tusk_daemon::Error::Locked(_)) => return Err(error.into()),
                Err(error) => failures.push(error.to_string()),
                Ok(()) => {}
            }
        }
        if failures.len() == store.volumes.len() {
            return Err(Error::NoVolume(failures.join("; ")));
        }
        failures.iter().for_each(|error| tracing::warn!(error, "starting without a volume"));
        Ok(store)
    }

    /// One thread each, and no longer than a check may take, so that a volume that hangs keeps no other from starting.
    fn mount_all(self: &Arc<Self>) -> Vec<Result<(), tusk_daemon::Error>> {
        let mounts = Vec::from_iter(self.volumes.iter().map(|volume| {
            let (store, volume, (done, outcome)) = (self.clone(), volume.clone(), mpsc::channel());
            std::thread::spawn(move || {
                let outcome = store.mount(&volume, true);
                drop((store, volume));
                done.send(outcome)
            });
            outcome
        }));
        let wait = |(volume, outcome): (&Arc<Volume>, mpsc::Receiver<_>)| loop {
            // A scan of many replicas may take long, so only one that has stopped moving is given up on.
            let progress = volume.scanned_folders();
            match outcome.recv_timeout(self.settings.disk_check_timeout) {
                Ok(outcome) => break outcome,
                Err(_) if volume.scanned_folders() != progress => {}
                Err(_) => break Err(io::Error::other(format!("{} hangs", volume.dir().display())).into()),
            }
        };
        self.volumes.iter().zip(mounts).map(wait).collect()
    }

    /// Brings a volume in, with its replicas. `may_format` is false for one that may merely not be mounted.
    pub fn mount(&self, volume: &Arc<Volume>, may_format: bool) -> Result<(), tusk_daemon::Error> {
        let Some(_mounting) = volume.begin_mount() else { return Ok(()) };
        volume.prepare(&self.identity, may_format)?;
        let found = scan::replicas(volume)?;
        let mut state = self.state.lock();
        for replica in found {
            let old = state.replicas.get(&replica.block.id).cloned();
            if state.claims.contains_key(&replica.block.id) || old.as_ref().is_some_and(|old| !replica.outranks(old)) {
                state.twins.push(replica);
            } else {
                state.twins.extend(old);
                state.put(replica);
            }
        }
        volume.set_up(true);
        Ok(())
    }

    /// Forgets a volume's replicas, stops their writers, and tells the NameNode. No file is touched.
    pub fn unmount(&self, volume: &Arc<Volume>) {
        let mut state = self.state.lock();
        volume.set_up(false);
        for id in state.ids_on(volume) {
            state.interrupt(id);
            state.remove(id);
        }
        state.twins.retain(|twin| !Arc::ptr_eq(&twin.volume, volume));
    }

    /// Leaves one replica of each block that has a twin on this volume. One goes only once the other was read whole.
    pub fn settle_twins(self: &Arc<Self>, volume: &Arc<Volume>) {
        let is_here = |twin: &mut Replica| Arc::ptr_eq(&twin.volume, volume);
        let twins = Vec::from_iter(self.state.lock().twins.extract_if(.., is_here));
        for twin in twins {
            let left = self.settle_twin(twin).filter(|twin| twin.volume.is_up());
            self.state.lock().twins.extend(left);
        }
    }

    /// Returns the twin that is still to be settled, if one is.
    fn settle_twin(self: &Arc<Self>, twin: Replica) -> Option<Replica> {
        let id = twin.block.id;
        let verified = self.view(id).ok().filter(|view| view.replica.is_finalized() && view.verify().is_ok());
        let Some(claim) = self.try_claim(id) else { return Some(twin) };
        match self.replica(id).ok() {
            // A copy has taken the twin's place, and maybe its very files.
            Some(current) if Arc::ptr_eq(&current.volume, &twin.volume) => None,
            current if current.as_ref().is_none_or(|current| twin.outranks(current)) => {
                claim.publish(twin);
                current
            }
            _ if verified.is_some_and(|view| view.is_current()) => {
                files::remove(&twin.volume.disk, &twin.paths()).is_err().then_some(twin)
            }
            _ => Some(twin),
        }
    }
}

impl Replica {
    fn outranks(&self, other: &Self) -> bool {
        let rank = |it: &Self| (it.block.gen_stamp, !it.is_corrupt, it.block.len_bytes, it.is_finalized());
        rank(self) > rank(other)
    }
}
