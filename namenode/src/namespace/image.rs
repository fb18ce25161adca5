//! A namespace as a sequence of records. This is a stored format: add variants at the end, and change none.
//!
//! The inodes come in the order of a walk from the root. So deleted subtrees are left out, each folder's children
//! arrive sorted, and equal namespaces give equal records whatever slots they use.

use std::borrow::Cow;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use tusk_protocol::{Block, InodeId};

pub use super::loader::Loader;
use super::{CallId, Extra, Namespace, OpenFile, Outcome, Profile, Serials, Timestamp};

#[derive(Debug, Serialize, Deserialize)]
pub enum Record<'a> {
    Counters {
        serials: Cow<'a, Serials>,
        highest_inode_id: u64,
    },
    /// Comes before the first inode that has it. Profiles are numbered from 0, in the order of their records.
    Profile(#[serde(borrow)] Profile<&'a str>),
    /// The next `children` inodes at the next depth are its children.
    Inode {
        id: InodeId,
        name: &'a str,
        profile: usize,
        modified: Timestamp,
        accessed: Timestamp,
        children: usize,
    },
    /// The next block of the inode before.
    Block(Block),
    /// The inode before is open.
    Lease(Cow<'a, OpenFile>),
    Retry {
        call: CallId,
        time: Timestamp,
        outcome: Outcome,
    },
    /// Belongs to the inode before.
    Extra(Extra),
}

impl Namespace {
    pub fn save<E>(&self, mut emit: impl FnMut(&Record) -> Result<(), E>) -> Result<(), E> {
        emit(&Record::Counters {
            serials: Cow::Borrowed(&self.serials),
            highest_inode_id: self.tree.highest_inode_id,
        })?;
        let mut numbers = HashMap::default();
        for inode in self.tree.root().walk() {
            let next = numbers.len();
            let profile = *numbers.entry(inode.row.profile).or_insert(next);
            if profile == next {
                emit(&Record::Profile(inode.profile()))?;
            }
            let (modified, accessed, children) = (inode.modified(), inode.accessed(), inode.child_count());
            emit(&Record::Inode { id: inode.id(), name: inode.name(), profile, modified, accessed, children })?;
            inode.extras().try_for_each(|extra| emit(&Record::Extra(extra)))?;
            inode.blocks().try_for_each(|stored| emit(&Record::Block(stored.block())))?;
            if let Some(lease) = inode.lease() {
                emit(&Record::Lease(Cow::Borrowed(lease)))?;
            }
        }
        self.retries.iter().try_for_each(|(call, time, outcome)| emit(&Record::Retry { call, time, outcome }))
    }
}
