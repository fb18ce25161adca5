//! Unmodified Java applications, on tusk alone.

mod commands;
mod examples;
mod faults;
mod jar;
mod others;

use tusk_config::account_name;

use crate::harness::{Cluster, Outcome, Site};
use crate::jobs::NO_TWINS;

/// Containers' JVMs are too short-lived for the optimizing compiler to pay.
const LIGHT_JVMS: &str = "yarn.nodemanager.admin-env.JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1";

const POEM: &str = "to be or\nnot to be\n";
const POEMS_COUNTS: &str = "be\t2\nnot\t1\nor\t1\nto\t2\n";

/// It has [`POEM`] in `/in`.
fn cluster(options: &str) -> Cluster {
    let cluster = Cluster::up(&format!("-D {LIGHT_JVMS} {NO_TWINS} {options}"));
    cluster.fs().write(&cluster.path("/in"), POEM.as_bytes()).unwrap();
    cluster
}

/// Runs Apache's commands in one JVM. Each must succeed, and print each text that comes with it.
fn apache_prints(site: &Site, checks: &[(String, &[&str])]) {
    let lines = checks.iter().map(|(line, _)| format!("{}\t{}", account_name(), line.replace(' ', "\t")));
    let failures = checks.iter().zip(site.apache_batch(lines)).filter_map(|((line, texts), outcome)| {
        let Outcome { code, stdout, stderr } = outcome;
        let holds = code == 0 && texts.iter().all(|text| stdout.contains(text));
        (!holds)
            .then(|| format!("expected {texts:?} from `{line}`, which ended with {code}:\n{stdout:.3000}{stderr}\n"))
    });
    let failures = String::from_iter(failures);
    assert!(failures.is_empty(), "{failures}");
}
