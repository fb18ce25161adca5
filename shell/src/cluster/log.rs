//! Servers' logs: a line of `key=value` pairs for each event, on standard error.

use std::fmt;

use anyhow::{Result, anyhow};
use tracing::field::{Field, Visit};
use tracing::level_filters::LevelFilter;
use tracing::{Event, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

pub fn start() -> Result<()> {
    let level = std::env::var("TUSK_LOG").map_or(Ok(LevelFilter::WARN), |level| level.parse());
    let level = level.map_err(|_| anyhow!("TUSK_LOG takes off, error, warn, info, debug or trace"))?;
    // The Raft library complains of every heartbeat that a member which is down does not answer.
    let raft_level = if level >= LevelFilter::DEBUG { LevelFilter::INFO } else { LevelFilter::OFF };
    let targets = Targets::new().with_default(level).with_target("openraft", raft_level);
    let subscriber = tracing_subscriber::fmt().with_max_level(level).with_writer(std::io::stderr).event_format(Logfmt);
    subscriber.finish().with(targets).init();
    Ok(())
}

struct Logfmt;

struct Pairs(String);

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static> FormatEvent<S, N> for Logfmt {
    fn format_event(&self, _: &FmtContext<S, N>, mut writer: Writer, event: &Event) -> fmt::Result {
        let (time, metadata, mut pairs) = (jiff::Timestamp::now(), event.metadata(), Pairs(String::new()));
        event.record(&mut pairs);
        let level = metadata.level().as_str().to_lowercase();
        writeln!(writer, "time={time:.3} level={level} target={}{}", metadata.target(), pairs.0)
    }
}

impl Visit for Pairs {
    /// Quoted and escaped unless it is one plain word, so that users' text cannot pass for a pair or a line.
    fn record_str(&mut self, field: &Field, text: &str) {
        let is_plain =
            !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"=\\".contains(&byte));
        self.0 += &if is_plain { format!(" {field}={text}") } else { format!(" {field}={text:?}") };
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.record_str(field, &format!("{value:?}"));
    }
}
