//! Character encodings. Bytes and text turn into each other exactly, or not at all.

mod ebcdic;

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use chunkwise_core::{Error, Reject, Result, class};
use encoding_rs::{EncoderResult, UTF_8, UTF_16BE, UTF_16LE};
use yore::code_pages::{CP437, CP850, CP852};

use self::ebcdic::{CP037, CP273, CP500, CP1047};

/// How a file's text is stored. Parse one from its name, such as `latin-1`, `cp949` or `cp037`.
/// The default is UTF-8.
///
/// `latin-1` and the other `iso-8859-N` refuse the bytes 0x80 to 0x9F. Only `iso-8859-9` and
/// `iso-8859-11` stand for Windows' larger pages 1254 and 874.
#[derive(Clone, Copy)]
pub struct Encoding(Kind);

#[derive(Clone, Copy)]
enum Kind {
    Web(&'static encoding_rs::Encoding),
    Page(&'static Page),
}

/// An encoding of one byte a character that the web's standard lacks, or takes for another.
struct Page {
    names: &'static [&'static str],
    decode: fn(u8) -> Option<char>,
    encode: fn(char) -> Option<u8>,
}

macro_rules! page {
    ($names:expr, $page:expr, $decode:ident, $encode:ident) => {
        Page {
            names: &$names,
            decode: |byte| Some($page.$decode(byte)),
            encode: |c| $page.$encode(c),
        }
    };
}

/// Latin-1 has no characters here, and Windows-1252 has `€` and typographic quotes.
const WINDOWS_ONLY: std::ops::RangeInclusive<u8> = 0x80..=0x9F;

static PAGES: [Page; 12] = [
    Page {
        names: &["ascii", "us-ascii"],
        decode: |byte| byte.is_ascii().then_some(byte.into()),
        encode: |c| u8::try_from(c).ok().filter(u8::is_ascii),
    },
    Page {
        names: &["latin-1", "iso-8859-1", "l1"],
        decode: |byte| (!WINDOWS_ONLY.contains(&byte)).then_some(byte.into()),
        encode: |c| u8::try_from(c).ok().filter(|byte| !WINDOWS_ONLY.contains(byte)),
    },
    page!(["cp437", "ibm437"], CP437, decode_byte, encode_char),
    page!(["cp850", "ibm850"], CP850, decode_byte, encode_char),
    page!(["cp852", "ibm852"], CP852, decode_byte, encode_char),
    page!(["cp037", "ibm037", "cp37", "ebcdic"], CP037, decode, encode),
    page!(["cp273", "ibm273"], CP273, decode, encode),
    page!(["cp500", "ibm500"], CP500, decode, encode),
    page!(["cp1047", "ibm1047"], CP1047, decode, encode),
    page!(["cp1140", "ibm1140"], CP037, decode_with_euro, encode_with_euro),
    page!(["cp1141", "ibm1141"], CP273, decode_with_euro, encode_with_euro),
    page!(["cp1148", "ibm1148"], CP500, decode_with_euro, encode_with_euro),
];

/// Windows' and Python's names, without their punctuation, and the web's for each.
const ALIASES: [(&str, &str); 12] = [
    ("cp949", "euc-kr"),
    ("ms949", "euc-kr"),
    ("uhc", "euc-kr"),
    ("cp932", "shift_jis"),
    ("shiftjis", "shift_jis"),
    ("cp936", "gbk"),
    ("cp950", "big5"),
    ("cp874", "windows-874"),
    ("latin2", "iso-8859-2"),
    ("latin9", "iso-8859-15"),
    ("utf16le", "utf-16le"),
    ("utf16be", "utf-16be"),
];

impl Encoding {
    /// UTF-8.
    pub const UTF_8: Self = Self(Kind::Web(UTF_8));

    /// That of the texts of `reject`.
    pub fn of_reject(reject: &Reject) -> Self {
        reject.encoding.as_ref().and_then(|(name, _)| name.parse().ok()).unwrap_or_default()
    }

    /// Its usual name.
    pub fn name(self) -> &'static str {
        match self.0 {
            Kind::Web(web) if web == encoding_rs::EUC_KR => "cp949",
            Kind::Web(web) => web.name(),
            Kind::Page(page) => page.names[0],
        }
    }

