//! Who a caller is: their groups, and whether they are a superuser.

use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use parking_lot::RwLock;
use tusk_config::{Config, ConfigError, account_name};
use tusk_daemon::Groups;

use crate::keys;
use crate::namespace::User;
use crate::proxies::Proxies;

/// Callers choose their names, so the cache starts over when it has this many.
const MAX_CACHED: usize = 10_000;

pub struct Users {
    /// The account that the NameNode runs as.
    pub own_name: String,
    pub proxies: Proxies,
    supergroup: String,
    is_checking: bool,
    groups: Groups,
    cache_time: Duration,
    cache: RwLock<HashMap<String, (Arc<User>, Instant)>>,
}

impl Users {
    pub fn load(config: &Config) -> Result<Self, ConfigError> {
        Ok(Self {
            own_name: account_name(),
            proxies: Proxies::load(config)?,
            supergroup: config.get(&keys::SUPERGROUP)?,
            is_checking: config.get(&keys::PERMISSIONS_ENABLED)?,
            groups: Groups::load(config)?,
            cache_time: config.get(&keys::GROUP_CACHE_TIME)?.0,
            cache: RwLock::default(),
        })
    }

    pub async fn get(&self, name: &str) -> Arc<User> {
        if let Some((user, _)) = self.cache.read().get(name).filter(|(_, since)| since.elapsed() < self.cache_time) {
            return user.clone();
        }
        let user = Arc::new(self.look_up(name.to_owned()).await);
        let mut cache = self.cache.write();
        if cache.len() >= MAX_CACHED {
            cache.clear();
        }
        cache.insert(name.to_owned(), (user.clone(), Instant::now()));
        user
    }

    async fn look_up(&self, name: String) -> User {
        let groups = self.groups.of(&name).await;
        let is_superuser = !self.is_checking || name == self.own_name || groups.contains(&self.supergroup);
        User { name, groups, is_superuser }
    }
}
