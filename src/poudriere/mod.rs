//! All that is known of poudriere and of the ports tree. Nothing here reads a file or asks a host.

pub mod build_data;
pub mod index;
mod json;
pub mod links;
pub mod makefile;
pub mod mark_line;
pub mod marks;
pub mod moved;
pub mod names;
pub mod packages;

pub mod quarter;
pub mod target;
pub mod tree;
