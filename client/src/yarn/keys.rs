//! The settings of YARN's clients.

use tusk_config::{HostPort, Millis};

tusk_config::keys! {
    /// Where the ResourceManager serves submitters.
    pub RESOURCE_MANAGER_ADDRESS: HostPort = "yarn.resourcemanager.address", default "${yarn.resourcemanager.hostname}:8032";
    /// Where the ResourceManager serves masters.
    pub SCHEDULER_ADDRESS: HostPort = "yarn.resourcemanager.scheduler.address", default "${yarn.resourcemanager.hostname}:8030";
    /// Where the ResourceManager serves `tusk rmadmin`.
    pub ADMIN_ADDRESS: HostPort = "yarn.resourcemanager.admin.address", default "${yarn.resourcemanager.hostname}:8033";
    /// How long a running application's submitter and master wait for a ResourceManager that has gone.
    pub CONNECT_PATIENCE: Millis = "yarn.resourcemanager.connect.max-wait.ms", default "60s";
    /// The time between questions to a ResourceManager that cannot tell when something changes, such as Apache's.
    pub POLL_INTERVAL: Millis = "yarn.client.application-client-protocol.poll-interval-ms", default "100";
}
