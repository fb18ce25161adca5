//! Properties that hold whatever the edits are.

use std::collections::HashSet;
use std::mem::discriminant;

use fastrand::Rng;
use tusk_protocol::{Block, GenStamp};

use super::*;
use crate::namespace::operations::*;

/// An edit that fits the namespace often enough to be accepted.
fn random_edit(namespace: &Namespace, random: &mut Rng, step: u64) -> Edit {
    let existing: Vec<_> = namespace.tree.root().walk().collect();
    let any_path = |random: &mut Rng| {
        let base = random.choice(&existing).unwrap().path();
        format!("{base}/{}", random.choice(["", "", "", "a", "b", "ä", "long-name", "a/b"]).unwrap())
    };
    let open: Vec<_> = existing.iter().filter(|inode| inode.lease().is_some()).collect();
    let (at, other) = (any_path(random), any_path(random));
    let file = random.choice(open).copied().unwrap_or(namespace.tree.root());
    let writer = Writer { file: random.bool().then_some(file.id()), ..writer(&file.path()) };
    let last = file.last_block().map(|last| Block { len_bytes: random.u64(..=BLOCK_SIZE), ..last.block() });
    let (block, holder, pipeline) = (last.unwrap_or_default(), writer.holder.clone(), vec![format!("dn{step}")]);
    let recovery = file.lease().and_then(OpenFile::recovery);
    let len_bytes = random.u64(..2 * BLOCK_SIZE);
    let holders = |len_bytes| Holders {
        block: namespace.tree.at(&path(&at)).and_then(|file| Some(file.blocks_up_to(len_bytes).last()?.block())),
        nodes: pipeline.clone(),
    };
    let strict = RenameStyle::Strict { overwrite: random.bool(), to_trash: random.bool() };
    let attribute = match random.u8(..5) {
        4 => Attribute::StoragePolicy(random.bool().then_some(StoragePolicyId(7))),
        0 => Attribute::Mode(Mode::new(random.u32(..) | 0o333)),
        1 => Attribute::Owner { owner: Some("ann".into()), group: random.bool().then(|| "staff".into()) },
        2 => Attribute::Times { modified: Some(Timestamp(step)), accessed: None },
        _ => Attribute::Replication(random.u16(1..4)),
    };
    let operation: Operation = match random.u8(..31) {
        0 | 1 => mkdirs(&at, 0o777).into(),
        2..=5 => Create { may_overwrite: random.bool(), ..create(&at, 3) }.into(),
        6 | 7 => Rename { from: path(&at), to: path(&other), style: [RenameStyle::Lenient, strict][random.usize(..2)] }
            .into(),
        8 => delete(&at).into(),
        9 => SetAttribute { path: path(&at), attribute }.into(),
        10 => {
            Append { path: path(&at), applicant: applicant(), in_new_block: random.bool(), holders: holders(u64::MAX) }
                .into()
        }
        11 => Truncate { path: path(&at), len_bytes, applicant: applicant(), holders: holders(len_bytes) }.into(),
        12..=14 => AddBlock { writer, previous: last, pipeline }.into(),
        15 => AbandonBlock { writer, block: block.id }.into(),
        16 => Fsync { writer, last_block_bytes: block.len_bytes }.into(),
        17 | 18 => Complete { writer, last }.into(),
        19 => IssueStamp { block: block.id, holder }.into(),
        20 => {
            let gen_stamp = GenStamp(namespace.serials.next().saturating_sub(1));
            UpdatePipeline { block: Block { gen_stamp, ..block }, holder, pipeline }.into()
        }
        21 => RecoverLease { file: file.id(), holder, attempt: recovery }.into(),
        22 => FinishRecovery { block: Block { gen_stamp: recovery.map_or(GenStamp(0), |it| it.gen_stamp), ..block } }
            .into(),
        23 => MarkAccessed { files: vec![(file.id(), file.accessed())] }.into(),
        24 => OpenRange.into(),
        25 => JoinRanges.into(),
        26 | 27 => {
            let source = existing.iter().rfind(|file| file.lease().is_none() && file.last_block().is_some());
            let siblings = source.and_then(|file| file.parent()).into_iter().flat_map(Inode::children);
            let target = random.choice(Vec::from_iter(siblings)).map_or(at, Inode::path);
            Concat { target: path(&target), sources: vec![path(&source.map_or(other, |file| file.path()))] }.into()
        }
        28 => {
            let how = random.choice([Revision::Replace, Revision::Merge, Revision::Merge, Revision::Remove]).unwrap();
            let given = acl(random.choice(["user:ann:7", "default:group:staff:7"]).unwrap());
            EditAcl { path: path(&at), edit: AclEdit::Revise(how, given) }.into()
        }
        29 => {
            let set = XAttrEdit::Set { value: vec![step as u8], may_create: true, may_replace: true };
            let name = XAttrName { space: XAttrSpace::User, name: random.u8(..2).to_string() };
            EditXAttr { path: path(&at), name, edit: if random.bool() { set } else { XAttrEdit::Remove } }.into()
        }
        _ => SetQuota { path: path(&at), names: Some(Some(40)), space_bytes: Some(Some(50 * BLOCK_SIZE)) }.into(),
    };
    let call = operation.needs_retry_cache().then(|| CallId { client: [7; 16], number: random.i32(0..2000) });
    let user = User { name: "ann".into(), groups: vec!["staff".into()], is_superuser: random.u8(..4) > 0 };
    Edit { time: Timestamp(START.0 + step * 5000), call, user, ..edit(operation) }
}

