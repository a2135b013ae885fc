//! A built-in pattern that is compiled once, and only if a log gets as far as needing it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

thread_local! {
    /// This thread's copies of the compiled patterns, by the address of their text. A copy shares
    /// the compiled program and has search caches of its own, which are freed when the thread ends.
    /// One shared regex would keep up to nine caches for good, scattered over an idle daemon's
    /// heap.
    static COPIES: RefCell<BTreeMap<*const str, Rc<Regex>>> = const { RefCell::new(BTreeMap::new()) };
}

/// An ASCII-only regex. Tests match each built-in pattern against its examples, which shows that it
/// compiles.
#[derive(Debug)]
pub(super) struct LazyRegex {
    pattern: &'static str,
    compiled: OnceLock<Option<Regex>>,
}

impl LazyRegex {
    pub fn new(pattern: &'static str) -> LazyRegex {
        LazyRegex {
            pattern,
            compiled: OnceLock::new(),
        }
    }

    /// Returns this thread's copy of the regex.
    pub fn get(&self) -> Option<Rc<Regex>> {
        let compile = || RegexBuilder::new(self.pattern).unicode(false).build().ok();
        let shared = self.compiled.get_or_init(compile).as_ref()?;
        Some(COPIES.with_borrow_mut(|copies| {
            let copy = copies.entry(self.pattern);
            Rc::clone(copy.or_insert_with(|| Rc::new(shared.clone())))
        }))
    }

    pub fn is_compiled(&self) -> bool {
        self.compiled.get().is_some()
    }

    pub fn matches(&self, text: &str) -> bool {
        self.get()
            .is_some_and(|regex| regex.is_match(text.as_bytes()))
    }
}
