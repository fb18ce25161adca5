use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::{fs, io};

use tusk_config::Config;
use tusk_daemon::Disk;
use tusk_daemon::disk::{Loss, Op, Recorder, Watcher};
use tusk_protocol::checksum::Checksum;
use tusk_protocol::proto::tusk::IdentifyReply;
use tusk_protocol::{Block, GenStamp};

use super::*;
use crate::keys;

const ID: BlockId = BlockId(1 << 30);
const CRC: Checksum = Checksum::DEFAULT;

fn open_with(disk: &Disk, dirs: &[&Path], reserved: u64) -> Arc<Store> {
    let dirs = Vec::from_iter(dirs.iter().map(|dir| dir.display().to_string())).join(",");
    let config = Config::from_iter([(keys::DATA_DIRS.name, dirs), (keys::RESERVED.name, reserved.to_string())]);
    let filesystem = IdentifyReply { filesystem_id: "fs".into(), block_pool_id: "BP-1".into(), member_id: 1 };
    Store::open(disk, Arc::new(Settings::new(&config).unwrap()), filesystem).unwrap()
}

fn open(disk: &Disk, root: &Path) -> Arc<Store> {
    open_with(disk, &[&root.join("data")], 0)
}

/// The bytes of every test replica.
fn content(range: std::ops::Range<u64>) -> Vec<u8> {
    range.map(|index| (index % 251) as u8 + 1).collect()
}

fn write_as(writer: &mut Writer, range: std::ops::Range<u64>, checksum: Checksum) -> Result<()> {
    let (data, mut sums) = (content(range.clone()), Vec::new());
    checksum.compute(&data, &mut sums);
    writer.write(range.start, &data, &sums, checksum)
}

fn write(writer: &mut Writer, range: std::ops::Range<u64>) {
    write_as(writer, range, CRC).unwrap();
}

fn create(store: &Arc<Store>) -> Writer {
    store.claim(ID, None).unwrap().create(GenStamp(1), CRC, 1 << 20).unwrap()
}

fn reopen(store: &Arc<Store>, stamp: u64, len: std::ops::RangeInclusive<u64>) -> Result<Writer> {
    store.claim(ID, None)?.reopen(GenStamp(stamp - 1), GenStamp(stamp), len, 1 << 20)
}

fn recover(store: &Arc<Store>, stamp: u64, len: u64) {
    store.claim(ID, None).unwrap().freeze(GenStamp(0), GenStamp(stamp)).unwrap().unwrap();
    store.claim(ID, None).unwrap().settle(GenStamp(stamp), len).unwrap();
}

fn read(view: &View) -> Result<Vec<u8>> {
    let mut data = vec![0; view.block().len_bytes as usize];
    view.read_verified(0, &mut data, &mut Vec::new()).map(|()| data)
}

