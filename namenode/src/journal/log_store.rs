//! The EditLog, as the Raft library wants to see it.

use std::collections::VecDeque;
use std::fmt::Debug;
use std::ops::{Bound, Range, RangeBounds};
use std::sync::{Arc, mpsc};
use std::{io, thread};

use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use openraft::storage::{IOFlushed, RaftLogStorage};
use openraft::type_config::alias::{EntryOf, LogIdOf, VoteOf};
use openraft::{LogState, RaftLogReader};
use parking_lot::Mutex;
use tokio::sync::{SetOnce, oneshot};
use tokio::task::spawn_blocking;

use super::checkpoints::Checkpoints;
use super::log_writer::{self, Done, Task};
use super::types::{Types, log_id, position, raft_entry, raft_vote, stored_entry, stored_vote};
use crate::storage::{EditLog, Entry, Folders, Position, Record, SegmentId, Vote, read_entries};

/// How many written entries stay in memory, for the state machine and followers that are a little behind.
const RECENT_ENTRIES: usize = 4096;

pub struct LogStore {
    reader: LogReader,
    tasks: mpsc::Sender<Task>,
    checkpoints: Arc<Checkpoints>,
    /// What is known at the start to be on a majority's disks.
    pub committed: Option<Position>,
}

#[derive(Clone)]
pub struct LogReader {
    view: Arc<Mutex<View>>,
    folders: Folders,
    /// The segment that was last read from disk.
    loaded: Option<(SegmentId, Arc<[Entry]>)>,
}

struct View {
    vote: Option<Vote>,
    purged: Option<Position>,
    last: Option<Position>,
    /// The end of the log, with every entry that is not yet on disk.
    recent: VecDeque<Entry>,
    segments: Vec<SegmentId>,
}

impl LogStore {
    /// Also returns what is set when the writer ends. To Raft the log starts after `image`, whatever is kept on disk.
    pub fn start(
        log: EditLog,
        folders: Folders,
        checkpoints: Arc<Checkpoints>,
        image: Option<Position>,
        last_entry: Option<Position>,
        vote: Option<Vote>,
    ) -> io::Result<(Self, Arc<SetOnce<Option<String>>>)> {
        let segments = log.segments().to_vec();
        let view = View { vote, purged: image, last: last_entry.or(image), recent: VecDeque::new(), segments };
        let (view, end) = (Arc::new(Mutex::new(view)), Arc::new(SetOnce::new()));
        let (tasks, queue) = mpsc::channel();
        let (writer_view, writer_end) = (view.clone(), end.clone());
        thread::Builder::new().name("edit-log".into()).spawn(move || {
            let ended = log_writer::write(log, &queue, |segments, index| writer_view.lock().written(segments, index));
            drop(queue);
            writer_end.set(ended.err().map(|error| error.to_string())).expect("the writer ends once");
        })?;
        Ok((Self { reader: LogReader { view, folders, loaded: None }, tasks, checkpoints, committed: None }, end))
    }

    fn submit(&self, task: Task) -> io::Result<()> {
        self.tasks.send(task).map_err(|_| writer_gone())
    }

    async fn perform(&self, task: impl FnOnce(Done) -> Task) -> io::Result<()> {
        let (done, finished) = oneshot::channel();
        self.submit(task(Box::new(|| done.send(()).unwrap_or_default())))?;
        finished.await.map_err(|_| writer_gone())
    }
}

fn writer_gone() -> io::Error {
    io::Error::other("the EditLog has failed")
}

/// Tells Raft how an append ended, even if that was by being dropped.
struct Flush(Option<IOFlushed<Types>>);

impl Flush {
    fn end(&mut self, result: impl FnOnce() -> io::Result<()>) {
        if let Some(callback) = self.0.take() {
            callback.io_completed(result());
        }
    }
}

impl Drop for Flush {
    fn drop(&mut self) {
        self.end(|| Err(writer_gone()));
    }
}

impl RaftLogStorage<Types> for LogStore {
    type LogReader = LogReader;

    async fn get_log_state(&mut self) -> io::Result<LogState<Types>> {
        let view = self.reader.view.lock();
        Ok(LogState { last_purged_log_id: view.purged.map(log_id), last_log_id: view.last.map(log_id) })
    }

    async fn get_log_reader(&mut self) -> LogReader {
        self.reader.clone()
    }

    /// Raft replays this far before it starts.
    async fn read_committed(&mut self) -> io::Result<Option<LogIdOf<Types>>> {
        Ok(self.committed.map(log_id))
    }

    async fn save_vote(&mut self, vote: &VoteOf<Types>) -> io::Result<()> {
        let vote = stored_vote(vote);
        self.perform(|done| Task::Append(vec![Record::Vote(vote)], done)).await?;
        self.reader.view.lock().vote = Some(vote);
        Ok(())
    }

    async fn append<I>(&mut self, entries: I, callback: IOFlushed<Types>) -> io::Result<()>
    where
        I: IntoIterator<Item = EntryOf<Types>> + Send,
    {
        let mut view = self.reader.view.lock();
        let records = entries.into_iter().map(stored_entry).map(|entry| {
            view.last = Some(entry.position);
            view.recent.push_back(entry.clone());
            Record::Entry(entry)
        });
        let (records, mut flush) = (records.collect(), Flush(Some(callback)));
        drop(view);
        self.submit(Task::Append(records, Box::new(move || flush.end(|| Ok(())))))
    }

