//! Requests to the NameNode's web port.

use anyhow::{Result, anyhow, bail};
use http_body_util::BodyExt;
use hyper::HeaderMap;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tusk_client::http::get;
use tusk_config::HostPort;
use tusk_config::keys::NAMENODE_HTTP_ADDRESS;

use super::Admin;

impl Admin {
    /// Hands the body of `GET path?query` to `sink` as it arrives, and returns the headers.
    pub fn download(
        &self,
        path: &str,
        query: &[(&str, &str)],
        mut sink: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<HeaderMap> {
        let address = self.http_address()?;
        let pair = |(name, value): &(&str, &str)| format!("{name}={}", utf8_percent_encode(value, NON_ALPHANUMERIC));
        let uri = format!("{path}?{}", Vec::from_iter(query.iter().map(pair)).join("&"));
        self.fs.block_on(async {
            let answer = get(&address, &uri).await.map_err(|error| {
                anyhow!(
                    "cannot reach the namenode's web port at {address}: {error}\nhint: check {NAMENODE_HTTP_ADDRESS}"
                )
            })?;
            let (head, mut body) = answer.into_parts();
            if !head.status.is_success() {
                let reason = body.collect().await?.to_bytes();
                bail!("the namenode answered {}: {}", head.status, String::from_utf8_lossy(&reason).trim());
            }
            while let Some(frame) = body.frame().await {
                frame?.data_ref().map(|bytes| sink(bytes)).transpose()?;
            }
            Ok(head.headers)
        })
    }

    pub(super) fn http_address(&self) -> Result<HostPort> {
        Ok(self.fs.as_async().config().namenode_http_address(&self.active_namenode()?)?)
    }
}
