//! Access control lists.

use std::fmt;
use std::str::FromStr;

use tusk_protocol::mode::symbolic_mode;
use tusk_protocol::proto::hdfs::acl_entry_proto::{AclEntryScopeProto, AclEntryTypeProto};
use tusk_protocol::proto::hdfs::*;

use crate::{Error, FileSystem, FsPath, Result};

/// One line of an ACL. It parses from, and prints as, Hadoop's `[default:]user:alice:rw-`.
///
/// ```
/// use tusk_client::{Access, AclEntry, AclSubject};
///
/// let entry: AclEntry = "default:group:staff:r-x".parse()?;
/// assert_eq!(entry.subject, AclSubject::Group("staff".into()));
/// assert!(entry.is_default && entry.access == Access::READ | Access::EXECUTE);
/// # Ok::<(), tusk_client::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct AclEntry {
    /// Whether it is for what will be created in a folder, and not for the folder itself.
    pub is_default: bool,
    pub subject: AclSubject,
    pub access: Access,
}

/// Whom an entry is about.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AclSubject {
    Owner,
    User(String),
    OwningGroup,
    Group(String),
    /// The most that any entry grants, apart from the owner's and the others'.
    Mask,
    Others,
}

/// A set of rights. Combine them with `|`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Access(u8);

impl FileSystem {
    /// The whole ACL, in order, with the entries that the permission bits stand for.
    pub async fn acl(&self, path: &FsPath) -> Result<Vec<AclEntry>> {
        let status = self.hdfs(path)?.call(&GetAclStatusRequestProto { src: path.src()? }).await?.result;
        let mut entries = Vec::from_iter(status.entries.into_iter().map(AclEntry::from_proto));
        let mut implied = AclEntry::of_mode(status.permission.unwrap_or_default().perm as u16);
        if entries.iter().any(|entry| !entry.is_default) {
            implied[1].subject = AclSubject::Mask;
        }
        entries.extend(implied);
        entries.sort();
        Ok(entries)
    }

    /// Replaces the ACL. `entries` must have the owner, the owning group and the others.
    pub async fn set_acl(&self, path: &FsPath, entries: &[AclEntry]) -> Result<()> {
        self.hdfs(path)?.call(&SetAclRequestProto { src: path.src()?, acl_spec: spec(entries) }).await.map(drop)
    }

    /// Adds entries, in place of any about the same subjects.
    pub async fn modify_acl(&self, path: &FsPath, entries: &[AclEntry]) -> Result<()> {
        let request = ModifyAclEntriesRequestProto { src: path.src()?, acl_spec: spec(entries) };
        self.hdfs(path)?.call(&request).await.map(drop)
    }

    /// Removes the entries about the same subjects, whatever they grant.
    pub async fn remove_acl_entries(&self, path: &FsPath, entries: &[AclEntry]) -> Result<()> {
        let request = RemoveAclEntriesRequestProto { src: path.src()?, acl_spec: spec(entries) };
        self.hdfs(path)?.call(&request).await.map(drop)
    }

    pub async fn remove_default_acl(&self, path: &FsPath) -> Result<()> {
        self.hdfs(path)?.call(&RemoveDefaultAclRequestProto { src: path.src()? }).await.map(drop)
    }

    /// Leaves only the permission bits.
    pub async fn remove_acl(&self, path: &FsPath) -> Result<()> {
        self.hdfs(path)?.call(&RemoveAclRequestProto { src: path.src()? }).await.map(drop)
    }
}

fn spec(entries: &[AclEntry]) -> Vec<AclEntryProto> {
    entries.iter().map(AclEntry::to_proto).collect()
}

impl AclEntry {
    /// The ACL that permission bits alone amount to.
    pub fn of_mode(mode: u16) -> [Self; 3] {
        [(AclSubject::Owner, 6), (AclSubject::OwningGroup, 3), (AclSubject::Others, 0)].map(|(subject, shift)| Self {
            is_default: false,
            subject,
            access: Access((mode >> shift & 7) as u8),
        })
    }

