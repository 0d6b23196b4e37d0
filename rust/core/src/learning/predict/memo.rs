//! Answers already worked out. Early in a case little is known, so most cases ask the same.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use super::flat::View;
use crate::learning::cases::Sources;

/// It is emptied when it holds about this much.
const BYTES: usize = 1 << 21;
const BYTES_AN_ENTRY: usize = 160;

/// The answers by what was known, and their size.
type Held<T> = (HashMap<(Sources, Vec<u8>), Arc<T>>, usize);

pub struct Memo<T>(Mutex<Held<T>>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Memo<T> {
    fn held(&self) -> MutexGuard<'_, Held<T>> {
        self.0.lock().expect("nothing fails under the lock")
    }

    pub fn known(&self, view: &View) -> Option<Arc<T>> {
        self.held().0.get(&(view.owned, view.bins.clone())).cloned()
    }

    /// The answer kept for this view if it `serves`; otherwise a new one, of about `bytes`.
    pub fn get(
        &self,
        view: &View,
        bytes: usize,
        serves: impl Fn(&T) -> bool,
        work_out: impl FnOnce() -> T,
    ) -> Arc<T> {
        if let Some(known) = self.known(view).filter(|known| serves(known)) {
            return known;
        }
        let (answer, mut held) = (Arc::new(work_out()), self.held());
        if held.1 > BYTES {
            *held = Default::default();
        }
        held.1 += bytes + view.bins.len() + BYTES_AN_ENTRY;
        held.0
            .insert((view.owned, view.bins.clone()), Arc::clone(&answer));
        answer
    }
}
