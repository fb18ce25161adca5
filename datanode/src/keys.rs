//! The DataNode's settings.

use tusk_config::{ByteSize, HostPort, TimeLimit};

tusk_config::keys! {
    /// Where a DataNode listens for block data.
    pub ADDRESS: HostPort = "dfs.datanode.address", default "localhost:9866";
    /// Where a DataNode listens for RPC.
    pub IPC_ADDRESS: HostPort = "dfs.datanode.ipc.address", default "localhost:9867";
    /// Where a DataNode listens for HTTP.
    pub HTTP_ADDRESS: HostPort = "dfs.datanode.http.address", default "localhost:9864";
    /// The host that others are told to reach a DataNode at. By default, the one that it listens on.
    pub HOSTNAME: String = "dfs.datanode.hostname";
    /// A DataNode's data port as others are told it, where a container or NAT maps it.
    pub ADVERTISED_PORT: u16 = "tusk.datanode.advertised.port";
    /// A DataNode's HTTP port as others are told it, where a container or NAT maps it.
    pub ADVERTISED_HTTP_PORT: u16 = "tusk.datanode.advertised.http.port";
    /// A DataNode's RPC port as others are told it, where a container or NAT maps it.
    pub ADVERTISED_IPC_PORT: u16 = "tusk.datanode.advertised.ipc.port";
    /// A DataNode's volumes: one folder on each disk.
    pub DATA_DIRS: Vec<String> = "dfs.datanode.data.dir", default "${hadoop.tmp.dir}/dfs/data";
    /// The space on each volume that is left to other programs.
    pub RESERVED: ByteSize = "dfs.datanode.du.reserved", default "0";
    /// Whether a replica is on disk before its writer's `close` returns.
    pub SYNC_ON_CLOSE: bool = "dfs.datanode.synconclose", default "true";
    /// How long a client may stay silent, or take no data, in the middle of a transfer.
    pub IDLE_TIMEOUT: TimeLimit = "dfs.datanode.socket.write.timeout", default "480000";
    /// The time between full block reports.
    pub FULL_REPORT_INTERVAL: TimeLimit = "dfs.blockreport.intervalMsec", default "21600000";
    /// How long a volume's check may hang before the volume is taken out.
    pub DISK_CHECK_TIMEOUT: TimeLimit = "dfs.datanode.disk.check.timeout", default "1m";
    /// How fast the scanner reads each volume. Zero turns it off.
    pub SCAN_BYTES_PER_SECOND: ByteSize = "dfs.block.scanner.volume.bytes.per.second", default "1m";
    /// The time from the start of one scan of a volume to the next. A negative one turns the scanner off.
    pub SCAN_PERIOD_HOURS: f64 = "dfs.datanode.scan.period.hours", default "504";
}

/// Settings for what tusk lacks, each with the values that ask for none of it.
pub const UNSUPPORTED: &[(&str, &[&str])] =
    &[("dfs.datanode.du.reserved.calculator", &["ReservedSpaceCalculator$ReservedSpaceCalculatorAbsolute"])];
