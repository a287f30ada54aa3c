//! A compact list of keyed rows, which costs about five bytes a row beyond their text.

/// Blocks of one size are reused exactly, whereas thousands of growing vectors would fragment
/// memory that Wasm can never give back.
const BLOCK_BYTES: usize = 4096;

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

    pub fn push(&mut self, entry: &Entry) {
        self.write_number(entry.row - self.last_row);
        self.last_row = entry.row;
        self.write_number(entry.weight);
        self.write_text(entry.key);
        self.write_text(entry.value);
    }

    /// The whole log in one piece, for [`entries`].
    pub fn into_bytes(mut self) -> Vec<u8> {
        self.full_blocks.push(self.block);
        self.full_blocks.concat()
    }

    /// Seven bits to a byte, lowest first. The top bit says that more follow.
    fn write_number(&mut self, mut number: u32) {
        loop {
            self.make_room();
            if number < 0x80 {
                return self.block.push(number as u8);
            }
            self.block.push(number as u8 | 0x80);
            number >>= 7;
        }
    }

    fn write_text(&mut self, mut text: &[u8]) {
        self.write_number(text.len() as u32);
        while !text.is_empty() {
            self.make_room();
            let (fitting, rest) = text.split_at(text.len().min(BLOCK_BYTES - self.block.len()));
            self.block.extend_from_slice(fitting);
            text = rest;
        }
    }

    fn make_room(&mut self) {
        if self.block.len() == BLOCK_BYTES {
            self.full_blocks.push(std::mem::take(&mut self.block));
        }
        if self.block.capacity() == 0 {
            self.block.reserve_exact(BLOCK_BYTES);
        }
    }
}

pub fn entries(mut bytes: &[u8]) -> impl Iterator<Item = Entry<'_>> {
    let mut row = 0;
    std::iter::from_fn(move || {
        row += read_number(&mut bytes)?;
        Some(Entry {
            row,
            weight: read_number(&mut bytes)?,
            key: read_text(&mut bytes)?,
            value: read_text(&mut bytes)?,
        })
    })
}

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

fn read_text<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = read_number(bytes)?;
    bytes.split_off(..length as usize)
}
