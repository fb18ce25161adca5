//! What can be told from the configuration alone.

use std::collections::BTreeSet;

use anyhow::Result;
use tusk_config::Declared;
use tusk_config::keys::UNSUPPORTED_SECURITY;
use tusk_daemon::Groups;
use tusk_datanode::keys::SYNC_ON_CLOSE;
use tusk_yarn::queues::Layout;

use super::{Admin, Findings};

/// Hadoop has a thousand keys that tusk has no use for, so only a near miss is worth a word.
const TYPO_KEYSTROKES: usize = 2;

pub fn check(admin: &Admin, findings: &mut Findings) -> Result<()> {
    let config = admin.fs.as_async().config();
    let unusable = Declared::all().filter_map(|key| (key.check)(config).err());
    let unsupported = [
        UNSUPPORTED_SECURITY,
        tusk_namenode::keys::UNSUPPORTED,
        tusk_datanode::keys::UNSUPPORTED,
        tusk_yarn::keys::UNSUPPORTED,
    ]
    .concat();
    let unsupported = unsupported.chunks(1).filter_map(|key| config.refuse_unsupported(key).err());
    let unreadable = [Groups::load(config).err(), Layout::load(config).err()].into_iter().flatten();
    for error in BTreeSet::from_iter(unusable.chain(unsupported).chain(unreadable).map(|error| error.to_string())) {
        findings.failure(error);
    }
    // Each HTTP key has a twin for HTTPS.
    for (name, _) in config.iter().filter(|(name, _)| Declared::find(name).is_none() && !name.contains("https")) {
        if let Some((..=TYPO_KEYSTROKES, nearest)) = Declared::nearest(name) {
            findings.warning(format!("tusk does not read {name}"), format!("did you mean {nearest}?"));
        }
    }
    if config.get(&SYNC_ON_CLOSE).is_ok_and(|syncs| !syncs) {
        findings.warning("a power cut can lose files that were closed", format!("unset {SYNC_ON_CLOSE}"));
    }
    Ok(())
}
