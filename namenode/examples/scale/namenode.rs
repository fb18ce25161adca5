//! The NameNode, which is this program started again.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::{env, fs, io, thread};

use anyhow::{Context as _, Result};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};
use tokio::runtime::Runtime;
use tusk_config::{Config, HostPort};
use tusk_daemon::{Context, Server};
use tusk_namenode::NameNode;
use tusk_protocol::process;
use tusk_protocol::protocols;
use tusk_protocol::rpc::{Client, Identity};

use crate::datanodes;

const TOPOLOGY: &str = "topology";

pub fn this_program() -> Result<Command> {
    Ok(Command::new(env::current_exe()?))
}

/// The defaults, apart from where things are.
pub fn config(folder: &Path) -> Config {
    let mut config = Config::new();
    config.set("hadoop.tmp.dir", folder.display());
    config.set("fs.defaultFS", "hdfs://127.0.0.1:0");
    config.set("dfs.namenode.http-address", "127.0.0.1:0");
    config.set("net.topology.table.file.name", folder.join(TOPOLOGY).display());
    config
}

/// Prints its port once it serves, and ends when its input does.
pub fn serve(folder: &Path) -> Result<()> {
    let mut config = config(folder);
    let served = thread::spawn(move || {
        Runtime::new()?.block_on(async {
            let server = NameNode::bind(&mut config)?;
            let (port, context) = (config.namenode_address()?.port, Context::new(config));
            let (ready, shutdown) = (context.ready.clone(), context.shutdown.clone());
            tokio::spawn(async move {
                ready.wait().await;
                println!("{port}");
            });
            thread::spawn(move || (io::stdin().lines().count(), shutdown.cancel()));
            Ok(server.run(context).await?)
        })
    });
    served.join().expect("the NameNode does not panic")
}

pub struct Process {
    child: Child,
    pub folder: PathBuf,
    pub config: Config,
    pub address: HostPort,
}

impl Process {
    pub async fn start(folder: &Path) -> Result<Self> {
        // Both ends have a socket for each DataNode.
        process::allow_many_open_files()?;
        fs::write(folder.join(TOPOLOGY), datanodes::topology())?;
        let mut child =
            this_program()?.arg("serve").arg(folder).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let port = BufReader::new(child.stdout.as_mut().expect("it is piped")).lines().next_line().await?;
        let mut config = config(folder);
        config.set("fs.defaultFS", format!("hdfs://127.0.0.1:{}", port.context("the NameNode did not start")?));
        Ok(Self { child, folder: folder.into(), address: config.namenode_address()?, config })
    }

    pub fn client(&self, user: &str) -> Client {
        Client::new(self.address.clone(), protocols::CLIENT_NAMENODE, Identity::User(user.into()))
    }

    /// One of the sizes in `/proc/PID/status`.
    pub fn memory_bytes(&self, name: &str) -> Result<u64> {
        let pid = self.child.id().context("it has ended")?;
        process::memory_bytes(pid, "status", name).context("Linux does not give that size")
    }

    pub async fn stop(mut self) -> Result<()> {
        Ok(self.child.kill().await?)
    }
}
