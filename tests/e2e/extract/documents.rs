//! Makes small documents in each format. All have a heading, `lines` as a list, and `rows` as a table.

use std::fmt::Write as _;
use std::io::{Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

const SCHEMAS: &str = "http://schemas.openxmlformats.org";

#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub heading: &'a str,
    pub lines: &'a [&'a str],
    pub rows: &'a [[&'a str; 2]],
}

fn each<T>(items: impl IntoIterator<Item = T>, show: impl Fn(T) -> String) -> String {
    items.into_iter().map(show).collect()
}

/// Each page is its content stream, which may draw `/Picture`. `trailer` goes into the trailer's dictionary.
pub fn pdf_of(pages: &[String], trailer: &str) -> Vec<u8> {
    let kids = each(0..pages.len(), |index| format!("{} 0 R ", 5 + 2 * index));
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".into(),
        format!("<< /Type /Pages /Kids [{kids}] /Count {} /MediaBox [0 0 612 792] >>", pages.len()),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>".into(),
        "<< /Type /XObject /Subtype /Image /Width 1 /Height 1 /ColorSpace /DeviceGray /BitsPerComponent 8 /Length 1 >>\nstream\nx\nendstream".into(),
    ];
    for content in pages {
        let resources = "<< /Font << /F 3 0 R >> /XObject << /Picture 4 0 R >> >>";
        let next = objects.len() + 2;
        objects.push(format!(
            "<< /Type /Page /Parent 2 0 R /Resources {resources} /Contents {next} 0 R >>"
        ));
        objects.push(format!("<< /Length {} >>\nstream\n{content}\nendstream", content.len()));
    }
    let (mut file, mut index) = (String::from("%PDF-1.4\n"), String::from("0000000000 65535 f \n"));
    for (number, object) in (1..).zip(&objects) {
        writeln!(index, "{:010} 00000 n ", file.len()).unwrap();
        writeln!(file, "{number} 0 obj\n{object}\nendobj").unwrap();
    }
    let (size, start) = (objects.len() + 1, file.len());
    format!("{file}xref\n0 {size}\n{index}trailer\n<< /Size {size} /Root 1 0 R {trailer} >>\nstartxref\n{start}\n%%EOF\n").into()
}

/// A compound file with these streams.
pub fn compound(streams: &[(&str, &[u8])]) -> Vec<u8> {
    let mut file =
        cfb::CompoundFile::create_with_version(cfb::Version::V3, Cursor::new(Vec::new())).unwrap();
    for (name, bytes) in streams {
        file.create_stream(name).unwrap().write_all(bytes).unwrap();
    }
    file.flush().unwrap();
    file.into_inner().into_inner()
}

