//! What a rewriting machine remembers of the text behind it, and promises about the text ahead.

use rustc_hash::{FxHashMap, FxHashSet};

use super::outline::Outline;
use super::runs::{Completion, Demands, Place, RunSet, Runs, Sequel};
use super::{Matches, boundaries};
use crate::symbol::Symbol;

/// The guesses of a path about the input to come.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Promises {
    /// Each replacement owes one of its right contexts. Barred are the patterns that must not
    /// complete with their right context, and the right contexts of those that are complete.
    demands: Demands,
    /// The patterns that started with the current match, and the right contexts of those that are
    /// complete here.
    rivals: RunSet,
}

/// Where a rule applies, as it is given.
pub struct Scope {
    /// The strings that it replaces.
    pub pattern: Outline,
    /// The left and the right side of each context, as positions in a list of outlines.
    pub contexts: Vec<[u32; 2]>,
}

/// A rule in one of its contexts, by the places where the runs start that look for it.
#[derive(Clone, Copy)]
pub struct Site {
    /// The number of the rule.
    pub rule: u32,
    /// The start of the left context.
    left: Place,
    /// The start of the pattern, which leads on to the right context.
    pattern: Place,
    /// The start of the right context.
    right: Place,
}

/// The acceptors that say where rules apply.
pub struct Conditions {
    /// The runs through left contexts.
    behind: Runs,
    /// The runs through patterns and right contexts.
    ahead: Runs,
    /// Each rule in each of its contexts, in the order of the rules.
    sites: Vec<Site>,
    /// The starts of all left contexts.
    left_starts: RunSet,
    /// The same places, to be looked up.
    is_left_start: FxHashSet<Place>,
    /// The places ahead from this one on are those of patterns, and the others of right contexts.
    first_pattern: Place,
    /// Which of the matches at one place may be rewritten.
    matches: Matches,
}

impl Conditions {
    /// Makes the conditions of some rules, whose contexts are among `sides`. `alphabet` has one
    /// symbol for each set of symbols that they tell apart.
    pub fn new(scopes: &[Scope], sides: &[Outline], alphabet: &[Symbol], matches: Matches) -> Self {
        let alphabet = [alphabet, &boundaries()].concat();
        let mut behind = Runs::new(Completion::Passes, alphabet.clone());
        let mut ahead = Runs::new(Completion::Decides, alphabet);
        // Rules that share a side share its runs.
        let mut lefts = FxHashMap::default();
        let mut rights = FxHashMap::default();
        for &[left, right] in scopes.iter().flat_map(|scope| &scope.contexts) {
            lefts.entry(left).or_insert_with(|| behind.add(&sides[left as usize], Sequel::End));
            rights.entry(right).or_insert_with(|| ahead.add(&sides[right as usize], Sequel::End));
        }

        let first_pattern = ahead.next_place();
        let mut sites = Vec::new();
        for (scope, rule) in scopes.iter().zip(0..) {
            let mut patterns = FxHashMap::default();
            for [left, right] in &scope.contexts {
                let (Some(left), Some(right)) = (lefts[left], rights[right]) else { continue };
                let add = || ahead.add(&scope.pattern, Sequel::Start(right));
                if let Some(pattern) = *patterns.entry(right).or_insert_with(add) {
                    sites.push(Site { rule, left, pattern, right });
                }
            }
        }
        let starts: Vec<Place> = sites.iter().map(|site| site.left).collect();
        let is_left_start = starts.iter().copied().collect();
        let left_starts = behind.set(starts);
        Self { behind, ahead, sites, left_starts, is_left_start, first_pattern, matches }
    }

    /// Returns the left contexts in progress after a symbol: those of `left` that go on, and those
    /// that the symbol begins.
    pub fn remember(&mut self, left: RunSet, symbol: Symbol) -> RunSet {
        let older = self.behind.after(left, symbol);
        let begun = self.behind.after(self.left_starts, symbol);
        let all = self.behind.union(older, begun);
        // States that differ only by a context that is back at its start should be one.
        self.behind.select(all, |place| !self.is_left_start.contains(&place))
    }

