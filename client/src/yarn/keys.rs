//! The settings of YARN's clients.

use tusk_config::{HostPort, Millis};

tusk_config::keys! {
    /// Where the ResourceManager serves submitters.
    pub RESOURCE_MANAGER_ADDRESS: HostPort = "yarn.resourcemanager.address", default "${yarn.resourcemanager.hostname}:8032";
    /// Where the ResourceManager serves masters.
    pub SCHEDULER_ADDRESS: HostPort = "yarn.resourcemanager.scheduler.address", default "${yarn.resourcemanager.hostname}:8030";
    /// Where the ResourceManager serves `tusk rmadmin`.
    pub ADMIN_ADDRESS: HostPort = "yarn.resourcemanager.admin.address", default "${yarn.resourcemanager.hostname}:8033";
    /// Whether the cluster has several of Apache's ResourceManagers.
    pub HA_ENABLED: bool = "yarn.resourcemanager.ha.enabled", default "false";
    /// The ids of several ResourceManagers, with which the names of their addresses or of `yarn.resourcemanager.hostname` end.
    pub HA_IDS: Vec<String> = "yarn.resourcemanager.ha.rm-ids";
    /// How long a running application's submitter and master wait for a ResourceManager that has gone.
    pub CONNECT_PATIENCE: Millis = "yarn.resourcemanager.connect.max-wait.ms", default "60s";
    /// Whether a container, or a task of tusk's, is stopped when it uses more memory than was granted.
    pub CHECK_MEMORY: bool = "yarn.nodemanager.pmem-check-enabled", default "true";
    /// The time between questions to a ResourceManager that cannot tell when something changes, such as Apache's.
    pub POLL_INTERVAL: Millis = "yarn.client.application-client-protocol.poll-interval-ms", default "100";
}
