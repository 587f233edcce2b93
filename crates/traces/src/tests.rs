//! Traces as people save them give the clean accesses, or a message that names the cause.

use std::io;

use anyhow::Result;
use oslab_replacement::Accesses;
use proptest::prelude::*;

use crate::keys::{NAMED_PAGES, leading_digits, trailing_digits};
use crate::{Trace, TraceFormat, TraceOptions};

fn read_with(name: &str, saved: impl AsRef<[u8]>, options: &TraceOptions) -> Result<Trace> {
    let mut trace = Trace::new(name, Box::new(io::Cursor::new(saved.as_ref().to_vec())), options)?;
    trace.read(1 << 30, &mut Vec::new())?;
    Ok(trace)
}

/// The accesses, or else the error.
fn read(name: &str, saved: impl AsRef<[u8]>, column: Option<&str>) -> String {
    let options = TraceOptions { column: column.map(Into::into), ..TraceOptions::default() };
    match read_with(name, saved, &options) {
        Ok(trace) => trace.beginning(NAMED_PAGES).to_string(),
        Err(error) => format!("{error:#}"),
    }
}

fn records(ids: &[u64]) -> Vec<u8> {
    let record = |id: &u64| [&[0; 4][..], &id.to_le_bytes(), &[1, 0, 0, 0], &[0xff; 8]].concat();
    ids.iter().flat_map(record).collect()
}

#[test]
fn numbers_in_text() {
    for saved in [
        "7 0 1 7",
        "7\r\n0\r\n\r\n1\r\n7",
        "7\r0\r1\r7\r\x1a",
        "\u{feff}7, 0, 1, 07\n",
        "[7, 0, 1, 7.0]",
        "7 -> 0 -> 1 -> 7",
        "7->0-->1=>7",
        "7，0、1\u{a0}7",
        "# week 3\n7;0|1 # three\n7",
        "Reference string: 7 0 1 7",
        "Homework 3\nby A. Student\n\npage\n----\n7\n0\n1\n7\n",
        "id\n\"7\"\n\"0\"\n\"1\"\n\"7\"\n",
    ] {
        assert_eq!(read("t.txt", saved, None), "7 0 1 7", "{saved:?}");
    }
    let utf16: Vec<u8> = "\u{feff}7 0 1 7".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read("t", utf16, None), "7 0 1 7");
    assert_eq!(read("t", "0xAB 171 0Xab", None), "0xab 0xab 0xab");
    let huge = "18446744073709551615 9223372036854775808 99999999999999999999 A";
    assert_eq!(read("t", huge, None), huge);
}

#[test]
fn a_title_is_told_from_pages_that_are_words() {
    assert_eq!(read("t", "Popular page\nB A C A", None), "B A C A");
    assert_eq!(read("t", "My own trace\nindex\nlogo\nindex\n", None), "index logo index");
    for pages in
        ["A B\n1 2 3", "index\nlogo\nabout\nlogo", "home cart pay\nhome pay\ncart", "a A S1"]
    {
        assert_eq!(read("t", pages, None), pages.replace('\n', " "));
    }
    let keep = TraceOptions { skip_lines: Some(0), ..TraceOptions::default() };
    assert_eq!(read_with("t", "boot\n1 2 3", &keep).unwrap().accesses(), 4);
    assert!(read_with("t", "1 2 3 4 5 end", &keep).unwrap().notes()[0].contains("\"end\""));
}

#[test]
fn a_column_of_a_table() {
    for saved in [
        "time,lbn\n1,7\n2,0\n3,7\n",
        "```\ntime,lbn\n1,7\n2,0\n3,7\nTotal,14\n```\n",
        "\u{feff}LBN;Time\r\n7;1,5\r\n;\r\n0;2\r\n\r\n7;3",
        "time,lbn\n#DIV/0!,7\n#note,\n# a, b\n#2,0\n3,7\n",
        "Disk trace\n\ntime\tlbn\n1\t7\n# note\n2\t0\ntime\tlbn\n3\t7\n",
        "note, lbn\n\"a,\nb\", \"7\"\n,0\n,7,\n",
        "time   lbn\n   1     7\n   2     0\n   3     7\n",
        "lbn\n7\n0\n7",
    ] {
        assert_eq!(read("t.csv", saved, Some("lbn")), "7 0 7", "{saved:?}");
        assert_eq!(read("t.CSV", saved, None), "7 0 7", "{saved:?}");
    }
    assert_eq!(read("t", "1,7,R\n2,0,W\n3,7,R\n", Some("2")), "7 0 7");
    assert_eq!(read("t", "t,b\n1,7\n2,0\n3,7\n", Some("2")), "7 0 7");
    assert_eq!(read("t.csv", "7,0,7\n", None), "7 0 7");
    assert_eq!(read("t.csv", "7\n0\n7\n", None), "7 0 7");
}

