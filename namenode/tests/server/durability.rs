use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::{StreamExt, stream};
use tusk_daemon::Disk;
use tusk_daemon::disk::{Loss, Op, Recorder, Watcher};
use tusk_namenode::Error;

use crate::harness::*;

const TWO_FOLDERS: (&str, &str) = ("dfs.namenode.name.dir", "${hadoop.tmp.dir}/a,${hadoop.tmp.dir}/b");

/// Long enough for its edit to span sectors.
fn folder(number: usize) -> String {
    format!("/{number}/{0}/{0}/{0}", "n".repeat(250))
}

/// Formats, edits, checkpoints and restarts, then cuts the power after each step of that.
async fn cut_the_power_at_every_step(settings: &[(&str, &str)], losses: impl Fn(u64) -> Vec<Loss>) {
    let home = Home::unformatted(settings);
    let (recorder, disk) = Recorder::start(home.path()).unwrap();
    tusk_namenode::format(&home.config, &disk).unwrap();
    let (formatted_at, mut acknowledged_at) = (recorder.steps(), Vec::new());
    for _ in 0..2 {
        let server = home.try_start(disk.clone()).await.unwrap();
        for checkpoints in [false, true, false] {
            server.superuser().mkdirs(&folder(acknowledged_at.len()), 0o755).await.unwrap();
            acknowledged_at.push(recorder.steps());
            if checkpoints {
                server.superuser().save_namespace().await;
            }
        }
        server.stop().await.unwrap();
    }

    let restart = async |(step, loss): (usize, Loss)| {
        let after = Home::unformatted(settings);
        recorder.cut(step, loss, after.path()).unwrap();
        if !tusk_namenode::is_formatted(&after.config).unwrap() {
            assert!(step < formatted_at, "step {step}, {loss:?}: the filesystem is gone");
            tusk_namenode::format(&after.config, &Disk::default()).unwrap();
        }
        let server =
            after.try_start(Disk::default()).await.unwrap_or_else(|error| panic!("step {step}, {loss:?}: {error}"));
        let user = server.superuser();
        for number in 0..acknowledged_at.partition_point(|&at| at <= step) {
            assert!(user.status(&folder(number)).await.is_some(), "step {step}, {loss:?}: edit {number} is lost");
        }
        server.stop().await.unwrap();
    };
    let cuts = (0..=recorder.steps()).flat_map(|step| losses(step as u64).into_iter().map(move |loss| (step, loss)));
    // Several at a time, since each mostly waits for syncs.
    stream::iter(cuts).for_each_concurrent(8, restart).await;
}

#[tokio::test]
async fn a_power_cut_at_any_step_loses_nothing_acknowledged() {
    cut_the_power_at_every_step(&[], |step| vec![Loss::All, Loss::Nothing, Loss::Seeded(step), Loss::Seeded(!step)])
        .await;
}

#[tokio::test]
async fn a_power_cut_at_any_step_loses_nothing_from_two_folders() {
    cut_the_power_at_every_step(&[TWO_FOLDERS], |step| vec![Loss::All, Loss::Seeded(step)]).await;
}

/// Fails the operations that `is_target` picks, while it is armed.
struct Fault {
    is_armed: AtomicBool,
    is_target: fn(&str, Op) -> bool,
}

impl Fault {
    fn on(is_target: fn(&str, Op) -> bool) -> (Arc<Self>, Disk) {
        let fault = Arc::new(Self { is_armed: false.into(), is_target });
        (fault.clone(), Disk::watched_by(fault))
    }

    fn arm(&self, is_armed: bool) {
        self.is_armed.store(is_armed, Ordering::SeqCst);
    }
}

impl Watcher for Fault {
    fn around(&self, path: &Path, op: Op, perform: &mut dyn FnMut() -> io::Result<()>) -> io::Result<()> {
        let is_hit = self.is_armed.load(Ordering::SeqCst) && (self.is_target)(path.to_str().unwrap(), op);
        if is_hit { Err(io::ErrorKind::StorageFull.into()) } else { perform() }
    }
}

