//! Both tools, from a file's bytes to the report.

use std::collections::{BTreeMap, BTreeSet};

use tempfile::TempDir;

use super::*;

const ELEMENTS: &str = include_str!("../samples/elements.csv");

fn save(folder: &TempDir, name: &str, bytes: impl AsRef<[u8]>) -> ReadFile {
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    ReadFile::new(path)
}

fn key(names: &[&str]) -> Option<Key> {
    Some(Key::Several(names.iter().map(|&name| name.into()).collect()))
}

/// The report, or the error's message.
fn run(tool: impl FnOnce(&TempDir) -> Result<String>) -> String {
    tool(&TempDir::new().unwrap()).unwrap_or_else(|error| format!("error: {error:#}"))
}

fn audited(bytes: impl AsRef<[u8]>, names: &[&str]) -> String {
    run(|folder| audit(save(folder, "a.csv", bytes), key(names), None, None, None))
}

fn compared(left: &str, right: &str, names: &[&str]) -> String {
    run(|folder| {
        let (left, right) = (save(folder, "a.csv", left), save(folder, "b.csv", right));
        compare(left, right, key(names), None, None, None, None)
    })
}

#[track_caller]
fn assert_has(report: &str, expected: &str) {
    assert!(report.contains(expected), "expected {expected:?} in:\n{report}");
}

#[test]
fn the_sample_has_its_three_planted_faults() {
    let expected = r#""a.csv": 20 data rows, 5 columns, delimiter ',', header in row 1
Key: "symbol", with 18 distinct values

Duplicate keys: 1
  "N": rows 8, 12
Blank keys: 1
  row 15: "14", "", "Silicon", "28.085", "metalloid"
Ragged rows: 1
  row 18: 4 cells, not 5
"#;
    assert_eq!(audited(ELEMENTS, &["symbol"]), expected);
}

#[test]
fn files_are_read_as_spreadsheets_save_them() {
    let plain = "id,unit price\n1,2\n3,4\n1,5\n";
    let utf16 = format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        format!("\u{feff}{plain}"),
        plain.replace('\n', "\r\n"),
        plain.replace('\n', "\r"),
        plain.replace(',', "\t"),
        plain.replace(',', "|"),
        plain.replace('\n', ",,\n"),
        plain.replace("id", " ID "),
        plain.trim_end().to_owned(),
        format!("sep=;\r\n{}", plain.replace(',', ";")),
        "id;price\n1;2,5\n3;4,5\n1;5,5\n".to_owned(),
        "id,note\n1,\"two\n\"\"lines\"\"\"\n3,x\n 1\u{a0},y\n".to_owned(),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        for names in [&["id"][..], &[]] {
            let report = audited(&bytes, names);
            assert_has(&report, "3 data rows, 2 columns");
            assert_has(&report, "\"1\": rows 2, 4\nBlank keys: 0\nRagged rows: 0");
        }
    }
}

#[test]
fn titles_and_empty_rows_keep_their_row_numbers() {
    let text = "Stock, by id\r\n\r\nid;a;b\r\n1;x;y\r\n;;\r\n\r\n2;x;y\r\n1;x;y\r\n";
    for names in [&["id"][..], &[]] {
        let report = audited(text, names);
        assert_has(&report, "header in row 3 (1 title row skipped)");
        assert_has(&report, "\"1\": rows 4, 8\nBlank keys: 0");
    }
}

#[test]
fn padding_does_not_hide_a_ragged_row() {
    let report = audited("id,a,b,\n1,x,,\n2,x,\n3,x,y,z\n4,x,y\n", &["id"]);
    assert_has(&report, "Ragged rows: 2\n  row 3: 2 cells, not 3\n  row 4: 4 cells, not 3");
}

#[test]
fn a_key_of_several_columns_keeps_its_parts_apart() {
    let report = audited("a,b\nx,yz\nxy,z\nx,\nx,yz\n", &["a", "b"]);
    assert_has(&report, "Duplicate keys: 1\n  \"x\" + \"yz\": rows 2, 5");
    assert_has(&report, "Partly blank keys: 1\n  row 4");
}

#[test]
fn an_unclear_file_is_refused_with_the_cause() {
    let cases: [(&[u8], &[&str], &str); 9] = [
        (b"", &[], "the file is empty"),
        (b"id,a\n1,\"x\n2,y\n", &[], "row 2 opens a quote"),
        (b"id,a\n1,\"x\n2,\"y\"\n3,z\n", &[], "row 2 opens a quote"),
        (b"id,a\n1,caf\xe9\n", &[], "row 2 is not UTF-8. Set `encoding`"),
        (b"i\0d\0\n\0", &[], "utf-16le"),
        (b"id,ID\n1,2\n", &["id"], "columns A, B are each named \"id\""),
        (b"id,a\n1,2\n", &["code"], "no column is named \"code\""),
        (b"a,b;c\n1,2;3\n", &[], "Set `delimiter`"),
        (b"Date,today\nid,a,b\n1,2,3\n", &[], "Set `key` or `header_row`"),
    ];
    for (bytes, names, cause) in cases {
        let message = audited(bytes, names);
        assert_has(&message, "error: \"a.csv\": ");
        assert_has(&message, cause);
    }
}

