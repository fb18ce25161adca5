//! Checks that what concurrent clients were told is linearizable: that each call can be given a moment between its
//! start and its end, so that a plain model of the files, taking the calls one at a time, gives the same answers.

mod model;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashSet};
use std::sync::Mutex;

use model::Files;
pub use model::{Appending, Call, NAMES};

/// How much of the history a failure shows.
const SHOWN: usize = 40;

#[derive(Default)]
pub struct History(Mutex<Vec<Event>>);

/// A call that has started.
pub struct Ticket(usize);

#[derive(Debug)]
enum Event {
    /// It has no call yet, or never will if that told the client nothing and changed nothing.
    Start(Option<Call>),
    End(usize),
}

/// One way that things may stand: the files, and the running calls that have taken effect already.
type World = (Files, BTreeSet<usize>);

impl History {
    pub fn start(&self) -> Ticket {
        let mut events = self.0.lock().expect("nothing panics under this lock");
        events.push(Event::Start(None));
        Ticket(events.len() - 1)
    }

    pub fn end(&self, Ticket(start): Ticket, call: Call) {
        let mut events = self.0.lock().expect("nothing panics under this lock");
        events[start] = Event::Start(Some(call));
        events.push(Event::End(start));
    }

    /// Returns the number of calls, or shows the history up to the first one that no order explains.
    pub fn check(&self) -> Result<usize, String> {
        let events = self.0.lock().expect("nothing panics under this lock");
        let (mut worlds, mut running, mut count) = (HashSet::from([World::default()]), Vec::new(), 0);
        for (at, event) in events.iter().enumerate() {
            match *event {
                Event::Start(call) => running.extend(call.map(|call| (at, call))),
                Event::End(ended) => {
                    let later = explain(&worlds, &running, ended);
                    if later.is_empty() {
                        let recent = events.iter().enumerate().take(at + 1).skip(at.saturating_sub(SHOWN));
                        let lines = String::from_iter(recent.map(|(at, event)| format!("{at}: {event:?}\n")));
                        return Err(format!("{lines}no order explains {:?} after any of {worlds:?}", events[ended]));
                    }
                    running.retain(|&(start, _)| start != ended);
                    (worlds, count) = (later, count + 1);
                }
            }
        }
        Ok(count)
    }
}

/// The worlds in which `ended` has taken effect, after any of the other running calls in any order.
fn explain(worlds: &HashSet<World>, running: &[(usize, Call)], ended: usize) -> HashSet<World> {
    let (mut explained, mut seen, mut pending) = (HashSet::new(), worlds.clone(), Vec::from_iter(worlds.clone()));
    while let Some((files, mut done)) = pending.pop() {
        if done.remove(&ended) {
            explained.insert((files, done));
            continue;
        }
        for (start, call) in running.iter().filter(|(start, _)| !done.contains(start)) {
            let later = call.outcomes(files).map(|files| (files, done.iter().chain([start]).copied().collect()));
            pending.extend(later.filter(|world| seen.insert(world.clone())));
        }
    }
    explained
}
