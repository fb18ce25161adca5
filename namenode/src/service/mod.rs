//! The RPC services. Protobuf messages come no further in than this.

mod absent;
mod acls;
mod admin;
pub mod balancer;
mod core;
mod datanodes;
mod from_proto;
mod group;
mod listing;
mod lookup;
mod metrics;
mod missing;
mod recovery;
mod storage_policies;
mod to_proto;
mod tree_edits;
mod usage;
mod writing;
mod xattrs;

use std::sync::Arc;

use futures_util::future::BoxFuture;
use tusk_daemon::Secret;
use tusk_protocol::rpc::{Auth, Caller, Router};
use tusk_protocol::{RemoteError, protocols};

pub use self::admin::fs_stats;
pub use self::core::{Core, Parts};
pub use self::from_proto::path;
pub use self::missing::missing_blocks;
pub use self::storage_policies::HOT;
pub use self::to_proto::storage_id;
use crate::refusal::Refusal;

type Reply<T> = Result<T, Refusal>;

pub fn routes(core: Arc<Core>, secret: &Secret) -> Router<Core> {
    let router = Router::new(core).protocol(protocols::CLIENT_NAMENODE, Auth::Simple);
    let router = admin::routes_of_every_member(router).guard(if_active);
    let client_routes = [
        lookup::routes,
        listing::routes,
        usage::routes,
        acls::routes,
        xattrs::routes,
        storage_policies::routes,
        missing::routes,
        tree_edits::routes,
        writing::routes,
        recovery::routes,
        admin::routes,
        absent::routes,
    ];
    let router = client_routes.iter().fold(router, |router, add| add(router));
    let router = balancer::routes(router.protocol(balancer::PROTOCOL, Auth::Simple).guard(if_active));
    datanodes::routes(group::routes(router, secret).protocol(protocols::DATANODES, secret.auth()))
}

fn if_active(core: &Arc<Core>, caller: &Caller) -> Option<BoxFuture<'static, Result<(), RemoteError>>> {
    if core.is_active() {
        return None;
    }
    let (core, caller) = (core.clone(), caller.clone());
    Some(Box::pin(async move { Ok(core.admit(&caller).await?) }))
}
