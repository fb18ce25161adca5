//! The README and the guides in `docs/`, followed as they are written.
//!
//! A block whose fence names a file is saved as that file, an `sh` block is run, and a `text` block is what the one
//! before it must print. Other blocks are only shown.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use crate::harness::{Outcome, Site, apache_home, tusk_command};

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// The guides' `tusk up` takes any ports, and their `curl` follows it. Their `cargo` builds no second set of
/// dependencies, and fetches none. What `cargo install` would make is there already; `install/check` runs that for real.
const PRELUDE: &str = r#"
set -e -o pipefail
tusk() { if [ "$1" = up ]; then command tusk "$@" --free-ports; else command tusk "$@"; fi; }
curl() { command curl --fail --noproxy '*' "${@/localhost:9870/$(tusk getconf -confKey dfs.namenode.http-address)}"; }
cargo() {
  [ "$1" != install ] || return 0
  [ ! -e Cargo.toml ] || [ -e Cargo.lock ] || cp "$TUSK_SOURCE/Cargo.lock" .
  command cargo --offline "${@/#--release/--quiet}"
}
"#;

/// For pages that take a cluster for granted. It also stands in for the one that they copy from.
const CLUSTER: &str = r#"tusk up --detach; echo "export OLD=$(tusk getconf -confKey fs.defaultFS)" > "$BASH_ENV""#;

struct Reader(Site);

impl Drop for Reader {
    fn drop(&mut self) {
        tusk_command(self.0.dir()).arg("down").output().unwrap();
    }
}

/// `given` is a script that makes what the page assumes.
fn follow(page: &str, given: &str) {
    let (Reader(site), text) = (&Reader(Site::new()), fs::read_to_string(format!("{SOURCE}/{page}")).unwrap());
    site.write_local("path/environment", "");
    symlink(tusk_command(site.dir()).get_program(), site.dir().join("path/tusk")).unwrap();
    Outcome::of(shell(site, site.dir()).arg(format!("{PRELUDE}{given}"))).ok();
    let (mut folder, mut printed, mut scripts) = (site.dir().to_owned(), String::new(), 0);
    for (fence, body) in text.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap()) {
        match fence.split_once(' ').unwrap_or((fence, "")) {
            ("sh", "") => {
                let output = Outcome::of(shell(site, &folder).arg(format!("{PRELUDE}{body}pwd"))).ok();
                let (before, last_line) = output.split_at(output.trim_end().rfind('\n').map_or(0, |at| at + 1));
                (printed, folder) = (before.to_owned(), last_line.trim_end().into());
                scripts += 1;
            }
            ("text", "") => assert!(printed.contains(body), "{page} promises\n{body}but got\n{printed}"),
            (_, "") => {}
            (_, file) => fs::write(folder.join(file), body).unwrap(),
        }
    }
    assert!(scripts > 0);
}

fn shell(site: &Site, folder: &Path) -> Command {
    let (tusk, mut bash) = (tusk_command(site.dir()), Command::new("bash"));
    for (name, value) in tusk.get_envs() {
        match value {
            Some(value) => bash.env(name, value),
            None => bash.env_remove(name),
        };
    }
    bash.env("PATH", format!("{}/path:{}", site.dir().display(), std::env::var("PATH").unwrap()));
    bash.env("BASH_ENV", site.dir().join("path/environment")).env("TUSK_SOURCE", fs::canonicalize(SOURCE).unwrap());
    bash.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap());
    bash.env("CARGO_PROFILE_DEV_DEBUG", "false").current_dir(folder).arg("-c");
    bash
}

#[test]
#[ignore = "builds a crate"]
fn a_newcomer_writes_tests_and_runs_a_job() {
    follow("docs/writing-jobs.md", "");
}

#[test]
#[ignore = "needs Python"]
fn the_streaming_guide_gives_what_it_shows() {
    follow("docs/streaming.md", "");
}

#[test]
fn the_readme_gets_a_user_running() {
    follow("README.md", r#"cp "$TUSK_SOURCE/README.md" ."#);
}

#[test]
fn a_newcomer_gets_started() {
    follow("docs/getting-started.md", "");
}

#[test]
fn a_team_moves_from_hadoop() {
    follow("docs/moving.md", CLUSTER);
}

#[test]
fn an_operator_sets_up_queues() {
    follow("docs/queues.md", r#"tusk up --detach > "$BASH_ENV""#);
}

#[test]
fn the_commands_of_the_reference_pages_run() {
    let files = "mkdir logs books; echo a | gzip > logs/a.gz; echo b > books/b.txt; tusk dfs -put books /books";
    for page in ["docs/shell.md", "docs/jobs.md", "docs/operating.md"] {
        follow(page, &format!("{CLUSTER}; {files}; tusk dfs -put books /data"));
    }
}

#[test]
fn clusters_of_several_shapes_start_and_stop() {
    follow("docs/running.md", "");
}

#[test]
fn an_operator_restores_a_backup() {
    follow("docs/storage.md", &format!("{CLUSTER}; echo kept | tusk dfs -put - /notes"));
}

#[test]
#[ignore = "needs curl"]
fn a_file_is_uploaded_over_http() {
    follow("docs/compatibility.md", &format!("{CLUSTER}; echo a > notes.txt"));
}

#[test]
#[ignore = "needs Java and Maven"]
fn a_java_job_is_built_and_run() {
    let jars = format!("echo \"export HADOOP_CLASSPATH='{}/lib/*'\" > \"$BASH_ENV\"", apache_home().display());
    let job = r#"cp "$TUSK_SOURCE/bench/java/SortLines.java" ."#;
    follow("docs/java.md", &format!("{jars}; {job}; tusk up --detach; echo a | tusk dfs -put - in; tusk down"));
}
