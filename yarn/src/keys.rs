//! The settings of YARN's servers.

use std::path::PathBuf;

pub use tusk_client::yarn::keys::{ADMIN_ADDRESS, CHECK_MEMORY, RESOURCE_MANAGER_ADDRESS, SCHEDULER_ADDRESS};
pub use tusk_config::keys::{HISTORY_ADDRESS, RESOURCE_MANAGER_WEB_ADDRESS};
use tusk_config::{HostPort, Millis, Seconds};

tusk_config::keys! {
    /// Where the ResourceManager serves NodeManagers.
    pub TRACKER_ADDRESS: HostPort = "yarn.resourcemanager.resource-tracker.address", default "${yarn.resourcemanager.hostname}:8031";
    /// The interface that the ResourceManager listens on, if not that of its addresses.
    pub RESOURCE_MANAGER_BIND_HOST: String = "yarn.resourcemanager.bind-host";
    /// Whether applications outlive a restart of the ResourceManager.
    pub RECOVERY_ENABLED: bool = "yarn.resourcemanager.recovery.enabled", default "true";
    /// Where the ResourceManager keeps its applications.
    pub STORE_DIR: PathBuf = "tusk.resourcemanager.store.dir", default "${hadoop.tmp.dir}/yarn/resourcemanager";
    /// How long NodeManagers have to rejoin, after the ResourceManager restarts or their connection breaks.
    pub REJOIN_WAIT: Millis = "yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms", default "10s";
    /// How many applications may be waiting or running.
    pub MAX_APPLICATIONS: usize = "yarn.scheduler.capacity.maximum-applications", default "10000";
    /// How many applications are remembered after they end.
    pub MAX_COMPLETED: usize = "yarn.resourcemanager.max-completed-applications", default "1000";
    /// How many of an application's masters may fail. One that is lost with its node does not count.
    pub MAX_ATTEMPTS: u32 = "yarn.resourcemanager.am.max-attempts", default "2";
    /// The longest time between a NodeManager's heartbeats. News travels at once, both ways.
    pub HEARTBEAT_INTERVAL: Millis = "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", default "1s";
    /// How long a NodeManager may be silent before its containers count as lost.
    pub NODE_EXPIRY: Millis = "yarn.nm.liveness-monitor.expiry-interval-ms", default "60s";
    /// How long a master may be silent before it is stopped.
    pub MASTER_EXPIRY: Millis = "yarn.am.liveness-monitor.expiry-interval-ms", default "10m";
    /// How long a granted container may stay unused before it is taken back.
    pub ALLOCATION_EXPIRY: Millis = "yarn.resourcemanager.rm.container-allocation.expiry-interval-ms", default "10m";

    /// Containers' memory is rounded up to a multiple of this many MB.
    pub MIN_CONTAINER_MB: u64 = "yarn.scheduler.minimum-allocation-mb", default "128";
    /// The most memory of one container, in MB. By default, whatever a node has.
    pub MAX_CONTAINER_MB: u64 = "yarn.scheduler.maximum-allocation-mb";
    /// The part of a queue's share that masters may hold, unless the queue says otherwise.
    pub MASTER_SHARE: f64 = "yarn.scheduler.capacity.maximum-am-resource-percent", default "0.5";
    /// How long a task passes up other nodes for a host that has its data.
    pub HOST_DELAY: Millis = "yarn.scheduler.fair.locality-delay-node-ms", default "1s";
    /// How much longer a task passes up other nodes for a rack that has its data.
    pub RACK_DELAY: Millis = "yarn.scheduler.fair.locality-delay-rack-ms", default "1s";

    /// `CapacityScheduler` or `FairScheduler`: whose file describes the queues. By default, whichever file there is.
    pub SCHEDULER_CLASS: String = "yarn.resourcemanager.scheduler.class";
    /// Whether the queues' lists of who may submit and administer apply.
    pub ACLS_ENABLED: bool = "yarn.acl.enable", default "true";
    /// Who may kill and move any application, and reload the queues, besides the ResourceManager's own account.
    pub ADMINISTRATORS: String = "yarn.admin.acl", default "*";
    /// The queues below the root, in `capacity-scheduler.xml`.
    pub ROOT_QUEUES: String = "yarn.scheduler.capacity.root.queues";
    /// Whether a queue of `capacity-scheduler.xml` preempts to get its capacity.
    pub PREEMPTION_ENABLED: bool = "yarn.resourcemanager.scheduler.monitor.enable", default "false";
    /// How long a queue of `capacity-scheduler.xml` stays below its capacity before it preempts.
    pub PREEMPTION_WAIT: Millis = "yarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill", default "15s";
    /// The Fair scheduler's file, in the configuration's folder unless its path is absolute.
    pub FAIR_FILE: PathBuf = "yarn.scheduler.fair.allocation.file", default "fair-scheduler.xml";
    /// Whether the Fair scheduler makes a queue that an application names, or that its user needs.
    pub UNDECLARED_POOLS: bool = "yarn.scheduler.fair.allow-undeclared-pools", default "true";
    /// Whether the Fair scheduler puts an application that names no queue in one named for its user.
    pub POOL_PER_USER: bool = "yarn.scheduler.fair.user-as-default-queue", default "true";
    /// Whether fair sharing preempts. By default, only where no file describes the queues.
    pub FAIR_PREEMPTION: bool = "yarn.scheduler.fair.preemption";
    /// How long fair sharing waits before it preempts, after any timeout of the queue's.
    pub FAIR_PREEMPTION_WAIT: Millis = "yarn.scheduler.fair.waitTimeBeforeKill", default "15s";
    /// The part of the cluster that must be in use for fair sharing to preempt.
    pub FAIR_PREEMPT_ABOVE: f64 = "yarn.scheduler.fair.preemption.cluster-utilization-threshold", default "0.8";

    /// Where a NodeManager serves masters.
    pub NODE_ADDRESS: HostPort = "yarn.nodemanager.address", default "${yarn.nodemanager.hostname}:0";
    /// The interface that a NodeManager listens on, if not that of its address.
    pub NODE_BIND_HOST: String = "yarn.nodemanager.bind-host";
    /// The port of a NodeManager's shuffle service.
    pub SHUFFLE_PORT: u16 = "mapreduce.shuffle.port", default "13562";
    /// A NodeManager's services. The shuffle is the only one, and always runs.
    pub AUX_SERVICES: Vec<String> = "yarn.nodemanager.aux-services", default "mapreduce_shuffle";
    /// The memory that a NodeManager offers, in MB. -1 means the machine's.
    pub NODE_MEMORY_MB: i64 = "yarn.nodemanager.resource.memory-mb", default "-1";
    /// The cores that a NodeManager offers. -1 means the machine's.
    pub NODE_VCORES: i64 = "yarn.nodemanager.resource.cpu-vcores", default "-1";
    /// Where containers work. A NodeManager owns the folder `tusk` in each, and empties it when it starts.
    pub LOCAL_DIRS: Vec<PathBuf> = "yarn.nodemanager.local-dirs", default "${hadoop.tmp.dir}/nm-local-dir";
    /// Where containers' logs go.
    pub LOG_DIRS: Vec<PathBuf> = "yarn.nodemanager.log-dirs", default "${hadoop.tmp.dir}/userlogs";
    /// Whether an application's logs are moved into the filesystem when it ends. `tusk up` turns it on.
    pub GATHER_LOGS: bool = "yarn.log-aggregation-enable", default "false";
    /// How long logs that were not gathered stay on a node after their application ends.
    pub LOG_RETENTION: Seconds = "yarn.nodemanager.log.retain-seconds", default "3h";
    /// The size, in MB, past which fetched files that no container uses are deleted.
    pub CACHE_MB: u64 = "yarn.nodemanager.localizer.cache.target-size-mb", default "10240";
    /// The time between a container's SIGTERM and its SIGKILL.
    pub KILL_DELAY: Millis = "yarn.nodemanager.sleep-delay-before-sigkill.ms", default "250";
    /// The time between looks at a container's memory. One that is over its grant twice in a row is stopped.
    pub MEMORY_INTERVAL: Millis = "yarn.nodemanager.container-monitor.interval-ms", default "1s";
    /// The NodeManager's own environment variables that containers inherit.
    pub INHERITED_VARIABLES: Vec<String> = "yarn.nodemanager.env-whitelist", default "JAVA_HOME,HADOOP_COMMON_HOME,HADOOP_HDFS_HOME,HADOOP_CONF_DIR,CLASSPATH_PREPEND_DISTCACHE,HADOOP_YARN_HOME,HADOOP_HOME,HADOOP_MAPRED_HOME,PATH,LANG,TZ";
    /// `NAME=VALUE` pairs that every container gets. `yarn.nodemanager.admin-env.NAME` sets one whose value has commas.
    pub ADMIN_VARIABLES: Vec<String> = "yarn.nodemanager.admin-env";

    /// Where the history server serves Apache's job client.
    pub HISTORY_RPC_ADDRESS: HostPort = "mapreduce.jobhistory.address", default "localhost:10020";
    /// The interface that the history server listens on, if not that of its addresses.
    pub HISTORY_BIND_HOST: String = "mapreduce.jobhistory.bind-host";
    /// How often the history server moves new records into the done folder when nobody asks for them.
    pub HISTORY_MOVE_INTERVAL: Millis = "mapreduce.jobhistory.move.interval-ms", default "3m";
    /// Whether finished jobs' records expire.
    pub HISTORY_EXPIRES: bool = "mapreduce.jobhistory.cleaner.enable", default "true";
    /// The age at which finished jobs' records expire.
    pub HISTORY_MAX_AGE: Millis = "mapreduce.jobhistory.max-age-ms", default "7d";
    /// The least time between two rounds of deleting what has expired.
    pub HISTORY_CLEAN_INTERVAL: Millis = "mapreduce.jobhistory.cleaner.interval-ms", default "1d";
    /// How many of the latest jobs are listed. Older ones are still found by their ids.
    pub HISTORY_LISTED: usize = "mapreduce.jobhistory.joblist.cache.size", default "20000";
    /// The seconds after which the history server deletes gathered logs. -1 means never.
    pub GATHERED_LOG_RETENTION: i64 = "yarn.log-aggregation.retain-seconds", default "-1";
}

/// Hadoop's settings that tusk cannot honour, each with the values that ask for nothing.
pub const UNSUPPORTED: &[(&str, &[&str])] = &[
    ("yarn.cluster.max-application-priority", &["0"]),
    ("yarn.log-aggregation.file-formats", &["TFile"]),
    ("yarn.node-labels.enabled", &["false"]),
    ("yarn.nodemanager.container-executor.class", &["DefaultContainerExecutor"]),
    ("yarn.nodemanager.elastic-memory-control.enabled", &["false"]),
    ("yarn.nodemanager.vmem-check-enabled", &["false"]),
    ("yarn.resourcemanager.ha.enabled", &["false"]),
    ("yarn.resourcemanager.nodes.exclude-path", &[""]),
    ("yarn.resourcemanager.nodes.include-path", &[""]),
    ("yarn.resourcemanager.reservation-system.enable", &["false"]),
    ("yarn.resourcemanager.scheduler.monitor.policies", &["ProportionalCapacityPreemptionPolicy"]),
    ("yarn.scheduler.configuration.store.class", &["file"]),
    ("yarn.scheduler.queue-placement-rules", &["user-group"]),
];
