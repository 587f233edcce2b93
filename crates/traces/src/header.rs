//! Finds the column of pages in the first bytes of a table, and where its rows start.

use anyhow::{Result, bail, ensure};
use oslab_table::{Layout, Separator};

use crate::keys::{in_base, number, quoted};
use crate::options::TraceOptions;
use crate::plain_rows::Columns;
use crate::shape::{filled_lines, words};
use crate::window::{length_of_lines, lines};

/// A column with one of these names needs no `--column`. They are in order of preference.
const USUAL_NAMES: &[&str] = &[
    "page",
    "obj_id",
    "object_id",
    "key",
    "lbn",
    "lba",
    "block",
    "address",
    "object",
    "page_id",
    "block_id",
    "vpn",
    "addr",
    "id",
];

pub(crate) struct Header {
    pub(crate) columns: Columns,
    /// The wanted column's cell in the header, if the table has one.
    pub(crate) title: Option<Vec<u8>>,
    /// The offset and the line of what follows the header.
    pub(crate) start: usize,
    pub(crate) line: usize,
    pub(crate) note: Option<String>,
}

/// Without `--column`, a file that has one row or one column is `None`: it is just words.
pub(crate) fn find(file: &str, head: &[u8], options: &TraceOptions) -> Result<Option<Header>> {
    let wanted = options.column.as_deref();
    let place = wanted.and_then(|wanted| wanted.parse::<usize>().ok());
    let names = wanted.as_ref().map_or(USUAL_NAMES, std::slice::from_ref);
    let uncommented = without_leading_comments(head);
    let layout = Layout::find(file, &uncommented, if place.is_some() { &[] } else { names })?;
    let cells: Vec<&str> = layout.header().cells().collect();
    let (width, below) = (cells.len(), &head[layout.body_start()..]);
    let index = match (place, wanted) {
        (Some(place), _) => {
            ensure!(
                (1..=width).contains(&place),
                "{file} has columns 1 to {width}, so --column {place} is none of them"
            );
            place - 1
        }
        (None, Some(_)) => layout.require(names)?,
        (None, None) => match layout.column(names)? {
            Some(index) => index,
            None if cells.iter().filter(|cell| !cell.is_empty()).count() == 1 => return Ok(None),
            None if below.trim_ascii().is_empty() => return Ok(None),
            None => bail!(
                "{}: which column has the pages? Give --column a name, or a number from 1, or give \
                 --trace-format text if every cell is an access; the first row is {}",
                layout.place(layout.header()),
                quoted(cells.join(", ").as_bytes())
            ),
        },
    };

    let (first_line, mut note) = (layout.header().line(), None);
    let is_comment = head[length_of_lines(head, first_line - 1)..].starts_with(b"#");
    let has_header = match first_row(&cells, below) {
        _ if place.is_none() || is_comment => true,
        FirstRow::Header => true,
        FirstRow::Data => false,
        FirstRow::Unclear if options.skip_lines.is_some() => false,
        FirstRow::Unclear => {
            let row = quoted(cells.join(", ").as_bytes());
            note = Some(format!("took {row} for a header; --skip-lines 0 makes it an access"));
            true
        }
    };
    let line = first_line + usize::from(has_header);
    let start = if has_header { layout.body_start() } else { length_of_lines(head, line - 1) };
    let delimiter = if let Separator::Byte(byte) = layout.separator() { byte } else { b' ' };
    ensure!(
        wanted.is_some()
            || !cells[index].eq_ignore_ascii_case("id")
            || !counts_rows(below, delimiter, index),
        "{}: the column `id` seems only to number the rows; give --column the column of pages",
        layout.place(layout.header())
    );
    let title = has_header.then(|| cells[index].into());
    Ok(Some(Header { columns: Columns { delimiter, width, index }, title, start, line, note }))
}

/// Whether the first rows have numbers like 1, 2, 3 in column `index`, beside other cells.
fn counts_rows(rows: &[u8], delimiter: u8, index: usize) -> bool {
    let value = |line: &[u8]| {
        let cells = line.split(|&byte| byte == delimiter);
        number(cells.clone().nth(index).filter(|_| cells.count() > 1)?.trim_ascii())
    };
    let values: Vec<u64> = lines(rows).take(100).map_while(value).collect();
    values.len() > 2 && values.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1]))
}

enum FirstRow {
    Header,
    Data,
    /// It and the rows below are all words.
    Unclear,
}

fn first_row(cells: &[&str], below: &[u8]) -> FirstRow {
    let is_number = |word: &[u8]| {
        let is_hexadecimal = word.len() >= 8 && in_base(word, 16).is_some();
        is_hexadecimal || number(word).is_some() || str::from_utf8(word).is_ok_and(is_decimal)
    };
    let below = filled_lines(below).concat();
    let comes_again = |cell: &&str| below.contains(&cell.as_bytes());
    if cells.iter().any(|cell| is_number(cell.as_bytes())) {
        FirstRow::Data
    } else if below.iter().any(|word| is_number(word)) {
        FirstRow::Header
    } else if cells.iter().any(comes_again) {
        FirstRow::Data
    } else {
        FirstRow::Unclear
    }
}

fn is_decimal(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_digit()) && word.parse::<f64>().is_ok()
}

/// `head` with the comments above its first row turned into spaces. A comment that
/// names the columns, such as `# time, id, size`, loses only its `#` and becomes the header.
fn without_leading_comments(head: &[u8]) -> Vec<u8> {
    let is_remark = |line: &&[u8]| matches!(line.trim_ascii(), [] | [b'#', ..]);
    let comments: Vec<&[u8]> = lines(head).take_while(is_remark).collect();
    let first_row = lines(head).nth(comments.len()).unwrap_or_default();
    let shape = |line: &[u8]| {
        let count = |wanted: u8| line.iter().filter(|&&byte| byte == wanted).count();
        let separators = [count(b','), count(b';'), count(b'\t'), count(b'|')];
        (separators, if separators == [0; 4] { words(line).len() } else { 0 })
    };
    let has_number = |line: &[u8]| words(line).iter().any(|word| number(word).is_some());

    let mut text = head.to_vec();
    let mut end: usize = comments.iter().map(|line| line.len()).sum();
    let mut needs_header = has_number(first_row);
    for comment in comments.iter().rev() {
        let line = &mut text[end - comment.len()..end];
        end -= comment.len();
        line.iter_mut().take_while(|byte| b"# ".contains(byte)).for_each(|byte| *byte = b' ');
        if needs_header && !has_number(line) && shape(line) == shape(first_row) {
            needs_header = false;
        } else {
            line.iter_mut().filter(|byte| !b"\r\n".contains(byte)).for_each(|byte| *byte = b' ');
        }
    }
    text
}
