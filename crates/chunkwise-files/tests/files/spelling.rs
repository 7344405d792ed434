//! Encodings, and values as files spell them.

use chunkwise_core::{Decimal, Type, Value};
use chunkwise_files::{Encoding, Spelling};

/// The value's canonical text, or the error's hint.
fn read(spelling: &Spelling, ty: Type, text: &str) -> String {
    spelling.parse(text, ty).map_or_else(
        |error| format!("! {}", error.hint().unwrap_or_default()),
        |value| value.to_string(),
    )
}

#[test]
fn encodings_are_exact_both_ways() {
    let cases: [(&str, &str, &[u8]); 8] = [
        ("ISO-8859-1", "JOÃO", b"JO\xC3O"),
        ("windows-1252", "€5", b"\x805"),
        ("CP949", "1홍똠", b"1\xC8\xAB\x8C\x63"),
        ("Shift-JIS", "表", b"\x95\x5C"),
        ("utf-16be", "é", b"\x00\xE9"),
        ("cp850", "Ü", b"\x9A"),
        ("IBM037", "A1 [", b"\xC1\xF1\x40\xBA"),
        ("cp1140", "€", b"\x9F"),
    ];
    for (name, text, bytes) in cases {
        let (encoding, mut out) = (name.parse::<Encoding>().unwrap(), Vec::new());
        encoding.encode(text, &mut out).unwrap();
        assert_eq!((&*out, &*encoding.decode(bytes).unwrap()), (bytes, text), "{name}");
        assert_eq!(encoding.encode("😀", &mut out).is_ok(), name == "utf-16be", "{name}");
    }
    let hint = |name: &str, bytes| {
        name.parse::<Encoding>().unwrap().decode(bytes).unwrap_err().hint().unwrap().to_owned()
    };
    assert!(
        ["latin1", "iso-8859-15"].iter().all(|name| hint(name, b"\x805").contains("windows-1252"))
    );
    assert!("shift_jis".parse::<Encoding>().unwrap().encode("¥100", &mut Vec::new()).is_err());
    assert!(hint("cp949", b"1\xC8").contains("`encoding`"));
}

#[test]
fn a_number_in_another_spelling_is_never_another_number() {
    let (plain, comma) = (Spelling::default(), Spelling::default().decimal_mark(','));
    let brazil = comma.clone().thousands_mark('.');
    assert_eq!(
        ["1.234,56", "1.180", "-1234,5"].map(|text| read(&brazil, Type::Decimal, text)),
        ["1234.56", "1180", "-1234.5"]
    );
    assert_eq!(read(&plain.clone().thousands_mark(','), Type::Integer, "12,34,567"), "1234567");
    assert_eq!(read(&comma.clone().thousands_mark(' '), Type::Decimal, "1\u{A0}234,5"), "1234.5");
    for (spelling, text) in [
        (&brazil, "1.18"),
        (&brazil, "0.180"),
        (&brazil, "1,234.56"),
        (&brazil, "1234.567"),
        (&comma, "1.5"),
    ] {
        assert!(read(spelling, Type::Decimal, text).contains(r#"`decimal-mark = ".""#), "{text}");
    }
    let ambiguous = read(&plain, Type::Decimal, "1,234");
    assert!(
        ambiguous.contains(r#"decimal-mark = ",""#)
            && ambiguous.contains(r#"thousands-mark = ",""#)
    );
    assert!(
        ["(5.25)", "5.25-", "R$ 5"]
            .iter()
            .all(|text| read(&plain, Type::Decimal, text).contains("plain minus"))
    );
    assert!(read(&plain, Type::Integer, "N/A").contains("null-values"));
    assert!(plain.thousands_mark('.').check(Type::Decimal).is_err());

    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let (number, mut text) = (
            Value::from(Decimal::new(random.i64(..) >> random.u32(..64), random.u16(..6))),
            Vec::new(),
        );
        brazil.write(&number, &mut text).unwrap();
        assert_eq!(
            read(&brazil, Type::Decimal, str::from_utf8(&text).unwrap()),
            number.to_string()
        );
    }
}

#[test]
fn dates_and_times_are_read_in_their_format_or_refused() {
    let of = |format: &str| Spelling::default().format(format);
    assert_eq!(
        ["31/01/2024", "1/2/2024", "01/01/0001"].map(|text| read(
            &of("%d/%m/%Y"),
            Type::Date,
            text
        )),
        ["2024-01-31", "2024-02-01", "0001-01-01"]
    );
    assert_eq!(read(&of("%d%m%Y").null_values(["00000000"]), Type::Date, "00000000"), "");
    assert_eq!(read(&of("%d/%m/%Y"), Type::Date, "30/02/2024"), "! ");
    assert!(read(&of("%d/%m/%Y"), Type::Date, "31/01/24").contains("`%d/%m/%y`"));
    assert!(
        read(&Spelling::default(), Type::Date, "03/04/2024").contains("`%d/%m/%Y` or `%m/%d/%Y`")
    );
    for (format, ty, text) in [
        ("%Y%m%d", Type::Date, "2024011"),
        ("%d/%m/%y", Type::Date, "31/01/2"),
        ("%H%M%S", Type::Time, "10530"),
        ("%F %H%M", Type::Timestamp, "2024-01-31 105"),
    ] {
        assert!(read(&of(format), ty, text).starts_with('!'), "{text}");
    }
    assert!(read(&of("%d%m%y"), Type::Date, "10124").contains("leading zero"));
    assert_eq!(
        read(&of("%Y%m%d%H%M%S%.f"), Type::Timestamp, "20240131235901.50"),
        "2024-01-31 23:59:01.5"
    );
    assert!(read(&of("%H%M%S"), Type::Time, "235960").starts_with('!'));
    assert!(
        ["dd/MM/yyyy", "%d/%m/%Y %H:%M"].iter().all(|format| of(format).check(Type::Date).is_err())
    );
    assert_eq!(read(&of("S/N"), Type::Boolean, "s"), "true");

    let berlin = Spelling::default().time_zone(jiff::tz::TimeZone::get("Europe/Berlin").unwrap());
    assert_eq!(read(&berlin, Type::Timestamptz, "2024-07-01 12:00:00"), "2024-07-01 10:00:00+00");
    assert!(read(&berlin, Type::Timestamptz, "2024-10-27 02:30:00").contains("offsets"));
    let mut text = Vec::new();
    berlin
        .write(&Value::parse("2024-07-01 10:00:00Z", Type::Timestamptz).unwrap(), &mut text)
        .unwrap();
    assert_eq!(text, b"2024-07-01 12:00:00+02:00");
}
