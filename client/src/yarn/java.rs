//! The machine's Java, which applications and their submitters run on.

use std::env;
use std::path::PathBuf;

/// What Hadoop's own classes need from a Java with modules.
const MODULE_OPTIONS: &[&str] = &[
    "--add-opens=java.base/java.lang=ALL-UNNAMED",
    "--add-exports=java.base/sun.net.dns=ALL-UNNAMED",
    "--add-exports=java.base/sun.net.util=ALL-UNNAMED",
];

pub struct Java {
    pub home: PathBuf,
}

impl Java {
    /// The one that `JAVA_HOME` names, else the first on the `PATH`.
    pub fn find() -> Option<Self> {
        let on_path = || {
            let program =
                env::split_paths(&env::var_os("PATH")?).find_map(|dir| dir.join("java").canonicalize().ok())?;
            Some(program.parent()?.parent()?.to_owned())
        };
        let named = env::var_os("JAVA_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
        named.or_else(on_path).map(|home| Self { home })
    }

    pub fn program(&self) -> PathBuf {
        self.home.join("bin/java")
    }

    /// Java 8 has no modules, and would refuse the options.
    pub fn options(&self) -> &'static [&'static str] {
        if self.home.join("lib/modules").exists() { MODULE_OPTIONS } else { &[] }
    }
}