#[test]
fn arguments_settle_an_unclear_file() {
    let report = run(|folder| {
        let file = save(folder, "a.csv", b"x;y\na,b;c\n\xe9,1;2\n\xe9,1;3\n");
        audit(file, None, Some("windows-1252".into()), Some(';'), Some(2))
    });
    assert_has(&report, "\"é,1\": rows 3, 4");
}

#[test]
fn a_report_is_bounded_and_escaped() {
    let cell = format!("a\nRagged rows: 9{}", "x".repeat(5000));
    let rows: String = (0..900).map(|row| format!("\"{cell}{}\",1\n", row % 30)).collect();
    let report = audited(format!("id,a\n{rows}"), &["id"]);
    assert_has(&report, "Duplicate keys: 30\n  \"a\\nRagged rows: 9xx");
    assert_has(&report, "rows 2, 32, 62, 92, 122 and 25 more\n");
    assert!(report.len() < 1500, "{report}");
}

#[test]
fn tables_are_compared_by_key_and_column_name() {
    let left = "id,Unit Price,name,old\n1,5,a,\n2,6,b,\n3,7,c,\n5,1,e,\n5,2,e,\n,0,z,\n";
    let right = "name;unit_price;ID\nd;8;4\nb;9;2\na;5;1\ne;1;5\n";
    let expected = r#"Left: "a.csv": 6 data rows, 4 columns, delimiter ',', header in row 1
  columns only here: "old"
Right: "b.csv": 4 data rows, 3 columns, delimiter ';', header in row 1
Key: "id"

Added: 1
  row 2: "4"
Removed: 1
  row 4: "3"
Changed: 1
  "2" (left row 3; right row 3): "Unit Price" "6" -> "9"
Changes by column: "Unit Price" 1
Unchanged: 1
Keys not compared, as they are duplicated: 1
  "5" (left rows 5, 6; right row 5)
Left rows not compared, as the key is blank: 1
  row 7: "", "0", "z"
"#;
    assert_eq!(compared(left, right, &[]), expected);
    assert_has(&compared("id,a,a\n", "id,a\n", &[]), "columns B, C are each named");
}

#[test]
fn a_change_deep_in_a_long_cell_is_visible() {
    let table = |end| format!("id,note\n1,{} {end}\n", "é".repeat(200));
    let report = compared(&table("cat"), &table("dog"), &[]);
    assert_has(&report, "é cat\" -> ...\"é");
}

/// A random table, and the values that it holds under each key.
fn random_table(random: &mut fastrand::Rng, keys: u32) -> (String, BTreeMap<u32, Vec<u8>>) {
    let mut text = "id,value\n".to_owned();
    let mut model = BTreeMap::<_, Vec<_>>::new();
    for _ in 0..random.usize(..3000) {
        let (key, value) = (random.u32(..keys), random.u8(..3));
        text += &format!("{key},{value}{}", ["\n", "\r\n", "\n\n"][random.usize(..3)]);
        model.entry(key).or_default().push(value);
    }
    (text, model)
}

#[test]
fn results_match_a_simple_model_under_any_memory_budget() {
    let mut random = fastrand::Rng::with_seed(7);
    let folder = TempDir::new().unwrap();
    let hints = Hints::new(Vec::new(), None, None, None).unwrap();
    for keys in [1, 3, 50, 1000, 3000, 100_000] {
        let (left_text, left) = random_table(&mut random, keys);
        let (right_text, right) = random_table(&mut random, keys);
        let open = |name, text| Table::open(&save(&folder, name, text), &hints).unwrap();
        let reports = |budget| {
            let (left, right) = (open("a.csv", &left_text), open("b.csv", &right_text));
            audit::report(&left, budget).unwrap() + &compare::report(left, right, budget).unwrap()
        };
        let report = reports(MEMORY_BUDGET);
        // This budget takes several passes, and condenses the buckets.
        assert_eq!(reports(256 << 10), report);

        let duplicates = left.values().filter(|values| values.len() > 1).count();
        assert_has(&report, &format!("Duplicate keys: {duplicates}\n"));
        let mut counts =
            BTreeMap::from(["Added", "Removed", "Changed", "Unchanged"].map(|kind| (kind, 0)));
        for key in left.keys().chain(right.keys()).collect::<BTreeSet<_>>() {
            let kind = match [&left, &right].map(|side| side.get(key).map(Vec::as_slice)) {
                [None, Some([_])] => "Added",
                [Some([_]), None] => "Removed",
                [Some([old]), Some([new])] if old == new => "Unchanged",
                [Some([_]), Some([_])] => "Changed",
                _ => continue,
            };
            *counts.entry(kind).or_default() += 1;
        }
        for (kind, count) in counts {
            assert_has(&report, &format!("{kind}: {count}\n"));
        }
    }
}
