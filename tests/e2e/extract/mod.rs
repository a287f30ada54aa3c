//! The example `extract`, on documents that are made here. Its case file has more for HTML and text.

mod documents;

use std::fs;

use serde_json::{Value, json};

use self::documents::{Text, compound, pdf_of, pptx_of};
use crate::support::{Run, Scratch, assert_has, assert_lacks, example};

const LATIN: Text = Text {
    heading: "Harvest",
    lines: &["Pick the apples first", "Then pick the pears"],
    rows: &[["Fruit", "Crates"], ["Apples", "12"], ["Pears", "7"]],
};
const CHINESE: Text = Text {
    heading: "秋收",
    lines: &["先摘苹果", "再摘梨"],
    rows: &[["水果", "箱数"], ["苹果", "12"], ["梨", "7"]],
};
const BLANK: Text = Text { heading: "", lines: &[], rows: &[] };
const SCANNED_PAGE: &str = "q 612 0 0 792 0 0 cm /Picture Do Q";

fn installed() -> Scratch {
    let (scratch, extract) = (Scratch::new(), example("extract"));
    scratch.install(extract, json!({"skills": []}));
    scratch
}

/// The result goes to `out/NAME`.
fn extract(scratch: &Scratch, name: &str, bytes: &[u8]) -> Run {
    let file = scratch.write(name, bytes);
    let run =
        scratch.call("extract", "extract", json!({"file": name, "output": format!("out/{name}")}));
    assert!(fs::read(file).unwrap() == bytes, "{name} was changed");
    run
}

fn saved(scratch: &Scratch, name: &str) -> (String, Value) {
    let read =
        |file| fs::read_to_string(scratch.workspace.join("out").join(name).join(file)).unwrap();
    (read("document.md"), serde_json::from_str(&read("extraction.json")).unwrap())
}

#[test]
fn each_format_keeps_its_headings_lists_and_tables() {
    let scratch = installed();
    for (name, text, bytes) in [
        ("a.pdf", LATIN, pdf_of(&[LATIN.pdf_page()], "")),
        ("a.docx", CHINESE, CHINESE.docx()),
        ("季度 报告.XLSX", Text { lines: &[], ..CHINESE }, CHINESE.xlsx()),
        ("a.xls", Text { lines: &[], ..CHINESE }, CHINESE.xls()),
        ("a.pptx", CHINESE, pptx_of(&[CHINESE])),
        ("a.html", CHINESE, CHINESE.html()),
    ] {
        let result = extract(&scratch, name, &bytes).succeeds().json();
        let (markdown, record) = saved(&scratch, name);
        assert_has(&markdown, &format!("# {}\n", text.heading));
        text.lines.iter().for_each(|line| assert_has(&markdown, &format!("- {line}\n")));
        assert_lacks(&markdown, "Home");
        let [left, right] = text.rows[1];
        assert_has(&markdown, &format!("| {left} | {right} |\n"));
        assert_eq!(
            (&result["preview"], &result["previewTruncated"]),
            (&json!(markdown), &json!(false))
        );
        assert_eq!(
            (&record["source"], &record["warnings"]),
            (&json!(scratch.workspace.join(name)), &json!([]))
        );
        assert!(record["engine"].is_string());
    }
}

#[test]
fn a_formula_with_no_stored_value_is_shown() {
    let sheet = Text { rows: &[["a|b", "Crates"], ["Total", "=SUM(B1:B1)"]], ..LATIN }.xlsx();
    let scratch = installed();
    extract(&scratch, "a.xlsx", &sheet).succeeds();
    assert_has(
        &saved(&scratch, "a.xlsx").0,
        "| a\\|b | Crates |\n| --- | --- |\n| Total | =SUM(B1:B1) |",
    );
}

