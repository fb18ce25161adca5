//! `tusk completions`.

use std::process::ExitCode;

use clap::CommandFactory;
use clap::builder::PossibleValuesParser;
use clap_complete::Shell;

use crate::text::print_page;
use crate::{Cli, dfs};

pub fn print(shell: Shell) -> ExitCode {
    // clap does not parse these words, so it is told of them only here.
    let words = PossibleValuesParser::new(dfs::COMMANDS.iter().map(|command| &*format!("-{}", command.name).leak()));
    let mut command = Cli::command().mut_subcommand("dfs", |dfs| dfs.mut_arg("words", |it| it.value_parser(words)));
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "tusk", &mut script);
    print_page(String::from_utf8_lossy(&script).trim_end())
}
