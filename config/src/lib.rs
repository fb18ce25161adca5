//! Hadoop's configuration: `*-site.xml` files, `-D` settings, `${variables}`, and typed keys with defaults.
//!
//! ```
//! use tusk_config::{ByteSize, Config, keys};
//!
//! let mut config = Config::new();
//! config.define("dfs.blocksize=64m")?;
//! assert_eq!(config.get(&keys::BLOCK_SIZE)?, ByteSize(64 << 20));
//! assert_eq!(config.get(&keys::REPLICATION)?, 3);
//! # Ok::<(), tusk_config::ConfigError>(())
//! ```

mod account;
mod catalogue;
mod document;
mod error;
mod key;
pub mod keys;
mod nameservice;
mod options;
mod renamed;
mod value;
mod variables;
mod xml;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, io};

pub use account::{account_name, default_cluster_dir, user_name};
pub use catalogue::Declared;
pub use document::{Document, Element};
pub use error::ConfigError;
#[doc(hidden)]
pub use inventory;
pub use key::Key;
pub use nameservice::{Member, Nameservice};
pub use options::GenericOptions;
pub use value::{ByteSize, HostPort, Millis, Seconds, TimeLimit, Value};
pub use xml::{decode_text, read_text};

/// The files of a configuration folder, in the order they are read. Later ones win.
const SITE_FILES: [&str; 4] = ["core-site.xml", "hdfs-site.xml", "yarn-site.xml", "mapred-site.xml"];

/// The file that Apache's clients expect a key in.
fn site_file(key: &str) -> &'static str {
    let [core, hdfs, yarn, mapred] = SITE_FILES;
    let prefixes = [("dfs.", hdfs), ("mapreduce.", mapred), ("yarn.app.mapreduce.", mapred), ("yarn.", yarn)];
    prefixes.into_iter().find(|(prefix, _)| key.starts_with(prefix)).map_or(core, |(_, file)| file)
}

/// A set of settings. Clones are cheap and independent.
#[derive(Clone, Debug, Default)]
pub struct Config {
    settings: Arc<BTreeMap<String, Setting>>,
    dir: Option<Arc<Path>>,
}

#[derive(Clone, Debug)]
struct Setting {
    value: String,
    /// Later files cannot change it, though [`Config::set`] can, as in Hadoop.
    is_final: bool,
    file: Option<Arc<Path>>,
}

impl Config {
    /// No settings, so every key has its default.
    pub fn new() -> Self {
        Self::default()
    }

    /// No settings yet, in a folder that may not exist yet.
    pub fn in_dir(dir: &Path) -> Self {
        Self { dir: Some(dir.into()), ..Self::new() }
    }

    /// The folder of the site files, in which Hadoop's other files are looked for.
    pub fn dir(&self) -> Option<&Path> {
        self.dir.as_deref()
    }

    /// The settings in [`Self::dir_from_env`].
    pub fn from_env() -> Result<Self, ConfigError> {
        Self::dir_from_env().map_or_else(|| Ok(Self::new()), |dir| Self::load_dir(&dir))
    }

    /// The folder that `HADOOP_CONF_DIR` names, else that of the cluster that `tusk up` starts, if there is one yet.
    pub fn dir_from_env() -> Option<PathBuf> {
        let named = env::var_os("HADOOP_CONF_DIR").filter(|dir| !dir.is_empty()).map(PathBuf::from);
        named.or_else(|| Some(default_cluster_dir().join("conf")).filter(|dir| dir.exists()))
    }

    /// The settings in the text of one file, which includes no others. `name` is for errors.
    pub fn from_xml(text: &str, name: &Path) -> Result<Self, ConfigError> {
        Ok(xml::read_plain(name, text)?.into_iter().map(|property| (property.name, property.value)).collect())
    }

    /// Reads the site files that `dir` has. The folder itself must exist.
    pub fn load_dir(dir: &Path) -> Result<Self, ConfigError> {
        dir.read_dir().map_err(|source| ConfigError::NoFolder { dir: dir.into(), source })?;
        let mut config = Self::in_dir(dir);
        for file in SITE_FILES.map(|name| dir.join(name)) {
            match config.load_file(&file) {
                Err(ConfigError::Read { file: missing, source })
                    if missing == file && source.kind() == io::ErrorKind::NotFound => {}
                other => other?,
            }
        }
        Ok(config)
    }

    /// Adds the settings of one XML file.
    pub fn load_file(&mut self, file: &Path) -> Result<(), ConfigError> {
        for property in xml::read(file)? {
            let settings = Arc::make_mut(&mut self.settings);
            if !settings.get(&property.name).is_some_and(|earlier| earlier.is_final) {
                let xml::Property { name, value, is_final, file } = property;
                settings.insert(name, Setting { value, is_final, file: Some(file) });
            }
        }
        Ok(())
    }

    pub fn set(&mut self, name: impl AsRef<str>, value: impl ToString) {
        let setting = Setting { value: value.to_string(), is_final: false, file: None };
        Arc::make_mut(&mut self.settings).insert(renamed::current(name.as_ref().trim()).to_owned(), setting);
    }

    pub fn unset(&mut self, name: impl AsRef<str>) {
        Arc::make_mut(&mut self.settings).remove(name.as_ref());
    }

