//! Running totals. Each folder knows those of its subtree, so neither a quota nor `du` ever takes a walk.

use std::ops::{Add, Sub};

use super::tree::{Content, InodeSlot};
use super::{Access, Inode, Profile, Tree};

/// The totals of a subtree. Sums wrap, so that taking away undoes adding whatever lengths a client has claimed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    pub files: u64,
    pub directories: u64,
    pub len_bytes: u64,
    /// With every replica counted, and an open block as a whole one.
    pub space_bytes: u64,
    /// The sums of the folders' [`Inode::keeper`]s and of their squares, which tell whether all have the same one.
    keepers: u64,
    keeper_squares: u64,
}

impl Inode<'_> {
    /// Of this inode and all below it.
    pub fn summary(self) -> Summary {
        match self.directory() {
            Some(directory) => {
                let keepers = u64::from(self.keeper());
                directory.contents
                    + Summary { directories: 1, keepers, keeper_squares: keepers.pow(2), ..Summary::default() }
            }
            None => Summary {
                files: 1,
                len_bytes: self.len_bytes(),
                space_bytes: self
                    .replica_bytes()
                    .saturating_mul(self.tree.profiles[self.row.profile].replication.into()),
                ..Summary::default()
            },
        }
    }

    /// Whether this folder's owner owns every folder below it too, and may do anything in each.
    pub(super) fn is_all_its_owners(self) -> bool {
        let (keeper, all) = (u64::from(self.keeper()), self.summary());
        // Numbers whose variance is zero are all equal.
        keeper != 0 && all.keepers == all.directories * keeper && all.keeper_squares == all.keepers * keeper
    }

    /// A number for the owner, or zero if they lack some right. It is small, so that no sum of squares overflows.
    fn keeper(self) -> u16 {
        let Profile { owner, mode, .. } = self.tree.profiles[self.row.profile];
        if mode.classes()[0] == Access::ALL { (owner.index() + 1).try_into().unwrap_or(0) } else { 0 }
    }

    /// The space that one replica of a file takes.
    pub(super) fn replica_bytes(self) -> u64 {
        let Profile { block_size, .. } = self.tree.profiles[self.row.profile];
        let sizes = self.blocks().map(|stored| if stored.is_open() { block_size } else { stored.block().len_bytes });
        sizes.fold(0, u64::saturating_add)
    }
}

impl Tree {
    /// Makes a change to an inode's size or place, and keeps the totals above it right.
    pub(super) fn recounting(&mut self, inode: InodeSlot, change: impl FnOnce(&mut Self)) {
        self.count_above(inode, Summary::sub);
        change(self);
        self.count_above(inode, Summary::add);
    }

    pub(super) fn count_above(&mut self, inode: InodeSlot, apply: fn(Summary, Summary) -> Summary) {
        let (summary, mut above) = (Inode::new(self, inode).summary(), self.inodes[inode].parent);
        while let Some(folder) = above {
            self.count_in(folder, summary, apply);
            above = self.inodes[folder].parent;
        }
    }

    fn count_in(&mut self, folder: InodeSlot, summary: Summary, apply: fn(Summary, Summary) -> Summary) {
        let Content::Directory(directory) = self.inodes[folder].content else { panic!("only a folder has children") };
        let contents = &mut self.directories[directory].contents;
        *contents = apply(*contents, summary);
    }
}

impl Summary {
    pub fn names(self) -> u64 {
        self.files + self.directories
    }

    fn zip(self, other: Self, each: fn(u64, u64) -> u64) -> Self {
        Self {
            files: each(self.files, other.files),
            directories: each(self.directories, other.directories),
            len_bytes: each(self.len_bytes, other.len_bytes),
            space_bytes: each(self.space_bytes, other.space_bytes),
            keepers: each(self.keepers, other.keepers),
            keeper_squares: each(self.keeper_squares, other.keeper_squares),
        }
    }
}

impl Add for Summary {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, u64::wrapping_add)
    }
}

impl Sub for Summary {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, u64::wrapping_sub)
    }
}