    /// What it really grants as a part of `acl`, whose mask may take some away.
    pub fn effective_access(&self, acl: &[Self]) -> Access {
        let mask = acl.iter().find(|entry| entry.subject == AclSubject::Mask && entry.is_default == self.is_default);
        match (&self.subject, mask) {
            (AclSubject::Owner | AclSubject::Others, _) | (_, None) => self.access,
            (_, Some(mask)) => Access(self.access.0 & mask.access.0),
        }
    }

    /// Reads an entry that names no rights, such as `user:alice`, for [`FileSystem::remove_acl_entries`].
    pub fn parse_subject(text: &str) -> Result<Self> {
        Self::parse(text, false)
    }

    fn parse(text: &str, has_access: bool) -> Result<Self> {
        let invalid = |what: &str| Error::InvalidArgument(format!("Invalid {what}{text}"));
        let mut fields = text.trim_end_matches(':').split(':').peekable();
        let is_default = fields.next_if_eq(&"default").is_some();
        let kind = fields.next().ok_or_else(|| invalid("<aclSpec> : "))?.to_ascii_uppercase();
        let kind = AclEntryTypeProto::from_str_name(&kind).ok_or_else(|| invalid("type of acl in <aclSpec> :"))?;
        let name = fields.next().unwrap_or_default();
        if !name.is_empty() && matches!(kind, AclEntryTypeProto::Mask | AclEntryTypeProto::Other) {
            return Err(invalid("<aclSpec> : "));
        }
        let access = match (fields.next(), has_access, fields.next()) {
            (None, false, _) => Access::NONE,
            (Some(rights), true, None) => (0..8)
                .map(Access)
                .find(|access| access.to_string() == rights)
                .ok_or_else(|| invalid("permission in <aclSpec> : "))?,
            _ => return Err(invalid("<aclSpec> : ")),
        };
        Ok(Self { is_default, subject: AclSubject::new(kind, name), access })
    }

    pub fn from_proto(entry: AclEntryProto) -> Self {
        let (is_default, access) = (entry.scope() == AclEntryScopeProto::Default, Access(entry.permissions as u8 & 7));
        Self { is_default, subject: AclSubject::new(entry.r#type(), entry.name()), access }
    }

    pub fn to_proto(&self) -> AclEntryProto {
        let (kind, name) = self.subject.parts();
        let scope = if self.is_default { AclEntryScopeProto::Default } else { AclEntryScopeProto::Access };
        let name = Some(name.to_owned()).filter(|name| !name.is_empty());
        AclEntryProto { r#type: kind.into(), scope: scope.into(), permissions: self.access.0.into(), name }
    }
}

impl AclSubject {
    fn new(kind: AclEntryTypeProto, name: &str) -> Self {
        match (kind, name) {
            (AclEntryTypeProto::User, "") => Self::Owner,
            (AclEntryTypeProto::User, name) => Self::User(name.into()),
            (AclEntryTypeProto::Group, "") => Self::OwningGroup,
            (AclEntryTypeProto::Group, name) => Self::Group(name.into()),
            (AclEntryTypeProto::Mask, _) => Self::Mask,
            (AclEntryTypeProto::Other, _) => Self::Others,
        }
    }

    fn parts(&self) -> (AclEntryTypeProto, &str) {
        match self {
            Self::Owner => (AclEntryTypeProto::User, ""),
            Self::User(name) => (AclEntryTypeProto::User, name),
            Self::OwningGroup => (AclEntryTypeProto::Group, ""),
            Self::Group(name) => (AclEntryTypeProto::Group, name),
            Self::Mask => (AclEntryTypeProto::Mask, ""),
            Self::Others => (AclEntryTypeProto::Other, ""),
        }
    }
}

impl FromStr for AclEntry {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text, true)
    }
}

impl fmt::Display for AclEntry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (scope, (kind, name)) = (if self.is_default { "default:" } else { "" }, self.subject.parts());
        write!(f, "{scope}{}:{name}:{}", kind.as_str_name().to_ascii_lowercase(), self.access)
    }
}

impl Access {
    pub const NONE: Self = Self(0);
    pub const READ: Self = Self(4);
    pub const WRITE: Self = Self(2);
    pub const EXECUTE: Self = Self(1);

    /// As in one octal digit of a mode.
    pub fn bits(self) -> u8 {
        self.0
    }
}

impl std::ops::BitOr for Access {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&symbolic_mode(self.0.into())[6..])
    }
}
