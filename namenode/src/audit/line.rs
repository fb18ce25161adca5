//! One line of the audit log, with Hadoop's fields and its names for commands.

use std::fmt::{self, Write};

use tusk_protocol::rpc::Caller;
use tusk_protocol::{DfsPath, class};

use crate::namespace::operations::*;
use crate::namespace::{Edit, Operation, Outcome, Revision, Timestamp};
use crate::refusal::Refusal;

pub struct Line {
    time: Timestamp,
    /// All from `ugi=` on.
    fields: String,
    /// Whether it changes something even where the answer is `false`.
    always_acts: bool,
}

/// Users' text, in which nothing can pass for the end of a field or a line.
struct Escaped<'a>(&'a str);

impl Line {
    pub fn new(edit: &Edit, caller: Option<&Caller>) -> Option<Self> {
        let (command, source) = command(&edit.operation)?;
        let mut fields = String::with_capacity(256);
        write_fields(&mut fields, edit, caller, command, source).expect("a String takes any text");
        Some(Self { time: edit.time, fields, always_acts: matches!(edit.operation, Operation::Truncate(_)) })
    }

    /// Writes nothing for an edit that failed for another reason than its user's rights.
    pub fn write(self, outcome: &Result<Outcome, Refusal>, out: &mut String) {
        let is_allowed = match outcome {
            Ok(outcome) if *outcome != Outcome::NotDone || self.always_acts => true,
            Err(refusal) if refusal.class() == class::ACCESS_CONTROL => false,
            _ => return,
        };
        let time = jiff::Timestamp::from_millisecond(self.time.0 as i64).unwrap_or_default();
        writeln!(out, "{time:.3} INFO FSNamesystem.audit: allowed={is_allowed}\t{}", self.fields)
            .expect("a String takes any text");
    }
}

fn write_fields(
    out: &mut String,
    edit: &Edit,
    caller: Option<&Caller>,
    command: &str,
    source: &DfsPath,
) -> fmt::Result {
    write!(out, "ugi={}", Escaped(&edit.user.name))?;
    if let Some(real_user) = caller.and_then(Caller::real_user) {
        write!(out, " (auth:PROXY) via {}", Escaped(real_user))?;
    }
    match caller {
        Some(caller) => write!(out, " (auth:SIMPLE)\tip=/{}", caller.peer().ip())?,
        None => out.push_str(" (auth:SIMPLE)\tip=null"),
    }
    let (source, target) = match &edit.operation {
        Operation::Rename(Rename { to, .. }) => (Escaped(source.as_str()), Escaped(to.as_str())),
        Operation::Concat(Concat { sources, .. }) => {
            let sources = Vec::from_iter(sources.iter().map(DfsPath::as_str)).join(", ");
            return write!(
                out,
                "\tcmd={command}\tsrc=[{}]\tdst={}\tperm=null",
                Escaped(&sources),
                Escaped(source.as_str())
            );
        }
        _ => (Escaped(source.as_str()), Escaped("null")),
    };
    write!(out, "\tcmd={command}\tsrc={source}\tdst={target}\tperm=")?;
    match &edit.operation {
        Operation::SetAttribute(SetAttribute { attribute: Attribute::Mode(mode), .. }) => write!(out, "::{mode}"),
        Operation::SetAttribute(SetAttribute { attribute: Attribute::Owner { owner, group }, .. }) => {
            let [owner, group] = [owner, group].map(|name| Escaped(name.as_deref().unwrap_or_default()));
            write!(out, "{owner}:{group}:")
        }
        _ => out.write_str("null"),
    }
}

/// The steps of writing a file, and the NameNode's own bookkeeping, have none.
fn command(operation: &Operation) -> Option<(&'static str, &DfsPath)> {
    use Operation as Op;
    Some(match operation {
        Op::Mkdirs(it) => ("mkdirs", &it.path),
        Op::Create(it) => ("create", &it.path),
        Op::Append(it) => ("append", &it.path),
        Op::Truncate(it) => ("truncate", &it.path),
        Op::Concat(it) => ("concat", &it.target),
        Op::Rename(it) => ("rename", &it.from),
        Op::Delete(it) => ("delete", &it.path),
        Op::SetQuota(it) => (if it.names.is_some() { "setQuota" } else { "setSpaceQuota" }, &it.path),
        Op::EditXAttr(it) => (if matches!(it.edit, XAttrEdit::Remove) { "removeXAttr" } else { "setXAttr" }, &it.path),
        Op::SetAttribute(SetAttribute { path, attribute }) => match attribute {
            Attribute::Mode(_) => ("setPermission", path),
            Attribute::Owner { .. } => ("setOwner", path),
            Attribute::Times { .. } => ("setTimes", path),
            Attribute::Replication(_) => ("setReplication", path),
            Attribute::StoragePolicy(Some(_)) => ("setStoragePolicy", path),
            Attribute::StoragePolicy(None) => ("unsetStoragePolicy", path),
        },
        Op::EditAcl(EditAcl { path, edit }) => match edit {
            AclEdit::Revise(Revision::Replace, _) => ("setAcl", path),
            AclEdit::Revise(Revision::Merge, _) => ("modifyAclEntries", path),
            AclEdit::Revise(Revision::Remove, _) => ("removeAclEntries", path),
            AclEdit::RemoveDefault => ("removeDefaultAcl", path),
            AclEdit::RemoveAll => ("removeAcl", path),
        },
        Op::OpenRange(_) | Op::JoinRanges(_) | Op::MarkAccessed(_) | Op::RecoverLease(_) | Op::FinishRecovery(_) => {
            return None;
        }
        Op::AddBlock(_) | Op::AbandonBlock(_) | Op::Fsync(_) | Op::Complete(_) => return None,
        Op::IssueStamp(_) | Op::UpdatePipeline(_) => return None,
    })
}

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let is_plain = self.0.bytes().all(|byte| (b' '..=b'~').contains(&byte) && byte != b'\\');
        if is_plain { f.write_str(self.0) } else { self.0.escape_debug().fmt(f) }
    }
}
