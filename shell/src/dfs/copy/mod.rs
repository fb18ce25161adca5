//! The commands that copy files. They share one [`Copier`].

mod compare;
mod copier;
mod crc_file;
mod distcp;
mod keep;
mod pool;
mod staging;
mod trees;

use std::io::{self, BufReader, Write};

use copier::{Copier, Existing, Options};
pub use distcp::DISTCP;
use keep::Keep;

use super::destination::Destination;
use super::display::pour;
use super::item::java_order;
use super::{Command, Item, Problem, Result, Shell, Words};
use crate::options::{Args, MANY, takes};

pub const PUT: Command = Command {
    name: "put",
    usage: "[-f] [-p] [-l] [-d] [-t <thread count>] [-q <thread pool queue size>] <localsrc> ... <dst>",
    help: "Copies local files and folders in. A source of - is standard input.
-f  Replace files that exist.
-p  Keep times, owner and permissions.
-l  Keep one replica.
-d  Write straight to the final name, not to a temporary one first.
-t  How many files to copy at a time (64).
-q  How many more to line up (1024).",
    run: |shell, words| {
        let args = takes(&["f", "p", "l", "d"], 1..=MANY).and_valued(&["t", "q"]).parse(words)?;
        put(shell, options(&args)?, args.operands)
    },
};

pub const MOVE_FROM_LOCAL: Command = Command {
    name: "moveFromLocal",
    usage: "[-f] [-p] [-l] [-d] <localsrc> ... <dst>",
    help: "Like -put, but each source is deleted once its copy is complete.",
    run: |shell, words| {
        let args = takes(&["f", "p", "l", "d"], 1..=MANY).and_valued(&["q"]).parse(words)?;
        put(shell, Options { moves: true, ..options(&args)? }, args.operands)
    },
};

fn put(shell: &Shell, options: Options, mut operands: Words) -> Result {
    let destination = Destination::remote(shell, &mut operands)?;
    if operands == ["-"] {
        let target = destination.place_of(shell, "-")?;
        let input = BufReader::with_capacity(1 << 20, io::stdin());
        return Copier::new(shell, options)?.write(&target, |file| pour(input, |bytes| Ok(file.write_all(bytes)?)));
    }
    let sources = operands.iter().map(|operand| shell.local(operand)).collect::<Result<_>>()?;
    copy_all(shell, options, sources, &destination)
}

pub const GET: Command = Command {
    name: "get",
    usage: "[-f] [-p] [-crc] [-ignoreCrc] [-t <thread count>] [-q <thread pool queue size>] <src> ... <localdst>",
    help: "Copies files and folders out to the local disk.
-f  Replace files that exist.
-p  Keep times, owner and permissions.
-crc  Write Hadoop's .<name>.crc file beside each.
-ignoreCrc  Copy bytes that fail their checksums too.
-t  How many files to copy at a time (64).
-q  How many more to line up (1024).",
    run: get,
};

fn get(shell: &Shell, words: Words) -> Result {
    let mut args = takes(&["f", "p", "crc", "ignoreCrc"], 1..=MANY).and_valued(&["t", "q"]).parse(words)?;
    let destination = Destination::local(shell, &mut args.operands)?;
    copy_all(shell, options(&args)?, shell.expand_all(&args.operands)?, &destination)
}

pub const CP: Command = Command {
    name: "cp",
    usage: "[-f] [-p | -p[topax]] [-d] [-t <thread count>] [-q <thread pool queue size>] <src> ... <dst>",
    help: "Copies files and folders, within a filesystem or between two. With several sources, <dst> must be a folder.
-f  Replace files that exist.
-p  Keep times, owner and permissions, or what the letters say: t, o, p, a for ACLs, x for extended attributes.
-d  Write straight to the final name, not to a temporary one first.
-t  How many files to copy at a time (64).
-q  How many more to line up (1024).",
    run: cp,
};

fn cp(shell: &Shell, mut words: Words) -> Result {
    let keep = Keep::take(&mut words, "topax", "top")?.unwrap_or_default();
    let mut args = takes(&["f", "d"], 2..=MANY).and_valued(&["t", "q"]).parse(words)?;
    let destination = Destination::remote(shell, &mut args.operands)?;
    copy_all(shell, Options { keep, ..options(&args)? }, shell.expand_all(&args.operands)?, &destination)
}

pub const GETMERGE: Command = Command {
    name: "getmerge",
    usage: "[-nl] [-skip-empty-file] <src> <localdst>",
    help: "Joins files, and the files of folders in order of name, into one local file.
-nl  Add a line end after each.
-skip-empty-file  But not after an empty one.",
    run: getmerge,
};

fn getmerge(shell: &Shell, words: Words) -> Result {
    let mut args = takes(&["nl", "skip-empty-file"], 2..=MANY).parse(words)?;
    let Destination(target) = Destination::local(shell, &mut args.operands)?;
    if target.is_dir() {
        return Err(target.fails(Problem::IsDirectory));
    }
    let mut parts = Vec::new();
    shell.each_existing(&args.operands, |top| {
        let mut entries = if top.status.is_dir { shell.children(&top)? } else { vec![top] };
        entries.sort_by(|a, b| java_order(a.path(), b.path()));
        parts.extend(entries.into_iter().filter(|entry| !entry.status.is_dir));
        Ok(())
    })?;
    if shell.has_failed() {
        return Ok(());
    }
    Copier::new(shell, Options { existing: Existing::Replace, ..Options::default() })?.write(&target, |file| {
        parts.iter().try_for_each(|part| {
            pour(shell.fs.open(part.path())?, |bytes| Ok(file.write_all(bytes)?))?;
            let ends_line = args.has("nl") && !(part.status.len == 0 && args.has("skip-empty-file"));
            Ok(file.write_all(if ends_line { b"\n" } else { b"" })?)
        })
    })
}

fn options(args: &Args) -> Result<Options> {
    let usual = Options::default();
    Ok(Options {
        existing: if args.has("f") { Existing::Replace } else { Existing::Refuse },
        keep: if args.has("p") { Keep::of("top") } else { Keep::default() },
        is_direct: args.has("d"),
        replication: args.has("l").then_some(1),
        ignores_checksums: args.has("ignoreCrc"),
        writes_crc_files: args.has("crc"),
        threads: args.number("t")?.unwrap_or(usual.threads),
        queue: args.number("q")?.unwrap_or(usual.queue),
        ..usual
    })
}

fn copy_all(shell: &Shell, options: Options, sources: Vec<Item>, destination: &Destination) -> Result {
    destination.check(shell, sources.len(), options.existing == Existing::Replace)?;
    let pairs = sources.into_iter().map(|source| {
        let source = source.existing()?;
        destination.target_of(shell, &source).map(|target| (source, target))
    });
    Copier::new(shell, options)?.copy_trees(pairs).map(drop)
}
