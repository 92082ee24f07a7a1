//! The least solution of x = Ax + b, by Gaussian elimination with the semiring's star in place of
//! division.
//!
//! No subtraction is needed, and a pivot without a star shows that the series diverges. Unknowns go
//! in Markowitz's order (least fill first), so chains and hubs take linear time; what remains dense
//! takes cubic time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::schedule::System;
use crate::base::{Budget, Failure, Result, limits};
use crate::weight::Weight;

pub(super) struct Equations<W> {
    rows: Vec<FxHashMap<u32, W>>,
    /// For each unknown, the rows not yet eliminated that mention it.
    users: Vec<FxHashSet<u32>>,
    constants: Vec<W>,
}

pub(super) fn solve_system<W: Weight>(system: &System<W>) -> Result<Vec<W>> {
    let mut equations = Equations::new(vec![W::zero(); system.size]);
    for term in &system.terms {
        match term.unknowns.first() {
            Some(&unknown) => _ = equations.add(term.head as u32, unknown, &term.coefficient),
            None => equations.constants[term.head].add(&term.coefficient),
        }
    }
    equations.solve()
}

impl<W: Weight> Equations<W> {
    pub fn new(constants: Vec<W>) -> Self {
        let size = constants.len();
        Self {
            rows: vec![FxHashMap::default(); size],
            users: vec![FxHashSet::default(); size],
            constants,
        }
    }

    /// Adds to one coefficient, and tells whether it is a new one.
    pub fn add(&mut self, row: u32, unknown: u32, weight: &W) -> bool {
        let mut new = false;
        let entry = self.rows[row as usize].entry(unknown).or_insert_with(|| {
            new = self.users[unknown as usize].insert(row);
            W::zero()
        });
        entry.add(weight);
        new
    }

    fn fill(&self, unknown: usize) -> usize {
        self.rows[unknown].len() * self.users[unknown].len()
    }

    pub fn solve(mut self) -> Result<Vec<W>> {
        let size = self.constants.len();
        let mut budget = Budget::new("coefficients in solving a cycle", &limits::ELIMINATION_SIZE);
        let mut queue: BinaryHeap<_> =
            (0..size).map(|unknown| Reverse((self.fill(unknown), unknown))).collect();
        let mut eliminated = Vec::new();
        while let Some(&Reverse((fill, pivot))) = queue.peek() {
            if fill > 64 && fill * 100 > queue.len().pow(2) {
                break;
            }
            queue.pop();
            if fill < self.fill(pivot) {
                queue.push(Reverse((self.fill(pivot), pivot)));
            } else {
                budget.spend(self.eliminate(pivot)?)?;
                eliminated.push(pivot);
            }
        }
        budget.spend(queue.len().pow(2))?;
        self.solve_dense(
            &queue.into_iter().map(|Reverse((_, unknown))| unknown).collect::<Vec<_>>(),
        )?;
        for &pivot in eliminated.iter().rev() {
            let known = self.rows[pivot]
                .iter()
                .map(|(&unknown, a)| a.times(&self.constants[unknown as usize]));
            self.constants[pivot] =
                known.fold(self.constants[pivot].clone(), |sum, term| sum.plus(&term));
        }
        Ok(self.constants)
    }

    /// Substitutes an unknown's equation into all others, and returns the number of new
    /// coefficients.
    fn eliminate(&mut self, pivot: usize) -> Result<usize> {
        let mut row = std::mem::take(&mut self.rows[pivot]);
        if let Some(own) = row.remove(&(pivot as u32)) {
            let star = own.star().ok_or(Failure::Diverges)?;
            row.values_mut()
                .chain([&mut self.constants[pivot]])
                .for_each(|weight| *weight = weight.times(&star));
        }
        row.keys().for_each(|&unknown| _ = self.users[unknown as usize].remove(&(pivot as u32)));
        let mut created = 0;
        for user in std::mem::take(&mut self.users[pivot]) {
            let Some(factor) = self.rows[user as usize].remove(&(pivot as u32)) else { continue };
            let constant = factor.times(&self.constants[pivot]);
            self.constants[user as usize].add(&constant);
            created += row
                .iter()
                .filter(|&(&unknown, weight)| self.add(user, unknown, &factor.times(weight)))
                .count();
        }
        self.rows[pivot] = row;
        Ok(created)
    }

    /// Replaces the constants of the remaining unknowns by their solution.
    fn solve_dense(&mut self, unknowns: &[usize]) -> Result<()> {
        let dense_row = |&row: &usize| {
            let coefficients = unknowns
                .iter()
                .map(|&at| self.rows[row].get(&(at as u32)).cloned().unwrap_or_else(W::zero));
            coefficients.chain([self.constants[row].clone()]).collect()
        };
        let mut matrix: Vec<Vec<W>> = unknowns.iter().map(dense_row).collect();
        for pivot in 0..unknowns.len() {
            limits::proceed()?;
            let (done, below) = matrix.split_at_mut(pivot + 1);
            let star = done[pivot][pivot].star().ok_or(Failure::Diverges)?;
            let source = &mut done[pivot][pivot + 1..];
            source.iter_mut().for_each(|weight| *weight = weight.times(&star));
            for row in below.iter_mut().filter(|row| !row[pivot].is_zero()) {
                let factor = row[pivot].clone();
                row[pivot + 1..]
                    .iter_mut()
                    .zip(&*source)
                    .for_each(|(target, weight)| target.add(&factor.times(weight)));
            }
        }
        for (pivot, row) in matrix.iter().enumerate().rev() {
            let known = unknowns
                .iter()
                .zip(row)
                .skip(pivot + 1)
                .map(|(&at, weight)| weight.times(&self.constants[at]));
            self.constants[unknowns[pivot]] =
                known.fold(row[unknowns.len()].clone(), |sum, term| sum.plus(&term));
        }
        Ok(())
    }
}
