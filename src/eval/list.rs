//! Lists of values.

use std::ops::Deref;
use std::sync::Arc;

use super::Value;

/// The elements of a list, which it derefs to. Cloning one copies no element.
#[derive(Clone)]
pub struct List(Arc<[Value]>);

impl Deref for List {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.0
    }
}

impl<T> From<T> for List
where
    Arc<[Value]>: From<T>,
{
    fn from(elements: T) -> Self {
        Self(elements.into())
    }
}

impl FromIterator<Value> for List {
    fn from_iter<I: IntoIterator<Item = Value>>(elements: I) -> Self {
        Self(elements.into_iter().collect())
    }
}

impl List {
    /// Moves out the lists inside this one, unless it has another owner.
    fn take_inner_lists(&mut self, taken: &mut Vec<Value>) {
        let Some(elements) = Arc::get_mut(&mut self.0) else { return };
        for element in elements {
            if matches!(element, Value::List(_)) {
                taken.push(std::mem::replace(element, Value::Bool(false)));
            }
        }
    }
}

/// Lists can be nested more deeply than the stack could follow.
impl Drop for List {
    fn drop(&mut self) {
        let mut pending = Vec::new();
        self.take_inner_lists(&mut pending);
        while let Some(Value::List(mut list)) = pending.pop() {
            list.take_inner_lists(&mut pending);
        }
    }
}
