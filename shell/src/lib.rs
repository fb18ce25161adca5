//! The `tusk` command. It parses, calls the other crates, and prints.

mod admin;
#[cfg(target_os = "linux")]
mod cluster;
mod completions;
#[cfg(target_os = "linux")]
mod demo;
mod dfs;
mod jobs;
mod keys;
mod links;
mod options;
mod text;
mod yarn;

use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};
#[cfg(target_os = "linux")]
pub use cluster::watch_disks_with;

/// Hadoop's storage and jobs in one small, fast binary. Start with `tusk demo`.
#[derive(Parser)]
#[command(name = "tusk", version, arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Show a throwaway cluster at work: storage, placement and two jobs
    #[cfg(target_os = "linux")]
    Demo(demo::Demo),
    #[cfg(target_os = "linux")]
    #[command(flatten)]
    Cluster(cluster::Command),
    /// Work with files: -ls, -put, -cat and more
    #[command(disable_help_flag = true)]
    Dfs(Words),
    /// Run an example job: wordcount, grep, terasort and more
    #[command(disable_help_flag = true)]
    Example(Words),
    /// Run a job whose mapper and reducer are commands
    #[command(disable_help_flag = true)]
    Streaming(Words),
    /// Run a Java job's jar, with your own Java and Hadoop's jars
    #[cfg(unix)]
    #[command(disable_help_flag = true)]
    Jar(Words),
    /// Print the class path that `tusk jar` uses
    #[cfg(unix)]
    Classpath,
    /// List, follow and kill jobs: -list, -status, -counter, -kill, -logs
    #[command(disable_help_flag = true)]
    Job(Words),
    /// Print an application's logs, while it runs or afterwards
    #[command(disable_help_flag = true)]
    Logs(Words),
    /// List, show, move and kill YARN's applications
    #[command(disable_help_flag = true, alias = "app")]
    Application(Words),
    /// List and show NodeManagers
    #[command(disable_help_flag = true)]
    Node(Words),
    /// List and show queues
    #[command(disable_help_flag = true)]
    Queue(Words),
    /// Look after the ResourceManager: -refreshQueues
    #[command(disable_help_flag = true)]
    Rmadmin(Words),
    /// Check the configuration, this machine and the cluster, and say what to do
    #[cfg(target_os = "linux")]
    #[command(disable_help_flag = true)]
    Doctor(Words),
    /// Print the reference of configuration keys
    Keys,
    /// Check that files have their blocks, and show where those lie
    #[command(disable_help_flag = true)]
    Fsck(Words),
    /// Look after the filesystem: -report, -safemode and more
    #[command(disable_help_flag = true)]
    Dfsadmin(Words),
    /// Look after a group of NameNodes: -status, -failover and more
    #[command(disable_help_flag = true)]
    Haadmin(Words),
    /// Copy trees within or between clusters, tusk's or Apache's
    #[command(disable_help_flag = true)]
    Distcp(Words),
    /// Print a setting, or the NameNodes' addresses
    #[command(disable_help_flag = true)]
    Getconf(Words),
    /// List, show and set storage policies
    #[command(disable_help_flag = true)]
    Storagepolicies(Words),
    /// Print the script that completes tusk's commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Print the release of Hadoop that tusk works like, and its own
    Version,
}

/// A command line in Hadoop's style, which clap cannot parse.
#[derive(Args)]
struct Words {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<String>,
}

/// Runs the process's command line.
pub fn main() -> ExitCode {
    let (words, conf_dir) = links::translate(std::env::args_os().collect());
    if let Some(dir) = conf_dir {
        // SAFETY: no other thread has been started yet.
        unsafe { std::env::set_var("HADOOP_CONF_DIR", dir) };
    }
    match Cli::parse_from(words).command {
        #[cfg(target_os = "linux")]
        Command::Demo(demo) => report("demo", demo.run()),
        #[cfg(target_os = "linux")]
        Command::Cluster(command) => command.run(),
        Command::Dfs(Words { words }) => dfs::run(words),
        Command::Example(Words { words }) => tusk_jobs::program().built_in(&["example"]).run(words),
        Command::Streaming(Words { words }) => tusk_jobs::streaming::main(words),
        #[cfg(unix)]
        Command::Jar(Words { words }) => report("jar", jobs::jar::jar(words)),
        #[cfg(unix)]
        Command::Classpath => report("classpath", jobs::jar::classpath()),
        Command::Job(Words { words }) => jobs::job(words),
        Command::Logs(Words { words }) => jobs::logs(words),
        Command::Application(Words { words }) => yarn::application(words),
        Command::Node(Words { words }) => yarn::node(words),
        Command::Queue(Words { words }) => yarn::queue(words),
        Command::Rmadmin(Words { words }) => yarn::rmadmin(words),
        #[cfg(target_os = "linux")]
        Command::Doctor(Words { words }) => admin::doctor(words),
        Command::Keys => text::print_page(&keys::reference()),
        Command::Fsck(Words { words }) => admin::fsck(words),
        Command::Dfsadmin(Words { words }) => admin::dfsadmin(words),
        Command::Haadmin(Words { words }) => admin::haadmin(words),
        Command::Distcp(Words { words }) => dfs::distcp(words),
        Command::Getconf(Words { words }) => admin::getconf(words),
        Command::Storagepolicies(Words { words }) => admin::storage_policies(words),
        Command::Completions { shell } => completions::print(shell),
        Command::Version => text::print_page(links::VERSION),
    }
}

/// Prints the failure of one of tusk's own commands.
#[cfg(unix)]
fn report(command: &str, outcome: anyhow::Result<ExitCode>) -> ExitCode {
    outcome.unwrap_or_else(|error| {
        // Every error's message includes its cause.
        eprintln!("tusk {command}: {error}");
        ExitCode::FAILURE
    })
}
