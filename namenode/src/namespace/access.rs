//! Who may do what to an inode.

use std::fmt;
use std::ops::BitAnd;

use serde::{Deserialize, Serialize};
use tusk_protocol::mode::symbolic_mode;

use super::Inode;
use crate::refusal::Refusal;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct User {
    pub name: String,
    pub groups: Vec<String>,
    /// Passes every check, as everyone does when permissions are turned off.
    pub is_superuser: bool,
}

/// Unix's nine permission bits, and the sticky bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Mode(u16);

/// Some of read (4), write (2) and execute (1).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Access(pub u16);

impl User {
    pub fn superuser(name: impl Into<String>) -> Self {
        Self { name: name.into(), groups: Vec::new(), is_superuser: true }
    }

    pub fn is_in(&self, group: &str) -> bool {
        self.groups.iter().any(|own| own == group)
    }

    pub fn check(&self, inode: Inode, access: Access) -> Result<(), Refusal> {
        if self.is_superuser {
            return Ok(());
        }
        let profile = inode.profile();
        let is_allowed = match profile.owner == self.name {
            true => profile.mode.classes()[0].covers(access),
            false => inode.acl().allows(self, access, profile.group, profile.mode),
        };
        if is_allowed {
            return Ok(());
        }
        Err(Refusal::PermissionDenied { user: self.name.clone(), access, inode: describe(inode) })
    }

    pub fn check_owner(&self, inode: Inode) -> Result<(), Refusal> {
        if self.owns(inode) { Ok(()) } else { Err(Refusal::NotOwner { user: self.name.clone(), path: inode.path() }) }
    }

    pub fn check_superuser(&self) -> Result<(), Refusal> {
        if self.is_superuser { Ok(()) } else { Err(Refusal::NotSuperuser(self.name.clone())) }
    }

    /// Whether the user may take an inode out of its folder.
    pub fn check_unlink(&self, inode: Inode) -> Result<(), Refusal> {
        let Some(parent) = inode.parent() else { return Ok(()) };
        self.check_sticky_bit(parent, inode)?;
        self.check(parent, Access::WRITE)
    }

    /// Whether the user may empty every folder of a subtree.
    pub fn check_empty_out(&self, top: Inode) -> Result<(), Refusal> {
        self.check_folders(top, |folder| {
            if folder.child_count() > 0 {
                self.check(folder, Access::ALL)?;
            }
            if folder.profile().mode.is_sticky() {
                folder.children().try_for_each(|child| self.check_sticky_bit(folder, child))?;
            }
            Ok(())
        })
    }

    /// Whether the user may list every folder of a subtree.
    pub fn check_list_all(&self, top: Inode) -> Result<(), Refusal> {
        self.check_folders(top, |folder| self.check(folder, Access::LIST))
    }

    fn check_folders(&self, top: Inode, check: impl Fn(Inode) -> Result<(), Refusal>) -> Result<(), Refusal> {
        let mut folders = Vec::from_iter((top.is_directory() && !self.is_superuser).then_some(top));
        while let Some(folder) = folders.pop() {
            // The usual case, which so takes no walk, however large the subtree.
            if !(self.owns(folder) && folder.is_all_its_owners()) {
                check(folder)?;
                folders.extend(folder.subdirectories());
            }
        }
        Ok(())
    }

    fn check_sticky_bit(&self, parent: Inode, inode: Inode) -> Result<(), Refusal> {
        if !parent.profile().mode.is_sticky() || self.owns(parent) || self.owns(inode) {
            return Ok(());
        }
        Err(Refusal::StickyBit { user: self.name.clone(), inode: describe(inode), parent: describe(parent) })
    }

    fn owns(&self, inode: Inode) -> bool {
        self.is_superuser || inode.profile().owner == self.name
    }
}

/// `"/path":owner:group:drwxr-xr-x`
fn describe(inode: Inode) -> String {
    let profile = inode.profile();
    let kind = if inode.is_directory() { 'd' } else { '-' };
    format!("\"{}\":{}:{}:{kind}{}", inode.path(), profile.owner, profile.group, profile.mode)
}

impl Mode {
    const STICKY: u16 = 0o1000;

    pub fn new(bits: u32) -> Self {
        Self((bits & 0o1777) as u16)
    }

    pub fn bits(self) -> u32 {
        self.0.into()
    }

    pub fn is_sticky(self) -> bool {
        self.0 & Self::STICKY != 0
    }

    /// What the owner, the group and others may do.
    pub(super) fn classes(self) -> [Access; 3] {
        [6, 3, 0].map(|shift| Access(self.0 >> shift & 7))
    }

    pub(super) fn with_classes(self, classes: [Access; 3]) -> Self {
        Self(self.0 & Self::STICKY | classes.iter().fold(0, |bits, access| bits << 3 | access.0 & 7))
    }

    /// The mode of a folder that is made on the way to something else, which its owner must be able to add to.
    pub(super) fn for_implicit_parent(self) -> Self {
        Self(self.0 & !Self::STICKY | 0o300)
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&symbolic_mode(self.0))
    }
}

impl Access {
    pub const NONE: Self = Self(0);
    pub const EXECUTE: Self = Self(1);
    pub const WRITE: Self = Self(2);
    pub const READ: Self = Self(4);
    pub const LIST: Self = Self(5);
    pub const ALL: Self = Self(7);

    pub(super) fn covers(self, wanted: Self) -> bool {
        self & wanted == wanted
    }
}

impl BitAnd for Access {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let names = ["NONE", "EXECUTE", "WRITE", "WRITE_EXECUTE", "READ", "READ_EXECUTE", "READ_WRITE", "ALL"];
        f.write_str(names[usize::from(self.0 & 7)])
    }
}
