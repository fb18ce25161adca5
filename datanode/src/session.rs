//! One registration with one NameNode: heartbeats and reports go out, and commands come in, until a call fails.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::sync::Arc;

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};
use tokio::time::{Instant, sleep, timeout_at};
use tusk_config::HostPort;
use tusk_daemon::{CancellationToken, Ready};
use tusk_protocol::proto::tusk::*;
use tusk_protocol::rpc::{Client, RpcError};
use tusk_protocol::{BlockId, GenStamp};

use crate::node::Node;
use crate::store::Change;
use crate::{recovery, transfer};

/// Small enough that the NameNode's other callers do not notice one.
const REPORT_SLICE: usize = 5000;

pub struct Session<'a> {
    pub client: &'a Client,
    pub node: &'a Arc<Node>,
    pub id: u64,
    /// Only the newest leader has one.
    pub mandate: Option<CancellationToken>,
}

impl Session<'_> {
    /// The addresses of other NameNodes go to `tell`.
    pub async fn run(&self, ready: &Ready, tell: &UnboundedSender<HostPort>) -> RpcError {
        let _end_on_drop = self.mandate.as_ref().map(CancellationToken::drop_guard_ref);
        let Err(error) = tokio::select! {
            ended = self.send_heartbeats(tell) => ended,
            ended = self.send_reports(ready) => ended,
            ended = self.take_commands() => ended,
        };
        error
    }

    async fn send_heartbeats(&self, tell: &UnboundedSender<HostPort>) -> Result<Infallible, RpcError> {
        loop {
            sleep(self.node.settings.heartbeat_interval).await;
            let reply = self.client.call(&HeartbeatRequest { session: self.id, usage: self.node.usage() }).await?;
            // The receiver outlives every session.
            reply.namenodes.iter().flat_map(|address| address.parse()).for_each(|address| drop(tell.send(address)));
        }
    }

    async fn send_reports(&self, ready: &Ready) -> Result<Infallible, RpcError> {
        loop {
            let (all, mut changes) = self.node.store.subscribe();
            self.send_full_report(all, &mut changes).await?;
            ready.signal();

            let next_full_report = Instant::now() + self.node.settings.full_report_interval;
            let mut batch = Vec::new();
            while Instant::now() < next_full_report
                && timeout_at(next_full_report, changes.recv_many(&mut batch, REPORT_SLICE)).await.is_ok()
            {
                self.client.call(&self.report_of(batch.drain(..))).await?;
            }
        }
    }

    /// Writers wait for their blocks to be reported, so the newest go first, and changes go along with each slice.
    async fn send_full_report(
        &self,
        mut all: Vec<Replica>,
        changes: &mut UnboundedReceiver<Change>,
    ) -> Result<(), RpcError> {
        let last = all.len().saturating_sub(1) / REPORT_SLICE;
        // The NameNode's tables are roughly in this order too, which spares it most of its cache misses.
        all.sort_unstable_by_key(|replica| Reverse(replica.gen_stamp));
        let mut changed = HashSet::new();
        for index in 0..=last {
            let mut report = self.report_of(std::iter::from_fn(|| changes.try_recv().ok()).take(REPORT_SLICE));
            changed.extend(report.replicas.iter().map(|replica| replica.block_id));
            let slice = all[index * REPORT_SLICE..].iter().take(REPORT_SLICE);
            report.replicas.extend(slice.filter(|replica| !changed.contains(&replica.block_id)));
            (report.starts_full_report, report.ends_full_report) = (index == 0, index == last);
            self.client.call(&report).await?;
        }
        Ok(())
    }

    fn report_of(&self, changes: impl Iterator<Item = Change>) -> ReportRequest {
        let mut report = ReportRequest { session: self.id, ..Default::default() };
        for change in changes {
            match change {
                Change::Replica(replica) => report.replicas.push(replica),
                Change::FailedCopy(copy) => report.failed_copies.push(copy),
            }
        }
        report
    }

    async fn take_commands(&self) -> Result<Infallible, RpcError> {
        loop {
            let CommandsReply { deletes, copies, recoveries } =
                self.client.call(&CommandsRequest { session: self.id }).await?;
            let Some(mandate) = self.mandate.as_ref().filter(|mandate| !mandate.is_cancelled()) else { continue };
            for copy in copies {
                self.node.spawn(move |node| transfer::send_copy(node, copy));
            }
            for command in recoveries {
                tokio::spawn(recovery::lead(self.node.clone(), self.client.clone(), command));
            }
            start_deleting(self.node, deletes, mandate);
        }
    }
}

/// A thread for each volume, so that one that hangs holds up no other.
fn start_deleting(node: &Arc<Node>, commands: Vec<DeleteCommand>, session: &CancellationToken) {
    let mut by_volume: HashMap<_, Vec<_>> = HashMap::new();
    for command in commands {
        let volume = node.store.replica(BlockId(command.block_id)).ok().map(|replica| replica.volume_dir().to_owned());
        by_volume.entry(volume).or_default().push(command);
    }
    for commands in by_volume.into_values() {
        let session = session.clone();
        node.spawn(move |node| {
            for DeleteCommand { block_id, gen_stamp } in commands {
                if let Err(error) = node.store.delete(BlockId(block_id), GenStamp(gen_stamp), &session) {
                    tracing::warn!(%error, "cannot delete a replica");
                }
            }
        });
    }
}
