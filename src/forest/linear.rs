//! The least solution of x = Ax + b, by Gaussian elimination with the semiring's star in place of
//! division.
//!
//! No subtraction is needed, and a pivot without a star shows that the series diverges. Unknowns go
//! in Markowitz's order (least fill first), so chains and hubs take linear time; what remains dense
//! takes cubic time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::iteration;
use super::system::System;
use crate::base::{Budget, Failure, Groups, Result, limits};
use crate::weight::{Real, Weight};

/// A system with so many more terms than unknowns is first tried by [`iteration`].
const ITERATED_TERMS: usize = 5_000;

/// Sparse equations x = Ax + b.
pub(super) struct Equations<W> {
    /// The coefficients of each row of A, by unknown.
    rows: Vec<FxHashMap<u32, W>>,
    /// For each unknown, the rows not yet eliminated that mention it.
    users: Vec<FxHashSet<u32>>,
    /// The vector b, which solving turns into x.
    constants: Vec<W>,
}

/// Returns the least solution of a linear system.
pub(super) fn solve<W: Weight>(system: &System<W>) -> Result<Vec<W>> {
    debug_assert!(system.is_linear());
    if let Some(solution) = iterated(system)? {
        return Ok(solution);
    }
    let mut equations = Equations::new(vec![W::zero(); system.size]);
    for term in &system.terms {
        if let Some(&unknown) = term.unknowns.first() {
            equations.add(term.head as u32, unknown, &term.coefficient);
        } else {
            equations.constants[term.head].add(&term.coefficient);
        }
    }
    equations.solve()
}

/// Solves a system by iteration if it is floating, has no signs, and could be too costly to
/// eliminate. One with hardly more terms than unknowns is mostly chains, which are quickly gone.
fn iterated<W: Weight>(system: &System<W>) -> Result<Option<Vec<W>>> {
    let is_signed = || system.terms.iter().any(|term| term.coefficient.is_negative());
    if W::SEMIRING.is_exact() || system.terms.len() < system.size + ITERATED_TERMS || is_signed() {
        return Ok(None);
    }
    let mut constants = vec![0.0; system.size];
    let mut entries = Vec::with_capacity(system.terms.len());
    for term in &system.terms {
        let weight = term.coefficient.score().exp();
        if !weight.is_normal() && !term.coefficient.is_zero() {
            return Ok(None);
        }
        match term.unknowns.first() {
            Some(&unknown) => entries.push((term.head, (unknown, weight))),
            None => constants[term.head] += weight,
        }
    }
    let rows = Groups::collect(system.size, entries.iter().copied());
    let Some(solution) = iteration::solve(&rows, &constants)? else { return Ok(None) };
    let weight = |value: f64| W::from_number(&Real::SEMIRING.convert(value.into(), W::SEMIRING)?);
    solution.into_iter().map(weight).collect::<Result<_>>().map(Some)
}

/// Returns whether even the cheapest pivot touches over a hundredth of the remaining matrix, which
/// is then solved faster as an array.
fn is_dense(least_fill: usize, remaining: usize) -> bool {
    least_fill > 64 && least_fill * 100 > remaining.pow(2)
}

impl<W: Weight> Equations<W> {
    /// Returns the equations x = b.
    pub fn new(constants: Vec<W>) -> Self {
        let size = constants.len();
        Self {
            rows: vec![FxHashMap::default(); size],
            users: vec![FxHashSet::default(); size],
            constants,
        }
    }

    /// Adds to one coefficient, and returns whether it is a new one.
    pub fn add(&mut self, row: u32, unknown: u32, weight: &W) -> bool {
        let mut is_new = false;
        let coefficient = self.rows[row as usize].entry(unknown).or_insert_with(|| {
            is_new = self.users[unknown as usize].insert(row);
            W::zero()
        });
        coefficient.add(weight);
        is_new
    }

    /// Returns the most coefficients that eliminating an unknown could create.
    fn fill(&self, unknown: usize) -> usize {
        self.rows[unknown].len() * self.users[unknown].len()
    }

