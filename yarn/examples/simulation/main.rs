//! Runs 500 jobs on 5,000 nodes through the real scheduler, in simulated time.
//!
//! ```sh
//! cargo run --release -p tusk-yarn --example simulation [NODES JOBS SEED]
//! ```

mod cluster;
mod job;

use std::fmt;
use std::process::ExitCode;

use self::cluster::{Findings, simulate};

/// As in the `tusk` binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let (nodes, jobs, seed) = match Vec::from_iter(std::env::args().skip(1).map(|word| word.parse().ok()))[..] {
        [] => (5000, 500, 1),
        [Some(nodes @ 3..), Some(jobs), Some(seed)] => (nodes, jobs, seed as u64),
        _ => {
            eprintln!("usage: simulation [NODES JOBS SEED]");
            return ExitCode::FAILURE;
        }
    };
    let findings = simulate(nodes, jobs, seed);
    println!("{findings}");
    if findings.meet_the_targets() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

impl Findings {
    fn local_part(&self) -> f64 {
        self.local_maps as f64 / self.maps as f64
    }

    /// The mean error of the queue whose mean is worst.
    fn share_error(&self) -> Option<f64> {
        let mean =
            |queue: usize| self.share_errors.iter().map(|it| it[queue]).sum::<f64>() / self.share_errors.len() as f64;
        (0..self.share_errors.first()?.len()).map(mean).reduce(f64::max)
    }

    /// All but that of speed, which depends on the machine.
    fn meet_the_targets(&self) -> bool {
        self.share_error().is_some_and(|error| error <= 0.05)
            && self.local_part() >= 0.95
            && self.longest_wait.as_secs() < 120
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { placements, preemptions, share_errors, .. } = self;
        let worst = 100.0 * share_errors.as_flattened().iter().copied().fold(0.0, f64::max);
        let (mean, seconds) = (100.0 * self.share_error().unwrap_or(f64::NAN), share_errors.len());
        writeln!(f, "every job finished in:  {} s of simulated time", self.simulated.as_secs())?;
        writeln!(f, "placements:             {placements}, and {preemptions} preemptions")?;
        let [placing, in_all] = [self.in_rounds, self.in_scheduler].map(|time| *placements as f64 / time.as_secs_f64());
        writeln!(f, "placements a second:    {placing:.0}, and {in_all:.0} with asks, releases and reviews")?;
        writeln!(f, "data-local maps:        {:.1}%", 100.0 * self.local_part())?;
        writeln!(f, "error of a share:       {mean:.1}% over {seconds} busy seconds, and {worst:.1}% in the worst")?;
        write!(f, "longest wait for a map: {:.1} s", self.longest_wait.as_secs_f64())
    }
}

#[test]
fn shares_settle_maps_are_local_and_no_job_starves() {
    let findings = simulate(100, 16, 1);
    assert!(findings.meet_the_targets() && findings.preemptions > 0, "{findings}");
}
