//! The settings of the HDFS client.

use tusk_config::{Millis, Seconds};

tusk_config::keys! {
    /// Whether to reach DataNodes by host name, not by address.
    pub USE_DATANODE_HOSTNAME: bool = "dfs.client.use.datanode.hostname", default "false";
    /// Whether to read a replica on this machine from its files, if this account may open them.
    pub READ_LOCAL_FILES: bool = "dfs.client.read.shortcircuit", default "true";
    /// Whether a writer looks for a DataNode to take the place of one that failed.
    pub REPLACE_FAILED_DATANODE: bool = "dfs.client.block.write.replace-datanode-on-failure.enable", default "true";
    /// `NEVER`, `DEFAULT` (go on without one if there is none), or `ALWAYS` (fail the write then).
    pub REPLACEMENT_POLICY: String = "dfs.client.block.write.replace-datanode-on-failure.policy", default "DEFAULT";
    /// Whether a write goes on without a replacement even under the policy `ALWAYS`.
    pub REPLACEMENT_IS_OPTIONAL: bool = "dfs.client.block.write.replace-datanode-on-failure.best-effort", default "false";
    /// A write fails if a failure leaves its pipeline with fewer DataNodes.
    pub MIN_PIPELINE: usize = "dfs.client.block.write.replace-datanode-on-failure.min-replication", default "0";
    /// A read waits five times this for a block whose DataNodes cannot be reached.
    pub READ_RETRY_WINDOW: Millis = "dfs.client.retry.window.base", default "3000";
    /// How long a client that has reached the NameNode before keeps trying while it restarts.
    pub RETRY_TIME: Seconds = "tusk.client.retry.time", default "60";
}
