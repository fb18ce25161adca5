//! `tusk balancer`. The NameNode picks the moves and paces them; this asks for one round after another.

use std::process::ExitCode;

use anyhow::{Result, bail};
use tusk_namenode::balancer::{BalanceReply, BalanceRequest, PROTOCOL};

use crate::admin::{self, Admin};
use crate::options::Syntax;
use crate::text::exact_size;

const USAGE: &str = "\
Usage: tusk balancer [generic options] [-threshold <percent>]
  -threshold   how many points a DataNode's use may differ from the cluster's (10)";

pub fn run(words: Vec<String>) -> ExitCode {
    admin::run("balancer", USAGE, words, balance)
}

fn balance(admin: &Admin, words: Vec<String>) -> Result<ExitCode> {
    let args = Syntax { flags: &[], valued: &["threshold"], operands: 0..=0 }.parse(words)?;
    let request = BalanceRequest { threshold_percent: args.number("threshold")?.unwrap_or(10.0) };
    let mut namenode = admin.client_of(admin.active_namenode()?, PROTOCOL);
    loop {
        let reply = admin.fs.block_on(namenode.call(&request));
        if reply.is_err()
            && let Ok(active) = admin.active_namenode()
            && active != *namenode.address()
        {
            namenode = namenode.sibling(active);
            continue;
        }
        match reply? {
            BalanceReply { bytes_to_move: 0, .. } => break,
            BalanceReply { is_stuck: true, bytes_to_move, .. } => {
                bail!("No block can be moved. Bytes left to move: {}", exact_size(bytes_to_move));
            }
            BalanceReply { bytes_to_move, bytes_started, .. } => {
                println!("Bytes left to move: {}. Moving: {}", exact_size(bytes_to_move), exact_size(bytes_started));
            }
        }
    }
    println!("The cluster is balanced. Exiting...");
    Ok(ExitCode::SUCCESS)
}
