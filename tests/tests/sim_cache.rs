//! `sim cache` from the outside: its counts, its refusals and its page.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use oslab_tests::browser::Browser;
use oslab_tests::{Ran, oracles, oslab, run};
use serde_json::{Value, json};
use tempfile::TempDir;

const BELADY: &str = "1 2 3 4 1 2 5 1 2 3 4 5";

fn sim(flags: &str) -> Command {
    let mut command = oslab();
    command.args(["sim", "cache"]).args(flags.split_whitespace());
    command
}

fn on_pages(pages: &str, flags: &str) -> Ran {
    run(sim(flags).args(["--pages", pages]))
}

fn misses(command: &mut Command) -> Vec<u64> {
    let rows = run(command.args(["--format", "json"])).expect_status(0).json();
    rows.as_array().unwrap().iter().map(|row| row["misses"].as_u64().unwrap()).collect()
}

#[test]
fn json_has_a_row_for_each_policy_and_size_in_the_order_given() {
    assert_eq!(
        on_pages(BELADY, "--policy OPT,fifo --frames 4,3 --format json").expect_status(0).json(),
        json!([
            {"policy": "min", "frames": 4, "accesses": 12, "misses": 6},
            {"policy": "min", "frames": 3, "accesses": 12, "misses": 7},
            {"policy": "fifo", "frames": 4, "accesses": 12, "misses": 10},
            {"policy": "fifo", "frames": 3, "accesses": 12, "misses": 9},
        ])
    );
}

#[test]
fn clock_sets_the_bit_on_insert_unless_told_not_to() {
    let clock =
        |flag: &str| misses(sim("--policy clock --frames 3,4").args(["--pages", BELADY, flag]));
    assert_eq!(clock("--clock-insert-bit=1"), [9, 10]);
    assert_eq!(clock("--clock-insert-bit=0"), [10, 8]);
}

#[test]
fn a_curve_has_every_size_and_points_out_the_anomaly() {
    let curve = |policy| misses(sim("--curve --policy").args([policy, "--pages", BELADY]));
    assert_eq!(curve("lru"), [12, 12, 10, 8, 5]);
    assert_eq!(curve("fifo,min"), [12, 12, 9, 10, 5, 12, 9, 7, 6, 5]);
    let text = on_pages(BELADY, "--curve").expect_status(0).stdout;
    let marked: Vec<_> = text.lines().filter(|line| line.contains("anomaly")).collect();
    assert!(marked.len() == 2 && marked[0].starts_with("fifo         4"), "{text}");
}

#[test]
fn the_anomaly_is_found_in_any_order_of_sizes() {
    let text = on_pages(BELADY, "--policy fifo --frames 4,5,3").expect_status(0).stdout;
    let marked: Vec<_> = text.lines().filter(|line| line.contains("anomaly")).collect();
    assert!(marked.len() == 1 && marked[0].starts_with("fifo         4"), "{text}");
}

#[test]
fn a_page_adds_no_sizes_to_what_is_printed() {
    let (folder, pages) = (TempDir::new().unwrap(), (6..40).map(|page| format!(" {page}")));
    let pages = format!("{BELADY}{}", pages.collect::<String>());
    for flags in ["--frames 7", "--curve"] {
        let with_page = format!("{flags} --html {}", folder.path().join("page.html").display());
        assert_eq!(
            on_pages(&pages, &with_page).expect_status(0).stdout,
            on_pages(&pages, flags).stdout
        );
    }
}

#[test]
fn reuse_distances_count_the_other_pages_between_two_uses() {
    let csv = on_pages("A A B A C D E B C", "--reuse --format csv").expect_status(0).stdout;
    assert_eq!(csv, "from,to,accesses\n0,0,1\n1,1,1\n2,3,1\n4,7,1\n,,5\n");
    let text = on_pages("A A B", "--reuse --frames 1 --policy lru").expect_status(0).stdout;
    assert!(
        text.contains("66.67 %\n") && text.contains("first use         2   66.67 %  #"),
        "{text}"
    );
}

