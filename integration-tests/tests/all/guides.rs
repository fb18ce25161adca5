//! The guides in `docs/`, followed as they are written.
//!
//! A block whose fence names a file is saved as that file, an `sh` block is run, and a `text` block is what the one
//! before it must print.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::harness::{Outcome, Site, tusk_command};

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// The guides' `tusk up` takes any ports. Their `cargo` builds no second set of dependencies, and fetches none.
const PRELUDE: &str = r#"
set -e -o pipefail
tusk() { if [ "$1" = up ]; then "$TUSK" "$@" --free-ports; else "$TUSK" "$@"; fi; }
cargo() {
  [ ! -e Cargo.toml ] || [ -e Cargo.lock ] || cp "$TUSK_SOURCE/Cargo.lock" .
  command cargo --offline "${@/#--release/--quiet}"
}
"#;

struct Reader(Site);

impl Drop for Reader {
    fn drop(&mut self) {
        tusk_command(self.0.dir()).arg("down").output().unwrap();
    }
}

fn follow(guide: &str) {
    let (Reader(site), text) = (&Reader(Site::new()), fs::read_to_string(format!("{SOURCE}/docs/{guide}")).unwrap());
    let (mut folder, mut printed, mut checks) = (site.dir().to_owned(), String::new(), 0);
    for (fence, body) in text.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap()) {
        match fence.split_once(' ').unwrap_or((fence, "")) {
            ("sh", "") => {
                let output = Outcome::of(shell(site, &folder).arg(format!("{PRELUDE}{body}pwd"))).ok();
                let (before, last_line) = output.split_at(output.trim_end().rfind('\n').map_or(0, |at| at + 1));
                (printed, folder) = (before.to_owned(), last_line.trim_end().into());
            }
            ("text", "") => {
                assert!(printed.contains(body), "{guide} promises\n{body}but got\n{printed}");
                checks += 1;
            }
            // A session with a debugger.
            ("console", "") => {}
            (_, file) => fs::write(folder.join(file), body).unwrap(),
        }
    }
    assert!(checks > 0);
}

fn shell(site: &Site, folder: &Path) -> Command {
    let (tusk, mut bash) = (tusk_command(site.dir()), Command::new("bash"));
    for (name, value) in tusk.get_envs() {
        match value {
            Some(value) => bash.env(name, value),
            None => bash.env_remove(name),
        };
    }
    bash.env("TUSK", tusk.get_program()).env("TUSK_SOURCE", fs::canonicalize(SOURCE).unwrap());
    bash.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap());
    bash.env("CARGO_PROFILE_DEV_DEBUG", "false").current_dir(folder).arg("-c");
    bash
}

#[test]
#[ignore = "builds a crate"]
fn a_newcomer_writes_tests_and_runs_a_job() {
    follow("writing-jobs.md");
}

#[test]
#[ignore = "needs Python"]
fn the_streaming_guide_gives_what_it_shows() {
    follow("streaming.md");
}
