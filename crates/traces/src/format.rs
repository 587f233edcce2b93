//! Settles how a trace is written, from its name and its first bytes.

use std::io::{BufReader, Read};

use anyhow::{Result, bail, ensure};

use crate::addresses::{self, Addresses};
use crate::column::Column;
use crate::keys::quoted;
use crate::options::{TraceFormat, TraceOptions};
use crate::parser::Parser;
use crate::shape::{self, Lines};
use crate::window::{self, Window, length_of_lines};
use crate::words::Words;
use crate::{header, oracle_general, zstd};

/// How to go on.
pub(crate) struct Reading {
    pub(crate) parser: Box<dyn Parser>,
    /// How many bytes stand before the first access.
    pub(crate) start: usize,
    /// The guesses that the user should know of.
    pub(crate) notes: Vec<String>,
}

/// Chooses the parser. It refuses text in which not every word may be an access.
pub(crate) fn reading(
    name: &str,
    head: &[u8],
    format: TraceFormat,
    options: &TraceOptions,
) -> Result<Reading> {
    let skipped = options.skip_lines.unwrap_or(0);
    let plain = |parser| Ok(Reading { parser, start: 0, notes: Vec::new() });
    match format {
        TraceFormat::OracleGeneral => plain(Box::<oracle_general::Records>::default()),
        TraceFormat::Lackey => plain(Box::new(Addresses::new(true, skipped))),
        TraceFormat::Addresses => plain(Box::new(Addresses::new(false, skipped))),
        TraceFormat::Text => text(name, head, options),
        TraceFormat::Csv => match header::find(name, head, options)? {
            Some(mut header) => {
                header.line += skipped;
                let (start, mut notes) = (header.start, Vec::from_iter(header.note.take()));
                if options.page_size.is_none() && addresses::has_addresses_and_modes(&head[start..])
                {
                    notes.push(
                        "took each address for a page; give --page-size 4096 to group them".into(),
                    );
                }
                Ok(Reading { parser: Box::new(Column::new(header)), start, notes })
            }
            None => text(name, head, options),
        },
    }
}

fn text(name: &str, head: &[u8], options: &TraceOptions) -> Result<Reading> {
    let start = if options.skip_lines.is_some() { 0 } else { shape::title_length(head) };
    let (above, body) = head.split_at(start);
    let mut notes = Vec::new();
    if start > 0 {
        notes.push(format!("took {} for a title; --skip-lines 0 makes it accesses", quoted(above)));
    }
    if options.format != Some(TraceFormat::Text) {
        match shape::of_lines(above, body) {
            Lines::List => {}
            Lines::WrappedList(width) => notes.push(format!(
                "took all {width} words of a line for accesses; if only one is, give --column"
            )),
            Lines::Records(first) => bail!(
                "{name} looks like a table, with lines such as {first}; give --column the name or the \
                 number (from 1) of the column of pages, or give --trace-format text if every word \
                 is an access"
            ),
        }
    }
    let lines = options.skip_lines.unwrap_or(above.iter().filter(|&&byte| byte == b'\n').count());
    Ok(Reading { parser: Box::new(Words::after(lines)), start, notes })
}

/// Undoes compression and text encodings, skips lines, and settles the format.
pub(crate) fn unwrap(
    name: &str,
    source: Box<dyn Read>,
    options: &TraceOptions,
) -> Result<(Window, TraceFormat)> {
    let mut window = Window::new(source)?;
    if zstd::is_compressed(window.bytes()) {
        let packed = BufReader::with_capacity(window::WINDOW_KIB * 1024, window.into_reader());
        window = Window::new(Box::new(zstd::Decompressed::new(Box::new(packed))?))?;
    }
    ensure!(
        !window.bytes().starts_with(b"\x1f\x8b\x08"),
        "it is gzipped; pipe it through zcat, and give - as the trace"
    );

    let file_name = name.rsplit('/').next().unwrap_or(name).to_lowercase();
    let ending = file_name.trim_end_matches(".zst").rsplit('.').next();
    let format = options.format.or(match ending {
        Some("csv" | "tsv") => Some(TraceFormat::Csv),
        Some("lackey") => Some(TraceFormat::Lackey),
        Some("txt") => None,
        _ if file_name.contains("oraclegeneral") => Some(TraceFormat::OracleGeneral),
        _ => oracle_general::is_plausible(window.bytes()).then_some(TraceFormat::OracleGeneral),
    });
    let format = format.or(options.column.is_some().then_some(TraceFormat::Csv));
    ensure!(
        options.column.is_none() || format == Some(TraceFormat::Csv),
        "--column is for a table, and this is none"
    );
    if format == Some(TraceFormat::OracleGeneral) {
        ensure!(options.skip_lines.is_none(), "--skip-lines is for text, and this is none");
        let starts = window.bytes().iter().take(64);
        ensure!(
            window.bytes().len() < 24
                || !starts
                    .clone()
                    .all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace()),
            "it is text, not oracleGeneral records; give --trace-format"
        );
        return Ok((window, TraceFormat::OracleGeneral));
    }

    let mut window = Window::new(Box::new(oslab_table::decode(window.into_reader())))?;
    ensure!(
        !window.bytes().contains(&0),
        "it is not text; save it as UTF-8, or give --trace-format oracle-general if it is that"
    );
    if let Some(count) = options.skip_lines {
        let length = length_of_lines(window.bytes(), count);
        ensure!(
            length < window.bytes().len() || window.is_last(),
            "--skip-lines reaches at most {} KiB",
            window::WINDOW_KIB
        );
        window.slide(length)?;
    }
    let format = match format {
        Some(TraceFormat::Csv) if options.page_size.is_none() => TraceFormat::Csv,
        // Even in a table, 00010000 beside R or W is no decimal number.
        None | Some(TraceFormat::Csv)
            if addresses::has_addresses_and_modes(window.bytes()) && options.format.is_none() =>
        {
            TraceFormat::Addresses
        }
        Some(format) => format,
        None if addresses::is_lackey(window.bytes()) => TraceFormat::Lackey,
        None => TraceFormat::Text,
    };
    Ok((window, format))
}