#[test]
fn the_seed_reaches_random() {
    let loops = BELADY.replace(' ', "->") + " ";
    let random = |seed| {
        misses(sim("--policy random --frames 2-4 --seed").args([
            seed,
            "--pages",
            &loops.repeat(50),
        ]))
    };
    assert!(random("1") == random("1") && random("1") != random("2"));
}

#[test]
fn steps_name_the_victim_and_the_reason() {
    let flags = "--policy fifo --frames 3 --steps";
    let text = on_pages("B A C A D A B A", flags).expect_status(0).stdout;
    assert!(
        text.contains("7  B     MISS  D (in 5)  B (in 7)  C (in 3)  evicts A, which came in first")
    );
    let rows = on_pages("B A C A D A B A", &format!("{flags} --format json")).json();
    let step = &rows[0]["steps"][6];
    assert_eq!(
        (&step["t"], &step["hit"], &step["victim"]),
        (&json!(7), &json!(false), &json!("A"))
    );
}

/// A loop over 1000 pages, long enough for several batches. LRU and FIFO miss
/// every access unless it fits; MIN with one frame too few misses once in 999.
#[test]
fn a_long_trace_on_standard_input_is_shared_by_all_the_caches() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("loop");
    fs::write(&path, (0..1000).map(|page| format!("{page}\n")).collect::<String>().repeat(1200))
        .unwrap();
    let through_stdin = |flags| misses(sim(flags).arg("-").stdin(File::open(&path).unwrap()));
    assert_eq!(
        through_stdin("--policy lru,fifo,min --frames 999,1k"),
        [1_200_000, 1000, 1_200_000, 1000, 1000 + 1_199_000 / 999, 1000]
    );
    assert_eq!(through_stdin("--policy lru --frames all")[998..], [1_200_000, 1000]);
    assert_eq!(through_stdin("--policy fifo --frames 5 --limit 70"), [70]);
}

#[test]
fn bad_usage_exits_2_and_names_the_cause() {
    for (flags, cause) in [
        ("--pages A --frames 0", "at least 1 frame"),
        ("--pages A --frames -1", "not a number of frames"),
        ("--pages A", "--frames"),
        ("--frames 3", "--pages"),
        ("--pages , --frames 3", "no accesses"),
        ("--pages A --frames 3 --policy lifo", "choose from fifo"),
        ("--pages A --frames 3 --clock-insert-bit 2", "--clock-insert-bit"),
        ("--pages A --frames 1-2000", "limit of 1000"),
        ("--pages A --frames 3 --page-size 4096", "no address"),
        ("--pages ABCABD --frames 3", "as in \"A B C A B D\""),
        ("--pages A --frames 3 --reuse --format csv", "without sizes"),
        ("no-such.txt --frames 3", "cannot read no-such.txt"),
        ("/dev/zero --frames 3 --steps", "--limit"),
    ] {
        let ran = run(&mut sim(flags)).expect_status(2);
        assert!(ran.stderr.contains(cause) && ran.stdout.is_empty(), "{flags}: {ran:?}");
    }
}

#[test]
#[ignore = "needs zstd"]
fn zstd_may_have_several_frames_and_must_be_whole() {
    let folder = TempDir::new().unwrap();
    let [plain, packed] = ["t.txt", "t.txt.zst"].map(|name| folder.path().join(name));
    fs::write(&plain, format!("{BELADY}\n")).unwrap();
    let mut zstd = Command::new("zstd");
    let frame =
        zstd.args(["-c", "--long=27"]).stdin(File::open(&plain).unwrap()).output().unwrap().stdout;
    let on = |bytes: &[u8]| {
        fs::write(&packed, bytes).unwrap();
        run(sim("--policy lru --frames 5 --format csv").arg(&packed))
    };
    let skippable = [0x50, 0x2a, 0x4d, 0x18, 1, 0, 0, 0, 9];
    assert!(on(&[&skippable[..], &frame, &frame].concat()).stdout.ends_with("lru,5,24,5\n"));
    for end in [5, frame.len() / 2, frame.len() - 1] {
        assert!(on(&frame[..end]).expect_status(2).stderr.contains("cut off"));
    }
    let mut damaged = frame.clone();
    *damaged.last_mut().unwrap() ^= 1;
    assert!(on(&damaged).expect_status(2).stderr.contains("checksum"));
}

