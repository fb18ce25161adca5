//! The sort benchmark: `teragen`, `terasort` and `teravalidate`, on rows of 100 bytes whose first 10 are the key.

pub mod generate;
pub mod validate;

use std::num::NonZero;

use tusk_mapred::{Config, FixedLength, Job, Text, read};

use crate::raw::Raw;

const ROW_BYTES: usize = 100;
const KEY_BYTES: usize = 10;
const ROWS: FixedLength = FixedLength(NonZero::new(ROW_BYTES).unwrap());

/// `terasort IN... OUT`
pub fn sort(_: Config) -> impl Job {
    read(ROWS).map::<Text, Text>(|row, out| out.emit(&row[..KEY_BYTES], &row[KEY_BYTES..])).total_order().write(Raw)
}
