//! The coarsest partition of a deterministic graph's states that its labels respect, in O(m log n):
//! Valmari and Lehtinen, "Efficient minimization of DFAs with partial transition functions".

use crate::base::Groups;

/// A partition in which marking some members of sets and then splitting them off takes time in
/// proportion to those.
struct Partition {
    /// Each set's members are together, the marked ones first.
    members: Vec<u32>,
    /// For each member, its position and its set.
    places: Vec<(u32, u32)>,
    /// For each set: where it starts, where its unmarked members start, and where it ends.
    sets: Vec<[u32; 3]>,
    touched: Vec<u32>,
}

impl Partition {
    /// `kinds` numbers the first sets densely.
    fn new(kinds: &[u32]) -> Self {
        let count = kinds.iter().max().map_or(0, |&last| last as usize + 1);
        let groups = Groups::collect(
            count,
            kinds.iter().zip(0..).map(|(&kind, member)| (kind as usize, member)),
        );
        let (members, mut places): (Vec<u32>, _) =
            (groups.items().to_vec(), vec![(0, 0); kinds.len()]);
        members
            .iter()
            .zip(0..)
            .for_each(|(&member, at)| places[member as usize] = (at, kinds[member as usize]));
        let sets = (0..count)
            .map(|set| groups.range(set))
            .map(|range| [range.start, range.start, range.end].map(|at| at as u32))
            .collect();
        Self { members, places, sets, touched: Vec::new() }
    }

    fn set(&self, set: usize) -> &[u32] {
        &self.members[self.sets[set][0] as usize..self.sets[set][2] as usize]
    }

    /// The member is not yet marked.
    #[inline]
    fn mark(&mut self, member: u32) {
        let (at, set) = self.places[member as usize];
        let [start, unmarked, end] = &mut self.sets[set as usize];
        if *end - *start == 1 {
            return;
        }
        self.touched.extend((start == unmarked).then_some(set));
        self.members.swap(at as usize, *unmarked as usize);
        self.places[self.members[at as usize] as usize].0 = at;
        self.places[member as usize].0 = *unmarked;
        *unmarked += 1;
    }

    /// The smaller part of each touched set becomes a new one.
    fn split(&mut self) {
        while let Some(set) = self.touched.pop() {
            let [start, middle, end] = self.sets[set as usize];
            let (marked, unmarked) = ([start, start, middle], [middle, middle, end]);
            let (kept, new) = if middle - start <= end - middle {
                (unmarked, marked)
            } else {
                (marked, unmarked)
            };
            self.sets[set as usize] = kept;
            if new[0] < new[2] {
                self.members[new[0] as usize..new[2] as usize]
                    .iter()
                    .for_each(|&member| self.places[member as usize].1 = self.sets.len() as u32);
                self.sets.push(new);
            }
        }
    }
}

/// Each state's block. States start out together if they are of one kind. No state has two edges
/// with one label.
pub fn refine(state_kinds: &[u32], labels: &[u32], ends: &[(u32, u32)]) -> Vec<u32> {
    let (mut blocks, mut cords) = (Partition::new(state_kinds), Partition::new(labels));
    let incoming = Groups::collect(
        state_kinds.len(),
        ends.iter().zip(0_u32..).map(|(&(_, to), edge)| (to as usize, edge)),
    );
    let (mut block, mut cord) = (1, 0);
    while cord < cords.sets.len() {
        cords.set(cord).iter().for_each(|&edge| blocks.mark(ends[edge as usize].0));
        blocks.split();
        cord += 1;
        while block < blocks.sets.len() {
            blocks
                .set(block)
                .iter()
                .flat_map(|&state| &incoming[state as usize])
                .for_each(|&edge| cords.mark(edge));
            cords.split();
            block += 1;
        }
    }
    blocks.places.into_iter().map(|(_, block)| block).collect()
}