#[test]
#[ignore = "needs valgrind"]
fn valgrinds_own_trace_has_an_access_for_each_line() {
    let folder = TempDir::new().unwrap();
    let log = folder.path().join("true.log");
    let mut valgrind = Command::new("valgrind");
    valgrind
        .args(["--tool=lackey", "--trace-mem=yes"])
        .arg(format!("--log-file={}", log.display()));
    run(valgrind.arg("true")).expect_status(0);
    let text = fs::read_to_string(&log).unwrap();
    let accesses = text.lines().filter(|line| !line.starts_with("=="));
    let mut pages: Vec<_> = accesses.map(|line| &line[3..line.find(',').unwrap() - 3]).collect();
    let count = pages.len();
    pages.sort_unstable();
    pages.dedup();
    let rows = run(sim("--policy lru --frames 1m --format json").arg(&log)).expect_status(0).json();
    assert_eq!((&rows[0]["accesses"], &rows[0]["misses"]), (&json!(count), &json!(pages.len())));
}

fn page_of(pages: &str, flags: &str, folder: &Path) -> Browser {
    let page = folder.join("page.html");
    run(sim(flags).args(["--pages", pages, "--html"]).arg(&page)).expect_status(0);
    Browser::open(&page)
}

#[test]
#[ignore = "needs chromium"]
fn the_page_steps_through_the_worksheet_by_keyboard() {
    let folder = TempDir::new().unwrap();
    let mut page = page_of("B A C A D A B A", "--frames 3", folder.path());
    page.press("Tab");
    page.press("Tab");
    page.press("Enter");
    assert_eq!(page.texts("#now"), ["t = 1 of 8: page B"]);
    (0..7).for_each(|_| page.press("ArrowRight"));
    page.press("ArrowLeft");
    assert_eq!(page.texts(".card:first-child li"), ["D in 5", "B in 7", "C in 3"]);
    let reasons = page.texts(".reason");
    assert_eq!(reasons[0], "Miss. FIFO evicts A, which came in first.");
    assert!(reasons[2].starts_with("Miss. Second chance for A. CLOCK evicts C"), "{reasons:?}");
    assert_eq!(reasons[3], "Hit.");

    page.press("End");
    assert_eq!(page.texts(".count")[..2], ["6 misses, 2 hits", "5 misses, 3 hits"]);
    page.press("+");
    assert_eq!(page.texts(".count"), ["4 misses, 4 hits"; 4]);
    page.click("#plot button");
    assert_eq!(page.texts(".count"), ["8 misses, 0 hits"; 4]);
    assert_eq!(page.texts("#plot [aria-pressed=true]"), ["1"]);
    page.press("Home");
    assert_eq!(page.texts(".frames li"), [""; 4]);
}

#[test]
#[ignore = "needs chromium"]
fn the_page_keeps_names_as_text_and_fits_a_narrow_screen() {
    let folder = TempDir::new().unwrap();
    let names = ["</script><b>bold", "<!--", "&amp", &"long".repeat(40)];
    let more: Vec<String> = (0..400).map(|page| format!("p{page}")).collect();
    let pages = format!("{} {}", names.join(" "), more.join(" "));
    let mut page = page_of(&pages, "--policy all --frames 4", folder.path());
    page.resize(340, 700);
    (0..4).for_each(|_| page.press("ArrowRight"));
    assert_eq!(page.texts(".card:first-child li b"), names);
    assert!(!page.overflows());
    page.click("#plot button:last-child");
    assert_eq!(page.texts(".count"), ["404 misses"; 14]);
}

