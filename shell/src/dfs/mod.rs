//! `tusk dfs`: Hadoop's filesystem shell, with its flags, output, messages and exit codes, which scripts rely on.

mod acl;
mod commands;
mod copy;
mod count;
mod destination;
mod display;
mod failure;
mod find;
mod inspect;
mod item;
mod list;
mod permissions;
mod quota;
mod reshape;
mod shell;
mod space;
mod touch;
mod trash;
mod tree;
mod walk;
mod xattr;

use std::process::ExitCode;

pub use commands::COMMANDS;
use commands::{Command, overview};
use failure::{Failure, Problem, Result};
use item::{Entry, Item};
use shell::Shell;
use tusk_config::Config;

use crate::options::{GENERIC_USAGE, USAGE_EXIT, asks_for_help, take_config};
use crate::text::print_page;

/// What follows a command's name.
type Words = Vec<String>;

pub fn run(words: Words) -> ExitCode {
    with_config("dfs", words, |config, words| {
        let first = if asks_for_help(&words) { "-help" } else { words.first().map_or("", String::as_str) };
        if let Some(command) = first.strip_prefix('-').and_then(Command::named) {
            return Shell::run(config, "dfs", command, words[1..].into()).into();
        }
        if !first.is_empty() {
            eprintln!("{first}: Unknown command");
        }
        if Command::named(first).is_some() {
            eprintln!("Did you mean -{first}?  This command begins with a dash.");
        }
        eprintln!("{}", overview());
        USAGE_EXIT.into()
    })
}

pub fn distcp(words: Words) -> ExitCode {
    if asks_for_help(&words) {
        return print_page(&format!("{}\n{}\n\n{GENERIC_USAGE}", copy::DISTCP.usage_line("distcp"), copy::DISTCP.help));
    }
    with_config("distcp", words, |config, words| Shell::run(config, "distcp", &copy::DISTCP, words).into())
}

/// Runs one of `dfsadmin`'s commands that take globs, as the shell's do. `None` if `flag` is not one of them.
pub fn set_quota(config: &Config, flag: &str, words: Words) -> Option<ExitCode> {
    let command = quota::COMMANDS.iter().find(|command| flag.strip_prefix('-') == Some(command.name))?;
    Some(if Shell::run(config, "dfsadmin", command, words) == 0 { ExitCode::SUCCESS } else { USAGE_EXIT.into() })
}

fn with_config(tool: &str, mut words: Words, run: impl FnOnce(&Config, Words) -> ExitCode) -> ExitCode {
    match take_config(&mut words) {
        Ok(config) => run(&config, words),
        Err(error) => {
            eprintln!("{tool}: {error}");
            ExitCode::FAILURE
        }
    }
}
