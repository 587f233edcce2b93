//! A whole table in memory: its rows, its numbers, and the same file with one column changed.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::layout::{Layout, shortened};
use crate::number;
use crate::row::{Row, Separator, rows};
use crate::text::SavedAs;

const MAX_MIB: usize = 16;

/// The rows below a header.
#[derive(Clone, Debug)]
pub struct Table {
    layout: Layout,
    rows: Vec<Row>,
    text: String,
    saved_as: SavedAs,
    decimal_mark: Option<char>,
}

impl Table {
    /// Reads the file at `path`. `expected` lists names that its columns may have.
    pub fn read(path: &Path, expected: &[&str]) -> Result<Table> {
        let name = path.display().to_string();
        let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
        Table::parse(&name, file, expected)
    }

    /// Reads up to 16 MiB from `source`, which errors call `file`.
    pub fn parse(file: &str, source: impl Read, expected: &[&str]) -> Result<Table> {
        let mut saved = Vec::new();
        let mut source = source.take((MAX_MIB << 20) as u64 + 1);
        source.read_to_end(&mut saved).with_context(|| format!("cannot read {file}"))?;
        ensure!(source.limit() > 0, "{file} is over the limit of {MAX_MIB} MiB for a table");
        let (text, saved_as) = SavedAs::read(&saved);

        let layout = Layout::find(file, text.as_bytes(), expected)?;
        let header = layout.header();
        let rows = rows(text.as_bytes(), 0, 1, layout.separator())
            .filter(|row| row.line() > header.line() && holds_data(row, header))
            .map(|row| fit_to_header(row, &layout))
            .collect::<Result<Vec<Row>>>()?;
        let marks = || rows.iter().flat_map(Row::cells).filter_map(number::decimal_mark);
        let decimal_mark = marks().next().filter(|&first| marks().all(|mark| mark == first));
        Ok(Table { layout, rows, text, saved_as, decimal_mark })
    }

    /// The header and the separator.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The rows below the header, without empty ones, rules and comments.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The decimal mark, `.` or `,`, if the table's numbers show one and agree on it.
    pub fn decimal_mark(&self) -> Option<char> {
        self.decimal_mark
    }

    /// The number in a cell, or `None` if the cell is empty.
    pub fn number(&self, row: &Row, column: usize) -> Result<Option<f64>> {
        let cell = row.cell(column);
        if cell.is_empty() {
            return Ok(None);
        }
        let title = self.layout.header().cell(column);
        self.read_number(cell).map(Some).map_err(|cause| {
            anyhow!("{}, column {:?}: {cause}", self.layout.place(row), shortened(title))
        })
    }

    /// Reads `text` as this table writes numbers.
    ///
    /// `1,500` has two readings. The table's other numbers decide, or else its
    /// separator; where neither does, it is an error.
    pub fn read_number(&self, text: &str) -> Result<f64> {
        let (with_point, with_comma) = match (number::read(text, '.'), number::read(text, ',')) {
            (Some(with_point), Some(with_comma)) if with_point != with_comma => {
                (with_point, with_comma)
            }
            (Some(value), _) | (_, Some(value)) => return Ok(value),
            (None, None) => bail!("{:?} is not a number", shortened(text)),
        };
        match (self.decimal_mark, self.layout.separator()) {
            (Some(','), _) => Ok(with_comma),
            (Some(_), _) | (None, Separator::Byte(b',')) => Ok(with_point),
            (None, separator) if separator != Separator::Byte(b';') && text.contains('.') => {
                Ok(with_point)
            }
            _ => bail!(
                "{text:?} could be {with_point} or {with_comma}; \
                 write it without a thousands mark, or with a fourth decimal"
            ),
        }
    }

    /// The file as it was saved, byte for byte, but for the cells of `column` to
    /// which `new_cell` gives a text.
    ///
    /// The column just past the header's last is a new one; `new_cell` is asked for
    /// the header's cell too, so that it can name it.
    pub fn with_column(
        &self,
        column: usize,
        mut new_cell: impl FnMut(&Row) -> Option<String>,
    ) -> Result<Vec<u8>> {
        let Separator::Byte(separator) = self.layout.separator() else {
            bail!("{} is aligned with spaces; save it as CSV to have it filled", self.layout.file);
        };
        let header = Some(self.layout.header()).filter(|header| column >= header.cells.len());
        let (mut text, mut copied) = (String::new(), 0);
        for row in header.into_iter().chain(&self.rows) {
            let (Some(cell), Some(last)) = (new_cell(row), row.cells.last()) else { continue };
            let past_the_end = last.span.end..last.span.end;
            let old = row.cells.get(column).map_or(past_the_end, |old| old.span.clone());
            text += &self.text[copied..old.start];
            text.extend(vec![char::from(separator); (column + 1).saturating_sub(row.cells.len())]);
            let was_quoted = self.text[old.clone()].starts_with('"');
            // A letter that the file's encoding lacks is written like `&#321;`, with a semicolon.
            let may_gain_one = separator == b';' && !cell.is_ascii();
            if was_quoted || may_gain_one || cell.contains([char::from(separator), '"', '\r', '\n'])
            {
                text += &format!("\"{}\"", cell.replace('"', "\"\""));
            } else {
                text += &cell;
            }
            copied = old.end;
        }
        Ok(self.saved_as.write(&(text + &self.text[copied..])))
    }
}

fn holds_data(row: &Row, header: &Row) -> bool {
    // Files that were joined end to end repeat their header.
    !row.is_blank() && !row.is_comment() && !row.cells().eq(header.cells())
}

/// Makes sure that each cell is in the column that its author meant.
fn fit_to_header(row: Row, layout: &Layout) -> Result<Row> {
    let (width, found) = (layout.header().cells.len(), row.cells.len());
    let place = || layout.place(&row);
    if layout.separator() != Separator::Spaces {
        ensure!(!row.has_open_quote, "{}: a quote (\") opens here and never closes", place());
        ensure!(
            row.cells().skip(width).all(str::is_empty),
            "{}: {found} cells under a header of {width}; put a cell that contains the \
             separator in double quotes",
            place()
        );
        return Ok(row);
    }
    let joined = || Some(row.with_words_joined()).filter(|joined| joined.cells.len() == width);
    let words = || (found == width).then(|| row.clone());
    let has_gaps = || row.with_words_joined().cells.len() > 1;
    let aligned = || row.aligned_under(layout.header()).filter(|_| has_gaps());
    joined().or_else(aligned).or_else(words).ok_or_else(|| {
        anyhow!(
            "{}: {found} values under a header of {width}; fill every cell, or separate them \
             with commas",
            place()
        )
    })
}
