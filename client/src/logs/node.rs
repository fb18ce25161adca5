//! The logs that are still on a node.

use std::fs::File;
use std::io::{self, Write};
use std::time::Duration;

use http_body_util::BodyExt;
use hyper::StatusCode;
use tusk_protocol::net::within;
use tusk_protocol::yarn::ApplicationId;

/// Where a NodeManager serves the logs that it still has of `APPLICATION`, in the same format. It is tusk's own.
pub const NODE_PATH: &str = "/logs";

const PATIENCE: Duration = Duration::from_secs(10);

/// Copies what a node has of an application to a temporary file. `None` if it has nothing.
pub async fn download(http_address: &str, application: ApplicationId) -> io::Result<Option<File>> {
    let address = http_address.parse().map_err(|_| io::Error::other("it has no web address"))?;
    let answer = within(PATIENCE, crate::http::get(&address, &format!("{NODE_PATH}/{application}"))).await?;
    match answer.status() {
        StatusCode::OK => {}
        // Apache's NodeManagers do not know the path.
        StatusCode::NO_CONTENT | StatusCode::NOT_FOUND => return Ok(None),
        status => return Err(io::Error::other(format!("it answered {status}"))),
    }
    let (mut file, mut body) = (tempfile::tempfile()?, answer.into_body());
    while let Some(frame) = within(PATIENCE, async { Ok(body.frame().await) }).await? {
        frame.map_err(io::Error::other)?.data_ref().map(|bytes| file.write_all(bytes)).transpose()?;
    }
    Ok(Some(file))
}
