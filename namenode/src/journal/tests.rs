use futures_util::future::try_join_all;
use openraft::StorageError;
use openraft::testing::log::{StoreBuilder, Suite};
use tempfile::TempDir;
use tusk_config::Config;
use tusk_daemon::{Disk, Secret};

use super::*;
use crate::namespace::tests::{edit, mkdirs, records};
use crate::storage;

fn formatted() -> (TempDir, Settings) {
    let (dir, mut config) = (tempfile::tempdir().unwrap(), Config::new());
    config.set("hadoop.tmp.dir", dir.path().display());
    storage::format(&config, &Disk::default()).unwrap();
    (dir, Settings::load(&config).unwrap())
}

/// Builds stores as a member has them before it joins a group: with no image and no entry.
struct Blank;

impl StoreBuilder<Types, LogStore, Machine, TempDir> for Blank {
    async fn build(&self) -> Result<(TempDir, LogStore, Machine), StorageError<Types>> {
        let (dir, settings) = formatted();
        let Recovered { folders, image, log, .. } = storage::recover(&Disk::default(), &settings.name_dirs).unwrap();
        let shared = Arc::new(Shared::new(image.namespace, &settings));
        let checkpoints = Checkpoints::new(folders.clone(), image.identity, ImageMeta::default(), None, shared);
        let (store, _) = LogStore::start(log, folders, checkpoints.clone(), None, None, None).unwrap();
        Ok((dir, store, Machine::new(checkpoints)))
    }
}

#[tokio::test]
async fn the_raft_librarys_own_suite_passes() {
    Suite::test_all(Blank).await.unwrap();
}

#[tokio::test]
async fn concurrent_edits_share_syncs_and_replay_from_several_segments() {
    let (dir, settings) = formatted();
    let secret = Secret::load(&Config::from_iter([("hadoop.tmp.dir", dir.path().display())])).unwrap();
    let start = async |disk| {
        let recovered = storage::recover(&disk, &settings.name_dirs).unwrap();
        let (journal, shared) = Journal::start(recovered, &settings, Arc::new(RpcLink::new(&secret))).await.unwrap();
        journal.elected().await;
        (journal, shared)
    };
    let (recorder, disk) = tusk_daemon::disk::Recorder::start(dir.path()).unwrap();
    let (journal, shared) = start(disk).await;
    let long = format!("/{}", "n".repeat(250)).repeat(4);
    for round in 0..10 {
        let edits = (0..1000).map(|number| journal.propose(edit(mkdirs(&format!("{long}/{round}-{number}"), 0o755))));
        try_join_all(edits).await.unwrap();
        if round == 2 {
            journal.checkpoint().await.unwrap();
        }
    }
    journal.stop().await.unwrap();
    assert!(recorder.steps() < 10_000, "an edit that is synced alone takes three steps");

    let (journal, replayed) = start(Disk::default()).await;
    assert_eq!(journal.unsaved().0, 7000);
    assert!(records(&replayed.read().namespace) == records(&shared.read().namespace));
}
