//! What every call works with, and the path that an edit takes.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use foldhash::HashMap;
use parking_lot::{Mutex, RwLock};
use tokio::sync::watch;
use tusk_config::Config;
use tusk_daemon::{CancellationToken, DEFAULT_RACK, Identity, Topology};
use tusk_protocol::InodeId;
use tusk_protocol::rpc::Caller;

use super::Reply;
use crate::audit::Audit;
use crate::blocks::Site;
use crate::hosts::Hosts;
use crate::journal::Journal;
use crate::leases::Leases;
use crate::namespace::{CallId, Edit, Operation, Outcome, Timestamp, User};
use crate::office::Office;
use crate::refusal::Refusal;
use crate::settings::Settings;
use crate::shared::{Shared, wait_for};
use crate::state::State;
use crate::users::Users;

/// For so long after a start or a failover, a call that needs DataNodes waits for them instead of failing.
const START_GRACE: Duration = Duration::from_secs(5);

pub struct Parts {
    pub config: Config,
    pub settings: Settings,
    pub identity: Identity,
    pub users: Users,
    pub topology: Topology,
    pub hosts: Hosts,
    pub journal: Journal,
    pub shared: Arc<Shared>,
    pub audit: Audit,
}

pub struct Core {
    pub config: Config,
    pub settings: Settings,
    pub identity: Identity,
    pub users: Users,
    pub topology: Topology,
    pub journal: Journal,
    pub shared: Arc<Shared>,
    pub audit: Audit,
    /// Locked before the state.
    pub hosts: RwLock<Hosts>,
    /// Locked after the state.
    pub leases: Mutex<Leases>,
    /// The files that were read but not yet logged as such, with their old access times.
    pub accessed: Mutex<HashMap<InodeId, Timestamp>>,
    /// Set while this NameNode leads.
    pub office: watch::Sender<Option<Office>>,
    pub stop: CancellationToken,
}

impl Core {
    pub fn new(parts: Parts) -> Self {
        let Parts { config, settings, identity, users, topology, hosts, journal, shared, audit } = parts;
        let (hosts, leases) = (hosts.into(), Leases::new(Instant::now()).into());
        let (accessed, office, stop) = Default::default();
        Self {
            config,
            settings,
            identity,
            users,
            topology,
            journal,
            shared,
            audit,
            hosts,
            leases,
            accessed,
            office,
            stop,
        }
    }

    pub async fn user(&self, caller: &Caller) -> Reply<Arc<User>> {
        super::from_proto::check_label(caller.user())?;
        let user = self.users.get(caller.user()).await;
        if let Some(real_user) = caller.real_user() {
            self.users.proxies.check(real_user, &user, caller.peer().ip())?;
        }
        Ok(user)
    }

    pub async fn site(&self, ip: IpAddr) -> Site {
        let beside_a_node = self.shared.read().blocks.nodes().site_at(ip);
        match beside_a_node {
            Some(site) => site,
            // A client that the topology cannot place is merely not near anything.
            None => Site { ip, rack: self.topology.rack(ip, None).await.unwrap_or_else(|_| DEFAULT_RACK.into()) },
        }
    }

    /// The edit for a call.
    pub async fn edit(&self, caller: &Caller, operation: impl Into<Operation>) -> Reply<Edit> {
        let mut edit = self.edit_by(User::clone(&*self.user(caller).await?), operation);
        let client = caller.client_id.filter(|_| edit.operation.needs_retry_cache() && caller.call_id >= 0);
        edit.call = client.map(|client| CallId { client, number: caller.call_id });
        Ok(edit)
    }

    /// An edit that the NameNode makes by itself.
    pub fn own_edit(&self, operation: impl Into<Operation>) -> Edit {
        self.edit_by(User::superuser(&self.users.own_name), operation)
    }

    pub fn edit_by(&self, user: User, operation: impl Into<Operation>) -> Edit {
        let operation = operation.into();
        let protection =
            if operation.needs_protection() { self.settings.protection.clone() } else { Default::default() };
        // A superuser's groups decide nothing, so they are not logged.
        let user = if user.is_superuser { User::superuser(user.name) } else { user };
        Edit { time: SystemTime::now().into(), user, call: None, limits: self.settings.limits, protection, operation }
    }

    /// Refuses an edit without logging it, if it would be refused now. Gives its outcome if it would change nothing.
    pub async fn check(&self, edit: &Edit) -> Reply<Option<Outcome>> {
        self.await_first_reports().await;
        let state = self.shared.read();
        if state.is_in_safe_mode() {
            return Err(safe_mode_refusal(&state, format!("Cannot {}", edit.operation.purpose())));
        }
        state.namespace.check(edit).map(|change| change.is_empty().then_some(change.outcome))
    }

    /// Returns once the edit is durable and applied.
    pub async fn submit(&self, edit: Edit) -> Reply<Outcome> {
        self.submit_for(None, edit).await
    }

    pub async fn perform(&self, caller: &Caller, operation: impl Into<Operation>) -> Reply<Outcome> {
        self.submit_for(Some(caller), self.edit(caller, operation).await?).await
    }

    async fn submit_for(&self, caller: Option<&Caller>, edit: Edit) -> Reply<Outcome> {
        let line = self.audit.line(&edit, caller);
        let outcome = match self.check(&edit).await.transpose() {
            Some(decided) => decided,
            None => self.journal.propose(edit).await,
        };
        line.into_iter().for_each(|line| self.audit.record(line, &outcome));
        outcome
    }

    /// Waits for DataNodes to bring about a condition, but only just after taking office.
    pub async fn await_start(&self, is_ready: impl Fn(&State) -> bool) {
        let office = *self.office.borrow();
        if let Some(rest) = office.and_then(|office| START_GRACE.checked_sub(office.since.elapsed())) {
            wait_for(&self.shared.changed, rest, || is_ready(&self.shared.read()).then_some(())).await;
        }
    }

    pub async fn await_first_reports(&self) {
        self.await_start(|state| !state.is_awaiting_reports()).await;
    }

    pub fn renew_lease(&self, holder: &str) {
        self.leases.lock().renew(holder, Instant::now());
    }
}

pub fn safe_mode_refusal(state: &State, what: String) -> Refusal {
    Refusal::SafeMode { what, why: state.safe_mode.explain(&state.blocks, Instant::now()) }
}
