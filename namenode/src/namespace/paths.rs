//! Finding what a path names.

use std::str::Split;

use memchr::memchr;
use tusk_protocol::{DfsPath, InodeId};

use super::{Access, Inode, Tree, User};
use crate::refusal::Refusal;

/// `/.reserved/.inodes/ID` names an inode wherever it has moved. Path handles rest on this.
const BY_ID: &str = "/.reserved/.inodes";
/// `/.reserved/raw/PATH` names a path as it is stored. With no encryption, that only shows its `raw.` attributes.
const RAW: &str = "/.reserved/raw";

/// Why a path is looked up. Hadoop's error for a path that runs through a file depends on it.
#[derive(Clone, Copy)]
pub enum Intent {
    Use,
    Create,
}

/// How much of a path exists.
pub struct Resolved<'t, 'p> {
    /// The last inode on the path that exists.
    pub deepest: Inode<'t>,
    /// The rest of the path, with no slash in front.
    missing: &'p str,
}

impl Tree {
    /// Follows a path, through folders that the user may enter.
    pub fn resolve<'p>(&self, user: &User, path: &'p DfsPath, intent: Intent) -> Result<Resolved<'_, 'p>, Refusal> {
        let (mut deepest, mut missing) = self.start_of(path)?;
        // An id is no way around the folders above.
        let above: Vec<_> = deepest.ancestry().skip(1).collect();
        above.into_iter().rev().try_for_each(|folder| user.check(folder, Access::EXECUTE))?;
        while !missing.is_empty() {
            if !deepest.is_directory() {
                return Err(match intent {
                    Intent::Use => Refusal::BelowFile(deepest.path()),
                    Intent::Create => Refusal::ParentNotDirectory(deepest.path()),
                });
            }
            user.check(deepest, Access::EXECUTE)?;
            let (name, rest) =
                memchr(b'/', missing.as_bytes()).map_or((missing, ""), |at| (&missing[..at], &missing[at + 1..]));
            let Some(child) = deepest.child(name) else { break };
            (deepest, missing) = (child, rest);
        }
        Ok(Resolved { deepest, missing })
    }

    /// Finds a path with no check of permissions.
    pub fn at(&self, path: &DfsPath) -> Option<Inode<'_>> {
        let (start, rest) = self.start_of(path).ok()?;
        rest.split_terminator('/').try_fold(start, Inode::child)
    }

    /// The inode that a path leads on from, and the rest of the path.
    fn start_of<'p>(&self, path: &'p DfsPath) -> Result<(Inode<'_>, &'p str), Refusal> {
        let Some(by_id) = below(BY_ID, path).filter(|rest| !rest.is_empty()) else {
            return Ok((self.root(), below(RAW, path).unwrap_or(&path.as_str()[1..])));
        };
        let (id, rest) = by_id.split_once('/').unwrap_or((by_id, ""));
        let inode = id.parse().ok().and_then(|id| self.inode(InodeId(id)));
        Ok((inode.ok_or_else(|| Refusal::NoSuchInode(path.clone()))?, rest))
    }

    pub fn find(&self, user: &User, path: &DfsPath) -> Result<Option<Inode<'_>>, Refusal> {
        Ok(self.resolve(user, path, Intent::Use)?.found())
    }

    /// Finds a path that must exist.
    pub fn get(&self, user: &User, path: &DfsPath) -> Result<Inode<'_>, Refusal> {
        self.find(user, path)?.ok_or_else(|| Refusal::NotFound(path.clone()))
    }

    /// Finds a path that must be a file.
    pub fn get_file(&self, user: &User, path: &DfsPath) -> Result<Inode<'_>, Refusal> {
        self.get_file_to(Access::NONE, user, path)
    }

    /// Finds a file that the user must have some access to. A lack of that is told of first, even for a folder.
    pub fn get_file_to(&self, access: Access, user: &User, path: &DfsPath) -> Result<Inode<'_>, Refusal> {
        let inode = self.find(user, path)?.ok_or_else(|| Refusal::FileNotFound(path.clone()))?;
        user.check(inode, access)?;
        if inode.is_directory() { Err(Refusal::NotAFile(path.clone())) } else { Ok(inode) }
    }
}

impl<'t, 'p> Resolved<'t, 'p> {
    pub fn found(&self) -> Option<Inode<'t>> {
        self.missing.is_empty().then_some(self.deepest)
    }

    /// The folder that holds the path, or would, if that folder exists.
    pub fn parent(&self) -> Option<Inode<'t>> {
        match self.found() {
            Some(inode) => inode.parent(),
            None => (!self.missing.contains('/')).then_some(self.deepest),
        }
    }

    /// The deepest folder above the path that exists. The root stands in for its own.
    pub fn ancestor(&self) -> Inode<'t> {
        self.parent().unwrap_or(self.deepest)
    }

    /// The last name on the path. The root's is empty.
    pub fn name(&self) -> &str {
        self.found().map_or_else(|| self.missing_names().next_back().unwrap_or_default(), Inode::name)
    }

    /// The names from `deepest` down, for a path that was not found.
    pub fn missing_names(&self) -> Split<'p, char> {
        self.missing.split('/')
    }
}

pub(super) fn is_raw(path: &DfsPath) -> bool {
    below(RAW, path).is_some()
}

fn below<'p>(folder: &str, path: &'p DfsPath) -> Option<&'p str> {
    let rest = path.as_str().strip_prefix(folder)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}