#[tokio::test]
async fn a_failed_write_or_sync_of_the_log_stops_the_namenode_until_it_is_started_again() {
    let targets: [fn(&str, Op) -> bool; 2] =
        [|path, op| path.contains("edits_") && matches!(op, Op::Write { .. }), |_, op| matches!(op, Op::Sync(_))];
    for is_target in targets {
        let (home, (fault, disk)) = (Home::new(&[]), Fault::on(is_target));
        let server = home.try_start(disk).await.unwrap();
        let user = server.superuser();
        user.mkdirs("/kept", 0o755).await.unwrap();
        fault.arm(true);
        assert!(user.mkdirs("/failed", 0o755).await.is_err());
        fault.arm(false);
        assert!(user.mkdirs("/later", 0o755).await.is_err(), "a second try would succeed without the first's bytes");
        assert!(matches!(server.stop().await, Err(Error::LogFailed(why)) if why.contains("edits_")));

        let server = home.start().await;
        assert!(server.superuser().status("/kept").await.is_some());
    }
}

#[tokio::test]
async fn an_edit_that_is_only_in_the_cache_is_made_durable_before_it_is_served() {
    let home = Home::new(&[]);
    let (recorder, recorded) = Recorder::start(home.path()).unwrap();
    // The recorder never sees this sync, which is just how the kernel treats pages whose sync has failed.
    struct FailSyncs(Arc<Recorder>, AtomicBool);
    impl Watcher for FailSyncs {
        fn around(&self, path: &Path, op: Op, perform: &mut dyn FnMut() -> io::Result<()>) -> io::Result<()> {
            match op {
                Op::Write { .. } if self.1.load(Ordering::SeqCst) => perform(),
                Op::Sync(_) if self.1.load(Ordering::SeqCst) => Err(io::Error::other("the disk failed")),
                _ => self.0.around(path, op, perform),
            }
        }
    }
    let watcher = Arc::new(FailSyncs(recorder.clone(), false.into()));
    let server = home.try_start(Disk::watched_by(watcher.clone())).await.unwrap();
    watcher.1.store(true, Ordering::SeqCst);
    server.superuser().mkdirs("/cached", 0o755).await.unwrap_err();
    server.stop().await.unwrap_err();

    let server = home.try_start(recorded).await.unwrap();
    let (steps, after) = (recorder.steps(), Home::unformatted(&[]));
    assert!(server.superuser().status("/cached").await.is_some());
    recorder.cut(steps, Loss::All, after.path()).unwrap();
    let server = after.start().await;
    assert!(server.superuser().status("/cached").await.is_some());
}

#[tokio::test]
async fn a_checkpoint_that_finds_no_room_harms_nothing() {
    let (fault, disk) = Fault::on(|path, op| path.contains("fsimage") && matches!(op, Op::Write { .. }));
    let home = Home::new(&[]);
    let server = home.try_start(disk).await.unwrap();
    let user = server.superuser();
    fault.arm(true);
    refused(user.rpc.call(&tusk_protocol::proto::hdfs::SaveNamespaceRequestProto::default()).await);
    user.mkdirs("/a", 0o755).await.unwrap();
    fault.arm(false);
    user.save_namespace().await;
    assert_eq!(home.files("dfs/name", "fsimage").len(), 2);
}

#[tokio::test]
async fn a_folder_that_fails_takes_only_itself_out() {
    let (fault, disk) = Fault::on(|path, _| path.contains("/a/current"));
    let mut home = Home::new(&[TWO_FOLDERS]);
    let server = home.try_start(disk).await.unwrap();
    fault.arm(true);
    server.superuser().mkdirs("/before", 0o755).await.unwrap();
    server.superuser().save_namespace().await;
    server.superuser().mkdirs("/after", 0o755).await.unwrap();
    server.stop().await.unwrap();

    home.start().await.stop().await.unwrap();
    home.config.set("dfs.namenode.name.dir", "${hadoop.tmp.dir}/a");
    let server = home.start().await;
    assert!(
        server.superuser().status("/before").await.is_some() && server.superuser().status("/after").await.is_some()
    );
}
