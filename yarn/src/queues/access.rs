//! Who may use a queue. A right in a queue holds in all below it.

use tusk_config::{Config, ConfigError, account_name};

use super::Layout;
use crate::keys;

#[derive(Clone, Debug)]
pub struct User {
    pub name: String,
    /// The primary one first.
    pub groups: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Right {
    Submit,
    /// To kill and move others' applications, and to submit.
    Administer,
}

/// What the site's settings say.
#[derive(Clone, Debug)]
pub struct Access {
    is_checked: bool,
    administrators: Acl,
}

/// Hadoop's list of who is allowed. The default allows nobody.
#[derive(Clone, Debug, Default)]
pub struct Acl {
    users: Vec<String>,
    groups: Vec<String>,
}

impl Acl {
    pub fn everyone() -> Self {
        Self { users: vec!["*".into()], groups: Vec::new() }
    }

    /// Reads `user,user group,group`, in which a leading space means no users. The error completes "expected ...".
    pub fn parse(text: &str) -> Result<Self, String> {
        // A value on a line of its own is indented, which says nothing.
        let text = if text.contains('\n') { text.trim() } else { text.trim_end() };
        let (users, groups) = text.split_once(' ').unwrap_or((text, ""));
        let groups = groups.trim_start();
        let is_ambiguous = users.ends_with(',') || groups.starts_with(',');
        if is_ambiguous || [users, groups].iter().any(|list| list.contains(char::is_whitespace)) {
            return Err("* or users, one space and groups, with no space beside a comma: alice,bob staff,ops".into());
        }
        let names = |list: &str| list.split(',').filter(|name| !name.is_empty()).map(String::from).collect();
        Ok(Self { users: names(users), groups: names(groups) })
    }

    pub fn allows(&self, user: &User) -> bool {
        self.users.iter().any(|name| name == "*" || *name == user.name)
            || self.groups.iter().any(|name| name == "*" || user.groups.contains(name))
    }
}

impl Access {
    pub fn new(config: &Config) -> Result<Self, ConfigError> {
        // As it is written, since a blank value means nobody.
        let listed = config.lookup(keys::ADMINISTRATORS.name)?.map_or(Ok(Acl::everyone()), |text| Acl::parse(&text));
        let mut administrators = listed.map_err(|expected| config.invalid(&keys::ADMINISTRATORS, expected))?;
        administrators.users.push(account_name());
        Ok(Self { is_checked: config.get(&keys::ACLS_ENABLED)?, administrators })
    }
}

impl Layout {
    /// Whether a user administers the whole cluster, which gives no right to submit.
    pub fn is_administrator(&self, user: &User) -> bool {
        !self.access.is_checked || self.access.administrators.allows(user)
    }

    pub fn allows(&self, user: &User, right: Right, path: &str) -> bool {
        let is_listed = self.lineage(path).any(|queue| {
            queue.rules.administrators.allows(user) || right == Right::Submit && queue.rules.submitters.allows(user)
        });
        is_listed || !self.access.is_checked || right == Right::Administer && self.is_administrator(user)
    }
}