    /// `bytes` as text. A byte-order mark is a character like any other.
    pub fn decode(self, bytes: &[u8]) -> Result<Cow<'_, str>> {
        let text = match self.0 {
            Kind::Web(web) => {
                web.decode_without_bom_handling_and_without_replacement(bytes).filter(|text| {
                    // The web reads a byte that has no character as a control code.
                    !web.is_single_byte()
                        || text.is_ascii()
                        || !text.contains(|c| ('\u{80}'..='\u{9F}').contains(&c))
                })
            }
            Kind::Page(page) if bytes.is_ascii() && (page.decode)(b'A') == Some('A') => {
                str::from_utf8(bytes).ok().map(Cow::Borrowed)
            }
            Kind::Page(page) => bytes
                .iter()
                .map(|byte| (page.decode)(*byte))
                .collect::<Option<String>>()
                .map(Cow::Owned),
        };
        text.ok_or_else(|| {
            let hint = match self.name() {
                "latin-1" | "ISO-8859-15" => {
                    "the file is probably in Windows-1252: set `encoding = \"windows-1252\"`"
                }
                _ => "set `encoding` to the file's own, such as `windows-1252` or `cp949`",
            };
            Error::new(class::PARSE, format!("these bytes are not valid {self}")).with_hint(hint)
        })
    }

    /// Whether bytes that are valid UTF-8 are unlikely to be its own. A Korean or Chinese character often
    /// passes for two bytes of UTF-8, in which it would take three.
    pub(crate) fn is_belied_by(self, utf8: &[u8]) -> bool {
        let is_wide = matches!(self.0, Kind::Web(web) if !web.is_single_byte());
        utf8.iter().any(|byte| *byte >= if is_wide { 0xE0 } else { 0x80 })
    }

    pub(crate) fn garbles_utf8(self) -> Error {
        Error::config(format!("the file seems to be in UTF-8, which {self} would garble"))
            .with_hint(format!(
                "leave `encoding` out; if it is in {self}, set `force-encoding = true`"
            ))
    }

    /// `bytes` as text to show, with U+FFFD for those that are not valid.
    pub fn lossy(self, bytes: &[u8]) -> Cow<'_, str> {
        match self.0 {
            Kind::Web(web) => web.decode_without_bom_handling(bytes).0,
            Kind::Page(page) => {
                bytes.iter().map(|byte| (page.decode)(*byte).unwrap_or('\u{fffd}')).collect()
            }
        }
    }

    /// The encoding of the byte-order mark with which `bytes` start, and the mark's length.
    pub(crate) fn of_mark(bytes: &[u8]) -> Option<(Self, usize)> {
        encoding_rs::Encoding::for_bom(bytes).map(|(web, length)| (Self(Kind::Web(web)), length))
    }

    /// Appends `text`. A character that it lacks is an error, after which `out` has a part of the text.
    pub fn encode(self, text: &str, out: &mut Vec<u8>) -> Result<()> {
        let lacks =
            |c: char| Error::conversion(format!("{self} has no character U+{:04X}", u32::from(c)));
        match self.0 {
            Kind::Web(web) if web == UTF_16LE => {
                out.extend(text.encode_utf16().flat_map(u16::to_le_bytes))
            }
            Kind::Web(web) if web == UTF_16BE => {
                out.extend(text.encode_utf16().flat_map(u16::to_be_bytes))
            }
            Kind::Web(web) if web == UTF_8 || text.is_ascii() => {
                out.extend_from_slice(text.as_bytes())
            }
            Kind::Web(web) => {
                let start = out.len();
                // No character takes more than four bytes.
                out.resize(start + 4 * text.len(), 0);
                let (result, _, written) = web.new_encoder().encode_from_utf8_without_replacement(
                    text,
                    &mut out[start..],
                    true,
                );
                out.truncate(start + written);
                if let EncoderResult::Unmappable(c) = result {
                    return Err(lacks(c));
                }
                // The web writes some characters as others, such as `¥` as a backslash.
                let written = self.lossy(&out[start..]);
                if let Some((c, _)) =
                    text.chars().zip(written.chars()).find(|(meant, got)| meant != got)
                {
                    return Err(lacks(c));
                }
            }
            Kind::Page(page) => {
                for c in text.chars() {
                    out.push((page.encode)(c).ok_or_else(|| lacks(c))?);
                }
            }
        }
        Ok(())
    }
}

impl Default for Encoding {
    fn default() -> Self {
        Self::UTF_8
    }
}

impl FromStr for Encoding {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let bare = |name: &str| name.replace(['-', '_', ' '], "").to_ascii_lowercase();
        let wanted = bare(name);
        let page = PAGES.iter().find(|page| page.names.iter().any(|known| bare(known) == wanted));
        let label =
            ALIASES.iter().find(|(alias, _)| *alias == wanted).map_or(name, |(_, label)| label);
        // The bytes of a character in ISO-2022-JP depend on those before it.
        let web = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes())
            .filter(|web| *web != encoding_rs::ISO_2022_JP);
        let kind = page.map(Kind::Page).or(web.map(Kind::Web));
        kind.map(Self).ok_or_else(|| Error::config(format!("`{name}` is not a known encoding")))
    }
}

impl PartialEq for Encoding {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Debug for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
