//! Command lines in Hadoop's style: generic options, then a command, its single-dash flags and its operands.

use std::ops::RangeInclusive;
use std::str::FromStr;

use tusk_config::{Config, ConfigError};

/// Hadoop's tools exit with -1 when they are called wrongly.
pub const USAGE_EXIT: u8 = 255;

pub const GENERIC_USAGE: &str = "\
Generic options, before the command:
  -D <key=value>   set a configuration key
  -conf <file>     read a configuration file too
  -fs <uri>        use this filesystem in place of fs.defaultFS";

/// What is wrong with a command line.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(pub String);

impl UsageError {
    pub fn too_few(least: usize, count: usize) -> Self {
        Self(format!("Not enough arguments: expected {least} but got {count}"))
    }

    pub fn no_value(flag: &str) -> Self {
        Self(format!("option {flag} requires 1 argument."))
    }
}

/// The user's configuration, with the generic options at the start of `words` applied and removed.
pub fn take_config(words: &mut Vec<String>) -> Result<Config, ConfigError> {
    let mut options = tusk_config::GenericOptions::default();
    let mut rest = std::mem::take(words).into_iter();
    while let Some(word) = rest.next() {
        if !options.take(&word, &mut rest)? {
            words.extend([word].into_iter().chain(rest));
            break;
        }
    }
    options.apply(Config::from_env()?)?.refuse_mistyped()
}

pub fn asks_for_help(words: &[String]) -> bool {
    words.first().is_some_and(|word| matches!(word.as_str(), "-h" | "-help" | "--help"))
}

/// What a command takes.
pub struct Syntax {
    pub flags: &'static [&'static str],
    /// The flags that a value follows.
    pub valued: &'static [&'static str],
    pub operands: RangeInclusive<usize>,
}

pub const MANY: usize = usize::MAX;

/// These flags, and this many operands.
pub fn takes(flags: &'static [&'static str], operands: RangeInclusive<usize>) -> Syntax {
    Syntax { flags, valued: &[], operands }
}

#[derive(Default)]
pub struct Args {
    flags: Vec<(&'static str, String)>,
    pub operands: Vec<String>,
}

impl Syntax {
    pub fn and_valued(self, valued: &'static [&'static str]) -> Self {
        Self { valued, ..self }
    }

    /// Flags end at the first operand, or at `--`.
    pub fn parse(&self, words: impl IntoIterator<Item = String>) -> Result<Args, UsageError> {
        self.read(words.into_iter(), |args| args.operands.is_empty())
    }

    /// Flags may stand among the operands too.
    pub fn parse_mixed(&self, words: impl IntoIterator<Item = String>) -> Result<Args, UsageError> {
        self.read(words.into_iter(), |_| true)
    }

    fn read(
        &self,
        mut words: impl Iterator<Item = String>,
        takes_flags: fn(&Args) -> bool,
    ) -> Result<Args, UsageError> {
        let mut args = Args::default();
        while let Some(word) = words.next() {
            let find = |names: &[&'static str]| names.iter().copied().find(|name| word.get(1..) == Some(name));
            let no_value = || UsageError::no_value(&word);
            match (find(self.flags), find(self.valued)) {
                _ if !takes_flags(&args) || !word.starts_with('-') || word == "-" => args.operands.push(word),
                _ if word == "--" => args.operands.extend(&mut words),
                (Some(flag), _) => args.flags.push((flag, String::new())),
                (_, Some(flag)) => args.flags.push((flag, words.next().ok_or_else(no_value)?)),
                _ => return Err(UsageError(format!("Illegal option {word}"))),
            }
        }
        let (count, least, most) = (args.operands.len(), *self.operands.start(), *self.operands.end());
        if count < least {
            return Err(UsageError::too_few(least, count));
        }
        if count > most {
            return Err(UsageError(format!("Too many arguments: expected {most} but got {count}")));
        }
        Ok(args)
    }
}

impl Args {
    pub fn has(&self, flag: &str) -> bool {
        self.value(flag).is_some()
    }

    pub fn value(&self, flag: &str) -> Option<&str> {
        self.flags.iter().rfind(|(name, _)| *name == flag).map(|(_, value)| value.as_str())
    }

    pub fn number<T: FromStr>(&self, flag: &str) -> Result<Option<T>, UsageError> {
        let parse = |text: &str| text.parse().map_err(|_| UsageError(format!("-{flag} takes a number, not {text:?}")));
        self.value(flag).map(parse).transpose()
    }

    /// Those of `flags` that were given.
    pub fn among<'a>(&self, flags: &[&'a str]) -> Vec<&'a str> {
        flags.iter().copied().filter(|flag| self.has(flag)).collect()
    }
}
