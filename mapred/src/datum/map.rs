//! Maps, which are arrays of entries. Java stores one as:
//!
//! ```text
//! u8 count, then for each class that has no fixed tag: i8 tag, u16 length, name
//! u32 count, then for each entry: i8 tag of the key's class, key, i8 tag of the value's class, value
//! ```

use super::array::write_list;
use super::{Array, Datum, Decoder, Items, Position, take_array};

/// The classes in `org.apache.hadoop.io` that have fixed tags, from -127 up.
const TAGGED: [&str; 15] = [
    "ArrayWritable",
    "BooleanWritable",
    "BytesWritable",
    "FloatWritable",
    "IntWritable",
    "LongWritable",
    "MapWritable",
    "MD5Hash",
    "NullWritable",
    "ObjectWritable",
    "SortedMapWritable",
    "Text",
    "TwoDArrayWritable",
    "VIntWritable",
    "VLongWritable",
];

/// Its tags are room for Java's, so that a map can be borrowed from a file. They mean nothing once it is loaded.
type Entry<K, V> = (i8, K, i8, V);

/// A small map from `K` to `V`: Hadoop's `MapWritable`. Text output shows it as `{a=1, b=2}`.
///
/// It is also the buffer in which a map is built. Entries keep their order, and finding one takes a pass over all. Use
/// it as a value: as keys, two maps with their entries in different orders would differ.
///
/// ```
/// use tusk_mapred::{Map, Text};
///
/// let mut ages = Map::<Text, i32>::default();
/// ages.insert(b"ann", 30);
/// ages.insert(b"ann", 31);
/// assert_eq!((ages.entries().len(), ages.entries().get(b"ann")), (1, Some(31)));
/// ```
pub struct Map<K, V>(Array<Entry<K, V>>);

/// A borrowed [`Map`].
pub struct Entries<'a, K, V>(Items<'a, Entry<K, V>>);

impl<K: Datum, V: Datum> Map<K, V> {
    /// Adds an entry at the end, and drops any other with its key.
    pub fn insert(&mut self, key: K::Ref<'_>, value: V::Ref<'_>) {
        let Array { len, stored, .. } = &mut self.0;
        let old_bytes = stored.len();
        stored.push(0);
        K::store(key, stored);
        let (old, key) = (&stored[..old_bytes], &stored[old_bytes + 1..]);
        let mut rest = old;
        while !rest.is_empty() {
            // A stored key shows where it ends, so none starts with another.
            let (start, is_same) = (old_bytes - rest.len(), rest[1..].starts_with(key));
            Entry::<K, V>::load(&mut rest).expect("a datum loads what it stored");
            if is_same {
                let end = old_bytes - rest.len();
                stored.drain(start..end);
                *len -= 1;
                break;
            }
        }
        stored.push(0);
        V::store(value, stored);
        *len += 1;
    }

    /// Empties it, and keeps its memory.
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// The form in which it is emitted and read.
    pub fn entries(&self) -> Entries<'_, K, V> {
        Entries(self.0.items())
    }
}

impl<'a, K: Datum, V: Datum> Entries<'a, K, V> {
    /// The number of entries.
    pub fn len(self) -> usize {
        self.0.len()
    }

    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// The value of `key`.
    pub fn get(self, key: K::Ref<'a>) -> Option<V::Ref<'a>>
    where
        K::Ref<'a>: PartialEq,
    {
        self.iter().find(|(other, _)| *other == key).map(|(_, value)| value)
    }

    /// The keys and values.
    pub fn iter(self) -> impl ExactSizeIterator<Item = (K::Ref<'a>, V::Ref<'a>)> {
        self.0.iter().map(|(_, key, _, value)| (key, value))
    }
}

impl<K: Datum, V: Datum> Datum for Map<K, V> {
    type Ref<'a> = Entries<'a, K, V>;
    type Owned = Self;

    const CLASS: Option<&'static str> =
        if K::CLASS.is_some() && V::CLASS.is_some() { Some("org.apache.hadoop.io.MapWritable") } else { None };

    fn encode(entries: Entries<'_, K, V>, position: Position, out: &mut Vec<u8>) {
        Array::encode(entries.0, position, out);
    }

    fn decode<'a>(from: &mut Decoder<'a>, position: Position) -> Entries<'a, K, V> {
        Entries(Array::decode(from, position))
    }

    fn store(entries: Entries<'_, K, V>, out: &mut Vec<u8>) {
        let [key_class, value_class] = [K::CLASS, V::CLASS].map(Option::unwrap_or_default);
        let count_at = out.len();
        out.push(0);
        let mut tag_of = |class: &str| {
            fixed_tag(class).unwrap_or_else(|| {
                out[count_at] += 1;
                let tag = out[count_at];
                out.push(tag);
                out.extend((class.len() as u16).to_be_bytes());
                out.extend(class.as_bytes());
                tag.cast_signed()
            })
        };
        let key_tag = tag_of(key_class);
        let value_tag = if value_class == key_class { key_tag } else { tag_of(value_class) };
        u32::store(entries.len() as u32, out);
        entries.iter().for_each(|(key, value)| Entry::<K, V>::store((key_tag, key, value_tag, value), out));
    }

    fn load<'a>(stored: &mut &'a [u8]) -> Option<Entries<'a, K, V>> {
        let classes = [K::CLASS, V::CLASS].map(Option::unwrap_or_default);
        let mut tags = classes.map(fixed_tag);
        for _ in 0..i8::load(stored)? {
            let (tag, len) = (i8::load(stored)?, u16::from_be_bytes(take_array(stored)?));
            let name = stored.split_off(..usize::from(len))?;
            (0..2).filter(|&side| classes[side].as_bytes() == name).for_each(|side| tags[side] = Some(tag));
        }
        let items = Array::<Entry<K, V>>::load(stored)?;
        items
            .iter()
            .all(|(key_tag, _, value_tag, _)| [Some(key_tag), Some(value_tag)] == tags)
            .then_some(Entries(items))
    }

    fn hash_code(entries: Entries<'_, K, V>) -> i32 {
        entries.iter().fold(1, |hash: i32, (key, value)| hash.wrapping_add(K::hash_code(key) ^ V::hash_code(value)))
    }

    fn write_text(entries: Entries<'_, K, V>, out: &mut Vec<u8>) {
        let write = |(key, value), out: &mut Vec<u8>| {
            K::write_text(key, out);
            out.push(b'=');
            V::write_text(value, out);
        };
        write_list(*b"{}", entries.iter(), write, out);
    }

    fn own(entries: Entries<'_, K, V>) -> Self {
        Self(Array::own(entries.0))
    }

    fn borrow(owned: &Self) -> Entries<'_, K, V> {
        owned.entries()
    }

    fn heap_bytes(owned: &Self) -> usize {
        Array::heap_bytes(&owned.0)
    }
}

fn fixed_tag(class: &str) -> Option<i8> {
    let name = class.strip_prefix("org.apache.hadoop.io.")?;
    TAGGED.iter().position(|known| *known == name).map(|index| index as i8 - 127)
}

impl<K, V> Default for Map<K, V> {
    fn default() -> Self {
        Self(Array::default())
    }
}

impl<K, V> Clone for Map<K, V> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<K, V> Clone for Entries<'_, K, V> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K, V> Copy for Entries<'_, K, V> {}
