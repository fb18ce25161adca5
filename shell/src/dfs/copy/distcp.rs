//! `tusk distcp`: Hadoop's rules for copying between clusters, carried out by this one process.

use std::sync::atomic::Ordering::Relaxed;

use super::{Copier, Existing, Keep, Options};
use crate::dfs::destination::{Destination, refuse_inside};
use crate::dfs::{Command, Entry, Failure, Item, Problem, Result, Shell, Words};
use crate::options::{Args, MANY, UsageError, takes};

pub const DISTCP: Command = Command {
    name: "distcp",
    usage: "[flags] <source> ... <target>",
    help: "Copies trees within or between filesystems, many files at a time, and compares each copy with its source.
A file that is at the target already is left alone, unless a flag says otherwise.
  -update        copy what a source folder holds, not the folder, and replace the files that differ
  -overwrite     the same, but replace every file
  -delete        with either, remove what the target holds and no source does, through the trash if that is on
  -p[rbugpcaxt]  keep replicas, block size, user, group, permissions, checksum type, ACLs, extended attributes or
                 times; -p is -prbugpct, and without it the block size is kept
  -skipcrccheck  compare only lengths
  -f <file>      take the sources from a file, one on a line
  -m <count>     how many files to copy at a time (20)
  -i             exit with 0 even if some files could not be copied
  -direct        write straight to the final names",
    run: distcp,
};

fn distcp(shell: &Shell, mut words: Words) -> Result {
    let keep = Keep::take(&mut words, "rbugpcaxt", "rbugpct")?.unwrap_or(Keep::of("b"));
    // The last two only tune how Hadoop shares out the work.
    let valued = &["f", "m", "strategy", "numListstatusThreads"];
    let flags = &["update", "overwrite", "delete", "skipcrccheck", "i", "direct"];
    let mut args = takes(flags, 0..=MANY).and_valued(valued).parse_mixed(words)?;
    let target = shell.literal(&args.operands.pop().ok_or(UsageError::too_few(2, 0))?)?;
    let existing = match args.among(&["update", "overwrite"])[..] {
        ["update"] => Existing::ReplaceIfDifferent,
        ["overwrite"] => Existing::Replace,
        [_, _] => return Err(Failure::usage("Overwrite and update options are mutually exclusive")),
        _ if args.has("delete") => return Err(Failure::usage("-delete needs -update or -overwrite")),
        _ if target.status.is_some() && !target.is_dir() => Existing::Replace,
        _ => Existing::Skip,
    };
    let (threads, compares) = (args.number("m")?.unwrap_or(20), !args.has("skipcrccheck"));
    let (is_direct, prunes) = (args.has("direct"), args.has("delete"));
    let options = Options { existing, keep, threads, compares, is_direct, prunes, ..Options::default() };

    let pairs = place(shell, sources(shell, &args)?, target, existing != Existing::Skip)?;
    let copier = Copier::new(shell, options)?;
    let pruned = copier.copy_trees(pairs.into_iter().map(Ok))?;
    for (what, tally) in [("Copied", &copier.copied), ("Skipped", &copier.skipped)] {
        eprintln!("Files {what}={}\nBytes {what}={}", tally.files.load(Relaxed), tally.bytes.load(Relaxed));
    }
    if prunes {
        eprintln!("Paths Deleted={pruned}");
    }
    if args.has("i") {
        shell.forgive_failures();
    }
    Ok(())
}

/// All must exist before anything is copied.
fn sources(shell: &Shell, args: &Args) -> Result<Vec<Entry>> {
    let list = args.value("f").map(|file| shell.fs.read(&shell.fs.resolve(file)?)).transpose()?.unwrap_or_default();
    let list = tusk_config::decode_text(&list[..])?;
    let listed = list.lines().filter(|line| !line.trim().is_empty());
    let mut sources = Vec::new();
    for operand in args.operands.iter().map(String::as_str).chain(listed) {
        sources.extend(shell.expand(operand)?.into_iter().map(Item::existing).collect::<Result<Vec<_>>>()?);
    }
    if sources.is_empty() { Err(UsageError::too_few(2, 1).into()) } else { Ok(sources) }
}

/// Where each source lands. With `merges`, a folder's entries go straight into the target.
fn place(shell: &Shell, sources: Vec<Entry>, target: Item, merges: bool) -> Result<Vec<(Entry, Item)>> {
    let (is_lone, destination) = (sources.len() == 1, Destination(target));
    let Destination(target) = &destination;
    if !is_lone && target.status.is_some() && !target.is_dir() {
        return Err(target.fails(Problem::NotDirectory));
    }
    let pair = |source: Entry| {
        let is_the_target = (is_lone && !target.is_dir()) || (merges && source.status.is_dir);
        let target = if is_the_target { target.clone() } else { destination.child(shell, source.path().name())? };
        refuse_inside(shell, &source, &target)?;
        // Or the source itself would count as something that no source has.
        if shell.fs.is_within(source.path(), &target.path)? {
            return Err(Failure::Other(format!("`{source}' to `{}': the target holds the source", target.shown)));
        }
        Ok((source, target))
    };
    sources.into_iter().map(pair).collect()
}
