//! Keeps applications in sled, on a thread of its own, so that neither a start nor a job waits for it.
//!
//! What it has flushed survives a crash of the process but not of the machine. That is enough, since a job's commit is
//! recorded in HDFS. For the same reason a store that cannot be read is set aside, and never stops a start.

use std::error::Error as StdError;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{fs, thread};

use prost::Message;
use tokio::sync::oneshot;
use tusk_config::Config;
use tusk_daemon::now_millis;
use tusk_protocol::proto::yarn::{
    ApplicationReportProto, ApplicationSubmissionContextProto, ContainerReportProto, NodeIdProto,
};
use tusk_protocol::yarn::{ApplicationId, Resource, convert_all, required};

use super::state::{Ledger, Record};
use crate::folder::Claim;
use crate::{Error, keys};

const FORMAT: u32 = 1;
/// Records are read only once, at the start.
const CACHE_BYTES: u64 = 256 << 10;

type Fallible<T> = Result<T, Box<dyn StdError>>;

pub struct Store {
    /// Has no receiver if recovery is turned off.
    requests: mpsc::Sender<Request>,
}

/// A dropped sender says "done".
enum Request {
    Put(ApplicationId, Option<Box<Record>>),
    Flush(oneshot::Sender<()>),
    Close(oneshot::Sender<()>),
}

/// A [`Record`] on disk, under its application's id.
#[derive(prost::Message)]
struct StoredRecord {
    #[prost(uint32, tag = "1")]
    format: u32,
    #[prost(message, optional, tag = "2")]
    report: Option<ApplicationReportProto>,
    #[prost(message, optional, tag = "3")]
    submission: Option<ApplicationSubmissionContextProto>,
    #[prost(uint32, tag = "4")]
    failures: u32,
    #[prost(uint32, tag = "5")]
    epoch: u32,
    #[prost(message, optional, tag = "6")]
    master_node: Option<NodeIdProto>,
    #[prost(message, repeated, tag = "7")]
    masters: Vec<ContainerReportProto>,
    /// Those of a [`Ledger`], in the order of its fields.
    #[prost(uint64, repeated, tag = "8")]
    totals: Vec<u64>,
}

impl Store {
    /// Returns at once. The future gives what was stored, with each unfinished application in a new epoch.
    pub fn open(config: &Config) -> Result<(Self, impl Future<Output = Vec<Record>> + use<>), Error> {
        let (requests, inbox) = mpsc::channel();
        let (loaded, records) = oneshot::channel();
        if config.get(&keys::RECOVERY_ENABLED)? {
            let claim = Claim::new(&config.get(&keys::STORE_DIR)?)?;
            thread::Builder::new().name("yarn-store".into()).spawn(move || {
                let mut database = Database { path: claim.path.join("applications"), db: None };
                let _ = loaded.send(database.load_or_set_aside());
                let closed = database.serve(&inbox);
                drop((database, claim, closed));
            })?;
        }
        Ok((Self { requests }, async { records.await.unwrap_or_default() }))
    }

    /// `None` forgets the application.
    pub fn put(&self, id: ApplicationId, record: Option<Record>) {
        let _ = self.requests.send(Request::Put(id, record.map(Box::new)));
    }

    /// Waits until all that was put would survive a crash.
    pub async fn flushed(&self) {
        self.wait_for(Request::Flush).await;
    }

    pub async fn close(&self) {
        self.wait_for(Request::Close).await;
    }

    async fn wait_for(&self, request: fn(oneshot::Sender<()>) -> Request) {
        let (sender, done) = oneshot::channel();
        let _ = self.requests.send(request(sender));
        let _ = done.await;
    }
}

struct Database {
    path: PathBuf,
    /// Opened on first use, so that a cluster that has run no job pays nothing for it.
    db: Option<sled::Db>,
}

