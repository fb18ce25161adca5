//! Which queue an application goes to.

use super::{DEFAULT, Dialect, Layout, MAX_DEPTH, ROOT, User, is_name};

/// The queue that the submitter named. A route to it is skipped if that is only the default.
pub const SPECIFIED: &str = "%specified";
pub const USER: &str = "%user";
pub const PRIMARY_GROUP: &str = "%primary_group";
/// The first of the user's other groups that has a queue.
pub const SECONDARY_GROUP: &str = "%secondary_group";

/// A rule of placement. The first that gives a queue decides.
#[derive(Clone, Debug)]
pub struct Route {
    pub who: Who,
    /// A queue's name, in whose parts the variables above may stand.
    pub target: String,
    pub if_undeclared: Undeclared,
}

#[derive(Clone, Debug)]
pub enum Who {
    Anyone,
    User(String),
    Group(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Undeclared {
    Refuse,
    Skip,
    /// Only in a parent that is declared.
    CreateLeaf,
    Create,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoQueue {
    #[error("there is no queue {0:?}: `tusk queue -list all` shows those that there are")]
    Unknown(String),
    #[error("{0} cannot hold applications, as it has queues below it or lies below one that holds applications")]
    NotALeaf(String),
    #[error("the rules of placement give {user} no queue for {asked:?}: name one from `tusk queue -list all`")]
    Unplaced { user: String, asked: String },
}

impl Route {
    pub fn to(target: &str, if_undeclared: Undeclared) -> Self {
        Self { who: Who::Anyone, target: target.into(), if_undeclared }
    }
}

impl Layout {
    /// The path of the queue for an application that asks for `asked`. It may be one that is not declared.
    pub fn route(&self, user: &User, asked: &str) -> Result<String, NoQueue> {
        let asked = Some(asked.trim()).filter(|asked| !asked.is_empty()).unwrap_or(DEFAULT);
        let applies = |route: &&Route| match &route.who {
            Who::Anyone => true,
            Who::User(name) => *name == user.name,
            Who::Group(name) => user.groups.contains(name),
        };
        for route in self.routes.iter().filter(applies) {
            let Some(name) = self.expand(&route.target, user, asked) else { continue };
            let path = self.path_of(&name);
            let is_valid = path.split('.').all(is_name) && path.split('.').count() <= MAX_DEPTH;
            match (path.split('.').count() - self.lineage(&path).count(), route.if_undeclared) {
                (0, _) => return Ok(path),
                (1, Undeclared::CreateLeaf) | (_, Undeclared::Create) if is_valid => return Ok(path),
                (_, Undeclared::Skip) | (2.., Undeclared::CreateLeaf) => {}
                _ => return Err(NoQueue::Unknown(name)),
            }
        }
        Err(NoQueue::Unplaced { user: user.name.clone(), asked: asked.into() })
    }

    /// The path that a name stands for: `root.` may be left out, and for Capacity so may all but a unique last part.
    pub fn path_of(&self, name: &str) -> String {
        if name.split('.').next() == Some(ROOT) {
            return name.into();
        }
        if self.dialect == Dialect::Capacity
            && let [(path, _)] = &Vec::from_iter(self.root.flatten().into_iter().filter(|it| it.1.name == name))[..]
        {
            return path.clone();
        }
        format!("{ROOT}.{name}")
    }

    pub fn is_declared(&self, path: &str) -> bool {
        self.lineage(path).count() == path.split('.').count()
    }

    fn expand(&self, target: &str, user: &User, asked: &str) -> Option<String> {
        let one_part = |name: &String| name.replace('.', "_dot_").replace(char::is_whitespace, "_");
        let mut parts = Vec::new();
        for part in target.split('.') {
            let has_queue = |group: &String| {
                self.is_declared(&self.path_of(&[&parts[..], std::slice::from_ref(group)].concat().join(".")))
            };
            let part = match part {
                SPECIFIED => (asked != DEFAULT).then(|| asked.to_owned())?,
                USER => one_part(&user.name),
                PRIMARY_GROUP => one_part(user.groups.first()?),
                SECONDARY_GROUP => user.groups.iter().skip(1).map(one_part).find(has_queue)?,
                literal => literal.into(),
            };
            parts.push(part);
        }
        // A user or group named root has a queue below the root, like any other.
        if parts[0] == ROOT && target.starts_with('%') && !target.starts_with(SPECIFIED) {
            parts.insert(0, ROOT.into());
        }
        Some(parts.join("."))
    }
}
