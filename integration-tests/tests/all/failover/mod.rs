//! A group of NameNodes, as real processes.

mod carrying_on;
mod deployment;
mod faults;
mod losses;
mod membership;
mod workload;

use crate::harness::MEMBERS;

fn others(member: usize) -> [usize; 2] {
    [1, 2].map(|step| (member + step) % MEMBERS.len())
}
