use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("cannot read the configuration folder {}: {source}\nhint: check HADOOP_CONF_DIR", dir.display())]
    NoFolder { dir: PathBuf, source: io::Error },
    #[error("cannot read {}: {source}", file.display())]
    Read { file: PathBuf, source: io::Error },
    #[error("{}, line {line}: {problem}", file.display())]
    Syntax { file: PathBuf, line: usize, problem: String },
    #[error("-D takes key=value, not {0:?}")]
    Definition(String),
    #[error("{0} needs a value")]
    NoValue(String),
    #[error("{0} is not set")]
    Missing(&'static str),
    #[error("{key} is {value:?}{}: expected {expected}", place(file))]
    Invalid { key: String, value: String, file: Option<PathBuf>, expected: String },
    #[error("unknown key {key}{}\nhint: did you mean {nearest}?", place(file))]
    Mistyped { key: String, file: Option<PathBuf>, nearest: &'static str },
}

fn place(file: &Option<PathBuf>) -> String {
    file.as_ref().map(|file| format!(" in {}", file.display())).unwrap_or_default()
}
