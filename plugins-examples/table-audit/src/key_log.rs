//! A compact list of keyed rows, which costs about three bytes a row beyond their text.

/// Blocks of one size are reused exactly, whereas thousands of growing vectors would fragment
/// memory that Wasm can never give back.
const BLOCK_BYTES: usize = 4096;
/// Up to this length a loop beats Wasm's `memory.copy`, which is a call into the engine.
const SHORT_TEXT_BYTES: usize = 12;

/// Flags below a key's length, which say which of an entry's optional fields follow the key.
const HAS_WEIGHT: u32 = 1;
const HAS_VALUE: u32 = 2;
const FLAG_BITS: u32 = 2;

pub struct Entry<'a> {
    pub row: u32,
    /// How many rows this entry stands for.
    pub weight: u32,
    pub key: &'a [u8],
    pub value: &'a [u8],
}

/// Entries in the order of their rows.
#[derive(Default)]
pub struct KeyLog {
    full_blocks: Vec<Vec<u8>>,
    block: Vec<u8>,
    last_row: u32,
}

impl KeyLog {
    /// The bytes allocated.
    pub fn memory(&self) -> usize {
        self.full_blocks.len() * BLOCK_BYTES + self.block.capacity()
    }

    #[inline(always)]
    pub fn push(&mut self, entry: &Entry) {
        self.write_number(entry.row - self.last_row);
        self.last_row = entry.row;
        let flags = (u32::from(entry.weight != 1) * HAS_WEIGHT)
            | (u32::from(!entry.value.is_empty()) * HAS_VALUE);
        self.write_number((entry.key.len() as u32) << FLAG_BITS | flags);
        self.write_text(entry.key);
        if flags & HAS_WEIGHT != 0 {
            self.write_number(entry.weight);
        }
        if flags & HAS_VALUE != 0 {
            self.write_number(entry.value.len() as u32);
            self.write_text(entry.value);
        }
    }

    /// The whole log in one piece, for [`entries`].
    pub fn into_bytes(mut self) -> Vec<u8> {
        self.full_blocks.push(self.block);
        self.full_blocks.concat()
    }

    /// Seven bits to a byte, lowest first. The top bit says that more follow.
    #[inline(always)]
    fn write_number(&mut self, mut number: u32) {
        while number >= 0x80 {
            self.write_byte(number as u8 | 0x80);
            number >>= 7;
        }
        self.write_byte(number as u8);
    }

    #[inline(always)]
    fn write_text(&mut self, text: &[u8]) {
        if text.len() > SHORT_TEXT_BYTES && text.len() <= self.block.capacity() - self.block.len() {
            self.block.extend_from_slice(text);
        } else {
            text.iter().for_each(|&byte| self.write_byte(byte));
        }
    }

    #[inline(always)]
    fn write_byte(&mut self, byte: u8) {
        if self.block.len() == self.block.capacity() {
            self.start_block();
        }
        self.block.push(byte);
    }

    #[cold]
    fn start_block(&mut self) {
        let full = std::mem::replace(&mut self.block, Vec::with_capacity(BLOCK_BYTES));
        self.full_blocks.extend((!full.is_empty()).then_some(full));
    }
}

pub fn entries(mut bytes: &[u8]) -> impl Iterator<Item = Entry<'_>> {
    let mut row = 0;
    std::iter::from_fn(move || {
        row += read_number(&mut bytes)?;
        let head = read_number(&mut bytes)?;
        let key = bytes.split_off(..(head >> FLAG_BITS) as usize)?;
        let mut read_if = |flag, default| match head & flag {
            0 => Some(default),
            _ => read_number(&mut bytes),
        };
        let (weight, value_length) = (read_if(HAS_WEIGHT, 1)?, read_if(HAS_VALUE, 0)?);
        let value = bytes.split_off(..value_length as usize)?;
        Some(Entry { row, weight, key, value })
    })
}

#[inline(always)]
fn read_number(bytes: &mut &[u8]) -> Option<u32> {
    let (mut number, mut shift) = (0, 0);
    loop {
        let byte = *bytes.split_off_first()?;
        number |= u32::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
        shift += 7;
    }
}