#[test]
fn binary_and_lackey_traces_are_known_by_their_content() {
    assert_eq!(read("t", records(&[5, u64::MAX, 5]), None), format!("5 {} 5", u64::MAX));
    let lackey = "==1== Lackey\nI  0401b770,3\n S 1ffefffd20,8\n M 0401bfff,2\n";
    assert_eq!(read("t.txt", lackey, None), "0x401b 0x1ffefff 0x401b");
    assert_eq!(read("t.txt", "S 1,2", None), "S 1 2");
}

#[test]
fn records_are_refused_until_their_column_is_named() {
    for saved in [
        "1 7 7000\n2 0 8000\n3 7 9000\n",
        "1\t7\n2\t0\n3\t7\n",
        "0.5,7,512,1\n0.6,0,512,1\n0.7,7,4096,1\n",
        "R 7\nW 0\nR 7\n",
        "# time id size\n1 7 7000\n2 0 8000\n3 7 9000\n",
        "# made in 2020\n#time, id\n# by me\n1, 7\n2, 0\n3, 7\n",
        "t b c d e f g h i\n1 7 1 1 1 1 1 1 1\n2 0 1 1 1 1 1 1 1\n3 7 1 1 1 1 1 1 1\n",
    ] {
        assert!(read("t.tr", saved, None).contains("--column"), "{saved:?}");
        assert_eq!(read("t.tr", saved, Some("2")), "7 0 7", "{saved:?}");
    }
    let uneven = "1 7\n2 0 5\n3 7 5 5\n4 1\n5 2 5\n6 1 5 5\n";
    assert!(read("t", uneven, None).contains("--column"));
    let words = TraceOptions { format: Some(TraceFormat::Text), ..TraceOptions::default() };
    assert_eq!(read_with("t", "1 7\n2 0\n", &words).unwrap().accesses(), 4);
}

#[test]
fn a_comment_may_be_the_header_and_a_first_row_is_not_lost() {
    for saved in
        ["# time id size\n1 7 5\n2 0 5\n", "#id,time\n7,1\n0,2\n", "# a, b\nid,t\n7,1\n0,2"]
    {
        assert_eq!(read("t", saved, Some("id")), "7 0", "{saved:?}");
        assert_eq!(read("t.csv", saved, None), "7 0", "{saved:?}");
    }
    assert_eq!(read("t", "GET /a\nGET /b\nPUT /a\n", Some("2")), "/a /b /a");
    assert_eq!(read("t", "0041f7a0 R\n00410000 W\n", Some("1")), "0041f7a0 410000");
    let second = TraceOptions { column: Some("2".into()), ..TraceOptions::default() };
    let trace = read_with("t", "op url\nGET /b\nPUT /a\n", &second).unwrap();
    assert!(trace.accesses() == 2 && trace.notes()[0].contains("header"));
}

#[test]
fn a_list_may_be_wrapped() {
    for saved in ["7 0 1 2 0 3 0 4 2 3\n0 3 2 1 2 0 1 7 0 1", "1 2 3 4\n1 2 5 1\n2 3 4 5"] {
        assert_eq!(read("t", saved, None), saved.replace('\n', " "));
        assert!(
            read_with("t", saved, &TraceOptions::default()).unwrap().notes()[0]
                .contains("--column")
        );
    }
}

#[test]
fn the_courses_addresses_are_pages_of_4096_bytes() {
    for saved in [
        "00010000 W\n0002000c R\n00010ff8 R\n",
        "# gcc\r\nw\t0x00010000\r\nr\t0x0002000C\r\n\r\nr\t0x00010FF8",
        "00010000, W\n00020004, R\n00010008, R\n",
        " L 10000,1\n M 20004,1\n S 10008,1\n",
    ] {
        assert_eq!(read("t.trace", saved, None), "0x10 0x20 0x10", "{saved:?}");
    }
    assert!(read("t", "00010000 W\n0002000c R\n0001", None).contains("line 3"));
    assert!(read("t", "42932745 W\n42932746 R\n", None).contains("--column"));
    let lines = TraceOptions { page_size: 16.try_into().ok(), ..TraceOptions::default() };
    let short = read_with("yi.trace", " L 10,1\n M 20,1\n L 18,1\n", &lines).unwrap();
    assert_eq!(short.beginning(9).to_string(), "0x1 0x2 0x1");
}

