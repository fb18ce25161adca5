//! Every key that the running program declares, whichever of its crates does.

use crate::{Config, ConfigError};

/// Keys that Hadoop does not have start with this.
const OWN_PREFIX: &str = "tusk.";

/// A [`Key`](crate::Key), without its type.
pub struct Declared {
    /// One that ends with a dot stands for all that start with it.
    pub name: &'static str,
    pub default: Option<&'static str>,
    /// Empty for a key that only carries a command's options to its tasks.
    pub description: &'static str,
    /// Fails if the key is set to what its type cannot be.
    pub check: fn(&Config) -> Result<(), ConfigError>,
}

inventory::collect!(Declared);

impl Declared {
    /// In no order. A name may come more than once.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        inventory::iter::<Self>.into_iter()
    }

    pub fn find(name: &str) -> Option<&'static Self> {
        let is_it = |key: &&Self| key.name == name || key.name.ends_with('.') && name.starts_with(key.name);
        Self::all().filter(is_it).max_by_key(|key| key.description.len())
    }

    /// The key that the fewest keystrokes turn `name` into, and how many those are.
    pub fn nearest(name: &str) -> Option<(usize, &'static str)> {
        let keystrokes = |key: &Self| strsim::osa_distance(&name.to_lowercase(), &key.name.to_lowercase());
        Self::all().map(|key| (keystrokes(key), key.name)).min()
    }
}

impl Config {
    /// Refuses a `tusk.` key that there is not. Only the `tusk` binary itself knows them all.
    pub fn refuse_mistyped(self) -> Result<Self, ConfigError> {
        let is_mistyped = |name: &str| name.starts_with(OWN_PREFIX) && Declared::find(name).is_none();
        let Some((name, setting)) = self.settings.iter().find(|(name, _)| is_mistyped(name)) else { return Ok(self) };
        let nearest = Declared::nearest(name).map_or("", |(_, nearest)| nearest);
        Err(ConfigError::Mistyped { key: name.clone(), file: setting.file.as_deref().map(Into::into), nearest })
    }
}
