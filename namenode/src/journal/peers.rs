//! Who this member is, where the others are, and calling them.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use bytes::Bytes;
use foldhash::HashMap;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use tokio::task::spawn_blocking;
use tusk_daemon::Disk;

use super::Link;
use super::messages::{Envelope, Request, Sender, Standing, decode, encode};
use crate::settings::Group;
use crate::storage::{Members, Seat};

/// For fetching and loading a whole image. Its sender stops waiting sooner if the member falls silent.
pub const IMAGE_PATIENCE: Duration = Duration::from_secs(24 * 3600);
const PIECE_PATIENCE: Duration = Duration::from_secs(10);

pub struct Peers {
    pub link: Arc<dyn Link>,
    pub group_id: String,
    pub member: u64,
    /// Empty until a NameNode that started alone is told by another what it is called.
    pub seat: Mutex<Seat>,
    /// How long a call that takes no work may take.
    pub patience: Duration,
    /// Of this member and all that have followed it. They differ while the setting is being changed.
    pub shortest_lease_ms: AtomicU64,
    /// Set while a leader that gets no answers keeps quiet.
    pub is_muted: AtomicBool,
    /// Where each member last called from. That goes before the log's word, or a group that moved could never meet.
    addresses: Mutex<HashMap<u64, String>>,
}

impl Peers {
    pub fn new(link: Arc<dyn Link>, group: &Group, group_id: String, member: u64, members: &Members) -> Self {
        let seat = group.own.as_ref().or(members.seats.get(&member)).cloned().unwrap_or_default().into();
        let addresses = members.seats.iter().map(|(&id, seat)| (id, seat.address.clone())).collect();
        let (patience, is_muted) = (group.lease, AtomicBool::new(false));
        let shortest_lease_ms = AtomicU64::new(group.lease.as_millis() as u64);
        Self { link, group_id, member, seat, patience, shortest_lease_ms, is_muted, addresses: Mutex::new(addresses) }
    }

    pub fn heard_from(&self, sender: &Sender) {
        self.addresses.lock().entry(sender.member).or_default().clone_from(&sender.seat.address);
    }

    pub fn introduce(&self, member: u64, seat: &Seat) {
        self.addresses.lock().entry(member).or_insert_with(|| seat.address.clone());
    }

    pub fn seal(&self, to: Option<u64>, request: Request) -> Bytes {
        let from = Sender { group_id: self.group_id.clone(), member: self.member, seat: self.seat.lock().clone() };
        encode(&Envelope { from: Some(from), to, request })
    }

    pub async fn send<R: DeserializeOwned>(&self, member: u64, sealed: Bytes, patience: Duration) -> io::Result<R> {
        let address = self.addresses.lock().get(&member).cloned().filter(|address| !address.is_empty());
        let address = address.ok_or_else(|| io::Error::other("its address is not known"))?;
        decode(&self.link.exchange(&address, sealed, patience).await?)
    }

    pub async fn call<R: DeserializeOwned>(&self, member: u64, request: Request) -> io::Result<R> {
        self.send(member, self.seal(Some(member), request), self.patience).await
    }

    pub async fn probe(&self, member: u64) -> io::Result<Standing> {
        self.call(member, Request::Probe).await
    }
}

/// A call that any NameNode with the secret may make.
pub async fn ask(link: &dyn Link, address: &str, request: Request, patience: Duration) -> io::Result<Bytes> {
    link.exchange(address, encode(&Envelope { from: None, to: None, request }), patience).await
}

/// Copies a member's image into a file. Whoever reads that checks it.
pub async fn fetch_image(link: &dyn Link, address: &str, index: u64, disk: &Disk, path: &Path) -> io::Result<()> {
    let (disk, path) = (disk.clone(), path.to_owned());
    let create = move || disk.create_dir_all(&path.with_file_name("")).and_then(|()| disk.create(&path));
    let (file, mut offset) = (Arc::new(spawn_blocking(create).await??), 0);
    loop {
        let piece = ask(link, address, Request::ReadImage { index, offset }, PIECE_PATIENCE).await?;
        let (file, len) = (file.clone(), piece.len() as u64);
        if len == 0 {
            return Ok(());
        }
        spawn_blocking(move || file.write_at(offset, &piece)).await??;
        offset += len;
    }
}
