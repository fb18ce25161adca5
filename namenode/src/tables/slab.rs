use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};
use std::sync::Arc;
use std::{fmt, mem};

/// The allocator hands out steps of 64 KiB and keeps 4 KiB for itself, so chunks of 4,096 would waste a third.
const CHUNK_LEN: usize = 4096 - 128;

/// Records in numbered slots, which are used again once freed.
#[derive(Clone)]
pub struct Slab<T> {
    chunks: Vec<Arc<Vec<Cell<T>>>>,
    first_free: Option<Slot<T>>,
    slot_count: usize,
}

#[derive(Clone)]
enum Cell<T> {
    Used(T),
    Free { next: Option<Slot<T>> },
}

impl<T: Clone> Slab<T> {
    pub fn insert(&mut self, record: T) -> Slot<T> {
        if let Some(slot) = self.first_free {
            let Cell::Free { next } = mem::replace(self.cell_mut(slot), Cell::Used(record)) else {
                unreachable!("the free list holds only free slots");
            };
            self.first_free = next;
            return slot;
        }
        let slot = Slot::at(self.slot_count);
        if self.slot_count.is_multiple_of(CHUNK_LEN) {
            // A small table should stay small, and a large one not be copied as it grows.
            self.chunks.push(Arc::new(Vec::with_capacity(self.slot_count.min(CHUNK_LEN))));
        }
        Arc::make_mut(&mut self.chunks[self.slot_count / CHUNK_LEN]).push(Cell::Used(record));
        self.slot_count += 1;
        slot
    }

    pub fn remove(&mut self, slot: Slot<T>) -> T {
        let next = self.first_free.replace(slot);
        match mem::replace(self.cell_mut(slot), Cell::Free { next }) {
            Cell::Used(record) => record,
            Cell::Free { .. } => panic!("{slot:?} was freed twice"),
        }
    }

    pub fn get(&self, slot: Slot<T>) -> Option<&T> {
        match self.chunks.get(slot.index() / CHUNK_LEN)?.get(slot.index() % CHUNK_LEN)? {
            Cell::Used(record) => Some(record),
            Cell::Free { .. } => None,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (Slot<T>, &T)> + Clone {
        self.chunks.iter().flat_map(|chunk| chunk.iter()).enumerate().filter_map(|(index, cell)| match cell {
            Cell::Used(record) => Some((Slot::at(index), record)),
            Cell::Free { .. } => None,
        })
    }

    /// How many slots there are, used or free.
    pub fn slot_count(&self) -> usize {
        self.slot_count
    }

    fn cell_mut(&mut self, slot: Slot<T>) -> &mut Cell<T> {
        &mut Arc::make_mut(&mut self.chunks[slot.index() / CHUNK_LEN])[slot.index() % CHUNK_LEN]
    }
}

impl<T> Default for Slab<T> {
    fn default() -> Self {
        Self { chunks: Vec::new(), first_free: None, slot_count: 0 }
    }
}

impl<T: Clone> Index<Slot<T>> for Slab<T> {
    type Output = T;

    fn index(&self, slot: Slot<T>) -> &T {
        self.get(slot).expect("a slot is not used after it is freed")
    }
}

impl<T: Clone> IndexMut<Slot<T>> for Slab<T> {
    fn index_mut(&mut self, slot: Slot<T>) -> &mut T {
        match self.cell_mut(slot) {
            Cell::Used(record) => record,
            Cell::Free { .. } => panic!("{slot:?} was used after it was freed"),
        }
    }
}

/// The place of a `T` in its table. It means nothing outside this process, so it is never stored or sent.
pub struct Slot<T>(NonZeroU32, PhantomData<fn() -> T>);

impl<T> Slot<T> {
    pub fn at(index: usize) -> Self {
        let number = u32::try_from(index + 1).ok().and_then(NonZeroU32::new);
        Self(number.expect("a table holds fewer than 2^32 records"), PhantomData)
    }

    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

// Deriving these would ask the same of `T`.
impl<T> Copy for Slot<T> {}

impl<T> Clone for Slot<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Eq for Slot<T> {}

impl<T> PartialEq for Slot<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Hash for Slot<T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.hash(hasher);
    }
}

impl<T> fmt::Debug for Slot<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "slot {}", self.index())
    }
}
