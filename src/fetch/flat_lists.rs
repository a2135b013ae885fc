//! Follows a running build by the ends of its flat lists, which only grow. A day's lines are a
//! small part of the build's JSON, which would have to be read whole each time.

use std::io::Read;

use super::build_data::file_url;
use super::{Ask, Fetcher, Unavailable};
use crate::poudriere::build_data::{BUILD_LIMIT, BuildData, FlatEnds, GROWING_LISTS, List};

impl Fetcher {
    /// Reads what the lists have gained since `known`. Returns `None` if the host has no such files
    /// or serves no ranges, or if a list has been written anew.
    pub(super) fn additions(
        &self,
        folder: &str,
        known: FlatEnds,
    ) -> Result<Option<BuildData>, Unavailable> {
        let (mut ends, mut texts) = (known, Vec::new());
        for (list, end) in GROWING_LISTS.into_iter().zip(&mut ends) {
            // The last known byte is asked for again. It is a line's end, and so shows that nothing
            // has moved.
            let ask = end.checked_sub(1).map_or(Ask::Whole, Ask::From);
            let body = match self.get(&file_url(folder, &list.flat_file())?, ask) {
                Ok(body) if body.partial == (*end > 0) => body,
                Err(Unavailable::Gone(_)) if *end == 0 && list != List::Built => continue,
                Err(why) if why.may_pass() => return Err(why),
                _ => return Ok(None),
            };
            let mut bytes = Vec::new();
            body.take(BUILD_LIMIT).read_to_end(&mut bytes)?;
            let new = if *end == 0 {
                Some(&bytes[..])
            } else {
                bytes.strip_prefix(b"\n")
            };
            let Some(new) = new.filter(|new| !new.starts_with(b"<")) else {
                return Ok(None);
            };
            // The builder may be in the middle of a line.
            let whole = &new[..memchr::memrchr(b'\n', new).map_or(0, |last| last + 1)];
            *end += whole.len() as u64;
            texts.push((list.flat_file(), whole.to_vec()));
        }
        let open = |name: &str| {
            std::io::Result::Ok(
                texts
                    .iter()
                    .find(|(own, _)| own == name)
                    .map(|(_, text)| &text[..]),
            )
        };
        let mut data = BuildData::from_flat_files(open)?.unwrap_or_default();
        data.flat_ends = Some(ends);
        Ok(Some(data))
    }
}
