//! Commands that change a file that exists: `-appendToFile`, `-concat`, `-truncate` and `-setrep`.

use std::io::{self, Write};

use tusk_client::{BlockLocation, CreateOptions};
use tusk_protocol::net::Backoff;

use super::destination::Destination;
use super::display::pour;
use super::{Command, Entry, Failure, Item, Result, Shell, Words};
use crate::options::{MANY, takes};

pub const APPEND: Command = Command {
    name: "appendToFile",
    usage: "[-n] <localsrc> ... <dst>",
    help: "Adds local files, or standard input for -, to the end of a file, which is created if need be.
-n  Start a new block.",
    run: append,
};

fn append(shell: &Shell, words: Words) -> Result {
    if words.len() < 2 {
        return Err(Failure::Other("missing destination argument".into()));
    }
    let mut args = takes(&["n"], 2..=MANY).parse(words)?;
    let Destination(target) = Destination::remote(shell, &mut args.operands)?;
    let sources = match &args.operands[..] {
        [only] if only == "-" => Vec::new(),
        all if all.contains(&"-".into()) => {
            return Err(Failure::Other("stdin (-) must be the sole input argument when present".into()));
        }
        all => all.iter().map(|operand| shell.local(operand)?.existing()?.file().cloned()).collect::<Result<_>>()?,
    };
    let mut writer = match target.status {
        None => shell.fs.create(&target.path, &CreateOptions::default()),
        Some(_) if args.has("n") => shell.fs.append_in_new_block(&target.path),
        Some(_) => shell.fs.append(&target.path),
    }?;
    let mut write = |bytes: &[u8]| Ok(writer.write_all(bytes)?);
    let poured = match &sources[..] {
        [] => pour(io::stdin().lock(), write),
        files => files.iter().try_for_each(|source| pour(shell.fs.open(source)?, &mut write)),
    };
    // Closed even after a failure, or nobody could write it until the lease ran out.
    poured.and(writer.close().map_err(Failure::from))
}

pub const CONCAT: Command = Command {
    name: "concat",
    usage: "<target path> <src path> <src path> ...",
    help: "Moves the blocks of files to the end of another in the same folder, and deletes them. No data is copied.",
    run: concat,
};

fn concat(shell: &Shell, words: Words) -> Result {
    let is_file = |item: &Item| item.status.is_some() && !item.is_dir();
    let problem = match &shell.expand_all(&words)?[..] {
        [] => format!("Target path not specified. {}", CONCAT.usage),
        [_] | [_, _] => format!("The number of source paths is less than 2. {}", CONCAT.usage),
        // The target may be among what did not match, and another file would be taken for it.
        _ if shell.has_failed() => return Ok(()),
        [target, ..] if !is_file(target) => format!("Target path {} does not exist or is not file.", target.path),
        [target, sources @ ..] => match sources.iter().find(|source| !is_file(source)) {
            Some(source) => format!("{} does not exist or is not file.", source.path),
            None => {
                return Ok(shell.fs.concat(&target.path, &Vec::from_iter(sources.iter().map(|it| it.path.clone())))?);
            }
        },
    };
    Err(Failure::Other(problem))
}

pub const TRUNCATE: Command = Command {
    name: "truncate",
    usage: "[-w] <length> <path> ...",
    help: "Cuts files to a length.
-w  Wait until a file that is cut inside a block can be written again.",
    run: truncate,
};

fn truncate(shell: &Shell, words: Words) -> Result {
    let args = takes(&["w"], 2..=MANY).parse(words)?;
    let len: u64 = number(shell, &args.operands[0], "Illegal length, a non-negative integer expected")?;
    let mut pending = Vec::new();
    shell.each_existing(&args.operands[1..], |entry| {
        let (path, old_len) = (entry.file()?, entry.status.len);
        if len > old_len {
            let sizes = format!("Current size: {old_len}, truncate size: {len}.");
            return Err(Failure::usage(format!("Cannot truncate to a larger file size. {sizes}")));
        }
        match shell.fs.truncate(path, len)? {
            true => shell.say(format_args!("Truncated {entry} to length: {len}")),
            false if args.has("w") => {
                pending.push(entry);
                Ok(())
            }
            false => shell.say(format_args!(
                "Truncating {entry} to length: {len}. Wait for block recovery to complete before further updating this file."
            )),
        }
    })?;
    shell.each(pending, |entry| {
        shell.say(format_args!("Waiting for {entry} ..."))?;
        wait_until(shell, || Ok(shell.fs.is_file_closed(entry.path())?))?;
        shell.say(format_args!("Truncated {entry} to length: {len}"))
    })
}

pub const SETREP: Command = Command {
    name: "setrep",
    usage: "[-R] [-w] <rep> <path> ...",
    help: "Sets the number of replicas of files, and of all files below folders.
-w  Wait until every block has that many.
-R  Changes nothing.",
    run: setrep,
};

fn setrep(shell: &Shell, words: Words) -> Result {
    let args = takes(&["R", "w"], 2..=MANY).parse(words)?;
    let replication: u16 = number(shell, &args.operands[0], "Illegal replication, a positive integer expected")?;
    if replication == 0 {
        return Err(Failure::usage("replication must be >= 1"));
    }
    let mut changed = Vec::new();
    let set = async |entry: &Entry| {
        Ok(entry.status.is_dir || shell.client().set_replication(entry.path(), replication).await?)
    };
    shell.visit(&args.operands[1..], true, set, |entry, is_set| match is_set {
        _ if entry.status.is_dir => Ok(()),
        false => Err(Failure::Other(format!("Could not set replication for: {entry}"))),
        true => {
            changed.extend((args.has("w") && !entry.path().is_local()).then(|| entry.clone()));
            shell.say(format_args!("Replication {replication} set: {entry}"))
        }
    })?;
    let is_settled = |block: &BlockLocation| block.replicas.len() == usize::from(replication);
    shell.each(changed, |entry| {
        shell.write(format!("Waiting for {entry} ...").as_bytes())?;
        wait_until(shell, || Ok(shell.fs.block_locations(entry.path())?.iter().all(is_settled)))?;
        shell.say(" done")
    })
}

fn number<T: std::str::FromStr>(shell: &Shell, text: &str, problem: &str) -> Result<T> {
    text.parse().map_err(|_| {
        shell.warn(problem);
        Failure::usage(format!("For input string: \"{text}\""))
    })
}

/// Asks less and less often, since the NameNode has no call to wait in.
fn wait_until(shell: &Shell, mut is_done: impl FnMut() -> Result<bool>) -> Result {
    shell.flush()?;
    let mut backoff = Backoff::endless();
    while !is_done()? {
        shell.fs.block_on(backoff.wait());
    }
    Ok(())
}