/// An Office package. Each part is its path, its kind, the end of its content type, and its XML.
/// The first is the main part, and refers to the others as `r1`, `r2` and so on.
fn package(parts: &[(String, &str, &str, String)]) -> Vec<u8> {
    let relate = |id: usize, (path, kind, ..): &(String, &str, &str, String)| {
        format!(
            r#"<Relationship Id="r{id}" Type="{SCHEMAS}/officeDocument/2006/relationships/{kind}" Target="/{path}"/>"#
        )
    };
    let relations = |all| {
        format!(
            r#"<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{all}</Relationships>"#
        )
    };
    let types = each(parts, |(path, _, ending, _)| {
        format!(
            r#"<Override PartName="/{path}" ContentType="application/vnd.openxmlformats-officedocument.{ending}+xml"/>"#
        )
    });
    let rels = r#"<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>"#;
    let frame = [
        (
            "[Content_Types].xml".into(),
            format!(r#"<Types xmlns="{SCHEMAS}/package/2006/content-types">{rels}{types}</Types>"#),
        ),
        ("_rels/.rels".into(), relations(relate(0, &parts[0]))),
        (
            parts[0].0.replace('/', "/_rels/") + ".rels",
            relations(each(1..parts.len(), |id| relate(id, &parts[id]))),
        ),
    ];
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, xml) in frame.into_iter().chain(parts.iter().map(|it| (it.0.clone(), it.3.clone())))
    {
        zip.start_file(path, SimpleFileOptions::default()).unwrap();
        zip.write_all(xml.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

impl Text<'_> {
    /// The content of one page. Its font has only Latin letters.
    pub fn pdf_page(&self) -> String {
        let show =
            |size, x, y: usize, text: &str| format!("BT /F {size} Tf {x} {y} Td ({text}) Tj ET\n");
        let lines = self.lines.iter().enumerate();
        let top = 660 - 16 * self.lines.len();
        let rows = each(self.rows.iter().enumerate(), |(index, [left, right])| {
            let y = top - 20 * (index + 1);
            format!(
                "72 {y} 150 20 re 222 {y} 150 20 re S\n{}{}",
                show(11, 76, y + 6, left),
                show(11, 226, y + 6, right)
            )
        });
        show(24, 72, 700, self.heading)
            + &each(lines, |(index, line)| show(11, 72, 670 - 16 * index, &format!("\\267 {line}")))
            + &rows
    }

    pub fn docx(&self) -> Vec<u8> {
        let namespace = format!(r#"xmlns:w="{SCHEMAS}/wordprocessingml/2006/main""#);
        let paragraph = |style: &str, text: &str| {
            format!("<w:p><w:pPr>{style}</w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>")
        };
        let heading = paragraph(r#"<w:pStyle w:val="Heading1"/>"#, self.heading);
        let list = each(self.lines, |line| {
            paragraph(r#"<w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr>"#, line)
        });
        let rows = each(self.rows, |row| {
            format!(
                "<w:tr>{}</w:tr>",
                each(row, |cell| format!("<w:tc>{}</w:tc>", paragraph("", cell)))
            )
        });
        let style = r#"<w:style w:type="paragraph" w:styleId="Heading1"><w:name w:val="heading 1"/><w:pPr><w:outlineLvl w:val="0"/></w:pPr></w:style>"#;
        let bullets = r#"<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:numFmt w:val="bullet"/></w:lvl></w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>"#;
        package(&[
            (
                "word/document.xml".into(),
                "officeDocument",
                "wordprocessingml.document.main",
                format!(
                    "<w:document {namespace}><w:body>{heading}{list}<w:tbl>{rows}</w:tbl></w:body></w:document>"
                ),
            ),
            (
                "word/styles.xml".into(),
                "styles",
                "wordprocessingml.styles",
                format!("<w:styles {namespace}>{style}</w:styles>"),
            ),
            (
                "word/numbering.xml".into(),
                "numbering",
                "wordprocessingml.numbering",
                format!("<w:numbering {namespace}>{bullets}</w:numbering>"),
            ),
        ])
    }

    /// The heading names the sheet, and there is no list.
    pub fn xlsx(&self) -> Vec<u8> {
        let namespaces = format!(
            r#"xmlns="{SCHEMAS}/spreadsheetml/2006/main" xmlns:r="{SCHEMAS}/officeDocument/2006/relationships""#
        );
        let rows = each((1..).zip(self.rows), |(number, row)| {
            let cells =
                each("AB".chars().zip(row), |(column, text)| match text.strip_prefix('=') {
                    Some(formula) => {
                        format!(r#"<c r="{column}{number}"><f>{formula}</f><v></v></c>"#)
                    }
                    None => format!(
                        r#"<c r="{column}{number}" t="inlineStr"><is><t>{text}</t></is></c>"#
                    ),
                });
            format!(r#"<row r="{number}">{cells}</row>"#)
        });
        let sheet = format!(r#"<sheet name="{}" sheetId="1" r:id="r1"/>"#, self.heading);
        package(&[
            (
                "xl/workbook.xml".into(),
                "officeDocument",
                "spreadsheetml.sheet.main",
                format!("<workbook {namespaces}><sheets>{sheet}</sheets></workbook>"),
            ),
            (
                "xl/worksheets/sheet1.xml".into(),
                "worksheet",
                "spreadsheetml.worksheet",
                format!("<worksheet {namespaces}><sheetData>{rows}</sheetData></worksheet>"),
            ),
        ])
    }

    /// As [`xlsx`](Self::xlsx), in BIFF8.
    pub fn xls(&self) -> Vec<u8> {
        const BEGIN: u16 = 0x809;
        const SHEET: u16 = 0x85;
        const LABEL: u16 = 0x204;
        const END: u16 = 0xA;
        let bytes =
            |words: &[u16]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
        let record = |kind, body: Vec<u8>| [bytes(&[kind, body.len() as u16]), body].concat();
        let begin = |what| record(BEGIN, bytes(&[0x600, what, 0, 0, 0, 0, 0, 0]));
        let name: Vec<_> = self.heading.encode_utf16().collect();
        let globals = |sheet_at: usize| {
            let head = bytes(&[sheet_at as u16, 0, 0, 0x100 | name.len() as u16]);
            [begin(5), record(SHEET, [head, bytes(&name)].concat()), record(END, Vec::new())]
                .concat()
        };
        let mut stream = [globals(globals(0).len()), begin(0x10)].concat();
        for (row, cells) in (0..).zip(self.rows) {
            for (column, text) in (0..).zip(cells) {
                let text: Vec<_> = text.encode_utf16().collect();
                stream.extend(record(
                    LABEL,
                    [bytes(&[row, column, 0, text.len() as u16]), vec![1], bytes(&text)].concat(),
                ));
            }
        }
        compound(&[("Workbook", &[stream, record(END, Vec::new())].concat())])
    }

    fn slide(&self, namespaces: &str) -> String {
        let paragraph =
            |style: &str, text: &str| format!("<a:p>{style}<a:r><a:t>{text}</a:t></a:r></a:p>");
        let place = |top| format!(r#"<a:off x="0" y="{top}"/><a:ext cx="900" cy="900"/>"#);
        let shape = |id: u32, role: &str, paragraphs: String| {
            let about = format!(
                r#"<p:nvSpPr><p:cNvPr id="{id}" name="Text"/><p:cNvSpPr/><p:nvPr><p:ph {role}/></p:nvPr></p:nvSpPr>"#
            );
            format!(
                "<p:sp>{about}<p:spPr><a:xfrm>{}</a:xfrm></p:spPr><p:txBody><a:bodyPr/>{paragraphs}</p:txBody></p:sp>",
                place(id * 1000)
            )
        };
        let title = shape(2, r#"type="title""#, paragraph("", self.heading));
        let list = shape(
            3,
            r#"type="body" idx="1""#,
            each(self.lines, |line| paragraph(r#"<a:pPr><a:buChar char="-"/></a:pPr>"#, line)),
        );
        let rows = each(self.rows, |row| {
            format!(
                r#"<a:tr h="1">{}</a:tr>"#,
                each(row, |cell| format!(
                    "<a:tc><a:txBody>{}</a:txBody></a:tc>",
                    paragraph("", cell)
                ))
            )
        });
        let about = r#"<p:nvGraphicFramePr><p:cNvPr id="4" name="Table"/><p:cNvGraphicFramePr/><p:nvPr/></p:nvGraphicFramePr>"#;
        let grid = r#"<a:tblGrid><a:gridCol w="1"/><a:gridCol w="1"/></a:tblGrid>"#;
        let table = format!(
            r#"<p:graphicFrame>{about}<p:xfrm>{}</p:xfrm><a:graphic><a:graphicData uri="{SCHEMAS}/drawingml/2006/table"><a:tbl>{grid}{rows}</a:tbl></a:graphicData></a:graphic></p:graphicFrame>"#,
            place(4000)
        );
        format!(
            "<p:sld {namespaces}><p:cSld><p:spTree>{title}{list}{table}</p:spTree></p:cSld></p:sld>"
        )
    }

    pub fn html(&self) -> Vec<u8> {
        let list = each(self.lines, |line| format!("<li>{line}</li>"));
        let rows =
            each(self.rows, |[left, right]| format!("<tr><td>{left}</td><td>{right}</td></tr>"));
        let heading = self.heading;
        format!("<!doctype html><title>{heading}</title><nav><a href='/'>Home</a></nav><main><h1>{heading}</h1><ul>{list}</ul><table>{rows}</table></main>").into()
    }
}

pub fn pptx_of(slides: &[Text]) -> Vec<u8> {
    let namespaces = format!(
        r#"xmlns:p="{SCHEMAS}/presentationml/2006/main" xmlns:a="{SCHEMAS}/drawingml/2006/main" xmlns:r="{SCHEMAS}/officeDocument/2006/relationships""#
    );
    let ids = each(1..=slides.len(), |number| {
        format!(r#"<p:sldId id="{}" r:id="r{number}"/>"#, 255 + number)
    });
    let main =
        format!("<p:presentation {namespaces}><p:sldIdLst>{ids}</p:sldIdLst></p:presentation>");
    let mut parts = vec![(
        "ppt/presentation.xml".into(),
        "officeDocument",
        "presentationml.presentation.main",
        main,
    )];
    parts.extend((1..).zip(slides).map(|(number, text)| {
        (
            format!("ppt/slides/slide{number}.xml"),
            "slide",
            "presentationml.slide",
            text.slide(&namespaces),
        )
    }));
    package(&parts)
}
