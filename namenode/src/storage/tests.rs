use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;
use tusk_config::Config;
use tusk_daemon::{CancellationToken, Disk};

use super::*;
use crate::Error;
use crate::namespace::tests::{edit, mkdirs, records};

struct Home {
    dir: TempDir,
    roots: Vec<PathBuf>,
}

impl Home {
    fn new(copies: usize) -> Self {
        let (dir, mut config) = (tempfile::tempdir().unwrap(), Config::new());
        let roots: Vec<_> = (0..copies).map(|number| dir.path().join(number.to_string())).collect();
        config.set("hadoop.tmp.dir", dir.path().display());
        config.set(
            "dfs.namenode.name.dir",
            roots.iter().map(|root| root.to_str().unwrap()).collect::<Vec<_>>().join(","),
        );
        format(&config, &Disk::default()).unwrap();
        Self { dir, roots }
    }

    /// Entries 1 to 4 are in one segment and 5 and 6 in the next, with images after entries 0 and 4.
    fn with_history(copies: usize) -> Self {
        let home = Self::new(copies);
        let Recovered { mut log, mut image, folders, .. } = home.open().unwrap();
        (1..=4).for_each(|index| append(&mut log, 1, index));
        image.meta.applied = Some(Position { term: 1, index: 4 });
        image.write(&folders, &CancellationToken::new()).unwrap();
        log.start_segment(5).unwrap();
        (5..=6).for_each(|index| append(&mut log, 1, index));
        home
    }

    fn open(&self) -> Result<Recovered, Error> {
        recover(&Disk::default(), &self.roots)
    }

    /// Where the image stands, and where the log ends.
    fn reach(&self) -> Result<(u64, u64), Error> {
        self.open().map(|opened| (opened.image.meta.index(), opened.last_entry.unwrap_or_default().index))
    }

    fn segment(&self, copy: usize, number: u64, first_index: u64) -> PathBuf {
        self.roots[copy].join("current").join(SegmentId { number, first_index }.file_name())
    }

    fn image(&self, copy: usize, index: u64) -> PathBuf {
        self.roots[copy].join("current").join(image::file_name(index))
    }

    #[track_caller]
    fn assert_refused_untouched(&self) {
        let contents = || {
            let files = self.roots.iter().flat_map(|root| Disk::default().list(&root.join("current")).unwrap());
            files.map(|file| (fs::read(&file).unwrap(), file)).collect::<std::collections::BTreeSet<_>>()
        };
        let before = contents();
        assert!(matches!(self.reach(), Err(Error::Damaged(_))));
        assert!(before == contents());
    }
}

fn entry(term: u64, index: u64) -> Record {
    let payload = Payload::Edit(SharedEdit(edit(mkdirs(&format!("/{index}"), 0o755)).into()));
    Record::Entry(Entry { position: Position { term, index }, payload })
}

fn append(log: &mut EditLog, term: u64, index: u64) {
    log.append(&[entry(term, index)]).unwrap();
    log.seal().unwrap();
}

fn flip(file: &PathBuf, offset: usize) {
    let mut bytes = fs::read(file).unwrap();
    bytes[offset] ^= 0x10;
    fs::write(file, bytes).unwrap();
}

fn sound_len(file: &PathBuf) -> usize {
    segment::Scan::new(fs::read(file).unwrap()).sound_bytes().len()
}

#[test]
fn a_bad_byte_in_any_acknowledged_edit_stops_the_start() {
    let home = Home::with_history(1);
    let last = home.segment(0, 2, 5);
    fs::write(&last, &fs::read(&last).unwrap()[..1024]).unwrap();
    for offset in 0..sound_len(&last) {
        flip(&last, offset);
        assert!(matches!(home.reach(), Err(Error::Damaged(_))), "byte {offset}");
        flip(&last, offset);
    }
    assert_eq!(home.reach().unwrap(), (4, 6));
}

#[test]
fn a_torn_last_write_is_cut_off() {
    let home = Home::with_history(1);
    home.open().unwrap().log.append(&[entry(1, 7)]).unwrap();
    let last = home.segment(0, 3, 7);
    let (mut bytes, end) = (fs::read(&last).unwrap(), sound_len(&last));
    bytes[end - 3..].fill(0);
    fs::write(&last, bytes).unwrap();
    assert_eq!(home.reach().unwrap(), (4, 6));
    assert_eq!(home.reach().unwrap(), (4, 6));
}

#[test]
fn a_log_whose_end_is_zeroed_or_cut_off_stops_the_start() {
    let home = Home::with_history(1);
    let last = home.segment(0, 2, 5);
    let bytes = fs::read(&last).unwrap();
    for kept in (0..sound_len(&last) - 8).rev() {
        for len in [kept, 1024] {
            fs::write(&last, [&bytes[..kept], &vec![0; len - kept]].concat()).unwrap();
            home.assert_refused_untouched();
        }
    }
}

