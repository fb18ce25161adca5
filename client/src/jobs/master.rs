//! What a running job's master does for anyone who has the job's secret.
//!
//! The secret is in the job's file in its user's staging folder, so that user and superusers have it.

use serde::Deserialize;
use tusk_config::HostPort;
use tusk_protocol::rpc::{Call, Client, Identity};
use tusk_protocol::token::Token;
use tusk_protocol::yarn::ApplicationReport;

use super::keys;
use crate::{FileSystem, FsPath};

pub const PROTOCOL: &str = "tusk.JobMaster";

/// Asks for the job's [record](super::JobRecord) so far.
#[derive(Clone, prost::Message)]
pub struct GetRecord {}

#[derive(Clone, prost::Message)]
pub struct RecordReply {
    #[prost(bytes = "vec", tag = "1")]
    pub json: Vec<u8>,
}

/// Has the master stop the job, remove its files and record it.
#[derive(Clone, prost::Message)]
pub struct Kill {}

impl Call for GetRecord {
    const METHOD: &'static str = "getRecord";
    type Reply = RecordReply;
}

impl Call for Kill {
    const METHOD: &'static str = "kill";
    type Reply = ();
}

pub fn token(secret: &[u8]) -> Token {
    Token::issue("tusk.job", "job", secret)
}

pub fn connect(address: HostPort, secret: &[u8]) -> Client {
    Client::new(address, PROTOCOL, Identity::Token(token(secret)))
}

pub fn staging_folder(fs: &FileSystem, user: &str) -> crate::Result<FsPath> {
    let home = match fs.config().get_opt(&keys::STAGING_DIR)? {
        Some(folder) => fs.resolve(&folder)?.join(user),
        None => FileSystem::as_user(fs.config(), user)?.home(&fs.resolve("/")?),
    };
    Ok(home.join(".staging"))
}

pub fn job_file(staging_folder: &FsPath, job: &str) -> FsPath {
    staging_folder.join(&format!("{job}.json"))
}

/// The parts of a job's file that concern others than its master.
#[derive(Deserialize)]
pub(super) enum JobFile {
    Version1 { secret: Vec<u8>, staged: Vec<FsPath>, work_folder: FsPath },
}

impl JobFile {
    /// `None` if the job has none, or this user may not read it.
    pub async fn read(fs: &FileSystem, report: &ApplicationReport) -> Option<Self> {
        let file = job_file(&staging_folder(fs, &report.user).ok()?, &report.id.with_prefix("job"));
        serde_json::from_slice(&fs.read(&file).await.ok()?).ok()
    }
}
