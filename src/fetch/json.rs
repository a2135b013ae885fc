//! Reads JSON from a host, within a limit.

use std::io::{self, BufRead, BufReader, Read};

use url::Url;

use super::client::{Ask, Body, Fetcher, Validators};
use super::log;
use super::unavailable::Unavailable;
use serde::de::DeserializeOwned;

/// Parses as a stream, so that only the fields of `T` take memory.
pub(super) fn parse_json<T>(
    body: Body,
    limit: u64,
    parse: impl FnOnce(BufReader<&mut dyn Read>) -> serde_json::Result<T>,
) -> Result<T, Unavailable> {
    let too_large = || Unavailable::Lasting(format!("is larger than {} MB", limit >> 20));
    if body.length.is_some_and(|length| length > limit) {
        return Err(too_large());
    }
    let mut input = body.take(limit);
    let mut buffered = BufReader::new(&mut input as &mut dyn Read);
    if log::is_html(buffered.fill_buf()?) {
        return Err(Unavailable::Html);
    }
    parse(buffered).map_err(|error| {
        if error.is_io() {
            io::Error::from(error).into()
        } else if input.limit() == 0 {
            too_large()
        } else {
            Unavailable::Lasting(format!("is not the JSON that was expected ({error})"))
        }
    })
}

impl Fetcher {
    /// An API's answer or a page, of at most `limit` bytes.
    pub fn small(&self, url: &Url, limit: u64) -> Result<Vec<u8>, Unavailable> {
        let mut bytes = Vec::new();
        self.get(url, Ask::Whole)?
            .take(limit)
            .read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    pub(super) fn json<T: DeserializeOwned>(&self, url: &Url) -> Result<T, Unavailable> {
        api_answer(self.get(url, Ask::Json)?)
    }

    /// Asks for a list unless it is the copy with these `validators`, which are then renewed.
    pub(super) fn if_changed(
        &self,
        url: &Url,
        validators: &mut Validators,
    ) -> Result<Option<Body>, Unavailable> {
        let body = self.get(url, Ask::Changed(validators))?;
        if body.unchanged {
            return Ok(None);
        }
        validators.clone_from(&body.validators);
        Ok(Some(body))
    }
}

pub(super) fn api_answer<T: DeserializeOwned>(body: Body) -> Result<T, Unavailable> {
    parse_json(body, 16 << 20, |input| serde_json::from_reader(input))
}
