//! The namespace: the tree of files, their blocks and their writers, as a deterministic state machine.
//!
//! There is no I/O, clock or configuration in here. An [`Edit`] brings what it needs, so applying the same edits to
//! the same image gives the same namespace, live or on replay.

mod access;
mod acl;
mod change;
mod edit;
mod extras;
mod file_blocks;
mod generated;
pub mod image;
mod inode;
mod loader;
mod open_file;
pub mod operations;
mod paths;
mod protection;
mod quota;
mod retry_cache;
mod serials;
mod summary;
mod tree;
mod xattr;

#[cfg(test)]
pub mod tests;

pub use access::{Access, Mode, User};
pub use acl::{Acl, Grantee, InvalidAcl, Revision};
pub use edit::{CallId, Edit, Limits, Operation, Outcome, Timestamp};
pub use extras::{Extra, StoragePolicyId};
pub use file_blocks::{BlockEvent, BlockSlot};
pub use generated::Generated;
pub use inode::{Inode, Profile, StoredBlock};
pub use open_file::{OpenFile, Pipeline, Recovery};
pub use paths::Intent;
pub use protection::Protection;
pub use quota::Quota;
pub use serials::Serials;
pub use summary::Summary;
pub use tree::Tree;
pub use xattr::{XAttr, XAttrName, XAttrSpace};

use self::change::Change;
use self::retry_cache::RetryCache;
use crate::refusal::Refusal;

/// Everything that the image and the log hold. A clone is cheap, and later edits do not touch it.
#[derive(Clone)]
pub struct Namespace {
    tree: Tree,
    serials: Serials,
    retries: RetryCache,
}

impl Namespace {
    /// A namespace with only a root folder.
    pub fn new(owner: &str, group: &str, time: Timestamp) -> Self {
        let tree = Tree::new(Profile::directory(owner, group, Mode::new(0o755)), time);
        Self { tree, serials: Serials::default(), retries: RetryCache::default() }
    }

    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    pub fn serials(&self) -> &Serials {
        &self.serials
    }

    /// Works out what an edit would do, or why it is refused.
    pub fn check<'e>(&self, edit: &'e Edit) -> Result<Change<'e>, Refusal> {
        match edit.call.and_then(|call| self.retries.get(call)) {
            Some(first_outcome) => Ok(Change::none(first_outcome)),
            None => edit.operation.check(self, edit),
        }
    }

    /// Makes a logged edit take effect. A refused edit changes nothing.
    pub fn apply(&mut self, edit: &Edit) -> Result<Outcome, Refusal> {
        let change = self.check(edit)?;
        let outcome = change.outcome;
        if let Some(call) = edit.call.filter(|_| !change.is_empty()) {
            self.retries.insert(call, edit.time, outcome);
        }
        self.commit(change, edit.time);
        Ok(outcome)
    }

    /// Frees up to `limit` deleted inodes, and says whether more are left. No edit can tell how far this has come.
    pub fn reclaim(&mut self, limit: usize) -> bool {
        self.tree.reclaim(limit)
    }

    /// What has happened to blocks since the last call.
    pub fn take_block_events(&mut self) -> Vec<BlockEvent> {
        self.tree.take_block_events()
    }
}