#[test]
fn a_damaged_seal_costs_nothing() {
    let home = Home::with_history(1);
    for offset in [0, 12, 25] {
        flip(&home.roots[0].join("current/seal"), offset);
        assert_eq!(home.reach().unwrap(), (4, 6));
    }
}

#[test]
fn a_segment_that_is_lost_or_zeroed_stops_the_start() {
    let home = Home::with_history(1);
    fs::write(home.segment(0, 2, 5), [0; 4096]).unwrap();
    home.assert_refused_untouched();
    fs::remove_file(home.segment(0, 2, 5)).unwrap();
    home.assert_refused_untouched();
}

#[test]
fn an_unreadable_image_gives_way_to_the_older_one_unless_the_log_has_a_gap() {
    let home = Home::with_history(1);
    flip(&home.image(0, 4), 40);
    assert_eq!(home.reach().unwrap(), (0, 6));
    fs::remove_file(home.segment(0, 1, 1)).unwrap();
    home.assert_refused_untouched();
}

#[test]
fn each_folder_is_repaired_from_the_other_and_is_then_enough_alone() {
    let mut home = Home::with_history(2);
    flip(&home.image(0, 4), 40);
    flip(&home.segment(0, 1, 1), 100);
    flip(&home.segment(1, 2, 5), 100);
    fs::write(home.roots[1].join("current/VERSION"), "garbled").unwrap();
    home.roots.push(home.dir.path().join("new"));
    assert_eq!(home.reach().unwrap(), (4, 6));
    for root in home.roots.clone() {
        home.roots = vec![root];
        assert_eq!(home.reach().unwrap(), (4, 6));
        fs::remove_file(home.image(0, 4)).unwrap();
        assert_eq!(home.reach().unwrap(), (0, 6));
    }
}

#[test]
fn a_folder_that_fell_behind_does_not_hide_damage_in_the_other() {
    let home = Home::with_history(2);
    fs::write(home.segment(0, 2, 5), SegmentId { number: 2, first_index: 5 }.opening(1, None)).unwrap();
    flip(&home.segment(1, 2, 5), 60);
    home.assert_refused_untouched();
}

#[test]
fn another_filesystems_folder_is_refused() {
    let (mut home, other) = (Home::new(1), Home::new(1));
    home.roots.extend(other.roots.clone());
    assert!(matches!(home.reach(), Err(Error::Daemon(tusk_daemon::Error::ForeignStorage { .. }))));
}

#[test]
fn a_cut_back_log_and_the_vote_stay_as_they_were_left() {
    let home = Home::with_history(1);
    let vote = Vote { term: 2, member: 3, is_won: true };
    let mut log = home.open().unwrap().log;
    log.append(&[Record::Vote(vote)]).unwrap();
    log.start_segment(6).unwrap();
    assert_eq!(home.reach().unwrap(), (4, 5));
    append(&mut home.open().unwrap().log, 2, 6);
    let opened = home.open().unwrap();
    assert_eq!((opened.last_entry, opened.vote), (Some(Position { term: 2, index: 6 }), Some(vote)));
}

#[test]
fn an_image_that_is_cut_short_or_has_a_bad_byte_is_refused() {
    let home = Home::with_history(1);
    let mut image = fs::read(home.image(0, 4)).unwrap();
    assert_eq!(parse_image(&image).unwrap(), 1);
    for offset in 0..image.len() {
        assert!(parse_image(&image[..offset]).is_err());
        image[offset] ^= 1;
        assert!(parse_image(&image).is_err());
        image[offset] ^= 1;
    }
    assert_eq!(parse_log(&fs::read(home.segment(0, 2, 5)).unwrap()).unwrap(), 3);
}

/// `tests/formats/1` has a log with every kind of edit, and the images from before and after it.
#[test]
fn files_of_format_1_still_load_and_replay_to_the_same_namespace() {
    let stored = |name: String| PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/formats/1").join(name);
    let [mut before, after] =
        [0, 400].map(|index| read_image(&Disk::default(), &stored(image::file_name(index))).unwrap().namespace);
    let log = fs::read(stored(SegmentId { number: 1, first_index: 1 }.file_name())).unwrap();
    let mut kinds = std::collections::HashSet::new();
    for record in segment::Scan::new(log).records() {
        if let Record::Entry(Entry { payload: Payload::Edit(edit), .. }) = record.unwrap()
            && before.apply(&edit.0).is_ok()
        {
            kinds.insert(std::mem::discriminant(&edit.0.operation));
        }
    }
    assert!(records(&before) == records(&after));
    assert_eq!(kinds.len(), 22);
}
