//! Small plans for tests. Node `n` is the host `hostN`, and two nodes share each rack.

use super::*;

pub fn place(node: usize) -> Place {
    Place { host: format!("host{node}"), rack: format!("/rack{}", node / 2) }
}

pub fn nodes(count: usize, slots: u32) -> Vec<Node> {
    (0..count).map(|node| Node { place: place(node), slots }).collect()
}

pub fn piece(len_bytes: u64, holders: &[usize]) -> Piece {
    let split =
        Split { file: "file:///in".parse().unwrap(), start: 0, end: len_bytes, file_len_bytes: len_bytes, input: 0 };
    Piece { split, replicas: holders.iter().copied().map(place).collect() }
}

/// A job with a map of 100 bytes on each of `homes`.
pub fn plan(nodes: Vec<Node>, homes: &[usize], reduces: u32) -> Plan {
    let id = JobId::local();
    let committer = Committer::new("file:///out".parse().unwrap(), &id, &Config::new()).unwrap();
    let limits = Limits::new(&Config::new(), 1024).unwrap();
    Plan {
        job: JobSpec {
            id,
            name: "test".to_owned(),
            settings: Vec::new(),
            reduces,
            committer,
            limits,
            supervision: Supervision::new(&Config::new(), 1024).unwrap(),
            boundaries: Vec::new(),
        },
        nodes,
        maps: homes.iter().map(|&home| MapPlan { pieces: vec![piece(100, &[home])], home: Some(home) }).collect(),
        in_master: false,
        first_attempt: 0,
        map_attempts: 2,
        reduce_attempts: 2,
    }
}