#[test]
fn an_image_and_the_edits_after_it_rebuild_the_live_namespace() {
    let mut kinds_taken = HashSet::new();
    for seed in 0..20 {
        let mut random = Rng::with_seed(seed);
        let (mut live, mut rebuilt) = (empty(), empty());
        let mut checkpoint = (live.clone(), records(&live));
        for step in 0..400 {
            let edit = random_edit(&live, &mut random, step);
            let logged: Edit = postcard::from_bytes(&postcard::to_stdvec(&edit).unwrap()).unwrap();
            if live.check(&edit).is_ok_and(|change| !change.is_empty()) {
                kinds_taken.insert(discriminant(&edit.operation));
            }
            let outcomes = [live.apply(&edit), rebuilt.apply(&logged)].map(|it| it.map_err(|error| error.to_string()));
            assert_eq!(outcomes[0], outcomes[1], "seed {seed}, step {step}");
            // The two free what is deleted at different paces, and so use different slots.
            live.reclaim(random.usize(..2));
            rebuilt.reclaim(random.usize(..20));

            if random.u8(..25) == 0 {
                assert_eq!(records(&checkpoint.0), checkpoint.1, "seed {seed}: an edit reached into a clone");
                checkpoint = (live.clone(), records(&live));
                assert_eq!(records(&rebuilt), checkpoint.1, "seed {seed}, step {step}");
                rebuilt = load(&checkpoint.1).unwrap();
                let totals = |namespace: &Namespace| Vec::from_iter(namespace.tree.root().walk().map(totals_of));
                assert_eq!(totals(&live), totals(&rebuilt), "seed {seed}: the running totals have drifted");
            }
        }
    }
    assert_eq!(kinds_taken.len(), 22, "every kind of edit takes effect at some point");
}

#[test]
fn records_that_do_not_add_up_are_refused_without_a_panic() {
    let (mut random, mut namespace) = (Rng::with_seed(1), empty());
    for step in 0..200 {
        namespace.apply(&random_edit(&namespace, &mut random, step)).ok();
    }
    let sound = records(&namespace);
    let mut refused = 0;
    for _ in 0..500 {
        let (mut garbled, [a, b]) = (sound.clone(), [(); 2].map(|()| random.usize(..sound.len())));
        match random.u8(..4) {
            0 => garbled.swap(a, b),
            1 => garbled.insert(a, sound[b].clone()),
            2 => drop(garbled.remove(a)),
            _ => garbled[a][b % sound[a].len()] = random.u8(..),
        }
        match load(&garbled) {
            Ok(loaded) => assert!(load(&records(&loaded)).is_ok()),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 100);
}

fn totals_of(inode: Inode) -> [u64; 4] {
    let is_kept = |folder: Inode| {
        folder.profile().owner == inode.profile().owner && folder.profile().mode.classes()[0] == Access::ALL
    };
    if inode.is_directory() {
        assert_eq!(inode.is_all_its_owners(), inode.walk().filter(|below| below.is_directory()).all(is_kept));
    }
    assert!(inode.blocks().all(|stored| stored.wanted_replicas() == usize::from(inode.profile().replication)));
    let Summary { files, directories, len_bytes, space_bytes, .. } = inode.summary();
    [files, directories, len_bytes, space_bytes]
}
