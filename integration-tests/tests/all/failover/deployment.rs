//! Follows `docs/deploying.md`, with each server on a machine of its own. The first line of each block there says what
//! file it is, or on which machines it runs.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use crate::harness::{Network, Outcome, Server, Site, wait_until};

const GUIDE: &str = include_str!("../../../../docs/deploying.md");
/// Each is at the address of its place here. The last two are not in the guide's first steps.
const MACHINES: [&str; 10] = ["nn1", "nn2", "nn3", "rm", "worker1", "worker2", "worker3", "worker4", "edge", "spare"];
/// Copies to `HOST:PATH` as the real one would, were there an `sshd`.
const SCP: &str = "#!/bin/sh\nexec cp -p \"$2\" \"$HOME/../${3%%:*}/${3#*:}\"\n";

struct Machines {
    servers: Vec<(&'static str, Server)>,
    network: Network,
    site: Site,
}

impl Machines {
    /// With a name, a home folder, a view of the host names and a network of its own.
    fn shell(&self, name: &str, script: &str) -> Command {
        let (dir, mut command) = (self.site.dir(), Command::new("unshare"));
        let prelude = format!("hostname {name}; mount --bind ../hosts /etc/hosts; touch .profile; . ./.profile");
        command.args(["--uts", "--mount", "sh", "-ec", &format!("{prelude}\n{script}")]).current_dir(dir.join(name));
        let path = format!("{}:{}", dir.join("bin").display(), std::env::var("PATH").unwrap());
        command.env_clear().env("HOME", dir.join(name)).env("PATH", path);
        self.network.place(MACHINES.iter().position(|&machine| machine == name).unwrap(), &mut command);
        command
    }

    fn run(&mut self, name: &'static str, script: &str) -> String {
        if !script.contains("tusk serve") {
            return Outcome::of(&mut self.shell(name, script)).ok();
        }
        let server = Server::start(&mut self.shell(name, &script.replace("tusk serve", "exec tusk serve")));
        self.servers.push((name, server.expect("it did not start")));
        String::new()
    }

    fn name_hosts(&self, names: [&str; 10]) {
        let lines = names.iter().enumerate().map(|(machine, name)| format!("{} {name}\n", Network::address(machine)));
        self.site.write_local("hosts", String::from_iter(lines));
    }
}

#[test]
#[ignore = "needs root"]
fn the_deployment_guide_brings_up_a_cluster_that_counts_words() {
    let mut machines = Machines { servers: Vec::new(), network: Network::new(MACHINES.len()), site: Site::new() };
    let dir = machines.site.dir().to_owned();
    machines.name_hosts(MACHINES);
    machines.site.write_local("bin/scp", SCP);
    fs::set_permissions(dir.join("bin/scp"), fs::Permissions::from_mode(0o755)).unwrap();
    symlink(machines.site.command().get_program(), dir.join("bin/tusk")).unwrap();
    MACHINES.iter().for_each(|name| fs::create_dir(dir.join(name)).unwrap());

    let (steps, mut printed) = (GUIDE.split("\n## Day to day").next().unwrap(), String::new());
    for block in steps.split("```").skip(1).step_by(2) {
        let (label, body) = block.split_once('\n').unwrap().1.split_once('\n').unwrap();
        let label = label.trim_matches(|c| "#<!-> ".contains(c));
        match label.strip_prefix("on ") {
            None => MACHINES.iter().for_each(|name| machines.site.write_local(&label.replace('~', name), body)),
            Some(hosts) => {
                let is_meant = |name: &&str| {
                    hosts == "every machine"
                        || hosts.contains(name)
                        || hosts == "each worker" && name.starts_with("worker")
                };
                printed.extend(MACHINES.into_iter().filter(is_meant).map(|name| machines.run(name, body)));
            }
        }
    }

    assert!(printed.ends_with("be\t2\nnot\t1\nor\t1\nto\t2\n"), "{printed}");
    let topology = machines.run("edge", "tusk dfsadmin -printTopology");
    assert_eq!((topology.matches("Rack: /rack").count(), topology.matches("(worker").count()), (2, 4), "{topology}");
    for name in &MACHINES[..8] {
        let sockets = machines.run(name, "ss -Htan");
        assert!(sockets.contains("LISTEN") && !sockets.contains("127.0.0."), "{name} has {sockets}");
    }

    // The first NameNode is lost, and its name is given to another machine. No other server is restarted.
    machines.servers.retain(|(name, _)| *name != "nn1");
    let mut names = MACHINES;
    names.swap(0, 9);
    machines.name_hosts(names);
    machines.run("spare", "cp -p ../nn2/tusk/secret tusk/");
    machines.run("spare", "tusk serve namenode");
    let mut has_taken_over = || machines.run("edge", "tusk haadmin -failover nn1 || true").contains("successful");
    wait_until("the newcomer to lead", &mut has_taken_over);
    machines.run("edge", "tusk example wordcount words.txt again");
}
