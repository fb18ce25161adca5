//! How evenly the records were dealt to the reducers.

use maud::{Markup, html};
use tusk_client::jobs::{Attempt, JobRecord, TaskKind};
use tusk_daemon::pages::charts::{MAX_LINKS, Mark, plot};
use tusk_daemon::pages::text::{count, plural, share};
use tusk_daemon::pages::{Tone, link};

use super::attempts::{address, title};

const HEIGHT_PX: usize = 110;
/// A reducer with so many times the mean stands out.
const HEAVY: f64 = 1.5;

/// `None` unless there are several reducers, and some have had records.
pub fn chart(job: &JobRecord) -> Option<Markup> {
    let records = |attempt: &Attempt| {
        job.counters(&attempt.counts)
            .find(|(name, _)| name.name == "REDUCE_INPUT_RECORDS")
            .map_or(0, |(_, value)| value)
    };
    let reduces = job.tasks().into_iter().filter(|task| task.kind == TaskKind::Reduce);
    let loads = Vec::from_iter(reduces.filter_map(|task| task.leading_attempt()).map(|it| (it, records(it))));
    let total = job.summary.reduces.total;
    let &(heaviest, most) = loads.iter().max_by_key(|(_, records)| records).filter(|it| it.1 > 0 && total > 1)?;
    let mean = loads.iter().map(|&(_, records)| records as f64).sum::<f64>() / loads.len() as f64;

    let slot = 1.0 / f64::from(total);
    let width = (0.8 * slot).clamp(0.001, 0.08);
    let marks = loads.iter().map(|&(attempt, records)| {
        let (height, tooltip) =
            (share(records, most).max(0.01), || format!("{} · {}", title(attempt), plural(records, "record")));
        Mark {
            x: (f64::from(attempt.task) + 0.5) * slot - width / 2.0,
            y: 1.0 - height,
            width,
            height,
            tone: if records as f64 > HEAVY * mean { Tone::Warn } else { Tone::Busy },
            link: (loads.len() <= MAX_LINKS).then(|| (address(job, attempt), tooltip())),
        }
    });
    Some(html! {
        (plot("Records for each reducer", HEIGHT_PX, &Vec::from_iter(marks)))
        p.muted {
            (link(&address(job, heaviest), title(heaviest))) " has the most: " (count(most)) ", or "
            (format!("{:.1}", most as f64 / mean)) " times the mean of " (plural(loads.len(), "reducer")) "."
        }
    })
}
