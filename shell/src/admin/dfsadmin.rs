//! `tusk dfsadmin`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use tusk_protocol::proto::hdfs::*;
use tusk_protocol::protocols;
use tusk_protocol::rpc::{Call, RpcError};

use super::{Admin, report};
use crate::dfs;
use crate::options::{UsageError, takes};

pub const USAGE: &str = "\
Usage: tusk dfsadmin [generic options] <command>
  -report [-live] [-dead] [-decommissioning]    show capacity, the health of blocks, and the DataNodes
  -safemode <enter|leave|get|wait|forceExit>    stop, allow or ask about changes
  -saveNamespace                                write an image now
  -refreshNodes                                 read the hosts files again
  -printTopology                                list the DataNodes by rack
  -fetchImage <local folder>                    save a backup of the namespace as it is now
  -setQuota <count> <folder>...                 limit the files and folders in each; -clrQuota lifts the limit
  -setSpaceQuota <size> [-storageType <type>] <folder>...
                                                limit the bytes of all replicas; -clrSpaceQuota lifts the limit";

pub fn run(admin: &Admin, words: Vec<String>) -> Result<ExitCode> {
    let mut words = words.into_iter();
    let command = words.next().unwrap_or_default();
    if let Some(code) = dfs::set_quota(admin.fs.as_async().config(), &command, words.as_slice().into()) {
        return Ok(code);
    }
    let parse = |flags, operands| takes(flags, operands..=operands).parse(words);
    let text = match command.as_str() {
        "-report" => report::text(admin, &parse(&report::FLAGS, 0)?)?,
        "-safemode" => return safe_mode(admin, &parse(&[], 1)?.operands[0]),
        "-saveNamespace" => {
            parse(&[], 0)?;
            return admin.tell_each(&SaveNamespaceRequestProto::default(), "for", |_| "Save namespace successful");
        }
        "-refreshNodes" => {
            parse(&[], 0)?;
            return admin.tell_each(&RefreshNodesRequestProto {}, "for", |_| "Refresh nodes successful");
        }
        "-printTopology" => parse(&[], 0).map(|_| topology(admin))??,
        "-fetchImage" => fetch_image(admin, Path::new(&parse(&[], 1)?.operands[0]))?,
        "-allowSnapshot" | "-disallowSnapshot" => bail!("tusk does not support snapshots"),
        "" => bail!(UsageError("name a command".into())),
        _ => bail!(UsageError(format!("{command}: Unknown command"))),
    };
    io::stdout().write_all(text.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

fn safe_mode(admin: &Admin, word: &str) -> Result<ExitCode> {
    let word = word.to_ascii_lowercase();
    let action = match word.as_str() {
        "enter" => SafeModeActionProto::SafemodeEnter,
        "leave" => SafeModeActionProto::SafemodeLeave,
        "forceexit" => SafeModeActionProto::SafemodeForceExit,
        "get" | "wait" => SafeModeActionProto::SafemodeGet,
        _ => bail!(UsageError(format!("-safemode does not take {word:?}"))),
    };
    while word == "wait" && admin.is_in_safe_mode()? {
        std::thread::sleep(Duration::from_millis(50));
    }
    let describe = |reply: SetSafeModeResponseProto| if reply.result { "Safe mode is ON" } else { "Safe mode is OFF" };
    if word == "wait" {
        writeln!(io::stdout(), "{}", describe(SetSafeModeResponseProto { result: false }))?;
        return Ok(ExitCode::SUCCESS);
    }
    admin.tell_each(&SetSafeModeRequestProto { action: action.into(), checked: None }, "in", describe)
}

fn topology(admin: &Admin) -> Result<String> {
    let mut racks: BTreeMap<String, String> = BTreeMap::new();
    for node in admin.datanodes(DatanodeReportTypeProto::All)? {
        let line = format!("   {} {}\n", report::name(&node), report::state_names(&node)[1]);
        racks.entry(node.location.unwrap_or_default()).or_default().push_str(&line);
    }
    Ok(racks.into_iter().map(|(rack, nodes)| format!("Rack: {rack}\n{nodes}\n")).collect())
}

/// The backup gets its name only once it is whole and on disk.
fn fetch_image(admin: &Admin, dir: &Path) -> Result<String> {
    let failed = |error: io::Error| anyhow!("cannot write in {}: {error}", dir.display());
    let mut image = tempfile::NamedTempFile::new_in(dir).map_err(failed)?;
    let query = [("getimage", "1"), ("txid", "latest")];
    let headers = admin.download("/imagetransfer", &query, |bytes| image.write_all(bytes).map_err(failed))?;
    let name = headers.get("x-image-edits-name").and_then(|name| Path::new(name.to_str().ok()?).file_name());
    let path = dir.join(name.context("the namenode did not name its image")?);
    let keep = || {
        image.as_file().sync_all()?;
        image.persist(&path)?;
        File::open(dir)?.sync_all()
    };
    keep().map_err(failed)?;
    Ok(format!("Saved {}\n", path.display()))
}

impl Admin {
    /// Whether the active NameNode is.
    pub fn is_in_safe_mode(&self) -> Result<bool> {
        let action = SafeModeActionProto::SafemodeGet.into();
        Ok(self.call(SetSafeModeRequestProto { action, checked: Some(true) })?.result)
    }

    /// For what each NameNode of a group has to do by itself. One that fails keeps no other from being told.
    fn tell_each<C: Call + Clone>(
        &self,
        request: &C,
        link: &str,
        done: fn(C::Reply) -> &'static str,
    ) -> Result<ExitCode> {
        let (namenodes, mut failures) = (self.namenodes()?, Vec::new());
        if namenodes.len() == 1 {
            writeln!(io::stdout(), "{}", done(self.call(request.clone())?))?;
            return Ok(ExitCode::SUCCESS);
        }
        for address in namenodes {
            match self.fs.block_on(self.client_of(address.clone(), protocols::CLIENT_NAMENODE).call(request)) {
                Ok(reply) => writeln!(io::stdout(), "{} {link} {address}", done(reply))?,
                Err(RpcError::Remote(error)) => failures.push(format!("{address}: {error}")),
                Err(error) => failures.push(error.to_string()),
            }
        }
        if failures.is_empty() { Ok(ExitCode::SUCCESS) } else { bail!(failures.join("\n")) }
    }

    pub fn datanodes(&self, kind: DatanodeReportTypeProto) -> Result<Vec<DatanodeInfoProto>> {
        Ok(self.call(GetDatanodeReportRequestProto { r#type: kind.into() })?.di)
    }
}