    /// Returns the sites whose left context holds, given those in progress.
    pub fn applicable(&self, left: RunSet) -> Vec<Site> {
        let runs = &self.behind;
        let complete = runs.places(left).iter().filter(|&&place| runs.is_end(place));
        let complete: Vec<Place> = complete.map(|&place| runs.acceptor(place)).collect();
        let holds = |site: &Site| {
            runs.is_end(site.left) || complete.binary_search(&runs.acceptor(site.left)).is_ok()
        };
        self.sites.iter().copied().filter(holds).collect()
    }

    /// Returns the right contexts of some sites.
    pub fn right_contexts(&mut self, sites: &[Site]) -> RunSet {
        self.ahead.set(sites.iter().map(|site| site.right).collect())
    }

    /// Returns the runs that look for a match of one of some sites from here.
    fn matching(&mut self, sites: &[Site], may_be_empty: bool) -> RunSet {
        let mut places: Vec<Place> = sites.iter().map(|site| site.pattern).collect();
        if may_be_empty {
            places.extend(sites.iter().filter_map(|site| self.ahead.started_by(site.pattern)));
        }
        self.ahead.set(places)
    }

    /// Promises that none of some sites matches here, unless one surely does.
    pub fn bar(
        &mut self,
        given: &Promises,
        sites: &[Site],
        may_be_empty: bool,
    ) -> Option<Promises> {
        let runs = self.matching(sites, may_be_empty);
        self.with_barred(given.clone(), runs)
    }

    /// Promises that none of some runs completes, unless no text could then keep all promises.
    fn with_barred(&mut self, mut promises: Promises, runs: RunSet) -> Option<Promises> {
        promises.demands.barred = self.ahead.union(promises.demands.barred, runs);
        Some(Promises { demands: self.ahead.simplified(promises.demands)?, ..promises })
    }

    /// Starts a match, with which those of some sites compete.
    pub fn start_match(
        &mut self,
        given: &Promises,
        sites: &[Site],
        may_be_empty: bool,
    ) -> Promises {
        debug_assert!(given.rivals == Runs::NONE, "rivals run only beside a replacement");
        let rivals = match self.matches {
            Matches::Any => Runs::NONE,
            Matches::Longest | Matches::Shortest => self.matching(sites, may_be_empty),
        };
        Promises { rivals, ..given.clone() }
    }

    /// Ends a match. One of some right contexts is then owed, and longer matches may be barred.
    pub fn end_match(&mut self, given: &Promises, contexts: RunSet) -> Option<Promises> {
        let mut promises = Promises { rivals: Runs::NONE, ..given.clone() };
        if !self.ahead.is_complete(contexts) {
            promises.demands.owed.push(contexts);
        }
        let is_longest = self.matches == Matches::Longest;
        let longer =
            self.ahead.select(given.rivals, |place| is_longest && place >= self.first_pattern);
        self.with_barred(promises, longer)
    }

    /// Returns the promises that are left after an input symbol, unless it breaks one.
    pub fn read(&mut self, promises: &Promises, symbol: Symbol) -> Option<Promises> {
        let mut owed = Vec::new();
        for &contexts in &promises.demands.owed {
            let next = self.ahead.after(contexts, symbol);
            if next == Runs::NONE {
                return None;
            }
            if !self.ahead.is_complete(next) {
                owed.push(next);
            }
        }
        let mut barred = promises.demands.barred;
        if self.matches == Matches::Shortest {
            // The match goes on, so none may end here.
            let shorter = self.ahead.select(promises.rivals, |place| place < self.first_pattern);
            if self.ahead.is_complete(shorter) {
                return None;
            }
            barred = self.ahead.union(barred, shorter);
        }
        barred = self.ahead.after(barred, symbol);
        let demands = self.ahead.simplified(Demands { owed, barred })?;
        let going_on = self.ahead.select(promises.rivals, |place| place >= self.first_pattern);
        Some(Promises { demands, rivals: self.ahead.after(going_on, symbol) })
    }

    /// Whether all promises are kept if the input ends here, with the boundary `end`.
    pub fn can_end(&mut self, promises: &Promises, end: Symbol) -> bool {
        self.read(promises, end).is_some_and(|left_over| left_over.demands.owed.is_empty())
    }
}
