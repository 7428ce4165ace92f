//! Tells in a few steps that a text does not hold a word, so that a search can skip most of a large project.

const BITS: usize = 1 << 15;

/// Which runs of three bytes occur in a text, whatever their case.
pub struct Trigrams(Box<[u64; BITS / 64]>);

impl Trigrams {
    pub fn of(text: &str) -> Self {
        let mut bits = Box::new([0; BITS / 64]);
        for bit in hashes(text) {
            bits[bit / 64] |= 1 << (bit % 64);
        }
        Trigrams(bits)
    }

    pub fn may_hold(&self, needle: &str) -> bool {
        hashes(needle).all(|bit| self.0[bit / 64] & (1 << (bit % 64)) != 0)
    }
}

/// The low five bits of a letter are the same in both cases.
fn hashes(text: &str) -> impl Iterator<Item = usize> {
    let rolling = text.bytes().scan(0, |hash, byte| {
        *hash = (*hash << 5 | usize::from(byte & 31)) % BITS;
        Some(*hash)
    });
    rolling.skip(2)
}
