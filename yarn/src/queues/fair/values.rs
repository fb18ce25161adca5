//! The Fair scheduler's ways to write amounts. Errors complete "expected ...".

use crate::queues::{Amount, number_within};

/// `4096 mb, 2 vcores`, `memory-mb=4096, vcores=2`, `50% memory, 25% cpu` or `50%`. Either half may be left out.
#[derive(Default)]
pub struct Amounts {
    pub memory: Option<Amount>,
    cores: Option<Amount>,
}

impl Amounts {
    pub fn parse(text: &str) -> Result<Self, String> {
        let forms = "memory and cores such as \"4096 mb, 2 vcores\", \"memory-mb=4096, vcores=2\" or \"50%\"";
        Self::read(&text.to_ascii_lowercase()).ok_or(forms.into())
    }

    pub fn as_limits(&self) -> [Amount; 2] {
        [self.memory, self.cores].map(|amount| amount.map_or(Amount::UNLIMITED, Amount::as_limit))
    }

    fn read(text: &str) -> Option<Self> {
        if let Some(part @ Amount::Part(_)) = amount(text) {
            return Some(Self { memory: Some(part), cores: Some(part) });
        }
        let mut amounts = Self::default();
        for item in text.split(',') {
            let (number, unit) = match item.split_once('=') {
                Some((unit, number)) => (number, unit),
                None => item.split_at(item.find(|c: char| c.is_ascii_alphabetic())?),
            };
            let slot = match unit.trim() {
                "mb" | "memory" | "memory-mb" => &mut amounts.memory,
                "vcores" | "cpu" => &mut amounts.cores,
                _ => return None,
            };
            slot.replace(amount(number)?).is_none().then_some(())?;
        }
        Some(amounts)
    }
}

fn amount(text: &str) -> Option<Amount> {
    match text.trim().strip_suffix('%') {
        Some(percent) => number_within(percent, 0.0, 100.0).ok().map(|percent| Amount::Part(percent / 100.0)),
        None => number_within(text, 0.0, 1e15).ok().map(|number| Amount::Fixed(number as u64)),
    }
}

/// -1 turns the limit off.
pub fn master_share(text: &str) -> Result<f64, String> {
    let text = text.trim_end_matches('f');
    let share = number_within(text, -1.0, -1.0).map(f64::abs).or_else(|_| number_within(text, 0.0, 1.0));
    share.map_err(|expected| format!("{expected}, or -1"))
}
