//! A table that forgets what a region added to it when that region ends.

use std::hash::Hash;

use rustc_hash::FxHashMap;

pub(super) struct Scoped<K, V> {
    entries: FxHashMap<K, V>,
    added: Vec<K>,
}

pub(super) struct Scope(usize);

impl<K, V> Default for Scoped<K, V> {
    fn default() -> Self {
        Scoped { entries: FxHashMap::default(), added: Vec::new() }
    }
}

impl<K: Clone + Eq + Hash, V> Scoped<K, V> {
    pub fn get(&self, key: &K) -> Option<&V> {
        self.entries.get(key)
    }

    /// An entry that is there already stays.
    pub fn insert(&mut self, key: K, value: V) {
        self.entries.entry(key).or_insert_with_key(|key| {
            self.added.push(key.clone());
            value
        });
    }

    pub fn enter(&self) -> Scope {
        Scope(self.added.len())
    }

    pub fn leave(&mut self, scope: Scope) {
        self.added.drain(scope.0..).for_each(|key| _ = self.entries.remove(&key));
    }
}