impl Database {
    /// Writes requests in batches, until one says to close. Returns the sender that waits for that.
    fn serve(&mut self, inbox: &mpsc::Receiver<Request>) -> Option<oneshot::Sender<()>> {
        let mut closed = None;
        while closed.is_none() {
            let (mut changes, mut waiting) = (Vec::new(), Vec::new());
            for request in [inbox.recv().ok()?].into_iter().chain(inbox.try_iter()) {
                match request {
                    Request::Put(id, record) => changes.push((id, record.map(|record| *record))),
                    Request::Flush(sender) => waiting.push(sender),
                    Request::Close(sender) => closed = Some(sender),
                }
            }
            if !changes.is_empty()
                && let Err(error) = self.write(changes)
            {
                tracing::warn!(path = %self.path.display(), %error, "cannot store applications for a restart");
            }
        }
        closed
    }

    fn write(&mut self, changes: Vec<(ApplicationId, Option<Record>)>) -> sled::Result<()> {
        let db = self.open()?;
        for (id, record) in changes {
            match record {
                Some(record) => db.insert(id.to_string(), encode(record))?,
                None => db.remove(id.to_string())?,
            };
        }
        db.flush().map(drop)
    }

    fn load_or_set_aside(&mut self) -> Vec<Record> {
        self.load().unwrap_or_else(|error| {
            self.db = None;
            let aside = self.path.with_extension(format!("unreadable-{}", now_millis()));
            let moved = fs::rename(&self.path, &aside).is_ok();
            tracing::warn!(%error, moved, to = %aside.display(), "setting unreadable applications aside");
            Vec::new()
        })
    }

    fn load(&mut self) -> Fallible<Vec<Record>> {
        if !self.path.exists() {
            return Ok(Vec::new());
        }
        let mut records = self.open()?.iter().values().map(|value| decode(&value?)).collect::<Fallible<Vec<_>>>()?;
        // An epoch is stored before any container gets it, so that no id is ever issued twice.
        let unfinished = records.iter_mut().filter(|record| !record.report.state.is_over());
        let renewed = unfinished.map(|record| {
            record.epoch += 1;
            (record.report.id, Some(record.clone()))
        });
        self.write(renewed.collect())?;
        Ok(records)
    }

    fn open(&mut self) -> sled::Result<&sled::Db> {
        let db = self.db.take().map_or_else(|| open_when_free(&self.path), Ok)?;
        Ok(self.db.insert(db))
    }
}

/// sled's threads, and children that are being started, can hold its lock for a moment after it was closed.
fn open_when_free(path: &Path) -> sled::Result<sled::Db> {
    let open = || sled::Config::new().path(path).cache_capacity(CACHE_BYTES).flush_every_ms(None).open();
    for _ in 0..100 {
        match open() {
            Err(error) if error.to_string().contains("could not acquire lock") => {
                thread::sleep(Duration::from_millis(10))
            }
            outcome => return outcome,
        }
    }
    open()
}

fn encode(Record { report, submission, failures, epoch, master_node, ledger }: Record) -> Vec<u8> {
    let submission = submission.map(|submission| Arc::unwrap_or_clone(submission).into());
    let (report, master_node) = (Some(report.into()), master_node.map(Into::into));
    let Ledger { spent, wasted, preempted_containers, masters } = ledger;
    let totals = vec![spent.memory_mb, spent.vcores, wasted.memory_mb, wasted.vcores, preempted_containers];
    let masters = masters.into_iter().map(Into::into).collect();
    StoredRecord { format: FORMAT, report, submission, failures, epoch, master_node, masters, totals }.encode_to_vec()
}

fn decode(bytes: &[u8]) -> Fallible<Record> {
    let StoredRecord { format, report, submission, failures, epoch, master_node, masters, totals } =
        Message::decode(bytes)?;
    if format != FORMAT {
        return Err(format!("a record has format {format}, which needs a newer tusk").into());
    }
    let submission = submission.map(TryInto::try_into).transpose()?.map(Arc::new);
    let master_node = master_node.map(TryInto::try_into).transpose()?;
    let total = |index: usize| totals.get(index).copied().unwrap_or_default();
    let (spent, wasted) = (Resource::new(total(0), total(1)), Resource::new(total(2), total(3)));
    let ledger = Ledger { spent, wasted, preempted_containers: total(4), masters: convert_all(masters)? };
    Ok(Record { report: required(report, "report")?, submission, failures, epoch, master_node, ledger })
}
