//! Turning splits into map tasks: each split gets a home among the nodes that hold it, and the splits of a home are
//! dealt into about as many tasks as it has cores. Few, large tasks combine better and leave less to shuffle.

use std::collections::{BTreeMap, HashMap, VecDeque};

use super::{MapPlan, Node, Piece};
use crate::{Result, Split};

/// Opening a split takes about as long as mapping this many bytes.
const SPLIT_COST_BYTES: u64 = 128 << 10;
/// Less work than this is done before a second container would have started.
const MIN_TASK_BYTES: u64 = 4 << 20;
/// Less work than this is not worth reading over the network.
const MIN_REMOTE_TASK_BYTES: u64 = 64 << 20;
/// Bounds what a failure loses.
const MAX_TASK_BYTES: u64 = 2 << 30;
/// The least that a cut through a split leaves on either side.
const MIN_CUT_BYTES: u64 = 1 << 20;

/// A task for each split, in their order.
pub fn one_each(pieces: Vec<Piece>, nodes: &[Node]) -> Vec<MapPlan> {
    let homes = choose_homes(&pieces, nodes);
    let task = |(piece, home): (Piece, Option<usize>)| MapPlan { pieces: vec![piece], home };
    pieces.into_iter().zip(homes).map(task).collect()
}

/// Which splits share a task.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Deal {
    /// Neighbours, so that a key's values keep the order of the input.
    InOrder,
    /// Neighbours within a file go to different tasks, so that a stretch that is slow to map is shared among them.
    InTurn,
}

/// Tasks of many splits. Where `can_cut` allows it, a split is cut in two to make the tasks even.
pub fn combined(
    pieces: Vec<Piece>,
    nodes: &[Node],
    deal: Deal,
    mut can_cut: impl FnMut(&Split) -> Result<bool>,
) -> Result<Vec<MapPlan>> {
    let all_slots = nodes.iter().map(|node| u64::from(node.slots)).sum::<u64>().max(1);
    let fair_bytes = (pieces.iter().map(cost).sum::<u64>() / all_slots).max(MIN_REMOTE_TASK_BYTES);
    let mut by_home: BTreeMap<_, VecDeque<_>> = BTreeMap::new();
    for (home, piece) in choose_homes(&pieces, nodes).into_iter().zip(pieces) {
        by_home.entry(home).or_default().push_back(piece);
    }
    let mut tasks = Vec::new();
    for (home, mut pieces) in by_home {
        let mut left_bytes = pieces.iter().map(cost).sum();
        let slots = home.map_or(all_slots, |home| nodes[home].slots.into());
        let count = task_count(left_bytes, slots, fair_bytes);
        if deal == Deal::InTurn {
            pieces = in_turn(pieces, count);
        }
        for tasks_left in (1..=count).rev() {
            let room_bytes = if tasks_left == 1 { u64::MAX } else { left_bytes / tasks_left };
            let taken = take(&mut pieces, room_bytes, &mut can_cut)?;
            left_bytes = left_bytes.saturating_sub(taken.iter().map(cost).sum());
            if !taken.is_empty() {
                tasks.push(MapPlan { pieces: taken, home });
            }
        }
    }
    Ok(tasks)
}

/// Each file's first piece, and every `count`th after it; then those that follow these; and so on.
fn in_turn(pieces: VecDeque<Piece>, count: u64) -> VecDeque<Piece> {
    let mut numbered: Vec<(u64, Piece)> = Vec::new();
    for piece in pieces {
        let before = numbered.last().filter(|(_, before)| before.split.file == piece.split.file);
        numbered.push((before.map_or(0, |(number, _)| number + 1), piece));
    }
    numbered.sort_by_key(|(number, _)| number % count);
    numbered.into_iter().map(|(_, piece)| piece).collect()
}

fn cost(piece: &Piece) -> u64 {
    piece.split.len_bytes() + SPLIT_COST_BYTES
}

/// For each split, the least loaded of the nodes that hold it, if any does.
fn choose_homes(pieces: &[Piece], nodes: &[Node]) -> Vec<Option<usize>> {
    let by_host: HashMap<_, _> = nodes.iter().enumerate().map(|(index, node)| (&node.place.host, index)).collect();
    let mut load_bytes = vec![0; nodes.len()];
    let mut homes = vec![None; pieces.len()];
    // Splits with the fewest choices go first, so that the others can even out the load.
    let mut order: Vec<_> = (0..pieces.len()).collect();
    order.sort_by_key(|&index| pieces[index].replicas.len());
    for index in order {
        let piece = &pieces[index];
        let holders = piece.replicas.iter().filter_map(|replica| by_host.get(&replica.host).copied());
        homes[index] = holders.min_by_key(|&node| (load_bytes[node] + cost(piece)) / u64::from(nodes[node].slots));
        if let Some(home) = homes[index] {
            load_bytes[home] += cost(piece);
        }
    }
    homes
}