#[test]
#[ignore = "needs OSLAB_ORACLES"]
fn oracle_osteps_paging_cases_agree() {
    let cases = fs::read_to_string(oracles().join("oracle/paging.jsonl")).unwrap();
    assert!(cases.lines().count() > 10);
    for line in cases.lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let flags =
            format!("--policy {} --frames {}", case["policy"].as_str().unwrap(), case["frames"]);
        let found = misses(sim(&flags).args(["--pages", &case["trace"].to_string()]));
        assert_eq!(json!(found), json!([case["misses"]]), "{line}");
    }
}

#[test]
#[ignore = "needs OSLAB_ORACLES"]
fn oracle_libcachesims_counts_agree_in_all_three_forms() {
    let folder = oracles().join("oracle");
    let expected = fs::read(folder.join("cloudphysics-misses.json")).unwrap();
    let expected: Value = serde_json::from_slice(&expected).unwrap();
    for (ending, column) in [("txt", ""), ("csv", "--column lbn"), ("oracleGeneral.bin", "")] {
        for (name, by_frames) in expected.as_object().unwrap() {
            let policy = name.replace("-bit-0", " --clock-insert-bit 0");
            let (frames, counts): (Vec<&str>, Vec<&Value>) = by_frames
                .as_object()
                .unwrap()
                .iter()
                .map(|(frames, count)| (&frames[..], count))
                .unzip();
            let mut command =
                sim(&format!("--policy {policy} --frames {} {column}", frames.join(",")));
            let found = misses(command.arg(folder.join(format!("cloudPhysicsIO.{ending}"))));
            assert_eq!(json!(found), json!(counts), "{name} on {ending}");
        }
    }
    let curve = misses(sim("--policy lru --frames all").arg(folder.join("cloudPhysicsIO.txt")));
    assert_eq!(json!({"100": curve[99], "5000": curve[4999]}), expected["lru"]);
}

/// The misses of libcachesim 0.3.5 with its default parameters, at 100, 5,000 and 20,000 frames.
#[test]
#[ignore = "needs OSLAB_ORACLES"]
fn oracle_the_policies_from_papers_agree_with_libcachesim() {
    let trace = oracles().join("oracle/cloudPhysicsIO.oracleGeneral.bin");
    let ours = |policy| misses(sim("--frames 100,5k,20k --policy").arg(policy).arg(&trace));
    assert_eq!(ours("lfu"), [100_973, 89_798, 64_431]);
    assert_eq!(ours("2q"), [97_458, 87_879, 72_103]);
    assert_eq!(ours("s3-fifo"), [97_332, 85_689, 59_311]);
    // Its LIRS also turns a hot page cold on a hit that the paper leaves alone.
    for (ours, theirs) in ours("lirs").into_iter().zip([97_875, 85_289, 58_681]) {
        assert!(ours.abs_diff(theirs) < 20, "{ours} against {theirs}");
    }
}

#[test]
fn a_column_that_may_not_hold_pages_is_never_counted_in_silence() {
    let folder = TempDir::new().unwrap();
    let on = |table: &str| {
        fs::write(folder.path().join("t.csv"), table).unwrap();
        run(sim("--policy lru --frames 2 --format json t.csv").current_dir(folder.path()))
    };
    assert_eq!(on("id,page_id,op\n1,7,R\n2,0,W\n3,7,R\n").json()[0]["misses"], 2);
    assert_eq!(on("object,block\na,7\na,0\na,7\n").json()[0]["misses"], 2);
    let refusal = on("id,where,op\n1,7,R\n2,0,W\n3,7,R\n").expect_status(2).stderr;
    assert!(refusal.contains("number the rows") && refusal.contains("--column"), "{refusal}");
    assert!(on("address,op\n0041f7a0,R\n0041f7a4,W\n").stderr.contains("--page-size 4096"));
}
