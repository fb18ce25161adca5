//! Which groups a user is in.

use std::collections::HashMap;
use std::ffi::CString;

use nix::unistd::{self, Group};
use tokio::task::spawn_blocking;
use tusk_config::{Config, ConfigError};

use crate::keys;

pub struct Groups {
    fixed: HashMap<String, Vec<String>>,
}

impl Groups {
    pub fn load(config: &Config) -> Result<Self, ConfigError> {
        config.refuse_unsupported(&[(
            "hadoop.security.group.mapping",
            &["JniBasedUnixGroupsMapping", "JniBasedUnixGroupsMappingWithFallback", "ShellBasedUnixGroupsMapping"],
        )])?;
        let mut fixed = HashMap::new();
        for mapping in config.get_opt(&keys::STATIC_GROUPS)?.unwrap_or_default().split(';').map(str::trim) {
            let Some((user, groups)) = mapping.split_once('=').or(mapping.is_empty().then_some(("", ""))) else {
                return Err(config.invalid(&keys::STATIC_GROUPS, "user=group,group;user=..."));
            };
            let groups = groups.split(',').map(str::trim).filter(|group| !group.is_empty());
            fixed.insert(user.trim().to_owned(), groups.map(String::from).collect());
        }
        Ok(Self { fixed })
    }

    /// The primary group comes first.
    pub async fn of(&self, user: &str) -> Vec<String> {
        if let Some(groups) = self.fixed.get(user) {
            return groups.clone();
        }
        let user = user.to_owned();
        // The operating system may have to ask a directory server.
        spawn_blocking(move || system_groups(&user)).await.ok().flatten().unwrap_or_default()
    }
}

fn system_groups(name: &str) -> Option<Vec<String>> {
    let account = unistd::User::from_name(name).ok()??;
    let ids = unistd::getgrouplist(&CString::new(name).ok()?, account.gid).ok()?;
    Some(ids.into_iter().filter_map(|id| Some(Group::from_gid(id).ok()??.name)).collect())
}