/// Enough tasks to fill a node's slots, and more if it holds so much that other nodes should help.
fn task_count(bytes: u64, slots: u64, fair_bytes: u64) -> u64 {
    let to_fill_slots = (bytes / MIN_TASK_BYTES).clamp(1, slots);
    let to_share = (bytes + fair_bytes / 2) / fair_bytes;
    let per_wave = to_fill_slots.max(to_share);
    per_wave * bytes.div_ceil(per_wave * MAX_TASK_BYTES)
}

/// Takes about `room_bytes` from the front of `pieces`.
fn take(
    pieces: &mut VecDeque<Piece>,
    mut room_bytes: u64,
    can_cut: &mut impl FnMut(&Split) -> Result<bool>,
) -> Result<Vec<Piece>> {
    let mut taken = Vec::new();
    while let Some(piece) = pieces.pop_front_if(|piece| cost(piece) <= room_bytes) {
        room_bytes -= cost(&piece);
        taken.push(piece);
    }
    let Some(next) = pieces.front_mut() else { return Ok(taken) };
    if room_bytes >= MIN_CUT_BYTES && next.split.len_bytes() >= room_bytes + MIN_CUT_BYTES && can_cut(&next.split)? {
        let mut head = next.clone();
        head.split.end = head.split.start + room_bytes;
        next.split.start = head.split.end;
        taken.push(head);
    } else if taken.is_empty() || cost(next) / 2 <= room_bytes {
        taken.extend(pieces.pop_front());
    }
    Ok(taken)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::plan::fixtures::{nodes, piece};

    const MB: u64 = 1 << 20;

    /// The home and the megabytes of each task.
    fn shape(pieces: Vec<Piece>, nodes: &[Node], splittable: bool) -> Vec<(Option<usize>, u64)> {
        let tasks = combined(pieces, nodes, Deal::InOrder, |_| Ok(splittable)).unwrap();
        tasks.iter().map(|task| (task.home, (task.len_bytes() + MB / 2) / MB)).collect()
    }

    #[test]
    fn each_node_gets_the_blocks_that_it_holds_however_small() {
        let blocks = (0..22).map(|index| piece(MB, &[index % 4])).collect();
        assert_eq!(shape(blocks, &nodes(4, 1), true), [(Some(0), 6), (Some(1), 6), (Some(2), 5), (Some(3), 5)]);
    }

    #[test]
    fn replicas_even_out_the_load() {
        let blocks = (0..8).map(|index| piece(MB, if index < 4 { &[0, 1] } else { &[0] })).collect();
        assert_eq!(shape(blocks, &nodes(2, 1), true), [(Some(0), 4), (Some(1), 4)]);
    }

    #[test]
    fn a_block_is_cut_to_fill_the_cores_evenly_if_its_format_allows() {
        let blocks = || vec![piece(128 * MB, &[0]), piece(128 * MB, &[0]), piece(100 * MB, &[0])];
        assert_eq!(shape(blocks(), &nodes(1, 2), true), [(Some(0), 178), (Some(0), 178)]);
        assert_eq!(shape(blocks(), &nodes(1, 2), false), [(Some(0), 128), (Some(0), 228)]);
    }

    #[test]
    fn a_node_that_holds_everything_has_tasks_to_give_away() {
        let blocks = (0..8).map(|_| piece(128 * MB, &[0])).collect();
        assert_eq!(shape(blocks, &nodes(4, 1), true), [(Some(0), 256); 4]);
    }

    #[test]
    fn neighbours_share_a_task_unless_they_are_dealt_in_turn() {
        let sizes = |deal| {
            let tasks =
                combined([10, 11, 12, 13].map(|mb| piece(mb * MB, &[0])).into(), &nodes(1, 2), deal, |_| Ok(false));
            Vec::from_iter(
                tasks
                    .unwrap()
                    .iter()
                    .map(|task| Vec::from_iter(task.pieces.iter().map(|it| it.split.len_bytes() / MB))),
            )
        };
        assert_eq!(sizes(Deal::InOrder), [[10, 11], [12, 13]]);
        assert_eq!(sizes(Deal::InTurn), [[10, 12], [11, 13]]);
    }

    proptest! {
        #[test]
        fn tasks_cover_every_byte_once(
            blocks in prop::collection::vec((0..3000 * MB, prop::collection::vec(0..6usize, 0..3)), 0..20),
            slots in 1..5u32,
            deal in prop::sample::select(&[Deal::InOrder, Deal::InTurn]),
        ) {
            let mut pieces: Vec<_> = blocks.iter().map(|(len, holders)| piece(*len, holders)).collect();
            let mut end = 0;
            for piece in &mut pieces {
                (piece.split.start, piece.split.end) = (end, end + piece.split.len_bytes());
                end = piece.split.end;
            }
            let tasks = combined(pieces, &nodes(4, slots), deal, |_| Ok(true)).unwrap();
            let mut splits: Vec<_> = tasks.iter().flat_map(|task| &task.pieces).map(|piece| &piece.split).collect();
            splits.sort_by_key(|split| (split.start, split.end));
            let covered = splits.iter().try_fold(0, |end, split| (split.start == end).then_some(split.end));
            prop_assert_eq!(covered, Some(end));
        }
    }
}
