//! The client of Hadoop's shuffle protocol.
//!
//! It runs on the reduce task's own thread, so it may block on the local disk. What it fetches is checked block by
//! block as it is merged.

use std::cell::Cell;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use bytes::{Buf, Bytes};
use http_body_util::{BodyExt, Empty};
use hyper::body::Incoming;
use hyper::{Request, header};
use hyper_util::rt::TokioIo;
use tempfile::NamedTempFile;
use tusk_config::HostPort;
use tusk_protocol::net::{self, malformed, within};
use tusk_protocol::shuffle::{
    Fetch, MAX_MAPS_PER_FETCH, REPLY_HASH_HEADER, SegmentHeader, URL_HASH_HEADER, VERSION_HEADERS,
};

use super::shuffle::Part;
use super::{Server, Service};
use crate::engine::Run;
use crate::ids::{AttemptId, JobId};
use crate::progress::Progress;
use crate::{Error, Result};

/// How long a server may stay silent. It is Hadoop's too.
const PATIENCE: Duration = Duration::from_secs(180);

/// Fetches one partition: into memory while that lasts, then to disk.
pub struct Fetcher<'a> {
    job: &'a JobId,
    service: &'a Service,
    partition: u32,
    free_bytes: Cell<u64>,
    scratch: &'a Path,
    progress: &'a Progress,
}

impl<'a> Fetcher<'a> {
    pub fn new(
        job: &'a JobId,
        service: &'a Service,
        partition: u32,
        memory_bytes: usize,
        scratch: &'a Path,
        progress: &'a Progress,
    ) -> Self {
        Self { job, service, partition, free_bytes: Cell::new(memory_bytes as u64), scratch, progress }
    }

    pub async fn fetch_all(&self, server: &Server, parts: &[Part]) -> Result<Vec<Run>> {
        let mut runs = Vec::new();
        for group in parts.chunks(MAX_MAPS_PER_FETCH) {
            let before = runs.len();
            if self.fetch(server, group, &mut runs).await.is_err() {
                // One missing output fails a whole request. Asking for each alone finds which, and is a second try.
                for part in &group[runs.len() - before..] {
                    self.fetch(server, &[*part], &mut runs).await?;
                }
            }
        }
        Ok(runs)
    }

    async fn fetch(&self, server: &Server, parts: &[Part], runs: &mut Vec<Run>) -> Result<()> {
        let maps = parts.iter().map(|part| part.name(self.job)).collect();
        let fetch = Fetch { application: self.service.application, partition: self.partition, maps };
        let mut body = within(PATIENCE, self.request(server, &fetch)).await.map_err(Error::losing(parts[0].attempt))?;
        for (&Part { attempt, .. }, name) in parts.iter().zip(&fetch.maps) {
            let header = body.header().await.map_err(Error::losing(attempt))?;
            if (&header.map, header.partition) != (name, self.partition) {
                return Err(Error::losing(attempt)(malformed("the shuffle service sent another output")));
            }
            runs.push(self.store(&mut body, header.stored_len, attempt).await?.made_by(attempt.task.index));
        }
        Ok(())
    }

    async fn request(&self, Server { host, port }: &Server, fetch: &Fetch) -> io::Result<Body> {
        let address = HostPort::new(host, *port);
        let failed = |cause: &dyn std::fmt::Display| io::Error::other(format!("shuffle service at {address}: {cause}"));
        let stream = net::connect(&address, None).await.map_err(|error| failed(&error))?;
        let handshake = hyper::client::conn::http1::handshake(TokioIo::new(stream)).await;
        let (mut sender, connection) = handshake.map_err(|error| failed(&error))?;
        tokio::spawn(connection);

        let (url, key) = (fetch.path_and_query(), &self.service.key);
        let url_hash = key.url_hash(*port, &url);
        let request = Request::get(url).header(header::HOST, address.to_string()).header(URL_HASH_HEADER, &url_hash);
        let request = VERSION_HEADERS.into_iter().fold(request, |request, (name, value)| request.header(name, value));
        let request = request.body(Empty::<Bytes>::new()).map_err(|error| failed(&error))?;
        let reply = sender.send_request(request).await.map_err(|error| failed(&error))?;
        if !reply.status().is_success() {
            return Err(failed(&reply.status()));
        }
        if reply.headers().get(REPLY_HASH_HEADER).is_none_or(|hash| *hash != *key.reply_hash(&url_hash)) {
            return Err(failed(&"it does not know the job's secret"));
        }
        Ok(Body { incoming: reply.into_body(), unread: Bytes::new() })
    }

    async fn store(&self, body: &mut Body, len_bytes: u64, attempt: AttemptId) -> Result<Run> {
        // So that a reducer with much to fetch is not taken for a straggler.
        self.progress.expect(len_bytes);
        let mut copy_to = async |out: &mut dyn Write| {
            let mut left_bytes = len_bytes;
            while left_bytes > 0 {
                let bytes = body.take(left_bytes).await.map_err(Error::losing(attempt))?;
                out.write_all(&bytes).map_err(Error::Scratch)?;
                left_bytes -= bytes.len() as u64;
                self.progress.advance(bytes.len() as u64);
            }
            Ok::<_, Error>(())
        };
        if let Some(free_bytes) = self.free_bytes.get().checked_sub(len_bytes) {
            self.free_bytes.set(free_bytes);
            let mut bytes = Vec::with_capacity(len_bytes as usize);
            copy_to(&mut bytes).await?;
            return Ok(Run::in_memory(bytes));
        }
        let mut file = NamedTempFile::new_in(self.scratch).map_err(Error::Scratch)?;
        copy_to(&mut file).await?;
        Ok(Run::in_file(Arc::new(file.into_temp_path()), 0..len_bytes))
    }
}

/// The body of a reply, which comes in pieces of any size.
struct Body {
    incoming: Incoming,
    unread: Bytes,
}

impl Body {
    async fn header(&mut self) -> io::Result<SegmentHeader> {
        loop {
            let mut rest = &self.unread[..];
            match SegmentHeader::read(&mut rest) {
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                    let more = self.receive().await?;
                    self.unread = if self.unread.is_empty() { more } else { [&self.unread[..], &more].concat().into() };
                }
                header => {
                    self.unread.advance(self.unread.len() - rest.len());
                    return header;
                }
            }
        }
    }

    async fn take(&mut self, most_bytes: u64) -> io::Result<Bytes> {
        if self.unread.is_empty() {
            self.unread = self.receive().await?;
        }
        Ok(self.unread.split_to(most_bytes.min(self.unread.len() as u64) as usize))
    }

    async fn receive(&mut self) -> io::Result<Bytes> {
        let frame =
            async { self.incoming.frame().await.ok_or(io::ErrorKind::UnexpectedEof)?.map_err(io::Error::other) };
        Ok(within(PATIENCE, frame).await?.into_data().unwrap_or_default())
    }
}
