//! Members that lose what they had acknowledged.

use std::fs;
use std::path::Path;

use tusk_protocol::proto::hdfs::{GetBlockLocationsRequestProto, GetFileInfoRequestProto};
use tusk_protocol::{class, protocols};

use crate::harness::{Group, MEMBERS, Server, Storage, noise, wait_until};

/// Ten edits are on members 0 and 1 only. Then 0 loses some, and 1 is away.
fn the_group_waits_rather_than_forget(lose: impl FnOnce(&mut Group)) -> Group {
    let mut group = Group::start_with(None, "", &MEMBERS);
    group.settled();
    let fs = group.fs();
    let paths = Vec::from_iter((1..=10).map(|number| fs.resolve(&format!("/edit-{number:02}")).unwrap()));
    paths[..4].iter().for_each(|path| fs.mkdirs(path).unwrap());
    group.assert_agreement();
    group.kill(2);
    paths[4..].iter().for_each(|path| fs.mkdirs(path).unwrap());
    group.assert_agreement();
    group.kill(1);
    // The end of the log is noted only after an edit is acknowledged, and a stop waits for that.
    group.stop(0);

    lose(&mut group);
    group.revive(0);
    group.restart(2);
    // It is held for several elections' time.
    let (client, stat) = (group.client_of(2, protocols::CLIENT_NAMENODE), GetFileInfoRequestProto { src: "/".into() });
    assert!(group.runtime.block_on(client.call(&stat)).unwrap_err().is(class::STANDBY));
    assert!(group.status(0, false).is_none());

    group.revive(1);
    group.settled();
    group.kill(1);
    assert!(fs.list(&fs.resolve("/").unwrap()).unwrap().iter().map(|status| &status.path).eq(&paths));
    group.assert_agreement();
    group
}

/// `damage` is given the segment of the log that holds `edit`, and where.
fn with_damage_at(edit: &[u8], damage: fn(&Path, u64)) {
    let group = the_group_waits_rather_than_forget(|group| {
        let files = fs::read_dir(group.data_dir(0).join("current")).unwrap().map(|entry| entry.unwrap().path());
        let find = |file| Some((fs::read(&file).unwrap().windows(edit.len()).position(|bytes| bytes == edit)?, file));
        let (offset, file) = files.filter_map(find).next().unwrap();
        damage(&file, offset as u64);
    });
    let kept = fs::read_dir(group.data_dir(0)).unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(kept.filter(|name| name.to_str().unwrap().starts_with("damaged-")).count(), 1);
}

#[test]
fn a_member_with_damage_inside_its_log_has_no_vote_until_it_is_repaired() {
    with_damage_at(b"edit-05", Storage::flip);
}

#[test]
fn damage_in_the_last_edit_is_not_taken_for_a_torn_write() {
    with_damage_at(b"edit-10", Storage::flip);
}

#[test]
fn a_log_whose_last_sectors_turn_to_zeros_is_not_taken_for_a_shorter_one() {
    with_damage_at(b"edit-07", |file, offset| {
        let mut bytes = fs::read(file).unwrap();
        bytes[offset as usize..].fill(0);
        fs::write(file, bytes).unwrap();
    });
}

#[test]
fn a_wiped_member_has_no_vote_until_it_has_caught_up() {
    the_group_waits_rather_than_forget(|group| group.wipe(0));
}

#[test]
fn a_member_with_one_of_its_folders_emptied_is_repaired_from_the_leader() {
    let mut group = Group::start_with(None, "", &MEMBERS);
    group.settled();
    group.kill(2);
    let dirs = format!("-Ddfs.namenode.name.dir={},new", group.data_dir(2).display());
    let _member = Server::start(group.command_on(2, "serve namenode").arg(dirs)).unwrap();
    assert_eq!(fs::read_dir(group.data_dir(2)).unwrap().count(), 2, "its old log is set aside");
    wait_until("it to get a vote again", || group.status(2, false).is_some_and(|status| status.votes));
}

#[test]
fn the_last_member_founds_a_new_group_that_deletes_nothing_newer_until_it_is_forced() {
    let mut group = Group::start(None, "");
    let fs = group.fs();
    let [kept, lost, new] = ["/kept", "/lost", "/new"].map(|name| fs.resolve(name).unwrap());
    fs.write(&kept, &noise(1, 100_000)).unwrap();
    group.assert_agreement();
    group.kill(2);
    fs.write(&lost, &noise(2, 2345)).unwrap();
    let first_block = |path| {
        let request = GetBlockLocationsRequestProto { src: path, offset: 0, length: 1 };
        let located = fs.block_on(fs.as_async().hdfs(&kept).unwrap().call(&request)).unwrap().locations.unwrap();
        located.blocks[0].b.block_id
    };
    let lost_block = first_block(lost.path().into());
    [0, 1].into_iter().for_each(|member| group.wipe(member));

    fs::rename(group.data_dir(2), group.dir().join("survivor")).unwrap();
    group.on(2, "format --restore survivor").ok();
    [2, 0, 1].into_iter().for_each(|member| group.restart(member));
    let is_alarmed =
        |member| group.status(member, false).is_some_and(|it| it.votes && it.live_datanodes == 4 && it.is_in_safe_mode);
    wait_until("every member to hear of the newer block", || MEMBERS.into_iter().all(is_alarmed));
    group.tusk("haadmin -failover nn0").ok();
    wait_until("the loss to be told", || {
        group.tusk("dfsadmin -safemode leave").stderr.matches("loss of 2345 byte(s)").count() == 3
    });
    group.tusk("dfs -mkdir /d").fails_with("Name node is in safe mode");
    assert!(group.has_replica(lost_block) && fs.read(&kept).unwrap() == noise(1, 100_000));

    group.tusk("dfsadmin -safemode forceExit").ok();
    group.settled();
    wait_until("the newer block to go", || !group.has_replica(lost_block));
    fs.write(&new, b"new").unwrap();
    assert!(first_block(new.path().into()) > lost_block && fs.status(&lost).unwrap().is_none());
}
