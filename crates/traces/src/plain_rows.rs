//! The fast way through a table: rows with no quotes, and a decimal number in the wanted column.
//!
//! Nearly all rows of a big trace are such. Any other row is left to `column.rs`,
//! which would have read these rows the same way.

use std::ops::Range;

use oslab_sys::hint::with_newer_instructions;

use crate::keys::{Keys, trailing_digits};

/// What a plain row looks like.
#[derive(Clone, Copy)]
pub(crate) struct Columns {
    pub(crate) delimiter: u8,
    /// How many cells a row has.
    pub(crate) width: usize,
    /// Which of them is wanted, from 0.
    pub(crate) index: usize,
}

/// Takes the plain rows that `text` starts with. Returns how many bytes and how many rows they are.
pub(crate) fn take(text: &[u8], columns: Columns, keys: &mut Keys) -> (usize, u64) {
    with_newer_instructions(
        #[inline(always)]
        || take_rows(text, columns, keys),
    )
}

#[inline(always)]
fn take_rows(text: &[u8], columns: Columns, keys: &mut Keys) -> (usize, u64) {
    let mut marks = Marks { text, delimiter: columns.delimiter, scanned: 0, bits: 0 };
    let (mut start, mut rows) = (0, 0);
    while let Some((number, end)) = row(&mut marks, start, columns) {
        keys.push_number(number);
        (start, rows) = (end, rows + 1);
    }
    (start, rows)
}

/// The wanted number of the row at `start`, and where the next row starts, if the row is plain.
#[inline(always)]
fn row(marks: &mut Marks, start: usize, columns: Columns) -> Option<(u64, usize)> {
    let text = marks.text;
    // A comment or a row of totals may look like any other after its first letter.
    if matches!(text.get(start)?, b'#' | b'T' | b't' | ..=b' ') {
        return None;
    }
    let mut cell = start;
    for _ in 0..columns.index {
        marks.cell_before(&mut cell, columns.delimiter)?;
    }
    let after = columns.width - 1 - columns.index;
    let mut wanted =
        marks.cell_before(&mut cell, if after == 0 { b'\n' } else { columns.delimiter })?;
    if after > 0 {
        for _ in 1..after {
            marks.cell_before(&mut cell, columns.delimiter)?;
        }
        marks.cell_before(&mut cell, b'\n')?;
    }
    wanted.start += usize::from(text[wanted.start] == b' ');
    Some((trailing_digits(&text[..wanted.end], wanted.len())?, cell))
}

/// The places of the delimiters, line endings and quotes, found 64 bytes at a time.
struct Marks<'a> {
    text: &'a [u8],
    delimiter: u8,
    scanned: usize,
    /// A bit for each mark that is left in the last 64 bytes scanned.
    bits: u64,
}

impl Marks<'_> {
    /// The cell at `start`, if `ending` follows it. Moves `start` on to the next cell.
    #[inline(always)]
    fn cell_before(&mut self, start: &mut usize, ending: u8) -> Option<Range<usize>> {
        let cell = *start..self.next()?;
        *start = cell.end + 1;
        if self.text[cell.end] != ending {
            let is_crlf = ending == b'\n' && self.text[cell.end..].starts_with(b"\r\n");
            *start = self.next().filter(|_| is_crlf)? + 1;
        }
        // Where spaces part the cells, two in a row count as one.
        (cell.start != cell.end || self.delimiter != b' ').then_some(cell)
    }

    /// The last few bytes of the text, which make no whole block, are never scanned.
    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.bits == 0 {
            self.bits = marks_of(self.text[self.scanned..].first_chunk()?, self.delimiter);
            self.scanned += 64;
        }
        let place = self.scanned - 64 + self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        Some(place)
    }
}

/// The comparisons become vector instructions. One multiplication then gathers
/// the lowest bits of eight bytes into the product's top byte.
#[inline(always)]
fn marks_of(block: &[u8; 64], delimiter: u8) -> u64 {
    let mut flags = [0; 64];
    for (flag, &byte) in flags.iter_mut().zip(block) {
        *flag = u8::from((byte == delimiter) | (byte == b'\n') | (byte == b'\r') | (byte == b'"'));
    }
    let gather = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080);
    let flags = std::hint::black_box(&flags).as_chunks().0;
    flags.iter().fold(0, |bits, eight| bits >> 8 | gather(eight) & 0xff << 56)
}
