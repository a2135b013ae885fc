//! Finds hundreds of short texts in a log at once, in any ASCII letter case.
//!
//! Vectorised searches take only a few dozen texts, and an automaton must wait for each byte's step
//! before it takes the next. Here each position is looked up by itself in a table that fits the
//! processor's first cache, and only the few that pass are compared with the texts.

const SLOT_BITS: u32 = 15;
const SLOTS_PER_BUCKET: usize = 32;

#[derive(Debug)]
pub struct LiteralSearch {
    literals: Vec<&'static str>,
    /// A position's slot comes from its first three bytes, and its bit from the fourth. The bit is
    /// set if some literal may start so.
    slots: Box<[u8; 1 << SLOT_BITS]>,
    /// For each run of slots, the literals that have one of them.
    buckets: Vec<Vec<Head>>,
}

/// A literal's first eight bytes, by which most positions are ruled out in one comparison.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Head {
    literal: usize,
    /// The bits that are the same in any letter case, and their values.
    mask: u64,
    bits: u64,
}

impl Head {
    fn of(literal: usize, bytes: &[u8]) -> Head {
        let mask = u64::from_le_bytes(padded(&[!0x20; 8][..bytes.len().min(8)]));
        let bits = u64::from_le_bytes(padded(bytes)) & mask;
        Head {
            literal,
            mask,
            bits,
        }
    }
}

/// A literal's index, and where in the text it starts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Occurrence {
    pub literal: usize,
    pub start: usize,
}

/// The slot and the bit of a position with these bytes. Neither depends on their letter case.
fn slot_and_bit(bytes: [u8; 4]) -> (usize, u8) {
    let folded = (u32::from_le_bytes(bytes) | 0x20_20_20) << 8;
    let slot = folded.wrapping_mul(0x9e37_79b1) >> (32 - SLOT_BITS);
    (slot as usize, 1 << (bytes[3] & 7))
}

/// The first bytes, with zeros for those that are missing.
fn padded<const N: usize>(bytes: &[u8]) -> [u8; N] {
    let from_fewer = || std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0));
    bytes.first_chunk().copied().unwrap_or_else(from_fewer)
}

impl LiteralSearch {
    /// Each literal must have at least two bytes.
    pub fn new(literals: impl IntoIterator<Item = &'static str>) -> LiteralSearch {
        let literals = Vec::from_iter(literals);
        let mut slots = Box::new([0; 1 << SLOT_BITS]);
        let mut buckets = vec![Vec::new(); slots.len() / SLOTS_PER_BUCKET];
        for (index, literal) in literals.iter().enumerate() {
            let [first, second, third, fourth] = padded(literal.as_bytes());
            let head = Head::of(index, literal.as_bytes());
            // Anything may follow a short literal.
            let thirds = if literal.len() > 2 {
                third..=third
            } else {
                0..=u8::MAX
            };
            for third in thirds {
                let (slot, bit) = slot_and_bit([first, second, third, fourth]);
                slots[slot] |= if literal.len() > 3 { bit } else { u8::MAX };
                let bucket = &mut buckets[slot / SLOTS_PER_BUCKET];
                if bucket.last() != Some(&head) {
                    bucket.push(head);
                }
            }
        }
        LiteralSearch {
            literals,
            slots,
            buckets,
        }
    }

    pub fn literal(&self, index: usize) -> &'static str {
        self.literals[index]
    }

    /// Passes on every occurrence, overlapping or not, in the order of their starts.
    pub fn find_each(&self, text: &str, mut found: impl FnMut(Occurrence)) {
        let text = text.as_bytes();
        let mut try_at = |start: usize, bytes: [u8; 4]| {
            let (slot, bit) = slot_and_bit(bytes);
            if self.slots[slot] & bit != 0 {
                self.compare(text, start, slot, &mut found);
            }
        };
        for (start, bytes) in text.array_windows().enumerate() {
            try_at(start, *bytes);
        }
        for start in text.len().saturating_sub(3)..text.len() {
            try_at(start, padded(&text[start..]));
        }
    }

    /// This is kept out of the loop over all positions, which it would slow down.
    #[inline(never)]
    fn compare(&self, text: &[u8], start: usize, slot: usize, found: &mut impl FnMut(Occurrence)) {
        let (rest, bucket) = (&text[start..], &self.buckets[slot / SLOTS_PER_BUCKET]);
        let bits = u64::from_le_bytes(padded(rest));
        for &Head { literal, .. } in bucket.iter().filter(|head| bits & head.mask == head.bits) {
            let wanted = self.literals[literal].as_bytes();
            if (rest.get(..wanted.len())).is_some_and(|there| there.eq_ignore_ascii_case(wanted)) {
                found(Occurrence { literal, start });
            }
        }
    }
}

#[test]
fn it_finds_what_a_comparison_at_every_position_finds() {
    let literals = ["ab", "abc", "b: a", "cab:ab", "é:", "a\0", "_a"];
    let search = LiteralSearch::new(literals);
    let letters = ['a', 'A', 'b', 'B', 'c', ':', ' ', 'é', '\0', '_', '\x7f'];
    let mut random = fastrand::Rng::with_seed(1);
    let mut seen = [false; 7];
    for _ in 0..20_000 {
        let mut text =
            String::from_iter((0..random.usize(..9)).filter_map(|_| random.choice(letters)));
        text.insert_str(
            text.floor_char_boundary(random.usize(..9)),
            &random.choice(literals).unwrap().to_uppercase(),
        );
        let (lower, mut found) = (text.to_ascii_lowercase(), Vec::new());
        search.find_each(&text, |occurrence| found.push(occurrence));
        let everywhere = (0..text.len()).flat_map(|start| {
            (0..literals.len()).map(move |literal| Occurrence { literal, start })
        });
        let is_there = |at: &Occurrence| {
            lower.as_bytes()[at.start..].starts_with(literals[at.literal].as_bytes())
        };
        assert_eq!(
            found,
            Vec::from_iter(everywhere.filter(is_there)),
            "{text:?}"
        );
        found.iter().for_each(|at| seen[at.literal] = true);
    }
    assert_eq!(seen, [true; 7]);
}