#[test]
fn a_long_preview_is_cut_and_says_so() {
    let (scratch, text) = (installed(), "秋收\n".repeat(5000));
    let result = extract(&scratch, "long.txt", text.as_bytes()).succeeds().json();
    assert_eq!(result["previewTruncated"], true);
    assert_eq!(result["preview"].as_str().unwrap().chars().count(), 4000);
    assert_eq!(saved(&scratch, "long.txt").0, text);
}

#[test]
fn a_declared_encoding_is_honoured() {
    let scratch = installed();
    let utf16 = "\u{feff}秋收\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let in_gbk = |declaration: &str| [declaration.as_bytes(), b"<p>\xC7\xEF\xCA\xD5"].concat();
    for (name, bytes) in [
        ("a.txt", utf16),
        ("saved.html", "<meta charset=GBK><p>秋收".into()),
        ("a.html", in_gbk("<meta charset=GBK>")),
        ("b.html", in_gbk("<META HTTP-EQUIV=Content-Type CONTENT='text/html; charset=gb2312'>")),
    ] {
        extract(&scratch, name, &bytes).succeeds();
        assert_eq!(saved(&scratch, name).0, "秋收\n");
    }
    extract(&scratch, "c.html", &in_gbk("")).fails().says("not valid UTF-8");
}

#[test]
fn pages_with_no_text_are_a_warning() {
    let scratch = installed();
    let pages = [SCANNED_PAGE.into(), LATIN.pdf_page(), SCANNED_PAGE.into(), String::new()];
    let result = extract(&scratch, "mixed.pdf", &pdf_of(&pages, "")).succeeds().json();
    let (markdown, record) = saved(&scratch, "mixed.pdf");
    assert_has(&markdown, "<!-- page 2 -->");
    assert_has(&record["warnings"].to_string(), "No text on pages 1, 3-4");
    assert_eq!((&result["warnings"], &record["pages"]), (&record["warnings"], &json!(4)));

    extract(&scratch, "mixed.pptx", &pptx_of(&[LATIN, BLANK]))
        .succeeds()
        .says("No text on slide 2");
}

#[test]
fn each_fault_is_named_and_leaves_no_folder() {
    let scratch = installed();
    let key = "A".repeat(32);
    let lock = format!(
        "/ID [(a) (a)] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O ({key}) /U ({key}) >>"
    );
    let docx = LATIN.docx();
    for (name, bytes, fault) in [
        ("scan.pdf", pdf_of(&[SCANNED_PAGE.into()], ""), "as a scan"),
        ("locked.pdf", pdf_of(&[LATIN.pdf_page()], &lock), "encrypted"),
        (
            "locked.docx",
            compound(&[("EncryptionInfo", b"x"), ("EncryptedPackage", b"x")]),
            "encrypted",
        ),
        ("cut.pdf", b"%PDF-1.4\n1 0 obj".into(), "damaged"),
        ("cut.docx", docx[..docx.len() / 2].into(), "damaged"),
        ("text.xls", b"Not a workbook".into(), "damaged"),
        ("blank.docx", BLANK.docx(), "no text"),
        ("blank.pptx", pptx_of(&[BLANK, BLANK]), "no text"),
        ("blank.xlsx", Text { heading: "Sheet1", ..BLANK }.xlsx(), "no text"),
        ("long.pdf", pdf_of(&vec![String::new(); 15_001], ""), "15000 pages"),
        ("nothing.pdf", Vec::new(), "empty"),
        ("photo.png", b"\x89PNG".into(), "unsupported"),
        ("large.txt", vec![b'a'; (50 << 20) + 1], "50 MiB"),
    ] {
        extract(&scratch, name, &bytes).fails().says(name).says(fault);
        assert!(!scratch.workspace.join("out").exists(), "{name}");
    }
}

#[test]
fn fifty_mebibytes_fit_the_manifests_limits() {
    let scratch = installed();
    let text = "0123456789abcde\n".repeat((50 << 20) / 16);
    extract(&scratch, "most.txt", text.as_bytes()).succeeds();
    assert!(saved(&scratch, "most.txt").0 == text);
}
