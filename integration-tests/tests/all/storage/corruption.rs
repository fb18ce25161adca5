use std::fs;

use super::store_sample;
use crate::harness::{Storage, wait_until};

#[test]
fn a_reader_gets_the_right_bytes_and_the_bad_replicas_are_replaced() {
    let storage = Storage::start(3, "");
    let (path, content) = store_sample(&storage, "/f", 3);
    let block = &storage.blocks(&path)[1];
    [1, 2].into_iter().for_each(|node| Storage::flip(&storage.replica_file(block, node), 40_000));
    wait_until("reads to meet and report both", || {
        assert!(storage.fs().read(&path).unwrap() == content);
        storage.is_whole(&path, &content, 3)
    });
}

#[test]
fn a_file_stays_readable_while_its_replicas_are_damaged_in_different_places() {
    let storage = Storage::start(2, "dfs.replication=2");
    let (path, content) = store_sample(&storage, "/f", 2);
    let block = &storage.blocks(&path)[1];
    Storage::flip(&storage.replica_file(block, 1), 5);
    Storage::flip(&storage.replica_file(block, 2), 40_000);
    wait_until("both to be found", || {
        assert!(storage.fs().read(&path).unwrap() == content);
        storage.tusk("fsck / -list-corruptfileblocks").stdout.contains("has 1 CORRUPT")
    });
    assert!(storage.fs().read(&path).unwrap() == content);
}

#[test]
fn the_scanner_finds_what_nobody_reads() {
    let storage =
        Storage::start(3, "dfs.block.scanner.volume.bytes.per.second=100m dfs.datanode.scan.period.hours=0.0001");
    let (path, content) = store_sample(&storage, "/f", 3);
    let blocks = storage.blocks(&path);
    Storage::flip(&storage.replica_file(&blocks[0], 1), 9);
    fs::remove_file(storage.replica_file(&blocks[1], 2)).unwrap();
    fs::write(storage.replica_file(&blocks[2], 3), "short").unwrap();
    storage.wait_until_whole(&path, &content, 3);
}

#[test]
fn damage_does_not_spread_through_a_copy() {
    let mut storage = Storage::start(2, "dfs.replication=2");
    let (path, content) = store_sample(&storage, "/f", 2);
    let blocks = storage.blocks(&path);
    Storage::flip(&storage.replica_file(&blocks[0], 1), 9);
    fs::File::options().write(true).open(storage.meta_file(&blocks[1], 1)).unwrap().set_len(20).unwrap();
    fs::remove_file(storage.replica_file(&blocks[2], 1)).unwrap();

    // With the good node away, the damaged one is the only source.
    storage.kill(2);
    storage.restart(3);
    wait_until("the copies to fail", || {
        storage.tusk("fsck / -list-corruptfileblocks").stdout.contains("has 3 CORRUPT")
    });
    assert!(storage.blocks(&path)[..3].iter().all(|block| !Storage::holders(block).contains(&3)));
    storage.restart(2);
    storage.tusk("dfs -setrep 3 /f").ok();
    storage.wait_until_whole(&path, &content, 3);
}

#[test]
fn with_no_good_replica_the_read_fails_by_name_and_fsck_deals_with_the_file() {
    let storage = Storage::start(2, "dfs.replication=2");
    for (name, remedy) in [("/moved", "-move"), ("/deleted", "-delete")] {
        let (path, content) = store_sample(&storage, name, 2);
        let block = &storage.blocks(&path)[1];
        [1, 2].into_iter().for_each(|node| Storage::flip(&storage.replica_file(block, node), 5));

        let (id, stamp) = (block.b.block_id, block.b.generation_stamp);
        storage.tusk(&format!("dfs -get {name} copy")).fails_with(&format!("blk_{id}_{stamp} file={name}"));
        assert_eq!(
            fs::read_dir(storage.dir()).unwrap().filter(|it| it.as_ref().unwrap().file_name() != "cluster").count(),
            0
        );
        storage.tusk(&format!("dfs -get -ignoreCrc {name} cluster/rescued")).ok();
        assert_eq!(storage.read_local("cluster/rescued").iter().zip(&content).filter(|(a, b)| a != b).count(), 1);
        fs::remove_file(storage.dir().join("cluster/rescued")).unwrap();

        assert!(storage.tusk("fsck / -list-corruptfileblocks").stdout.contains(&format!("blk_{id}\t{name}")));
        assert_eq!(storage.tusk(&format!("fsck {name} {remedy}")).code, 1);
        assert_eq!(storage.fs().status(&path).unwrap(), None);
    }
    assert_eq!(storage.tusk("dfs -ls -C /lost+found").ok(), "/lost+found/moved\n");
}
