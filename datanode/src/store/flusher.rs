//! Syncs a growing file on another thread, so that the disk works while more arrives and the last sync has little left
//! to do. Only starting the kernel's writeback is not enough: it leaves the data in the device's own cache.

use std::io;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use tusk_daemon::DiskFile;

const STEP_BYTES: u64 = 8 << 20;

#[derive(Default)]
pub struct Flusher {
    running: Option<JoinHandle<io::Result<()>>>,
    unflushed_bytes: u64,
}

impl Flusher {
    pub fn grew(&mut self, file: &Arc<DiskFile>, by_bytes: u64) -> io::Result<()> {
        self.unflushed_bytes += by_bytes;
        if self.unflushed_bytes >= STEP_BYTES && self.running.as_ref().is_none_or(JoinHandle::is_finished) {
            self.wait()?;
            let file = file.clone();
            // Without a thread, the last sync does it all.
            self.running = thread::Builder::new().name("flush".into()).spawn(move || file.sync()).ok();
            self.unflushed_bytes = 0;
        }
        Ok(())
    }

    /// The kernel reports a failed write to one sync only, so no other may count until this has returned.
    pub fn wait(&mut self) -> io::Result<()> {
        self.running.take().map_or(Ok(()), |sync| sync.join().expect("a sync does not panic"))
    }
}