    async fn truncate_after(&mut self, last: Option<LogIdOf<Types>>) -> io::Result<()> {
        let last = last.map(position);
        if next_index(last) >= next_index(self.reader.view.lock().last) {
            return Ok(());
        }
        self.perform(|done| Task::Truncate(next_index(last), done)).await?;
        let mut view = self.reader.view.lock();
        view.recent.retain(|entry| entry.position.index < next_index(last));
        view.last = last;
        Ok(())
    }

    async fn purge(&mut self, upto: LogIdOf<Types>) -> io::Result<()> {
        let mut view = self.reader.view.lock();
        view.purged = Some(position(upto));
        view.recent.retain(|entry| entry.position.index > upto.index);
        if next_index(view.last) <= upto.index {
            view.last = view.purged;
        }
        self.submit(Task::RemoveBefore(upto.index.min(self.checkpoints.older_index()) + 1))
    }
}

impl View {
    fn written(&mut self, segments: &[SegmentId], last_index: Option<u64>) {
        if self.segments.len() != segments.len() || self.segments.last() != segments.last() {
            self.segments = segments.to_vec();
        }
        while self.recent.len() > RECENT_ENTRIES && Some(self.recent[0].position.index) <= last_index {
            self.recent.pop_front();
        }
    }
}

impl LogReader {
    /// The part of `range` that the log has.
    fn clip(&self, range: impl RangeBounds<u64>) -> Range<u64> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => u64::MAX,
        };
        let view = self.view.lock();
        let oldest = view.segments.iter().map(|segment| segment.first_index);
        let oldest = oldest.chain(view.recent.front().map(|entry| entry.position.index)).min().unwrap_or(0);
        start.max(oldest).max(next_index(view.purged))..end.min(next_index(view.last))
    }

    /// Entries from the start of a range that is not empty: those in memory, or those of one segment.
    async fn read_some(&mut self, range: Range<u64>) -> io::Result<Vec<EntryOf<Types>>> {
        let (segment, end) = {
            let view = self.view.lock();
            let oldest_recent = view.recent.front().map_or(u64::MAX, |entry| entry.position.index);
            if let Some(skipped) = range.start.checked_sub(oldest_recent) {
                let entries = view.recent.iter().skip(skipped as usize);
                return entries.take_while(|entry| entry.position.index < range.end).map(raft_entry).collect();
            }
            let at = view.segments.iter().rposition(|segment| segment.first_index <= range.start);
            let at = at.ok_or_else(|| io::Error::other(format!("entry {} has been purged", range.start)))?;
            let overridden_from = view.segments[at + 1..].iter().map(|later| later.first_index);
            (view.segments[at], overridden_from.fold(range.end.min(oldest_recent), u64::min))
        };
        let skipped = (range.start - segment.first_index) as usize;
        let entries = match self.loaded.take().filter(|(id, entries)| *id == segment && skipped < entries.len()) {
            Some((_, entries)) => entries,
            None => {
                let folders = self.folders.clone();
                spawn_blocking(move || read_entries(&folders, segment, range.start)).await??.into()
            }
        };
        let wanted = entries[skipped..].iter().take_while(|entry| entry.position.index < end).map(raft_entry).collect();
        self.loaded = Some((segment, entries));
        wanted
    }
}

impl RaftLogReader<Types> for LogReader {
    async fn try_get_log_entries<R>(&mut self, range: R) -> io::Result<Vec<EntryOf<Types>>>
    where
        R: RangeBounds<u64> + Clone + Debug + Send,
    {
        let (mut range, mut entries) = (self.clip(range), Vec::new());
        while !range.is_empty() {
            let batch = self.read_some(range.clone()).await?;
            // An empty batch means that the log was cut back meanwhile.
            range.start = if batch.is_empty() { range.end } else { range.start + batch.len() as u64 };
            entries.extend(batch);
        }
        Ok(entries)
    }

    /// A segment at a time, since a member that has restarted may be told to apply a million entries at once.
    async fn entries_stream<R>(&mut self, range: R) -> impl Stream<Item = io::Result<EntryOf<Types>>> + Send
    where
        R: RangeBounds<u64> + Clone + Debug + Send,
    {
        let batches = stream::try_unfold((self.clip(range), self), async |(range, reader)| {
            let batch = if range.is_empty() { Vec::new() } else { reader.read_some(range.clone()).await? };
            let rest = range.start + batch.len() as u64..range.end;
            io::Result::Ok((!batch.is_empty()).then(|| (stream::iter(batch).map(Ok), (rest, reader))))
        });
        batches.try_flatten().boxed()
    }

    async fn read_vote(&mut self) -> io::Result<Option<VoteOf<Types>>> {
        Ok(self.view.lock().vote.map(raft_vote))
    }
}

fn next_index(position: Option<Position>) -> u64 {
    position.map_or(0, |position| position.index + 1)
}
