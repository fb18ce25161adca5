//! The calls that change the tree and its attributes.

use std::sync::Arc;

use tusk_protocol::proto::hdfs::*;
use tusk_protocol::rpc::{Caller, Router};

use super::from_proto::{label, path};
use super::{Core, Reply};
use crate::namespace::operations::{Attribute, Concat, Delete, Mkdirs, Rename, RenameStyle, SetAttribute};
use crate::namespace::{Mode, Outcome, Timestamp};
use crate::refusal::Refusal;

/// An edit has to fit in one call to another NameNode.
const MAX_SOURCES_BYTES: usize = 8 << 20;

pub fn routes(router: Router<Core>) -> Router<Core> {
    router
        .route(mkdirs)
        .route(rename)
        .route(rename2)
        .route(delete)
        .route(concat)
        .route(set_permission)
        .route(set_owner)
        .route(set_times)
        .route(set_replication)
}

async fn mkdirs(core: Arc<Core>, caller: Caller, request: MkdirsRequestProto) -> Reply<MkdirsResponseProto> {
    let (path, mode) = (path(request.src)?, core.new_mode(request.masked, request.unmasked));
    core.perform(&caller, Mkdirs { path, mode, with_parents: request.create_parent }).await?;
    Ok(MkdirsResponseProto { result: true })
}

async fn rename(core: Arc<Core>, caller: Caller, request: RenameRequestProto) -> Reply<RenameResponseProto> {
    let rename = Rename { from: path(request.src)?, to: path(request.dst)?, style: RenameStyle::Lenient };
    Ok(RenameResponseProto { result: core.perform(&caller, rename).await? == Outcome::Done })
}

async fn rename2(core: Arc<Core>, caller: Caller, request: Rename2RequestProto) -> Reply<Rename2ResponseProto> {
    let style = RenameStyle::Strict { overwrite: request.overwrite_dest, to_trash: request.move_to_trash() };
    core.perform(&caller, Rename { from: path(request.src)?, to: path(request.dst)?, style }).await?;
    Ok(Rename2ResponseProto {})
}

async fn delete(core: Arc<Core>, caller: Caller, request: DeleteRequestProto) -> Reply<DeleteResponseProto> {
    let delete = Delete { path: path(request.src)?, recursive: request.recursive, only: None };
    Ok(DeleteResponseProto { result: core.perform(&caller, delete).await? == Outcome::Done })
}

async fn concat(core: Arc<Core>, caller: Caller, request: ConcatRequestProto) -> Reply<ConcatResponseProto> {
    let most = core.settings.limits.file_blocks;
    match request.srcs.len() {
        0 => return Err(Refusal::BadValue("No sources given".into())),
        count if count > most => return Err(Refusal::TooManyBlocks { path: request.trg, limit: most }),
        _ => {}
    }
    if request.srcs.iter().map(String::len).sum::<usize>() > MAX_SOURCES_BYTES {
        return Err(Refusal::OutOfBounds(format!("The sources' paths have over {MAX_SOURCES_BYTES} bytes in all.")));
    }
    let sources = request.srcs.into_iter().map(path).collect::<Reply<_>>()?;
    core.perform(&caller, Concat { target: path(request.trg)?, sources }).await?;
    Ok(ConcatResponseProto {})
}

async fn set_permission(
    core: Arc<Core>,
    caller: Caller,
    request: SetPermissionRequestProto,
) -> Reply<SetPermissionResponseProto> {
    let attribute = Attribute::Mode(Mode::new(request.permission.perm));
    core.perform(&caller, SetAttribute { path: path(request.src)?, attribute }).await?;
    Ok(SetPermissionResponseProto {})
}

async fn set_owner(core: Arc<Core>, caller: Caller, request: SetOwnerRequestProto) -> Reply<SetOwnerResponseProto> {
    // Some clients send an empty name for the one that stays.
    let name = |given: Option<String>| given.filter(|name| !name.is_empty()).map(label).transpose();
    let attribute = Attribute::Owner { owner: name(request.username)?, group: name(request.groupname)? };
    core.perform(&caller, SetAttribute { path: path(request.src)?, attribute }).await?;
    Ok(SetOwnerResponseProto {})
}

async fn set_times(core: Arc<Core>, caller: Caller, request: SetTimesRequestProto) -> Reply<SetTimesResponseProto> {
    let time = |millis: u64| (millis.cast_signed() >= 0).then_some(Timestamp(millis));
    let attribute = Attribute::Times { modified: time(request.mtime), accessed: time(request.atime) };
    core.perform(&caller, SetAttribute { path: path(request.src)?, attribute }).await?;
    Ok(SetTimesResponseProto {})
}

async fn set_replication(
    core: Arc<Core>,
    caller: Caller,
    request: SetReplicationRequestProto,
) -> Reply<SetReplicationResponseProto> {
    let path = path(request.src)?;
    let attribute = Attribute::Replication(core.replication(request.replication, &path)?);
    Ok(SetReplicationResponseProto {
        result: core.perform(&caller, SetAttribute { path, attribute }).await? == Outcome::Done,
    })
}