#[test]
fn a_power_cut_at_any_step_keeps_what_was_acknowledged() {
    let root = tempfile::tempdir().unwrap();
    let (recorder, disk) = Recorder::start(root.path()).unwrap();
    let store = open(&disk, root.path());
    // From each step on: the length and the stamp that must survive.
    let mut promises = vec![(0, 0, 0)];
    let mut promise = |len: u64, stamp: u64| promises.push((recorder.steps(), len, stamp));

    let mut writer = create(&store);
    write(&mut writer, 0..700);
    writer.sync().unwrap();
    promise(700, 1);
    write(&mut writer, 512..900);
    // The checksum of this chunk lies across two sectors of the .meta file.
    write(&mut writer, 512..126 * 512 + 100);
    writer.finalize(false).unwrap();
    promise(126 * 512 + 100, 1);

    let mut writer = reopen(&store, 2, 0..=u64::MAX).unwrap();
    promise(126 * 512 + 100, 2);
    write(&mut writer, 126 * 512 + 100..126 * 512 + 200);
    write(&mut writer, 126 * 512..128 * 512 + 5);
    drop(writer);
    recover(&store, 3, 127 * 512 + 9);
    promise(127 * 512 + 9, 3);

    // A truncate gives up the end as soon as it starts.
    promise(1000, 3);
    recover(&store, 4, 1000);
    promise(1000, 4);

    // A copy may take the old replica away before it is in place itself.
    promise(0, 0);
    let block = Block { id: ID, gen_stamp: GenStamp(5), len_bytes: 2000 };
    let mut copy = store.claim(ID, None).unwrap().create_copy(block, CRC).unwrap();
    write(&mut copy, 0..2000);
    copy.install(true).unwrap();
    promise(2000, 5);

    for step in 0..=recorder.steps() {
        let &(_, len, stamp) = promises.iter().rfind(|(from, ..)| *from <= step).unwrap();
        for loss in (0..4).map(|seed| Loss::Seeded(seed + 4 * step as u64)).chain([Loss::All, Loss::Nothing]) {
            // In memory, where the syncs of a thousand restarts cost nothing.
            let after = tempfile::tempdir_in("/dev/shm").unwrap();
            recorder.cut(step, loss, after.path()).unwrap();
            let store = open(&Disk::default(), after.path());
            let Some(replica) = store.replica(ID).ok().filter(|replica| !replica.is_corrupt) else {
                assert_eq!(len, 0, "lost at step {step} with {loss:?}");
                continue;
            };
            let found = replica.block;
            assert!(found.len_bytes >= len && found.gen_stamp.0 >= stamp, "{found:?} at step {step} with {loss:?}");
            if found.len_bytes > 0 {
                recover(&store, 9, found.len_bytes);
                assert_eq!(read(&store.view(ID).unwrap()).unwrap(), content(0..found.len_bytes));
            }
        }
    }
}

#[test]
fn resent_and_unaligned_packets_give_the_same_files() {
    let files_after = |packets: &[(u64, u64)], theirs| {
        let root = tempfile::tempdir().unwrap();
        let store = open(&Disk::default(), root.path());
        let mut writer = create(&store);
        packets.iter().for_each(|&(start, end)| write_as(&mut writer, start..end, theirs).unwrap());
        writer.finalize(false).unwrap();
        let paths = store.replica(ID).unwrap().paths();
        assert!(paths.meta.ends_with("BP-1/current/finalized/subdir0/subdir0/blk_1073741824_1.meta"));
        [paths.data, paths.meta].map(|path| fs::read(path).unwrap())
    };
    let plain = files_after(&[(0, 2100)], CRC);
    assert_eq!(plain[1][..7], [0, 1, 2, 0, 0, 2, 0]);
    assert_eq!(files_after(&[(0, 700), (512, 1500), (512, 1024), (1024, 2100)], CRC), plain);
    assert_eq!(files_after(&[(0, 700), (700, 800), (800, 1024), (1024, 2100)], CRC), plain);
    assert_eq!(files_after(&[(0, 1000), (1000, 2100)], Checksum::new(1, 100).unwrap()), plain);
}

#[test]
fn a_reader_is_undisturbed_by_an_append_to_its_last_chunk() {
    let root = tempfile::tempdir().unwrap();
    let store = open(&Disk::default(), root.path());
    let mut writer = create(&store);
    write(&mut writer, 0..100);
    writer.finalize(false).unwrap();
    let closed = store.view(ID).unwrap();
    let mut writer = reopen(&store, 2, 100..=100).unwrap();
    write(&mut writer, 100..150);
    let open = store.view(ID).unwrap();
    write(&mut writer, 150..160);
    assert_eq!((read(&closed).unwrap(), read(&open).unwrap()), (content(0..100), content(0..150)));
}

