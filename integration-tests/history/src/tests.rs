use super::Call::*;
use super::*;

/// The calls of each step overlap, and end in the order given. The file 0 starts with 7 bytes.
fn is_linearizable(steps: &[&[Call]]) -> bool {
    let history = History::default();
    let start: [&[Call]; 2] =
        [&[Create { name: 0, writer: 1, is_done: true }], &[Close { writer: 1, len: 7, is_done: true }]];
    for step in start.iter().chain(steps) {
        let tickets = Vec::from_iter(step.iter().map(|_| history.start()));
        tickets.into_iter().zip(*step).for_each(|(ticket, &call)| history.end(ticket, call));
    }
    history.check().is_ok()
}

const DELETE: Call = Delete { name: 0, is_done: true };
const SEEN: Call = Stat { name: 0, len: Some(7) };
const UNSEEN: Call = Stat { name: 0, len: None };

#[test]
fn calls_that_overlap_may_take_effect_in_any_order() {
    assert!(is_linearizable(&[&[UNSEEN, DELETE, SEEN]]));
    assert!(is_linearizable(&[&[Stat { name: 2, len: Some(7) }, rename(1, 2), rename(0, 1)]]));
}

#[test]
fn a_stale_read_is_rejected() {
    assert!(!is_linearizable(&[&[DELETE], &[SEEN]]));
}

#[test]
fn a_lost_write_is_rejected() {
    assert!(!is_linearizable(&[&[UNSEEN]]));
    let append = [Append { name: 0, writer: 2, answer: Appending::At(7) }];
    let close = [Close { writer: 2, len: 9, is_done: true }];
    assert!(is_linearizable(&[&append, &close, &[Stat { name: 0, len: Some(9) }]]));
    assert!(!is_linearizable(&[&append, &close, &[SEEN]]));
}

#[test]
fn two_leaders_that_both_say_yes_are_rejected() {
    assert!(!is_linearizable(&[&[rename(0, 1), rename(0, 2)]]));
    assert!(!is_linearizable(&[&[2, 3].map(|writer| Create { name: 1, writer, is_done: true })]));
    assert!(!is_linearizable(&[&[2, 3].map(|writer| Append { name: 0, writer, answer: Appending::At(7) })]));
}

#[test]
fn a_retry_that_fails_because_its_first_try_worked_is_rejected() {
    assert!(!is_linearizable(&[&[Delete { name: 0, is_done: false }], &[UNSEEN]]));
    assert!(!is_linearizable(&[&[Create { name: 1, writer: 2, is_done: false }]]));
}

#[test]
fn reads_must_agree_on_when_a_slow_call_took_effect() {
    let history = History::default();
    let slow = history.start();
    [Some(0), None].into_iter().for_each(|len| history.end(history.start(), Stat { name: 0, len }));
    history.end(slow, Create { name: 0, writer: 1, is_done: true });
    assert!(history.check().unwrap_err().contains("no order explains Start(Some(Stat { name: 0, len: None }))"));
}

fn rename(from: usize, to: usize) -> Call {
    Rename { from, to, is_done: true }
}
