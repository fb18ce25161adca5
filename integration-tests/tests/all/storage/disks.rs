use std::fs;

use super::store_sample;
use crate::harness::{NAMENODE, Outcome, Storage, wait_until};

#[test]
fn a_volume_that_fails_or_hangs_takes_only_itself_out_and_comes_back() {
    for fault in ["fail", "hang"] {
        let mut storage = Storage::start(1, "dfs.replication=1");
        let (path, content) = store_sample(&storage, "/f", 1);
        let [bad, _] = storage.dirs(1);
        storage.set_disk(&bad, Some(fault));
        let missing = || storage.blocks(&path).iter().filter(|block| block.locs.is_empty()).count();
        wait_until("its half of the blocks to be missing", || missing() == 2);
        store_sample(&storage, "/meanwhile", 1);
        storage.set_disk(&bad, None);
        storage.wait_until_whole(&path, &content, 1);
    }
}

#[test]
fn a_full_volume_is_still_read_and_freed() {
    let mut storage = Storage::start(1, "dfs.replication=1");
    let (path, content) = store_sample(&storage, "/f", 1);
    let [first, second] = storage.dirs(1);
    storage.set_disk(&first, Some("full"));
    store_sample(&storage, "/on-the-other", 1);
    storage.set_disk(&second, Some("full"));
    assert!(storage.fs().write(&storage.path("/refused"), b"x").is_err());
    assert!(storage.fs().read(&path).unwrap() == content);
    storage.tusk("dfs -rm -skipTrash /*").ok();
    wait_until("the replicas to go", || storage.replica_files().is_empty());
}

#[test]
fn reserved_space_is_never_written_to() {
    let storage = Storage::start(1, "dfs.replication=1 dfs.datanode.du.reserved=1000p");
    let error = storage.fs().write(&storage.path("/f"), b"x").unwrap_err();
    assert!(error.to_string().contains("could only be written to 0 of the 1"), "{error}");
}

#[test]
fn a_damaged_or_lost_name_folder_is_repaired_from_the_other() {
    let mut storage = Storage::start(1, "dfs.replication=1");
    let (path, content) = store_sample(&storage, "/f", 1);
    let [first, second] = storage.dirs(NAMENODE);
    storage.kill(NAMENODE);
    for file in fs::read_dir(first.join("current")).unwrap().map(|entry| entry.unwrap().path()) {
        if !file.ends_with("VERSION") {
            Storage::flip(&file, 25);
        }
    }
    storage.restart(NAMENODE);
    storage.kill(NAMENODE);
    fs::remove_dir_all(second).unwrap();
    storage.restart(NAMENODE);
    storage.wait_until_whole(&path, &content, 1);
}

#[test]
fn a_folder_is_refused_if_it_is_in_use_or_another_filesystems() {
    let (storage, other) = (Storage::start(1, ""), Storage::start(0, ""));
    let mut twin = storage.serve_command(NAMENODE);
    twin.args(["-Ddfs.namenode.rpc-address=localhost:0", "-Ddfs.namenode.http-address=localhost:0"]);
    Outcome::of(&mut twin).fails_with("is in use by another server");

    let borrowed = format!("-Ddfs.datanode.data.dir={}", storage.dirs(1)[0].display());
    Outcome::of(storage.serve_command(2).arg(&borrowed)).fails_with("is in use by another server");
    Outcome::of(other.serve_command(2).arg(&borrowed)).fails_with("was left untouched");

    let others_secret = format!("-Dtusk.secret.file={}/secret", other.cluster_dir().display());
    Outcome::of(storage.serve_command(2).arg(others_secret)).fails_with("copy the namenode's tusk.secret.file");
}
