//! Reading a replica on the client's machine from its files.

use std::io::Write;

use tusk_client::FsPath;

use crate::harness::{Storage, noise, wait_until};

/// Its last chunk is partial.
const LEN: usize = 1_500_100;

fn stored(storage: &Storage, replicas: usize) -> (FsPath, Vec<u8>) {
    let (path, content) = (storage.path("/f"), noise(1, LEN));
    storage.write_local("f", &content);
    storage.tusk("dfs -D dfs.blocksize=1m -put f /f").ok();
    storage.wait_until_whole(&path, &content, replicas);
    (path, content)
}

#[test]
fn a_local_replica_is_read_without_its_datanode() {
    let mut storage = Storage::start(1, "dfs.replication=1");
    let (path, content) = stored(&storage, 1);
    let (file, mut piece) = (storage.fs().open(&path).unwrap(), [0; 5000]);
    // This lies in both blocks.
    file.read_at((1 << 20) - 100, &mut piece).unwrap();
    storage.kill(1);
    for offset in [0, 511, 700_001, LEN - piece.len()] {
        assert_eq!(file.read_at(offset as u64, &mut piece).unwrap(), piece.len());
        assert!(piece == content[offset..][..piece.len()]);
    }
}

#[test]
fn a_damaged_local_replica_is_passed_over_and_replaced() {
    let storage = Storage::start(2, "dfs.replication=2");
    let (path, content) = stored(&storage, 2);
    let blocks = storage.blocks(&path);
    Storage::flip(&storage.replica_file(&blocks[0], 1), 300_000);
    Storage::flip(&storage.replica_file(&blocks[1], 2), 300_000);
    wait_until("reads to meet and report both", || {
        assert!(storage.fs().read(&path).unwrap() == content);
        storage.is_whole(&path, &content, 2)
    });
}

#[test]
fn an_append_to_the_last_chunk_does_not_disturb_a_local_reader() {
    let storage = Storage::start(1, "dfs.replication=1");
    let (path, content) = stored(&storage, 1);
    let (file, mut piece) = (storage.fs().open(&path).unwrap(), [0; 5000]);
    file.read_at(1 << 20, &mut piece).unwrap();
    let mut writer = storage.fs().append(&path).unwrap();
    writer.write_all(b"more").unwrap();
    writer.close().unwrap();
    assert_eq!(file.read_at(LEN as u64 - 1000, &mut piece).unwrap(), 1000);
    assert!(piece[..1000] == content[LEN - 1000..]);
}
