use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use serde_json::json;
use tusk_daemon::Disk;
use tusk_protocol::net::{at, malformed};

use super::image;
use super::segment::{self, Scan};
use super::{Image, read_image};
use crate::namespace::Inode;

/// Prints an image or a segment of the log as lines of JSON. Of a damaged segment it prints what is sound, then fails.
pub fn dump(file: &Path, out: &mut impl Write) -> io::Result<()> {
    let (disk, mut magic) = (Disk::default(), [0; 8]);
    let is_long_enough = disk.open_read_only(file)?.read_at(0, &mut magic).is_ok();
    if is_long_enough && &magic == image::FORMAT.magic {
        let Image { identity, meta, namespace } = read_image(&disk, file)?;
        print(out, &json!({ "identity": identity, "log": meta, "serials": namespace.serials() }))?;
        namespace.tree().root().walk().try_for_each(|inode| print(out, &describe(inode)))
    } else if is_long_enough && &magic == segment::FORMAT.magic {
        let scan = Scan::new(disk.read(file)?);
        scan.records().try_for_each(|record| print(out, &record.map_err(at(file))?))?;
        scan.check_reaches(scan.durable_len).map_err(at(file))
    } else {
        Err(at(file)(malformed("it is neither an fsimage file of tusk nor an edits file")))
    }
}

fn describe(inode: Inode) -> serde_json::Value {
    let profile = inode.profile();
    let mut line = json!({
        "path": inode.path(),
        "id": inode.id(),
        "type": if inode.is_directory() { "directory" } else { "file" },
        "owner": profile.owner,
        "group": profile.group,
        "mode": format!("{:o}", profile.mode.bits()),
        "modified": inode.modified(),
        "accessed": inode.accessed(),
    });
    if !inode.is_directory() {
        line["len_bytes"] = inode.len_bytes().into();
        line["replication"] = profile.replication.into();
        line["block_size"] = profile.block_size.into();
        line["blocks"] = inode.blocks().map(|stored| json!(stored.block())).collect();
        line["lease"] = json!(inode.lease());
    }
    if inode.extras().next().is_some() {
        line["extras"] = inode.extras().map(|extra| json!(extra)).collect();
    }
    line
}

fn print(out: &mut impl Write, line: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, line)?;
    out.write_all(b"\n")
}
