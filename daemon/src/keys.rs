//! The settings that every server reads.

use std::path::PathBuf;

tusk_config::keys! {
    /// Networks and addresses, such as `10.0.0.0/8`, whose machines may connect and act under any name. Without one,
    /// only the account that runs the server, and root, may connect.
    pub TRUSTED_NETWORKS: Vec<String> = "tusk.trusted.networks";
    /// The file with the secret that servers join the cluster with.
    pub SECRET_FILE: PathBuf = "tusk.secret.file", default "${hadoop.tmp.dir}/secret";
    /// Groups that are not taken from the operating system: `alice=staff,ops;bob=`.
    pub STATIC_GROUPS: String = "hadoop.user.group.static.mapping.overrides", default "dr.who=;";
    /// The connections that one port takes at a time, if the limit on open files allows six for each.
    pub MAX_CONNECTIONS: usize = "tusk.max.connections", default "8192";
    /// Host names that web requests may be addressed to, besides the machine's own and those in the configuration.
    pub HTTP_HOSTS: Vec<String> = "tusk.http.hosts";
    /// Which of Hadoop's `TableMapping` and `ScriptBasedMapping` gives the racks. By default, whichever has its file set.
    pub TOPOLOGY_KIND: String = "net.topology.node.switch.mapping.impl";
}