#[test]
fn one_long_word_is_not_taken_for_one_page() {
    for (typed, advice) in [("ABCA", "A B C A"), ("7012\n", "7 0 1 2"), ("10-2-3", "10 2 3")] {
        assert!(read("t", typed, None).contains(&format!("as in {advice:?}")), "{typed}");
    }
    for (typed, page) in [("A", "A"), ("12", "12"), ("0x1000", "0x1000"), ("ABC,", "ABC")] {
        assert_eq!(read("t", typed, None), page);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn digits_read_at_once_are_the_number(digits in "[0-9]{1,19}", rest in "[ /:é,a].{0,20}") {
        let expected = (digits.parse().unwrap(), digits.len());
        prop_assert_eq!(leading_digits(format!("{digits}{rest}").as_bytes()), expected);
    }

    #[test]
    fn a_cell_read_at_once_is_a_number_or_none(before in ".{0,20}", cell in "[0-9]{0,21}[/:é]?[0-9]?") {
        let found = trailing_digits(format!("{before}{cell}").as_bytes(), cell.len());
        prop_assert_eq!(found, cell.parse().ok());
    }

    /// A quoted cell keeps a row off the fast way, and must change neither the pages nor the error.
    #[test]
    fn plain_rows_read_as_quoted_ones_do(
        rows in prop::collection::vec(prop_oneof![
            40 => "[0-9]{1,4}, ?[0-9]{1,20},[a-z0-9]{0,9}\r?\n",
            1 => "(Total|[0-9]),[0-9x ]{0,3}(,[0-9]?){0,2}[\r\n]{1,3}",
        ], 1..60),
    ) {
        let quote = |row: &String| format!("\"{}", row.replacen(',', "\",", 1));
        let read = |rows: String| read("t.csv", format!("a,b,c\n{rows}"), Some("b"));
        prop_assert_eq!(read(rows.concat()), read(rows.iter().map(quote).collect()));
    }
}

#[test]
fn each_fault_is_named_with_its_place() {
    let csv = |saved| read("t.csv", saved, Some("b"));
    for (error, expected) in [
        (csv("a,b\n1,2\n\n3"), "t.csv, line 4: the row is cut off"),
        (csv("b,c\n1,2\n3"), "line 3: the row is cut off"),
        (csv("a,b\r\n1,2\r\n3,\r\n"), "line 3: cell 2 is empty"),
        (csv("a,b\n1,5,2\n"), "line 2: the row has 3 cells"),
        (csv("a,b\n1,\"2\n3,4\n"), "line 2: a quote is never closed"),
        (csv("a,b\n1,1.09951E+12\n"), "rounded"),
        (csv("a,c\n1,2\n"), "no column is named \"b\""),
        (csv("a,b\n"), "no accesses"),
        (read("t.csv", "a,b\n1,2\n", None), "which column"),
        (read("t", "time,lbn\n1,2\n3,4\n", None), "looks like a table"),
        (read("t", &records(&[1, 2])[..30], None), "record 2: it is cut off after 6"),
        (read("t", "I  0401b770,3\nI  0401b773,3\nI  04", None), "line 3"),
        (read("t", "x".repeat(200_000), None), "limit of 128 KiB"),
        (read("t", " \n# nothing\n", None), "no accesses"),
        (read("t.txt", b"\x7fELF\0\0", None), "not text"),
    ] {
        assert!(error.contains(expected), "{error:?} lacks {expected:?}");
    }
}

#[test]
fn nothing_is_lost_where_one_window_meets_the_next() {
    let ids: Vec<u64> = (0..60_000).map(|n| n * n % 5003 * 1_000_003).collect();
    let each = |line: fn(&u64) -> String| ids.iter().map(line).collect::<String>().into_bytes();
    let expected = Accesses::from_words(&ids).pages;
    for (name, saved) in [
        ("t.txt", each(|id| format!("{id} "))),
        ("t.txt", each(|id| format!("k{id} # a b\r\n"))),
        ("t.csv", [b"n,id\n".to_vec(), each(|id| format!("\"a\nb\",{id}\r\n"))].concat()),
        ("t.csv", [b"n,id,s\n".to_vec(), each(|id| format!("1,{id},\r\n"))].concat()),
        ("t.lackey", each(|id| format!(" L {id:08x},4\n"))),
        ("t.oracleGeneral.bin", records(&ids)),
    ] {
        let mut trace =
            Trace::new(name, Box::new(io::Cursor::new(saved)), &TraceOptions::default()).unwrap();
        let mut pages = Vec::new();
        trace.read(1 << 30, &mut pages).unwrap();
        assert!(pages == expected, "{name}");
    }
}
