//! Computes a matrix in [`Strips`], on all threads, and hands the strips on in order.
//!
//! Each thread takes the next strip, computes it, and then waits for its turn twice: to exchange
//! tiles with the other strips, and to give its rows to the consumer. So only one strip for each
//! thread is held, besides the tiles. The earliest unfinished strip never has to wait, which is why
//! the threads cannot block each other for good.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::matrix::Gram;
use super::strips::{Strips, Tile};
use crate::base::Failure;
use crate::base::context::Membership;

impl Gram {
    /// Computes the wanted rows in strips.
    ///
    /// Calls `encode` on any thread with the number of a strip's first row and its values, and then
    /// `consume`, strip by strip in order, with the values and what `encode` left in its buffer.
    pub fn stream<B: Default, E: From<Failure> + Send>(
        &self,
        wanted: Range<usize>,
        encode: impl Fn(usize, &[f64], &mut B) + Sync,
        consume: impl FnMut(&[f64], &B) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let strips = Strips::new(self, wanted);
        let strip_count = strips.rows.len();
        let turns = Turns {
            published: 0,
            tiles: vec![Vec::new(); strip_count],
            consumed: strips.first_wanted,
            consumer: Some(consume),
            failure: None,
        };
        let run = Run {
            strips,
            mirrored: self.mirrored,
            next_strip: AtomicUsize::new(0),
            turns: Mutex::new(turns),
            changed: Condvar::new(),
        };

        on_threads(rayon::current_num_threads().min(strip_count), &|| {
            let _guard = WakeOnPanic(&run);
            if let Err(error) = run.work(&encode) {
                run.fail(error);
            }
        });
        let turns = run.turns.into_inner().unwrap_or_else(PoisonError::into_inner);
        turns.failure.map_or(Ok(()), Err)
    }
}

/// Runs `work` on up to `count` threads, of which this is one.
///
/// They are threads of our own, since they wait for each other, which the tasks of a work-stealing
/// pool must not.
fn on_threads(count: usize, work: &(dyn Fn() + Sync)) {
    let membership = Membership::current();
    std::thread::scope(|scope| {
        let mut others = Vec::new();
        for _ in 1..count {
            let thread = std::thread::Builder::new().spawn_scoped(scope, || {
                membership.join();
                work();
            });
            // If the system refuses a thread, the others do its share.
            others.extend(thread.ok());
        }
        work();
        for thread in others {
            // Joining by hand keeps the panic's own message.
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }
    });
}

/// What the threads of one run share. `C` is the consumer, and `E` its error.
struct Run<'a, C, E> {
    /// The work to be done.
    strips: Strips<'a>,
    /// Whether strips exchange tiles.
    mirrored: bool,
    /// The first strip that no thread has taken.
    next_strip: AtomicUsize,
    /// The state that threads wait on.
    turns: Mutex<Turns<C, E>>,
    /// The signal that `turns` has changed.
    changed: Condvar,
}

/// Whose turn it is, and what is handed from one strip to the next.
struct Turns<C, E> {
    /// The number of strips that have left their tiles.
    published: usize,
    /// For each strip, the tiles that earlier strips of its band left for it, in order.
    tiles: Vec<Vec<Tile>>,
    /// The strip that the consumer is to get next.
    consumed: usize,
    /// The consumer, which is absent while it runs.
    consumer: Option<C>,
    /// The first error of any thread.
    failure: Option<E>,
}

impl<C, E: From<Failure>> Run<'_, C, E> {
    /// Takes strips until none is left, or some thread has failed.
    fn work<B: Default>(&self, encode: &impl Fn(usize, &[f64], &mut B)) -> Result<(), E>
    where
        C: FnMut(&[f64], &B) -> Result<(), E>,
    {
        let mut values = Vec::new();
        let mut buffer = B::default();
        loop {
            let strip = self.next_strip.fetch_add(1, Ordering::Relaxed);
            let Some(rows) = self.strips.rows.get(strip) else { return Ok(()) };
            self.strips.compute(strip, &mut values)?;

            if self.mirrored {
                let Some(inherited) = self.exchange_tiles(strip, &values) else { return Ok(()) };
                if strip < self.strips.first_wanted {
                    continue;
                }
                self.strips.mirror(strip, &inherited, &mut values);
            }

            encode(rows.start, &values, &mut buffer);
            let Some(mut consume) = self.take_consumer(strip) else { return Ok(()) };
            consume(&values, &buffer)?;
            self.update(|turns| {
                turns.consumed = strip + 1;
                turns.consumer = Some(consume);
            });
        }
    }

    /// Leaves a strip's tiles for the later strips, and returns those that were left for it.
    fn exchange_tiles(&self, strip: usize, values: &[f64]) -> Option<Vec<Tile>> {
        let left = self.strips.tiles(strip, values);
        let mut turns = self.wait(|turns| turns.published == strip)?;
        for (tiles, tile) in turns.tiles[self.strips.first_heir(strip)..].iter_mut().zip(left) {
            tiles.push(tile);
        }
        let inherited = std::mem::take(&mut turns.tiles[strip]);
        turns.published += 1;
        drop(turns);
        self.changed.notify_all();
        Some(inherited)
    }

    /// Waits for a strip's turn, and takes the consumer out so that it runs without the lock.
    fn take_consumer(&self, strip: usize) -> Option<C> {
        let mut turns = self.wait(|turns| turns.consumed == strip)?;
        debug_assert!(turns.consumer.is_some());
        turns.consumer.take()
    }

    /// Waits until `is_ready` holds. Returns `None` once any thread has failed.
    fn wait(&self, is_ready: impl Fn(&Turns<C, E>) -> bool) -> Option<MutexGuard<'_, Turns<C, E>>> {
        let turns = self.turns.lock().unwrap_or_else(PoisonError::into_inner);
        let turns = self
            .changed
            .wait_while(turns, |turns| turns.failure.is_none() && !is_ready(turns))
            .unwrap_or_else(PoisonError::into_inner);
        if turns.failure.is_some() { None } else { Some(turns) }
    }

    /// Changes the shared state, and wakes the threads that wait on it.
    fn update(&self, change: impl FnOnce(&mut Turns<C, E>)) {
        change(&mut self.turns.lock().unwrap_or_else(PoisonError::into_inner));
        self.changed.notify_all();
    }

    /// Ends the run with an error, unless it has one already.
    fn fail(&self, error: E) {
        self.update(|turns| {
            turns.failure.get_or_insert(error);
        });
    }
}

/// A guard that ends the other threads' waiting if this one panics, so that the panic ends the job
/// and does not hang it.
struct WakeOnPanic<'a, C, E: From<Failure>>(&'a Run<'a, C, E>);

impl<C, E: From<Failure>> Drop for WakeOnPanic<'_, C, E> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.fail(Failure::Interrupted.into());
        }
    }
}
