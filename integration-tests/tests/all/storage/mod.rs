//! Storage under faults.

mod chaos;
mod corruption;
mod disks;
mod healing;
mod limits;
mod local_reads;
mod operators;
mod power_cuts;
mod writers;

use tusk_client::FsPath;

use crate::harness::{Storage, noise};

/// A little over three blocks.
const SAMPLE_BYTES: usize = 200_000;

/// Writes a file, and waits until it has its replicas.
fn store_sample(storage: &Storage, name: &str, replicas: usize) -> (FsPath, Vec<u8>) {
    let (path, content) = (storage.path(name), noise(name.bytes().map(u64::from).sum(), SAMPLE_BYTES));
    storage.fs().write(&path, &content).unwrap();
    storage.wait_until_whole(&path, &content, replicas);
    (path, content)
}
