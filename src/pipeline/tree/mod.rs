//! Follows the ports tree: its ports and their maintainers, its moves, and its git history.

pub mod advice;
pub mod changes;
pub mod expiry;
pub mod fixes;
pub mod history;
pub mod reading;
