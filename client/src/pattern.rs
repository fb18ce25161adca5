//! Hadoop's globs: `?`, `*`, `[a-z]`, `[^a-z]`, `{one,two}`, and `\` before a character that should be itself.

use crate::{Error, Result};

const MAX_ALTERNATIVES: usize = 10_000;

/// A glob, to match single names against.
pub struct Pattern(Vec<Sequence>);

impl Pattern {
    pub fn new(text: &str) -> Result<Self> {
        Self::alternatives(text)?.iter().map(|text| Sequence::parse(text)).collect::<Result<_>>().map(Self)
    }

    pub fn matches(&self, name: &str) -> bool {
        self.0.iter().any(|sequence| sequence.matches(name))
    }

    /// The one name that it matches, if it has no wildcard.
    pub fn literal(&self) -> Option<String> {
        if let [only] = &self.0[..] { only.literal() } else { None }
    }

    /// A pattern that matches exactly `text`.
    pub fn escape(text: &str) -> String {
        text.chars().flat_map(|c| r"\*?[]{},".contains(c).then_some('\\').into_iter().chain([c])).collect()
    }

    /// The patterns without braces that `pattern` stands for.
    pub fn alternatives(pattern: &str) -> Result<Vec<String>> {
        let (mut pending, mut done) = (vec![pattern.to_owned()], Vec::new());
        while let Some(text) = pending.pop() {
            match first_group(&text)?.as_deref() {
                Some(marks @ [open, .., close]) => pending.extend(
                    marks.windows(2).map(|at| [&text[..*open], &text[at[0] + 1..at[1]], &text[close + 1..]].concat()),
                ),
                _ => done.push(text),
            }
            if pending.len() + done.len() > MAX_ALTERNATIVES {
                return Err(Error::InvalidPattern(format!("{pattern} has over {MAX_ALTERNATIVES} alternatives")));
            }
        }
        Ok(done)
    }
}

/// Where the first group's `{`, its own commas and its `}` are.
fn first_group(text: &str) -> Result<Option<Vec<usize>>> {
    let (mut marks, mut depth) = (Vec::new(), 0);
    let mut bytes = text.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match (byte, depth) {
            (b'\\', _) => drop(bytes.next()),
            (b'{', 0) => (marks, depth) = (vec![at], 1),
            (b'{', _) => depth += 1,
            (b',', 1) => marks.push(at),
            (b'}', 1) => return Ok(Some([marks, vec![at]].concat())),
            (b'}', 2..) => depth -= 1,
            _ => {}
        }
    }
    if depth > 0 { Err(Error::InvalidPattern(format!("Unclosed group in {text}"))) } else { Ok(None) }
}

pub(crate) struct Sequence(Vec<Part>);

enum Part {
    Char(char),
    Set { ranges: Vec<(char, char)>, negated: bool },
    Star,
}

impl Sequence {
    pub fn parse(text: &str) -> Result<Self> {
        let invalid = |problem| Error::InvalidPattern(format!("{problem} in {text}"));
        let (mut parts, mut chars) = (Vec::new(), text.chars().peekable());
        while let Some(c) = chars.next() {
            parts.push(match c {
                '*' => Part::Star,
                '?' => Part::Set { ranges: Vec::new(), negated: true },
                '\\' => Part::Char(chars.next().ok_or_else(|| invalid("Missing escaped character"))?),
                '[' => {
                    let negated = chars.next_if(|c| matches!(c, '^' | '!')).is_some();
                    let mut ranges: Vec<(char, char)> = Vec::new();
                    loop {
                        let c = chars.next().ok_or_else(|| invalid("Unclosed character class"))?;
                        match (c, ranges.last_mut(), chars.peek().copied()) {
                            (']', Some(_), _) => break Part::Set { ranges, negated },
                            ('-', Some(range), Some(end)) if end != ']' => range.1 = chars.next().unwrap_or(end),
                            ('\\', ..) => ranges.extend(chars.next().map(|c| (c, c))),
                            _ => ranges.push((c, c)),
                        }
                    }
                }
                c => Part::Char(c),
            });
        }
        Ok(Self(parts))
    }

    pub fn literal(&self) -> Option<String> {
        self.0.iter().map(|part| if let Part::Char(c) = part { Some(c) } else { None }).collect()
    }

    /// Only ever backs up to the latest `*`, so no pattern takes more than quadratic time.
    pub fn matches(&self, name: &str) -> bool {
        let (mut parts, mut rest) = (self.0.iter(), name.chars());
        let mut after_star = None;
        loop {
            let is_match = match parts.next() {
                Some(Part::Star) => {
                    after_star = Some((parts.clone(), rest.clone()));
                    true
                }
                Some(Part::Char(c)) => rest.next() == Some(*c),
                Some(Part::Set { ranges, negated }) => {
                    rest.next().is_some_and(|c| ranges.iter().any(|&(low, high)| (low..=high).contains(&c)) != *negated)
                }
                None if rest.as_str().is_empty() => return true,
                None => false,
            };
            if !is_match {
                let Some((star_parts, star_rest)) = &mut after_star else { return false };
                if star_rest.next().is_none() {
                    return false;
                }
                (parts, rest) = (star_parts.clone(), star_rest.clone());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_as_hadoops_do() {
        for (pattern, yes, no) in [
            ("part-*.gz", "part-.gz.gz", "part-0.gzip"),
            ("?é[0-9a]", "ñéa", "ñéb"),
            ("[^a-c]*", "d", "b"),
            ("{a,b{c,d}}x", "bdx", "bx"),
            (r"\*\{a,b}", "*{a,b}", "xa"),
            (&Pattern::escape("a[1]{*"), "a[1]{*", "a1"),
        ] {
            let compiled = Pattern::new(pattern).unwrap();
            assert!(compiled.matches(yes) && !compiled.matches(no), "{pattern}");
        }
        for pattern in ["[a", "{a,b", "a\\", &"{a,b}".repeat(40)] {
            assert!(Pattern::new(pattern).is_err(), "{pattern}");
        }
    }
}