#[test]
fn stamps_and_lengths_fence_out_old_writers() {
    let root = tempfile::tempdir().unwrap();
    let store = open(&Disk::default(), root.path());
    write(&mut create(&store), 0..100);
    assert!(matches!(reopen(&store, 3, 0..=100), Err(ReplicaError::Stamp { .. })), "it missed stamp 2");
    assert!(matches!(reopen(&store, 2, 101..=200), Err(ReplicaError::Length { .. })));
    store.claim(ID, None).unwrap().freeze(GenStamp(1), GenStamp(5)).unwrap();
    assert!(matches!(reopen(&store, 2, 0..=100), Err(ReplicaError::Stamp { .. })), "it is frozen");
    recover(&store, 6, 100);
    let session = tusk_daemon::CancellationToken::new();
    store.delete(ID, GenStamp(5), &session).unwrap();
    assert!(store.replica(ID).is_ok(), "the delete was meant for an older replica");
    session.cancel();
    store.delete(ID, GenStamp(6), &session).unwrap();
    assert!(store.replica(ID).is_ok(), "the delete was decided in an earlier session");
}

#[test]
fn damage_is_reported_and_gets_no_fresh_checksum() {
    let damages: [fn(&layout::Paths); 3] = [
        |paths| fs::write(&paths.data, [&content(0..699)[..], b"!"].concat()).unwrap(),
        |paths| fs::File::options().write(true).open(&paths.meta).unwrap().set_len(11).unwrap(),
        |paths| fs::remove_file(&paths.data).unwrap(),
    ];
    for damage in damages {
        let root = tempfile::tempdir().unwrap();
        let store = open(&Disk::default(), root.path());
        let mut writer = create(&store);
        write(&mut writer, 0..700);
        writer.finalize(false).unwrap();
        damage(&store.replica(ID).unwrap().paths());
        let (_, mut changes) = store.subscribe();
        assert!(matches!(reopen(&store, 2, 700..=700), Err(ReplicaError::Corrupt { .. })));
        assert!(matches!(changes.try_recv(), Ok(Change::Replica(it)) if it.state() == ReplicaState::Corrupt));
        assert!(store.view(ID).and_then(|view| view.verify()).is_err());
    }
}

#[test]
fn room_is_reserved_at_open_and_released_on_every_way_out() {
    let root = tempfile::tempdir().unwrap();
    let store = open(&Disk::default(), root.path());
    let most = store.usage().remaining_bytes / 3 * 2;
    let create = |id| store.claim(BlockId(id), None)?.create(GenStamp(1), CRC, most);
    let first = create(1).unwrap();
    assert!(matches!(create(2), Err(ReplicaError::NoSpace(_))));
    drop(first);
    create(3).unwrap().finalize(false).unwrap();
    create(4).unwrap();
    assert_eq!(open_with(&Disk::default(), &[&root.path().join("other")], u64::MAX).usage().remaining_bytes, 0);
}

/// Fails the next sync when told to, and counts the bytes written.
struct FailsOnce(AtomicBool, Mutex<u64>);
impl Watcher for FailsOnce {
    fn around(&self, _: &Path, op: Op, perform: &mut dyn FnMut() -> io::Result<()>) -> io::Result<()> {
        match op {
            Op::Sync(_) if self.0.swap(false, Relaxed) => return Err(io::Error::other("I/O error")),
            Op::Write { data, .. } => *self.1.lock() += data.len() as u64,
            _ => {}
        }
        perform()
    }
}

#[test]
fn a_failed_sync_is_made_good_by_writing_again() {
    let (root, disk) = (tempfile::tempdir().unwrap(), Arc::new(FailsOnce(false.into(), 0.into())));
    let store = open(&Disk::watched_by(disk.clone()), root.path());
    let mut writer = create(&store);
    write(&mut writer, 0..5000);
    disk.0.store(true, Relaxed);
    assert!(writer.finalize(false).is_err());
    assert_eq!(store.replica(ID).unwrap().to_wire().state(), ReplicaState::AwaitingRecovery);
    *disk.1.lock() = 0;
    recover(&store, 2, 5000);
    assert!(*disk.1.lock() >= 5000);
}

