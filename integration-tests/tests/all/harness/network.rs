//! Machines on a switch, each a network namespace. They have no names, so nothing outlives the test, and nothing is
//! connected to the real network.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::process::Command;

use tusk_client::Config;
use tusk_client::blocking::FileSystem;

use super::Outcome;

/// The thread that makes this is a machine too, until it is dropped, as are the threads and processes that it starts.
pub struct Network {
    machines: Vec<File>,
    cuts: Vec<(usize, usize)>,
    home: File,
}

impl Network {
    /// The machine of the test's own thread.
    pub const CLIENT: usize = 99;

    pub fn new(count: usize) -> Self {
        // The thread that all blocking clients share must not be born in here.
        FileSystem::new(&Config::new()).unwrap();
        let home = own_namespace();
        new_namespace();
        let mut network = Self { machines: Vec::new(), cuts: Vec::new(), home };
        network.ip(Self::CLIENT, "link add eth0 type bridge");
        network.plug_in(Self::CLIENT);
        for machine in 0..count {
            network.machines.push(std::thread::spawn(new_namespace).join().unwrap());
            let namespace = format!("/proc/{}/fd/{}", std::process::id(), network.machines[machine].as_raw_fd());
            network.ip(Self::CLIENT, &format!("link add port{machine} type veth peer name eth0 netns {namespace}"));
            network.ip(Self::CLIENT, &format!("link set port{machine} master eth0 up"));
            network.plug_in(machine);
        }
        network
    }

    pub fn address(machine: usize) -> String {
        format!("10.0.0.{}", machine + 1)
    }

    /// Has a command run on a machine.
    pub fn place(&self, machine: usize, command: &mut Command) {
        if machine != Self::CLIENT {
            let namespace = self.machines[machine].try_clone().unwrap();
            // SAFETY: this is one system call, which takes no lock and allocates nothing.
            unsafe { command.pre_exec(move || enter(&namespace)) };
        }
    }

    /// Loses every packet in this direction, in silence: it is addressed to a card that does not exist.
    pub fn cut(&mut self, from: usize, to: usize) {
        self.point(from, to, "02:00:00:00:ff:ff");
        self.cuts.push((from, to));
    }

    pub fn cut_both_ways(&mut self, one: usize, other: usize) {
        self.cut(one, other);
        self.cut(other, one);
    }

    pub fn heal(&mut self) {
        std::mem::take(&mut self.cuts).into_iter().for_each(|(from, to)| self.point(from, to, &card(to)));
    }

    fn point(&self, from: usize, to: usize, card: &str) {
        self.ip(from, &format!("neigh replace {} lladdr {card} dev eth0 nud permanent", Self::address(to)));
    }

    fn plug_in(&self, machine: usize) {
        self.ip(machine, "link set lo up");
        self.ip(machine, &format!("link set eth0 address {} up", card(machine)));
        self.ip(machine, &format!("address add {}/24 dev eth0", Self::address(machine)));
    }

    fn ip(&self, machine: usize, words: &str) {
        let mut command = Command::new("ip");
        self.place(machine, command.args(words.split(' ')));
        Outcome::of(&mut command).ok();
    }
}

impl Drop for Network {
    fn drop(&mut self) {
        enter(&self.home).unwrap();
    }
}

fn card(machine: usize) -> String {
    format!("02:00:00:00:00:{machine:02x}")
}

fn own_namespace() -> File {
    File::open("/proc/thread-self/ns/net").unwrap()
}

/// Moves this thread into it.
fn new_namespace() -> File {
    // SAFETY: it takes no pointer, and changes only which network this thread sees.
    assert_eq!(unsafe { libc::unshare(libc::CLONE_NEWNET) }, 0, "this needs root: {}", io::Error::last_os_error());
    own_namespace()
}

fn enter(namespace: &File) -> io::Result<()> {
    // SAFETY: as above, and the descriptor is open.
    if unsafe { libc::setns(namespace.as_raw_fd(), libc::CLONE_NEWNET) } == 0 {
        Ok(())
    } else {
        Err(io::Error::last_os_error())
    }
}
