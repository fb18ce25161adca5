use std::ops::{Index, Range};
use std::sync::Arc;

use foldhash::HashMap;

const CHUNK_LEN: usize = 2048;

/// The names of files and folders. All the names in a chunk have one length, so a name costs exactly its bytes.
#[derive(Default)]
pub struct Names {
    chunks: Vec<Chunk>,
    room_by_len: HashMap<usize, Room>,
}

#[derive(Clone)]
struct Chunk {
    name_len: usize,
    text: Arc<String>,
}

/// Where the next name of some length can go.
#[derive(Default)]
struct Room {
    freed: Vec<NameRef>,
    /// The unused end of the newest chunk.
    fresh: Range<u32>,
}

#[derive(Clone, Copy, Debug)]
pub struct NameRef(u32);

impl Names {
    pub fn insert(&mut self, name: &str) -> NameRef {
        let room = self.room_by_len.entry(name.len()).or_default();
        if let Some(place) = room.freed.pop() {
            let chunk = &mut self.chunks[place.chunk()];
            Arc::make_mut(&mut chunk.text).replace_range(place.bytes(name.len()), name);
            return place;
        }
        if room.fresh.is_empty() {
            let end = u32::try_from((self.chunks.len() + 1) * CHUNK_LEN).expect("there are fewer than 2^32 names");
            // Most lengths never fill one chunk. One that has will likely fill the next.
            let text = String::with_capacity(if room.fresh.end > 0 { CHUNK_LEN * name.len() } else { 0 });
            room.fresh = end - CHUNK_LEN as u32..end;
            self.chunks.push(Chunk { name_len: name.len(), text: Arc::new(text) });
        }
        let place = NameRef(room.fresh.start);
        room.fresh.start += 1;
        Arc::make_mut(&mut self.chunks[place.chunk()].text).push_str(name);
        place
    }

    pub fn remove(&mut self, name: NameRef) {
        self.room_by_len.entry(self.chunks[name.chunk()].name_len).or_default().freed.push(name);
    }
}

/// A clone forgets where there is room: those lists can be long, and clones are made to be read.
impl Clone for Names {
    fn clone(&self) -> Self {
        Self { chunks: self.chunks.clone(), room_by_len: HashMap::default() }
    }
}

impl Index<NameRef> for Names {
    type Output = str;

    fn index(&self, name: NameRef) -> &str {
        let chunk = &self.chunks[name.chunk()];
        &chunk.text[name.bytes(chunk.name_len)]
    }
}

impl NameRef {
    fn chunk(self) -> usize {
        self.0 as usize / CHUNK_LEN
    }

    fn bytes(self, name_len: usize) -> Range<usize> {
        let start = self.0 as usize % CHUNK_LEN * name_len;
        start..start + name_len
    }
}