#[test]
fn a_sync_that_fails_in_the_background_fails_the_replica() {
    for finishes in [true, false] {
        let (root, disk) = (tempfile::tempdir().unwrap(), Arc::new(FailsOnce(false.into(), 0.into())));
        let store = open(&Disk::watched_by(disk.clone()), root.path());
        let mut writer = create(&store);
        disk.0.store(true, Relaxed);
        write_as(&mut writer, 0..8 << 20, CRC.unchecked()).unwrap();
        if finishes {
            assert!(writer.finalize(false).is_err())
        } else {
            drop(writer)
        }
        assert_eq!(store.replica(ID).unwrap().to_wire().state(), ReplicaState::AwaitingRecovery);
    }
}

#[test]
fn a_volume_that_vanishes_takes_only_itself_out_and_comes_back() {
    let root = tempfile::tempdir().unwrap();
    let [first, second, away] = ["first", "second", "away"].map(|name| root.path().join(name));
    let store = open_with(&Disk::default(), &[&first, &second], 0);
    let mut writer = create(&store);
    write(&mut writer, 0..100);
    writer.finalize(false).unwrap();

    let volume = &store.volumes()[0];
    fs::rename(&first, &away).unwrap();
    assert!(matches!(store.view(ID), Err(ReplicaError::Disk(_))) && volume.check().is_err());
    store.unmount(volume);
    assert!(store.replica_or_doubt(ID).is_err() && store.mount(volume, false).is_err() && !first.exists());
    for id in 1..3 {
        store.claim(BlockId(id), None).unwrap().create(GenStamp(1), CRC, 1).unwrap();
    }

    fs::rename(&away, &first).unwrap();
    store.mount(volume, false).unwrap();
    assert_eq!(read(&store.view(ID).unwrap()).unwrap(), content(0..100));
}

#[test]
fn of_two_replicas_on_one_node_a_sound_one_is_kept() {
    for is_newcomer_damaged in [false, true] {
        let root = tempfile::tempdir().unwrap();
        let store = open_with(&Disk::default(), &[&root.path().join("a"), &root.path().join("b")], 0);
        let [first, second] = store.volumes() else { unreachable!() };
        let store_one = || {
            let mut writer = create(&store);
            write(&mut writer, 0..100);
            writer.finalize(false).unwrap();
            store.replica(ID).unwrap().paths().data
        };
        let old = store_one();
        store.unmount(first);
        let new = store_one();
        if is_newcomer_damaged {
            fs::write(&new, [0; 100]).unwrap();
        }
        store.mount(first, false).unwrap();
        [first, second].into_iter().for_each(|volume| store.settle_twins(volume));
        assert_eq!((old.exists(), new.exists()), (is_newcomer_damaged, !is_newcomer_damaged));
        assert_eq!(read(&store.view(ID).unwrap()).unwrap(), content(0..100));
    }
}

#[test]
fn damage_to_a_block_that_a_crash_left_open_for_append_does_not_shorten_it() {
    let root = tempfile::tempdir().unwrap();
    let store = open(&Disk::default(), root.path());
    let mut writer = create(&store);
    write(&mut writer, 0..5000);
    writer.finalize(false).unwrap();
    write(&mut reopen(&store, 2, 5000..=5000).unwrap(), 5000..5100);
    let paths = store.replica(ID).unwrap().paths();
    fs::write(&paths.data, [b"!", &content(1..5100)[..]].concat()).unwrap();
    drop(store);

    let store = open(&Disk::default(), root.path());
    assert_eq!(store.replica(ID).unwrap().block.len_bytes, 5100);
    recover(&store, 3, 5100);
    assert!(matches!(read(&store.view(ID).unwrap()), Err(ReplicaError::Corrupt { .. })));
    assert_eq!(fs::read_dir(paths.dir()).unwrap().count(), 0);
}
