//! The trash: `.Trash/Current` in the user's home folder, from which the NameNode expires things.

use std::io::ErrorKind;
use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use tusk_client::{FileStatus, FsPath};
use tusk_protocol::proto::hdfs::GetServerDefaultsRequestProto;
use tusk_protocol::trash::{CURRENT, TRASH, checkpoint_names, checkpoint_time};

use super::{Command, Failure, Problem, Result, Shell, Words};
use crate::options::takes;

tusk_config::keys! {
    // The minutes that the trash keeps things, where the NameNode does not say. Zero turns it off.
    INTERVAL: f64 = "fs.trash.interval", default "0";
}

/// Moves `path` to the trash. Returns false if it is to be deleted instead: the trash is off, or it is there already.
pub fn take(shell: &Shell, path: &FsPath) -> Result<bool> {
    let trash = trash_of(shell, path);
    if path.starts_with(&trash) || retention(shell, path)?.is_zero() {
        return Ok(false);
    }
    if trash.starts_with(path) {
        return Err(Failure::Other(format!("Cannot move \"{path}\" to the trash, as it contains the trash")));
    }
    let place = move_into(shell, trash.join(CURRENT), path).map_err(|failure| match failure {
        Failure::Client(error) if error.kind() == ErrorKind::NotFound => {
            Failure::Path(path.path().into(), Problem::NotFound)
        }
        failure => failure.reworded(|cause| format!("Failed to move {path} to trash: {cause}")),
    })?;
    shell.flush()?;
    eprintln!("Moved: '{path}' to trash at: {place}");
    Ok(true)
}

pub const EXPUNGE: Command = Command {
    name: "expunge",
    usage: "[-immediate] [-fs <path>]",
    help: "Deletes what has been in the trash for longer than fs.trash.interval, and starts that clock for the rest.
-immediate  Delete all that is in the trash.
-fs  The trash of this filesystem.",
    run: expunge,
};

fn expunge(shell: &Shell, words: Words) -> Result {
    let args = takes(&["immediate"], 0..=0).and_valued(&["fs"]).parse(words)?;
    let trash = trash_of(shell, &shell.fs.resolve(args.value("fs").unwrap_or("/"))?);
    let (now, retention) = (Timestamp::now().as_millisecond(), retention(shell, &trash)?.as_millis() as i64);
    let entries = if shell.fs.status(&trash)?.is_some() { shell.fs.list(&trash)? } else { Vec::new() };
    shell.each(&entries, |FileStatus { path, .. }| {
        let is_due = match checkpoint_time(path.name(), &TimeZone::system()) {
            Some(made) => args.has("immediate") || now - made as i64 > retention,
            None => args.has("immediate") && path.name() == CURRENT,
        };
        if is_due {
            shell.fs.delete(path, true)?;
        } else if path.name() == CURRENT {
            let is_free = |name: &String| entries.iter().all(|entry| entry.path.name() != name);
            let name = checkpoint_names(now as u64, &TimeZone::system()).find(is_free).expect("the names never end");
            shell.fs.rename(path, &trash.join(&name))?;
        }
        Ok(())
    })
}

fn trash_of(shell: &Shell, path: &FsPath) -> FsPath {
    shell.client().home(path).join(TRASH)
}

/// Zero if the trash is off.
fn retention(shell: &Shell, path: &FsPath) -> Result<Duration> {
    let ask_server = || shell.fs.block_on(shell.client().hdfs(path)?.call(&GetServerDefaultsRequestProto {}));
    let minutes = match if path.is_local() { 0 } else { ask_server()?.server_defaults.trash_interval() } {
        0 => shell.config().get(&INTERVAL)?,
        minutes => minutes as f64,
    };
    Ok(Duration::from_millis((minutes * 60_000.0) as u64))
}

fn move_into(shell: &Shell, current: FsPath, path: &FsPath) -> Result<FsPath> {
    let place = free_place(shell, current, path)?;
    match path.is_local() {
        true => shell.fs.rename(path, &place)?,
        false => shell.fs.block_on(shell.client().hdfs(path)?.rename_into_trash(path, &place))?,
    }
    Ok(place)
}

/// The same path below `current`, with its parents created. A name that is taken gets the time added, as in Hadoop.
fn free_place(shell: &Shell, current: FsPath, path: &FsPath) -> Result<FsPath> {
    let names: Vec<&str> = path.path().split('/').skip(1).collect();
    let mut place = current;
    for (index, name) in names.iter().enumerate() {
        let is_last = index + 1 == names.len();
        if is_last {
            shell.fs.mkdirs_with_mode(&place, 0o700)?;
        }
        let now = Timestamp::now().as_millisecond();
        let mut candidates = [name.to_string()].into_iter().chain((now..).map(|time| format!("{name}{time}")));
        place = loop {
            let candidate = place.join(&candidates.next().expect("there is always a later time"));
            match shell.fs.status(&candidate) {
                Ok(Some(taken)) if is_last || !taken.is_dir => {}
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error.into()),
                _ => break candidate,
            }
        };
    }
    Ok(place)
}
