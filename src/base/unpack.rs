//! Reads files that may be packed, within limits, and packs what the state keeps.

use std::cell::RefCell;
use std::io::{self, Cursor, Read};
use zstd::bulk::Compressor;

/// Above any real log; bounds the time that a small packed file can take.
const UNPACKED_LIMIT: u64 = 1 << 30;

/// What `xz -9` needs, with room to spare.
const XZ_MEMORY_LIMIT: u64 = 128 << 20;

/// Takes the first `length` bytes, and gives them back with a reader that still has them.
pub fn peek<R: Read>(mut input: R, length: u64) -> io::Result<(Vec<u8>, impl Read + use<R>)> {
    let mut start = Vec::new();
    input.by_ref().take(length).read_to_end(&mut start)?;
    Ok((start.clone(), Cursor::new(start).chain(input)))
}

/// The text of a file that may be packed with gzip, xz, bzip2 or zstd.
pub fn unpack<'a>(input: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let (magic, input) = peek(input, 6)?;
    let plain: Box<dyn Read> = match magic[..] {
        [0x1f, 0x8b, ..] => bounded(flate2::read::MultiGzDecoder::new(input)),
        [0xfd, b'7', b'z', b'X', b'Z', 0] => {
            let stream = liblzma::stream::Stream::new_stream_decoder(
                XZ_MEMORY_LIMIT,
                liblzma::stream::CONCATENATED,
            )?;
            bounded(liblzma::read::XzDecoder::new_stream(input, stream))
        }
        [b'B', b'Z', b'h', b'1'..=b'9', ..] => bounded(bzip2::read::MultiBzDecoder::new(input)),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => bounded(zstd::Decoder::new(input)?),
        _ => Box::new(input),
    };
    let text = encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(plain);
    // Callers tell a file's kind from one read, but the decoder's first read is short.
    Ok(Box::new(peek(text, 1024)?.1))
}

fn bounded<'a>(unpacked: impl Read + 'a) -> Box<dyn Read + 'a> {
    struct Bounded<R>(io::Take<R>);
    impl<R: Read> Read for Bounded<R> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            match self.0.limit() {
                0 => Err(io::Error::other(format!(
                    "it unpacks to more than {} MB",
                    UNPACKED_LIMIT >> 20
                ))),
                _ => self.0.read(buffer),
            }
        }
    }
    Box::new(Bounded(unpacked.take(UNPACKED_LIMIT)))
}

/// Returns whether a file starts as one does that [`unpack`] would unpack.
pub fn is_packed(start: &[u8]) -> bool {
    [&b"\x1f\x8b"[..], b"\xfd7zXZ\0", b"BZh", b"\x28\xb5\x2f\xfd"]
        .iter()
        .any(|magic| start.starts_with(magic))
}

/// Bytes compressed with zstd. Packing is slow enough to belong off the state's thread.
pub struct Packed(pub Vec<u8>);

impl Packed {
    pub fn new(bytes: &[u8]) -> io::Result<Packed> {
        thread_local! {
            /// Setting one up takes longer than packing a short log.
            static PACKER: RefCell<Compressor<'static>> = RefCell::default();
        }
        let mut packed = PACKER.with_borrow_mut(|packer| {
            packer.set_compression_level(1)?;
            packer.compress(bytes)
        })?;
        packed.shrink_to_fit();
        Ok(Packed(packed))
    }

    pub fn json(value: &impl serde::Serialize) -> io::Result<Packed> {
        Packed::new(&serde_json::to_vec(value)?)
    }

    pub fn unpack(&self) -> io::Result<Vec<u8>> {
        zstd::decode_all(&self.0[..])
    }

    pub fn unpack_json<T: serde::de::DeserializeOwned>(&self) -> io::Result<T> {
        Ok(serde_json::from_slice(&self.unpack()?)?)
    }
}