    /// Takes the `key=value` of a `-D` option.
    pub fn define(&mut self, definition: &str) -> Result<(), ConfigError> {
        let parts = definition.split_once('=').filter(|(name, _)| !name.trim().is_empty());
        let (name, value) = parts.ok_or_else(|| ConfigError::Definition(definition.to_owned()))?;
        self.set(name, value);
        Ok(())
    }

    pub fn is_set(&self, name: impl AsRef<str>) -> bool {
        self.settings.contains_key(name.as_ref())
    }

    /// Names and values as they were written, in order of name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.settings.iter().map(|(name, setting)| (name.as_str(), setting.value.as_str()))
    }

    /// The text of a setting, with its variables expanded and its white space kept.
    pub fn lookup(&self, name: &str) -> Result<Option<String>, ConfigError> {
        self.settings.get(renamed::current(name)).map(|setting| self.expand(name, &setting.value)).transpose()
    }

    /// The key's value, else its default. It is an error to have neither.
    pub fn get<T: Value>(&self, key: &Key<T>) -> Result<T, ConfigError> {
        self.get_opt(key)?.ok_or(ConfigError::Missing(key.name))
    }

    /// The key's value, else its default, if it has one. A blank value counts as none.
    pub fn get_opt<T: Value>(&self, key: &Key<T>) -> Result<Option<T>, ConfigError> {
        let set = self.settings.get(key.name).map(|setting| setting.value.as_str());
        let Some(text) = set.filter(|text| !text.trim().is_empty()).or(key.default) else { return Ok(None) };
        let text = self.expand(key.name, text)?;
        T::parse(text.trim()).map(Some).map_err(|expected| self.invalid(key, expected))
    }

    /// The error for a value that parses but cannot be used. `expected` completes "expected ...".
    pub fn invalid(&self, name: impl AsRef<str>, expected: impl ToString) -> ConfigError {
        let setting = self.settings.get(name.as_ref());
        ConfigError::Invalid {
            key: name.as_ref().to_owned(),
            value: setting.map(|setting| setting.value.clone()).unwrap_or_default(),
            file: setting.and_then(|setting| setting.file.as_deref().map(PathBuf::from)),
            expected: expected.to_string(),
        }
    }

    /// The `NAME` and the value of each setting `KEY.NAME`.
    pub fn below(&self, key: &str) -> Result<Vec<(String, String)>, ConfigError> {
        let named =
            self.iter().filter_map(|(setting, _)| Some((setting, setting.strip_prefix(key)?.strip_prefix('.')?)));
        named.map(|(setting, name)| Ok((name.to_owned(), self.lookup(setting)?.unwrap_or_default()))).collect()
    }

    /// Refuses settings that ask for what tusk lacks. Each key comes with the values that ask for nothing special, and a
    /// class may be given by the end of its name.
    pub fn refuse_unsupported(&self, keys: &[(&str, &[&str])]) -> Result<(), ConfigError> {
        for &(key, harmless) in keys {
            let value = self.lookup(key)?.unwrap_or_default();
            let is_same = |other: &&str| {
                [value.trim(), value.trim().rsplit('.').next().unwrap_or_default()]
                    .iter()
                    .any(|it| it.eq_ignore_ascii_case(other))
            };
            if !value.is_empty() && !harmless.iter().any(is_same) {
                return Err(self.invalid(key, "it to be unset, since tusk does not support this"));
            }
        }
        Ok(())
    }

    /// A site file with these settings.
    pub fn to_xml(&self) -> String {
        xml::write(self.iter())
    }

    /// The site files of `dir` that have to change for it to hold these settings, each with its new text. What else
    /// they hold stays as it is. `self` must have come from that folder, with settings added or changed since.
    pub fn edits_to(&self, dir: &Path) -> Result<Vec<(PathBuf, String)>, ConfigError> {
        let stored = if dir.exists() { Self::load_dir(dir)? } else { Self::new() };
        let mut changes: BTreeMap<PathBuf, Vec<(&str, &str)>> = BTreeMap::new();
        for (name, value) in self.iter() {
            let old = stored.settings.get(name);
            if old.is_none_or(|old| old.value != value) {
                let file =
                    old.and_then(|old| old.file.as_deref()).map_or_else(|| dir.join(site_file(name)), PathBuf::from);
                changes.entry(file).or_default().push((name, value));
            }
        }
        changes.into_iter().map(|(file, settings)| Ok((file.clone(), xml::edit(&file, &settings)?))).collect()
    }

    fn expand(&self, name: &str, text: &str) -> Result<String, ConfigError> {
        let setting = |name: &str| self.settings.get(renamed::current(name)).map(|setting| setting.value.clone());
        variables::expand(text, &|name| setting(name).or_else(|| keys::variable_default(name)))
            .ok_or_else(|| self.invalid(name, "variables that do not refer to themselves"))
    }
}

impl<N: AsRef<str>, V: ToString> Extend<(N, V)> for Config {
    fn extend<I: IntoIterator<Item = (N, V)>>(&mut self, settings: I) {
        settings.into_iter().for_each(|(name, value)| self.set(name, value));
    }
}

impl<N: AsRef<str>, V: ToString> FromIterator<(N, V)> for Config {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(settings: I) -> Self {
        let mut config = Self::new();
        config.extend(settings);
        config
    }
}
