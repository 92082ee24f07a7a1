//! What a kernel makes of its operands as x and as y.

/// One thing for x, which is a row, and one for y, which is a column. Most kernels treat both alike,
/// and then a single one is made and held.
#[derive(Clone)]
pub struct Sides<T> {
    /// The one for x.
    pub left: T,
    /// The one for y, unless that is the same.
    right: Option<T>,
}

impl<T> Sides<T> {
    /// Takes the one for x and, if it is another, the one for y.
    pub fn new(left: T, right: Option<T>) -> Self {
        Self { left, right }
    }

    /// Takes one that serves both sides.
    pub fn same(both: T) -> Self {
        Self { left: both, right: None }
    }

    /// Tells whether one serves both sides.
    pub fn are_same(&self) -> bool {
        self.right.is_none()
    }

    /// Returns the one for y.
    #[inline]
    pub fn right(&self) -> &T {
        self.right.as_ref().unwrap_or(&self.left)
    }

    /// Lists the one or two that are held.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        std::iter::once(&self.left).chain(&self.right)
    }

    /// Lists them, to be changed.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        std::iter::once(&mut self.left).chain(&mut self.right)
    }

    /// Converts each that is held.
    pub fn map<U>(&self, mut convert: impl FnMut(&T) -> U) -> Sides<U> {
        Sides { left: convert(&self.left), right: self.right.as_ref().map(convert) }
    }

    /// Converts each that is held, unless that fails.
    pub fn try_map<U, E>(
        &self,
        mut convert: impl FnMut(&T) -> Result<U, E>,
    ) -> Result<Sides<U>, E> {
        Ok(Sides {
            left: convert(&self.left)?,
            right: self.right.as_ref().map(convert).transpose()?,
        })
    }
}
