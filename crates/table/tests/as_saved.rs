//! The same table, saved in many ways, reads the same and is written back the same.

use oslab_table::{Layout, Separator, Table};
use proptest::prelude::*;

fn parse(saved: impl AsRef<[u8]>) -> anyhow::Result<Table> {
    Table::parse("t.csv", saved.as_ref(), &["name", "burst", "burst time"])
}

fn bursts(saved: impl AsRef<[u8]>) -> anyhow::Result<Vec<(String, Option<f64>)>> {
    let table = parse(saved)?;
    let name = table.layout().require(&["name"])?;
    let burst = table.layout().require(&["burst", "burst time"])?;
    table.rows().iter().map(|row| Ok((row.cell(name).into(), table.number(row, burst)?))).collect()
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

#[test]
fn every_spelling_gives_the_clean_table() {
    let clean = vec![("é a".to_owned(), Some(2.5)), ("B".to_owned(), Some(1500.0))];
    for saved in [
        "name,burst\né a,2.5\nB,1500\n",
        "\u{feff}NAME;Burst (ms)\r\né a;2,5\r\nB;1.500",
        "burst\tname\r2.5\té a\r\r1 500\tB\r",
        "```csv\nname,burst\né a,2.5\nB,1500\n```\n",
        "sep=:\nname:burst\né a:2.5\nB:1.5e3\n",
        "Name and burst of each job,,\n,,\nname,burst,\né a,\"2,5\",\n,,\nB,1500,\n",
        "Name\n\nname, burst\n# a comment, long, too\n\"é a\", \"2.5\"\nname,burst\nB, \"1,500\"",
        "| Name | Burst |\n|:--|--:|\n| é a | 2.5 |\n| B | +1500 |\n",
        "Burst by name\nName   Burst time\n----   -----\né a    2.5\n# a note\nB 1500\n",
        "name  note  burst\né a           2,5\nB     x      1500\n",
    ] {
        assert_eq!(bursts(saved).expect(saved), clean, "{saved}");
        let wide = utf16(saved.trim_start_matches('\u{feff}'), u16::to_be_bytes);
        assert_eq!(bursts(wide).expect(saved), clean, "{saved}");
    }
}

#[test]
fn errors_name_the_line_and_the_cause() {
    for (saved, message) in [
        ("", "t.csv is empty"),
        ("PK\x03\x04", "not a text table"),
        ("name,size\nA,1", "line 1: no column is named \"burst\"; the header has \"name\", \"size"),
        ("name,burst,burst\nA,1,2", "columns 2 and 3"),
        ("name,burst\r\n\r\n\"A\r\nB\",1\r\nC,x", "line 5, column \"burst\": \"x\" is not a"),
        ("name,burst\rA,1\rB,inf", "line 3"),
        ("name,burst\nA,2,5", "line 2: 3 cells under a header of 2"),
        ("name,burst\n\"A,2\nB,3\n", "line 2: a quote"),
        ("name;burst\nA;1,500", "could be 1500 or 1.5"),
        ("name burst\nA 1 2", "line 2: 3 values"),
    ] {
        let error = bursts(saved).unwrap_err().to_string();
        assert!(error.contains(message), "{saved:?} gave {error}");
    }
}

#[test]
fn a_header_in_another_language_is_found_by_its_shape() {
    let table = parse("Noten;;\n\nKennung;Voller Name;Bewertung\nT 1;Eins, A;7,5\n").unwrap();
    assert_eq!(table.layout().header().cell(2), "Bewertung");
    assert_eq!(table.decimal_mark(), Some(','));
}

#[test]
fn expected_words_inside_longer_names_do_not_split_them() {
    for separator in ["\t", ", "] {
        let header = ["Student", "ID", "SIS User ID", "SIS Login ID"];
        let saved = format!("{}\n{}\n", header.join(separator), ["1"; 4].join(separator));
        let table = Table::parse("t.csv", saved.as_bytes(), &["Student", "ID", "Login"]).unwrap();
        assert!(table.layout().header().cells().eq(header), "{saved}");
    }
}

#[test]
fn the_first_bytes_give_the_layout() {
    let head = b"A trace of lbn values\r\ntime;LBN\r\n1;77\r\n2;7";
    let layout = Layout::find("t.csv", head, &["lbn"]).unwrap();
    assert_eq!(layout.separator(), Separator::Byte(b';'));
    assert_eq!(layout.require(&["lbn"]).unwrap(), 1);
    assert!(head[layout.body_start()..].starts_with(b"1;77"));
}

#[test]
fn writing_back_changes_one_column_and_nothing_else() {
    let saved = "sep=,\r\nTitle\r\n\r\nname,burst,x\r\n\"É, a\",\"1\", y\r\nB,2,z\r\n\r\nC";
    let wanted =
        "sep=,\r\nTitle\r\n\r\nname,burst,x\r\n\"É, a\",\"7,5\", y\r\nB,2,z\r\n\r\nC,\"7,5\"";
    let encodings: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.into(),
        |text| format!("\u{feff}{text}").into(),
        |text| utf16(text, u16::to_le_bytes),
        |latin1| latin1.chars().map(|c| c as u8).collect(),
    ];
    for encode in encodings {
        let table = parse(encode(saved)).unwrap();
        let filled = table.with_column(1, |row| (row.cell(0) != "B").then(|| "7,5".into()));
        assert_eq!(filled.unwrap(), encode(wanted));
    }
}

#[test]
fn a_column_can_be_added() {
    let table = parse("name;burst\nA;1\n").unwrap();
    let filled = table.with_column(2, |row| Some(row.line().to_string())).unwrap();
    assert_eq!(filled, b"name;burst;1\nA;1;2\n");
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_survives_being_written_into_a_cell(cell in "[a-c,;\"\r\n é]{0,8}") {
        let table = parse("name,burst\nA,1\nB,2").unwrap();
        let again = parse(table.with_column(1, |_| Some(cell.clone())).unwrap()).unwrap();
        let cells: Vec<_> = again.rows().iter().map(|row| (row.cell(0), row.cell(1))).collect();
        prop_assert_eq!(cells, [("A", cell.trim()), ("B", cell.trim())]);
    }

    #[test]
    fn any_file_is_read_or_refused_by_name(saved in "(name|burst|sep=|[1,;|\t\" \r\n#é.-]){0,30}") {
        if let Err(error) = bursts(&saved) {
            prop_assert!(error.to_string().starts_with("t.csv"));
        }
    }
}

#[test]
fn a_letter_that_the_encoding_lacks_stays_in_its_cell() {
    let table = parse(b"id;note\nZo\xeb;x\n").unwrap();
    let filled = table.with_column(1, |_| Some("a \u{2192} b".into())).unwrap();
    assert_eq!(filled, b"id;note\nZo\xeb;\"a &#8594; b\"\n");
}