    /// Returns the least solution.
    pub fn solve(mut self) -> Result<Vec<W>> {
        let size = self.constants.len();
        let mut budget = Budget::new("coefficients in solving a cycle", &limits::ELIMINATION_SIZE);
        let mut queue: BinaryHeap<_> =
            (0..size).map(|unknown| Reverse((self.fill(unknown), unknown))).collect();

        let mut eliminated = Vec::new();
        while let Some(&Reverse((fill, pivot))) = queue.peek() {
            if is_dense(fill, queue.len()) {
                break;
            }
            queue.pop();
            // An entry of the queue is brought up to date only when it comes to the top.
            if fill < self.fill(pivot) {
                queue.push(Reverse((self.fill(pivot), pivot)));
            } else {
                budget.spend(self.eliminate(pivot)?)?;
                eliminated.push(pivot);
            }
        }

        budget.spend(queue.len().pow(2))?;
        let remaining: Vec<usize> =
            queue.into_iter().map(|Reverse((_, unknown))| unknown).collect();
        debug_assert_eq!(eliminated.len() + remaining.len(), size);
        self.solve_dense(&remaining)?;

        // An eliminated row mentions only unknowns that went after it.
        for &pivot in eliminated.iter().rev() {
            let mut sum = self.constants[pivot].clone();
            for (&unknown, coefficient) in &self.rows[pivot] {
                sum = sum.plus(&coefficient.times(&self.constants[unknown as usize]));
            }
            self.constants[pivot] = sum;
        }
        Ok(self.constants)
    }

    /// Substitutes an unknown's equation into all others, and returns the number of new
    /// coefficients.
    fn eliminate(&mut self, pivot: usize) -> Result<usize> {
        let key = pivot as u32;
        let mut row = std::mem::take(&mut self.rows[pivot]);

        // The least solution of x = ax + r is x = a*r.
        if let Some(own) = row.remove(&key) {
            let star = own.star().ok_or(Failure::Diverges)?;
            for weight in row.values_mut() {
                *weight = weight.times(&star);
            }
            self.constants[pivot] = self.constants[pivot].times(&star);
        }
        for &unknown in row.keys() {
            self.users[unknown as usize].remove(&key);
        }

        let mut created = 0;
        for user in std::mem::take(&mut self.users[pivot]) {
            let Some(factor) = self.rows[user as usize].remove(&key) else { continue };
            let constant = factor.times(&self.constants[pivot]);
            self.constants[user as usize].add(&constant);
            for (&unknown, weight) in &row {
                let is_new = self.add(user, unknown, &factor.times(weight));
                created += usize::from(is_new);
            }
        }
        self.rows[pivot] = row;
        Ok(created)
    }

    /// Replaces the constants of the remaining unknowns by their solution.
    fn solve_dense(&mut self, unknowns: &[usize]) -> Result<()> {
        let mut matrix: Vec<Vec<W>> =
            unknowns.iter().map(|&row| self.dense_row(row, unknowns)).collect();

        for pivot in 0..unknowns.len() {
            limits::proceed()?;
            let (done, below) = matrix.split_at_mut(pivot + 1);
            let star = done[pivot][pivot].star().ok_or(Failure::Diverges)?;
            let source = &mut done[pivot][pivot + 1..];
            for weight in source.iter_mut() {
                *weight = weight.times(&star);
            }
            for row in below {
                if row[pivot].is_zero() {
                    continue;
                }
                let factor = row[pivot].clone();
                for (target, weight) in row[pivot + 1..].iter_mut().zip(&*source) {
                    target.add(&factor.times(weight));
                }
            }
        }

        // The matrix is now triangular, so it is solved from its last row up.
        for (pivot, row) in matrix.iter().enumerate().rev() {
            let mut sum = row[unknowns.len()].clone();
            for (&unknown, weight) in unknowns.iter().zip(row).skip(pivot + 1) {
                sum = sum.plus(&weight.times(&self.constants[unknown]));
            }
            self.constants[unknowns[pivot]] = sum;
        }
        Ok(())
    }

    /// Returns a row's coefficient for each of the unknowns, followed by its constant.
    fn dense_row(&self, row: usize, unknowns: &[usize]) -> Vec<W> {
        let mut dense = Vec::with_capacity(unknowns.len() + 1);
        for &unknown in unknowns {
            dense.push(self.rows[row].get(&(unknown as u32)).cloned().unwrap_or_else(W::zero));
        }
        dense.push(self.constants[row].clone());
        dense
    }
}
