//! Where a user stands: a configuration folder, and a working folder for local files.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;
use tusk_client::blocking::FileSystem;
use tusk_client::{Config, FsPath};

use super::apache_script;

pub struct Site {
    dir: TempDir,
}

/// How a command ended.
#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// `tusk`, cut off from the configuration and the cluster of whoever runs the tests.
pub fn tusk_command(dir: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tusk-under-test"));
    command.current_dir(dir).env("XDG_DATA_HOME", dir.join("xdg")).stdin(Stdio::null());
    command.env_remove("HADOOP_CONF_DIR").env_remove("HADOOP_USER_NAME");
    command
}

impl Site {
    pub fn new() -> Self {
        Self { dir: tempfile::tempdir().unwrap() }
    }

    /// The working folder of commands.
    pub fn dir(&self) -> &Path {
        self.dir.path()
    }

    pub fn cluster_dir(&self) -> PathBuf {
        self.dir().join("cluster")
    }

    pub fn conf_dir(&self) -> PathBuf {
        self.cluster_dir().join("conf")
    }

    pub fn config(&self) -> Config {
        Config::load_dir(&self.conf_dir()).unwrap()
    }

    pub fn fs(&self) -> FileSystem {
        FileSystem::new(&self.config()).unwrap()
    }

    pub fn path(&self, path: &str) -> FsPath {
        self.fs().resolve(path).unwrap()
    }

    /// Writes a file in the working folder.
    pub fn write_local(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.dir().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read_local(&self, name: &str) -> Vec<u8> {
        fs::read(self.dir().join(name)).unwrap()
    }

    /// `tusk`, as a client of this site's cluster.
    pub fn command(&self) -> Command {
        let mut command = tusk_command(self.dir());
        command.env("HADOOP_CONF_DIR", self.conf_dir());
        command
    }

    /// Runs `tusk` with the words of `line`.
    pub fn tusk(&self, line: &str) -> Outcome {
        Outcome::of(self.command().args(line.split_whitespace()))
    }

    /// Runs `tusk` with no cluster, from a shell that has run `script`, such as a `ulimit`.
    pub fn tusk_after(&self, script: &str, line: &str) -> Outcome {
        let (tusk, mut shell) = (tusk_command(self.dir()), Command::new("sh"));
        for (name, value) in tusk.get_envs() {
            match value {
                Some(value) => shell.env(name, value),
                None => shell.env_remove(name),
            };
        }
        shell.current_dir(self.dir()).args(["-c", &format!("{script}; exec \"$0\" {line}")]).arg(tusk.get_program());
        Outcome::of(&mut shell)
    }

    /// One of Apache's clients, as a client of this site's cluster.
    pub fn apache_command(&self) -> Command {
        let mut command = Command::new(apache_script());
        command.current_dir(self.dir()).env("HADOOP_CONF_DIR", self.conf_dir()).env_remove("HADOOP_USER_NAME");
        // These JVMs are too short-lived for the optimizing compiler to pay.
        command.env("HADOOP_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC").stdin(Stdio::null());
        command
    }

    /// Runs one of Apache's clients with the words of `line`.
    pub fn apache(&self, line: &str) -> Outcome {
        Outcome::of(self.apache_command().args(line.split_whitespace()))
    }

    /// Runs many of them in one JVM. Each line is a user, a tool and its words, between tabs.
    pub fn apache_batch(&self, lines: impl IntoIterator<Item = String>) -> Vec<Outcome> {
        let (folder, lines) = (tempfile::tempdir().unwrap(), Vec::from_iter(lines));
        fs::write(folder.path().join("commands"), lines.join("\n")).unwrap();
        let mut java = self.apache_command();
        java.envs([("TZ", "UTC"), ("LC_ALL", "C.UTF-8")]).arg(apache_script().with_file_name("ManyCommands.java"));
        Outcome::of(java.arg(folder.path())).ok();
        let outcome = |n| {
            let [stdout, stderr, code] = ["out", "err", "code"].map(|part| {
                String::from_utf8_lossy(&fs::read(folder.path().join(format!("{n}.{part}"))).unwrap()).into_owned()
            });
            Outcome { code: code.parse().unwrap(), stdout, stderr }
        };
        (0..lines.len()).map(outcome).collect()
    }

    /// The whole answer to a `GET`, with its head.
    pub fn http_get(&self, address: &str, target: &str, headers: &str) -> String {
        let mut stream = TcpStream::connect(address).unwrap();
        write!(stream, "GET {target} HTTP/1.0\r\n{headers}\r\n").unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        answer
    }

    pub fn get_json(&self, address: &str, target: &str) -> serde_json::Value {
        let answer = self.http_get(address, target, &format!("Host: {address}\r\n"));
        serde_json::from_str(answer.split_once("\r\n\r\n").unwrap().1).unwrap()
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self { code: output.status.code().unwrap_or(-1), stdout, stderr }
    }

    /// The output of a command that must succeed.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    /// Asserts that the command failed, and said `message`.
    #[track_caller]
    pub fn fails_with(self, message: &str) {
        assert!(self.code != 0 && self.stderr.contains(message), "expected {message:?} from {self:#?}");
    }
}
