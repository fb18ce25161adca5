//! Hiding passwords and keys where a configuration is shown.

use regex_lite::{Regex, RegexBuilder};
use tusk_config::{Config, ConfigError};

use super::keys::SENSITIVE_KEYS;

/// Hadoop's word.
const HIDDEN: &str = "<redacted>";

pub struct Sensitive(Vec<Regex>);

impl Sensitive {
    pub fn new(config: &Config) -> Result<Self, ConfigError> {
        let list = config.get(&SENSITIVE_KEYS)?;
        // Whatever the case, since the names of variables are in capitals.
        let compile = |pattern: &str| RegexBuilder::new(pattern).case_insensitive(true).build();
        let patterns = list.split([',', '\n']).map(str::trim).filter(|pattern| !pattern.is_empty());
        let patterns: Result<_, _> = patterns.map(compile).collect();
        patterns.map(Self).map_err(|error| config.invalid(&SENSITIVE_KEYS, format!("regular expressions ({error})")))
    }

    /// A list of `NAME=VALUE`, such as `mapreduce.map.env`, is hidden whole if any of its names is sensitive.
    pub fn hide(&self, settings: &mut [(String, String)]) {
        let is_sensitive = |name: &str| self.0.iter().any(|pattern| pattern.is_match(name));
        for (name, value) in settings {
            let mut inner_names = value.split([',', ' ', '&', ';']).filter_map(|pair| Some(pair.split_once('=')?.0));
            if is_sensitive(name) || inner_names.any(is_sensitive) {
                HIDDEN.clone_into(value);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shows(config: &Config, name: &str, value: &str) -> bool {
        let mut settings = [(name.to_owned(), value.to_owned())];
        Sensitive::new(config).unwrap().hide(&mut settings);
        settings[0].1 == value
    }

    #[test]
    fn secrets_are_hidden_by_their_own_name_or_one_inside() {
        let config = Config::new();
        for name in ["db.password", "fs.s3a.bucket.b.secret.key", "fs.azure.account.key.a", "job.env.API_SECRET"] {
            assert!(!shows(&config, name, "x"), "{name}");
        }
        assert!(!shows(&config, "mapreduce.map.env", "A=1,DB_PASSWORD=x"));
        assert!(!shows(&config, "db.url", "jdbc:db://host/?user=me&password=x"));
        assert!(shows(&config, "mapreduce.map.env", "A=password") && shows(&config, "password.file", "x"));
    }

    #[test]
    fn the_patterns_can_be_set() {
        let with = |patterns| Config::from_iter([(&SENSITIVE_KEYS, patterns)]);
        assert!(!shows(&with("\n a$\n ^pin \n"), "pin.code", "x") && shows(&with("^pin"), "spin", "x"));
        assert!(Sensitive::new(&with("(")).is_err());
    }
}
