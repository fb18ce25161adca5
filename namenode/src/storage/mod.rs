//! What a NameNode keeps on disk. Each of its folders holds a full copy:
//!
//! ```text
//! current/VERSION               which filesystem this is
//! current/fsimage_INDEX         the namespace after log entry INDEX; the newest two are kept
//! current/edits_NUMBER_INDEX    the log's NUMBERth segment, from entry INDEX on; kept back to the older image
//! current/seal                  how far the log was durable
//! ```
//!
//! Every call here blocks, and none knows of the Raft library.

mod dump;
mod folders;
mod founding;
mod frames;
mod image;
mod log;
mod records;
mod recover;
mod seal;
mod segment;

#[cfg(test)]
mod tests;

pub use dump::dump;
pub use folders::{Folders, is_formatted};
pub use founding::{adopt_incoming_image, filesystem_id, format, format_generated, restore};
pub use image::{Image, ImageMeta, parse_image, read_image, verify as verify_image};
pub use log::{EditLog, read_entries};
pub use records::{Entry, Members, Payload, Position, Record, Seat, SharedEdit, Vote};
pub use recover::{Recovered, recover};
pub use segment::{SegmentId, parse_log};
