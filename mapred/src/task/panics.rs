//! Telling what a panic in a job's own code said, and which record led to it.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::progress::Progress;

thread_local! {
    /// On an attempt's thread: its progress, and what it said when it panicked.
    static ATTEMPT: RefCell<Option<(Progress, String)>> = const { RefCell::new(None) };
}

/// Runs an attempt on this thread. A panic comes back as `panicked at FILE:LINE: MESSAGE`.
pub fn catch<T>(progress: &Progress, attempt: impl FnOnce() -> T) -> Result<T, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            earlier(info);
            let _ = ATTEMPT.try_with(|attempt| {
                let Some((progress, message)) = &mut *attempt.borrow_mut() else { return };
                *message = info.to_string().replacen(":\n", ": ", 1);
                // In a binary that aborts on a panic, the end of its log is all that the user is shown.
                if cfg!(panic = "abort") {
                    eprintln!("The task panicked{}", progress.whereabouts());
                }
            });
        }));
    });
    ATTEMPT.set(Some((progress.clone(), "panicked".to_owned())));
    panic::catch_unwind(AssertUnwindSafe(attempt)).map_err(|_| ATTEMPT.take().expect("it was set above").1)
}
