//! Makes workbooks.

use std::io::Write;

use flate2::Compression;
use flate2::write::DeflateEncoder;
use rawzip::{CompressionMethod, ZipArchiveWriter};

const BOOK: &str = r#"<workbook xmlns:r="r"><workbookPr date1904="0"/><sheets>
    <sheet name="Old" state="hidden" r:id="o"/><sheet name="Prices" r:id="p"/></sheets></workbook>"#;
const RELATIONS: &str = r#"<Relationships>
    <Relationship Id="p" Type="t/worksheet" Target="p.xml"/>
    <Relationship Id="o" Type="t/worksheet" Target="/xl/o.xml"/>
    <Relationship Id="s" Type="t/sharedStrings" Target="strings.xml"/>
    <Relationship Id="y" Type="t/styles" Target="styles.xml"/></Relationships>"#;
const STRINGS: &str =
    "<sst><si><r><t>Kö</t></r><r><rPr/><t>ln_x000D_</t></r><rPh><t>x</t></rPh></si></sst>";
/// General, a date, a date and time, a time, a postal code, a currency, and elapsed hours.
const STYLES: &str = r#"<styleSheet><numFmts>
    <numFmt numFmtId="164" formatCode="[$-409]dd\.mm\.yyyy\ hh:mm;@"/>
    <numFmt numFmtId="165" formatCode="00000"/>
    <numFmt numFmtId="166" formatCode="[Red]#,##0.00\ &quot;days&quot;"/></numFmts>
    <cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>
    <cellXfs><xf/><xf numFmtId="14"><alignment/></xf><xf numFmtId="164"/><xf numFmtId="21"/>
    <xf numFmtId="165"/><xf numFmtId="166"/><xf numFmtId="46"/></cellXfs></styleSheet>"#;

/// Its parts, with the sheet last.
pub struct Workbook(pub Vec<(&'static str, String)>);

impl Workbook {
    /// Rows have `|` between cells. A cell is XML, a number with perhaps `@` and its style, or else text.
    pub fn of(rows: &[&str]) -> Self {
        let cell = |cell: &str| match cell.split_once('@').unwrap_or((cell, "0")) {
            ("", _) => "<c s='1'/>".to_owned(),
            _ if cell.starts_with('<') => cell.to_owned(),
            (number, style) if number.parse::<f64>().is_ok() => {
                format!("<c s='{style}'><v>{number}</v></c>")
            }
            _ => format!("<c t='inlineStr'><is><t>{cell}</t></is></c>"),
        };
        let row = |(row, number): (&&str, u32)| {
            format!("<row r='{number}'>{}</row>", row.split('|').map(cell).collect::<String>())
        };
        let sheet = |rows: &[&str]| {
            let rows: String = rows.iter().zip(1..).map(row).collect();
            format!("<?xml version='1.0'?>\r\n<worksheet><sheetData>{rows}</sheetData></worksheet>")
        };
        let main = r#"<R><Relationship Id="1" Type="t/officeDocument" Target="xl/book.xml"/></R>"#;
        Self(vec![
            ("_rels/.rels", main.into()),
            ("xl/book.xml", BOOK.into()),
            ("xl/_rels/book.xml.rels", RELATIONS.into()),
            ("xl/strings.xml", STRINGS.into()),
            ("xl/styles.xml", STYLES.into()),
            ("xl/o.xml", sheet(&["old"])),
            ("xl/p.xml", sheet(rows)),
        ])
    }

    pub fn with(mut self, old: &str, new: &str) -> Self {
        self.0.iter_mut().for_each(|(_, part)| *part = part.replace(old, new));
        self
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut archive = ZipArchiveWriter::new(&mut bytes);
        for (name, part) in &self.0 {
            let file = archive.new_file(name).compression_method(CompressionMethod::DEFLATE);
            let (mut entry, config) = file.start().unwrap();
            let mut writer = config.wrap(DeflateEncoder::new(&mut entry, Compression::new(2)));
            writer.write_all(part.as_bytes()).unwrap();
            let (encoder, descriptor) = writer.finish().unwrap();
            encoder.finish().unwrap();
            entry.finish(descriptor).unwrap();
        }
        archive.finish().unwrap();
        bytes
    }
}
