//! The table of commands, and the two that print it.

use super::{Failure, Result, Shell, Words, acl, copy, count, display, find, inspect, list, permissions, reshape};
use super::{space, touch, trash, tree, xattr};
use crate::options::{GENERIC_USAGE, UsageError};

pub struct Command {
    pub name: &'static str,
    pub usage: &'static str,
    pub help: &'static str,
    pub run: fn(&Shell, Words) -> Result,
}

pub static COMMANDS: &[Command] = &[
    reshape::APPEND,
    display::CAT,
    inspect::CHECKSUM,
    permissions::CHGRP,
    permissions::CHMOD,
    permissions::CHOWN,
    reshape::CONCAT,
    Command { name: "copyFromLocal", help: "The same as -put.", ..copy::PUT },
    Command { name: "copyToLocal", help: "The same as -get.", ..copy::GET },
    count::COUNT,
    copy::CP,
    space::DF,
    space::DU,
    trash::EXPUNGE,
    find::FIND,
    copy::GET,
    acl::GETFACL,
    xattr::GETFATTR,
    copy::GETMERGE,
    display::HEAD,
    Command { name: "help", usage: "[cmd ...]", help: "Explains commands.", run: help },
    list::LS,
    tree::MKDIR,
    copy::MOVE_FROM_LOCAL,
    tree::MV,
    copy::PUT,
    tree::RM,
    tree::RMDIR,
    acl::SETFACL,
    xattr::SETFATTR,
    reshape::SETREP,
    inspect::STAT,
    display::TAIL,
    inspect::TEST,
    display::TEXT,
    touch::TOUCH,
    touch::TOUCHZ,
    reshape::TRUNCATE,
    Command { name: "usage", usage: "[cmd ...]", help: "Shows how to call commands.", run: usage },
];

const SNAPSHOT: Command = Command {
    name: "createSnapshot",
    usage: "",
    help: "Not supported.",
    run: |_, _| Err(Failure::Other("tusk does not support snapshots".into())),
};

/// Those that Hadoop has given up or never finished, and those that tusk refuses.
static UNLISTED: &[Command] = &[
    Command {
        name: "dus",
        help: "An old name for -du -s.",
        run: |shell, words| old_name(shell, "du -s", words),
        ..space::DU
    },
    Command {
        name: "lsr",
        help: "An old name for -ls -R.",
        run: |shell, words| old_name(shell, "ls -R", words),
        ..list::LS
    },
    Command {
        name: "rmr",
        help: "An old name for -rm -r.",
        run: |shell, words| old_name(shell, "-rm -r", words),
        ..tree::RM
    },
    Command {
        name: "moveToLocal",
        usage: "<src> <localdst>",
        help: "Hadoop has only the name. Use -get, then -rm.",
        run: |_, _| Err(Failure::Other("Option '-moveToLocal' is not implemented yet.".into())),
    },
    SNAPSHOT,
    Command { name: "deleteSnapshot", ..SNAPSHOT },
    Command { name: "renameSnapshot", ..SNAPSHOT },
];

impl Command {
    pub fn named(name: &str) -> Option<&'static Self> {
        COMMANDS.iter().chain(UNLISTED).find(|command| command.name == name)
    }

    pub fn usage_line(&self, tool: &str) -> String {
        let words = if tool == self.name { self.usage.into() } else { self.synopsis() };
        format!("Usage: tusk {tool} [generic options] {words}")
    }

    fn synopsis(&self) -> String {
        format!("-{} {}", self.name, self.usage)
    }

    fn explanation(&self) -> String {
        self.help.lines().fold(format!("{} :", self.synopsis()), |text, line| format!("{text}\n  {line}"))
    }
}

pub fn overview() -> String {
    let commands: String = COMMANDS.iter().map(|command| format!("\t[{}]\n", command.synopsis())).collect();
    format!("Usage: tusk dfs [generic options]\n{commands}\n{GENERIC_USAGE}")
}

fn old_name(shell: &Shell, replacement: &str, mut words: Words) -> Result {
    shell.warn(format_args!("DEPRECATED: Please use '{replacement}' instead."));
    let (name, flag) = replacement.trim_start_matches('-').split_once(' ').expect("it is a command and a flag");
    words.insert(0, flag.into());
    (asked_about(name)?.run)(shell, words)
}

fn asked_about(name: &str) -> Result<&'static Command, UsageError> {
    Command::named(name).ok_or_else(|| UsageError(format!("`{name}': Unknown command")))
}

fn help(shell: &Shell, names: Words) -> Result {
    if names.is_empty() {
        shell.say(overview())?;
        return COMMANDS.iter().try_for_each(|command| shell.say(format_args!("\n{}", command.explanation())));
    }
    names.iter().try_for_each(|name| shell.say(asked_about(name)?.explanation()))
}

fn usage(shell: &Shell, names: Words) -> Result {
    if names.is_empty() {
        return shell.say(overview());
    }
    names.iter().try_for_each(|name| shell.say(asked_about(name)?.usage_line("dfs")))
}
