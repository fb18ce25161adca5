//! The calls that look up files, folders and blocks.

use std::sync::Arc;
use std::time::SystemTime;

use tusk_protocol::DfsPath;
use tusk_protocol::proto::hdfs::*;
use tusk_protocol::rpc::{Caller, Router};

use super::core::safe_mode_refusal;
use super::from_proto::{access, path};
use super::to_proto::{Locator, status};
use super::{Core, Reply};
use crate::blocks::Site;
use crate::namespace::{Access, Inode, Timestamp};
use crate::refusal::Refusal;
use crate::state::State;

pub fn routes(router: Router<Core>) -> Router<Core> {
    router
        .route(get_file_info)
        .route(get_file_link_info)
        .route(get_located_file_info)
        .route(get_block_locations)
        .route(get_preferred_block_size)
        .route(check_access)
        .route(get_server_defaults)
}

impl Core {
    pub(super) fn locator<'a>(&'a self, state: &'a State) -> Locator<'a> {
        Locator { blocks: &state.blocks, pool_id: &self.identity.block_pool_id }
    }

    /// With its blocks, if there is a reader to locate them for.
    pub(super) fn status(&self, state: &State, inode: Inode, name: &str, reader: Option<&Site>) -> HdfsFileStatusProto {
        let reader = reader.filter(|_| !inode.is_directory());
        let locations = reader.map(|reader| self.locator(state).file(inode, 0..u64::MAX, reader));
        HdfsFileStatusProto { locations, ..status(inode, name) }
    }

    /// Just after a start or a failover, the report of a file's newest block may be still to come.
    pub(super) async fn await_last_block(&self, path: &DfsPath) {
        self.await_start(|state| {
            let last = state.namespace.tree().at(path).and_then(Inode::last_block);
            last.is_none_or(|last| !state.blocks.locations(last).0.is_empty())
        })
        .await;
    }

    /// Just after a start, the blocks that DataNodes have yet to report would look lost.
    pub async fn reader(&self, caller: &Caller) -> Site {
        self.await_first_reports().await;
        self.site(caller.peer().ip()).await
    }
}

async fn file_info(
    core: &Core,
    caller: &Caller,
    src: String,
    reader: Option<&Site>,
    access: Access,
) -> Reply<Option<HdfsFileStatusProto>> {
    let user = core.user(caller).await?;
    let Ok(path) = path(src) else { return Ok(None) };
    let state = core.shared.read();
    match state.namespace.tree().find(&user, &path) {
        Err(Refusal::BelowFile(_)) if user.is_superuser => Ok(None),
        found => {
            found?.map(|inode| user.check(inode, access).map(|()| core.status(&state, inode, "", reader))).transpose()
        }
    }
}

async fn get_file_info(
    core: Arc<Core>,
    caller: Caller,
    request: GetFileInfoRequestProto,
) -> Reply<GetFileInfoResponseProto> {
    Ok(GetFileInfoResponseProto { fs: file_info(&core, &caller, request.src, None, Access::NONE).await? })
}

async fn get_file_link_info(
    core: Arc<Core>,
    caller: Caller,
    request: GetFileLinkInfoRequestProto,
) -> Reply<GetFileLinkInfoResponseProto> {
    Ok(GetFileLinkInfoResponseProto { fs: file_info(&core, &caller, request.src, None, Access::NONE).await? })
}

async fn get_located_file_info(
    core: Arc<Core>,
    caller: Caller,
    request: GetLocatedFileInfoRequestProto,
) -> Reply<GetLocatedFileInfoResponseProto> {
    // Who asks for tokens means to read, as in opening a path handle.
    let access = if request.need_block_token() { Access::READ } else { Access::NONE };
    let fs = file_info(&core, &caller, request.src().into(), Some(&core.reader(&caller).await), access).await?;
    Ok(GetLocatedFileInfoResponseProto { fs })
}

async fn get_block_locations(
    core: Arc<Core>,
    caller: Caller,
    request: GetBlockLocationsRequestProto,
) -> Reply<GetBlockLocationsResponseProto> {
    let GetBlockLocationsRequestProto { src, offset, length } = request;
    if offset.cast_signed() < 0 || length.cast_signed() < 0 {
        return Err(Refusal::BadArgument(format!("Negative offset or length is not supported. File: {src}")));
    }
    let (user, path, reader) = (core.user(&caller).await?, path(src)?, core.reader(&caller).await);
    // Safe mode does not wait for open blocks, and a reader would take one with no location for an empty one.
    core.await_last_block(&path).await;

    let state = core.shared.read();
    let file = state.namespace.tree().get_file(&user, &path)?;
    user.check(file, Access::READ)?;
    let located = core.locator(&state).file(file, offset..offset + length, &reader);
    if state.is_in_safe_mode() && located.blocks.iter().any(|block| block.locs.is_empty()) {
        return Err(safe_mode_refusal(&state, format!("Zero blocklocations for {path}")));
    }
    let precision = core.settings.access_time_precision;
    if !precision.is_zero() && Timestamp::from(SystemTime::now()).since(file.accessed()) > precision {
        core.accessed.lock().insert(file.id(), file.accessed());
    }
    Ok(GetBlockLocationsResponseProto { locations: Some(located) })
}

async fn get_preferred_block_size(
    core: Arc<Core>,
    caller: Caller,
    request: GetPreferredBlockSizeRequestProto,
) -> Reply<GetPreferredBlockSizeResponseProto> {
    let (user, path) = (core.user(&caller).await?, path(request.filename)?);
    let bsize = core.shared.read().namespace.tree().get_file(&user, &path)?.profile().block_size;
    Ok(GetPreferredBlockSizeResponseProto { bsize })
}

async fn check_access(
    core: Arc<Core>,
    caller: Caller,
    request: CheckAccessRequestProto,
) -> Reply<CheckAccessResponseProto> {
    let (user, path) = (core.user(&caller).await?, path(request.path)?);
    user.check(core.shared.read().namespace.tree().get(&user, &path)?, access(request.mode)?)?;
    Ok(CheckAccessResponseProto {})
}

async fn get_server_defaults(
    core: Arc<Core>,
    _: Caller,
    _: GetServerDefaultsRequestProto,
) -> Reply<GetServerDefaultsResponseProto> {
    Ok(GetServerDefaultsResponseProto { server_defaults: core.settings.server_defaults.clone() })
}
