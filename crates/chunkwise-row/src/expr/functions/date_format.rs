//! `to_char`, `to_date` and `to_timestamp`, with PostgreSQL's common patterns.

use chunkwise_core::{Error, Result};
use compact_str::{CompactString, format_compact};
use jiff::civil::{DateTime, Time};

use super::date::{from_utc, make_date, to_utc};
use super::date_part::EPOCH;
use super::{Function, check_size};

pub(super) const FUNCTIONS: &[Function] = functions! {
    "to_char"(date: Date, pattern: Text) -> Text
        with format = Format::new(pattern) { format.write((*date).into())?.into() }
    "to_char"(moment: Timestamp, pattern: Text) -> Text
        with format = Format::new(pattern) { format.write(*moment)?.into() }
    "to_char"(instant: Timestamptz, pattern: Text) -> Text
        with format = Format::new(pattern) { format.write(to_utc(*instant))?.into() }
    "to_char"(time: Time, pattern: Text) -> Text
        with format = Format::for_time(pattern) { format.write(EPOCH.to_datetime(*time))?.into() }
    "to_date"(text: Text, pattern: Text) -> Date
        with format = Format::for_reading(pattern) { format.read(text)?.date() }
    "to_timestamp"(text: Text, pattern: Text) -> Timestamptz
        with format = Format::for_reading(pattern) { from_utc(format.read(text)?)? }
};

/// In this order: those that can only be written, then those of a date, then those of a time.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Part {
    IsoYear,
    IsoWeek,
    IsoWeekday,
    Weekday,
    DayOfYear,
    Quarter,
    DayName,
    Year,
    ShortYear,
    Month,
    MonthName,
    Day,
    Hour,
    Hour12,
    Meridiem,
    Minute,
    Second,
    Millisecond,
    Microsecond,
}

/// Each pattern with its width. A pattern stands before those that it starts with.
const PATTERNS: &[(&str, Part, usize)] = &[
    ("YYYY", Part::Year, 4),
    ("YY", Part::ShortYear, 2),
    ("IYYY", Part::IsoYear, 4),
    ("IW", Part::IsoWeek, 2),
    ("ID", Part::IsoWeekday, 1),
    ("Q", Part::Quarter, 1),
    ("MONTH", Part::MonthName, 9),
    ("MON", Part::MonthName, 3),
    ("MM", Part::Month, 2),
    ("DAY", Part::DayName, 9),
    ("DY", Part::DayName, 3),
    ("DDD", Part::DayOfYear, 3),
    ("DD", Part::Day, 2),
    ("D", Part::Weekday, 1),
    ("HH24", Part::Hour, 2),
    ("HH12", Part::Hour12, 2),
    ("HH", Part::Hour12, 2),
    ("AM", Part::Meridiem, 2),
    ("PM", Part::Meridiem, 2),
    ("MI", Part::Minute, 2),
    ("SS", Part::Second, 2),
    ("MS", Part::Millisecond, 3),
    ("US", Part::Microsecond, 6),
];

/// PostgreSQL's patterns that would otherwise pass for two of ours.
const LOOKALIKES: &[&str] = &["SSSS", "IDDD"];

const MONTHS: &[&str] = &[
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const DAYS: &[&str] =
    &["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const MERIDIEMS: &[&str] = &["AM", "PM"];

impl Part {
    /// The words for its values from 1 up, unless it is written in digits.
    fn names(self) -> Option<&'static [&'static str]> {
        match self {
            Self::MonthName => Some(MONTHS),
            Self::DayName => Some(DAYS),
            Self::Meridiem => Some(MERIDIEMS),
            _ => None,
        }
    }

    fn is_fraction(self) -> bool {
        self >= Self::Millisecond
    }

    fn of(self, moment: DateTime) -> i32 {
        match self {
            Self::IsoYear => moment.iso_week_date().year().into(),
            Self::IsoWeek => moment.iso_week_date().week().into(),
            Self::IsoWeekday | Self::DayName => moment.weekday().to_monday_one_offset().into(),
            Self::Weekday => moment.weekday().to_sunday_one_offset().into(),
            Self::DayOfYear => moment.day_of_year().into(),
            Self::Quarter => ((moment.month() + 2) / 3).into(),
            Self::Year => moment.year().into(),
            Self::ShortYear => (moment.year() % 100).into(),
            Self::Month | Self::MonthName => moment.month().into(),
            Self::Day => moment.day().into(),
            Self::Hour => moment.hour().into(),
            Self::Hour12 => ((moment.hour() + 11) % 12 + 1).into(),
            Self::Meridiem => (moment.hour() / 12 + 1).into(),
            Self::Minute => moment.minute().into(),
            Self::Second => moment.second().into(),
            Self::Millisecond => moment.millisecond().into(),
            Self::Microsecond => moment.subsec_nanosecond() / 1000,
        }
    }
}

#[derive(Clone, Copy)]
enum Case {
    Upper,
    Capitalized,
    Lower,
}

#[derive(Clone, Copy)]
struct Field {
    part: Part,
    width: usize,
    case: Case,
    /// False behind `FM`.
    padded: bool,
}

enum Item {
    Field(Field),
    Plain(char),
}

struct Format(Vec<Item>);

impl Format {
    fn new(pattern: &str) -> Result<Self> {
        if pattern.is_empty() {
            return Err(Error::conversion("the date pattern is empty"));
        }
        let (mut items, mut rest, mut quoted) = (Vec::new(), pattern, false);
        while let Some(first) = rest.chars().next() {
            if !quoted && first.is_ascii_alphabetic() {
                items.push(Item::Field(Field::take(&mut rest)?));
                continue;
            }
            rest = &rest[first.len_utf8()..];
            match (first, rest.chars().next()) {
                ('"', _) => quoted = !quoted,
                ('\\', Some(next)) if quoted || next == '"' => {
                    items.push(Item::Plain(next));
                    rest = &rest[next.len_utf8()..];
                }
                _ => items.push(Item::Plain(first)),
            }
        }
        Ok(Self(items))
    }

    fn for_time(pattern: &str) -> Result<Self> {
        Self::new(pattern)?.only_from(Part::Hour, "a time has no date to write")
    }

    fn for_reading(pattern: &str) -> Result<Self> {
        let refusal = "weeks, weekdays, quarters and days of the year can be written, but not read";
        Self::new(pattern)?.only_from(Part::Year, refusal)
    }

    fn only_from(self, first: Part, refusal: &str) -> Result<Self> {
        if self.0.iter().any(|item| matches!(item, Item::Field(field) if field.part < first)) {
            return Err(Error::conversion(refusal));
        }
        Ok(self)
    }

    fn write(&self, moment: DateTime) -> Result<CompactString> {
        let mut out = CompactString::default();
        for item in &self.0 {
            match item {
                Item::Plain(character) => out.push(*character),
                Item::Field(field) => out.push_str(&field.write(moment)),
            }
        }
        check_size(out.len())?;
        Ok(out)
    }

    fn read(&self, text: &str) -> Result<DateTime> {
        self.try_read(text).ok_or_else(|| {
            // A value is quoted whole or not at all, so that hiding a secret one finds it.
            let shown = if text.len() > 200 { "the text".into() } else { format!("\"{text}\"") };
            Error::conversion(format!("{shown} is not a valid date in that pattern"))
        })
    }

    fn try_read(&self, text: &str) -> Option<DateTime> {
        let mut rest = text.trim_ascii();
        let mut found = [None; Part::Microsecond as usize + 1];
        for (index, item) in self.0.iter().enumerate() {
            rest = match item {
                Item::Plain(' ') if rest.is_empty() => rest,
                Item::Plain(word) if word.is_alphanumeric() => rest.strip_prefix(*word)?,
                // As in PostgreSQL, any separator stands for any other.
                Item::Plain(_) => rest.strip_prefix(|next: char| !next.is_alphanumeric())?,
                Item::Field(field) => {
                    let adjoined = matches!(
                        self.0.get(index + 1),
                        Some(Item::Field(next)) if next.part.names().is_none()
                    );
                    let (value, rest) = field.read(rest.trim_ascii_start(), adjoined)?;
                    let earlier = found[field.part as usize].replace(value);
                    earlier.is_none_or(|earlier| earlier == value).then_some(rest)?
                }
            };
        }
        rest.is_empty().then(|| assemble(|part| found[part as usize]))?
    }
}

fn assemble(found: impl Fn(Part) -> Option<i32>) -> Option<DateTime> {
    let short_year = found(Part::ShortYear).map(|year| year + if year < 70 { 2000 } else { 1900 });
    let year = found(Part::Year).or(short_year)?;
    let month = found(Part::Month).or(found(Part::MonthName)).unwrap_or(1);
    let date = make_date(year.into(), month.into(), found(Part::Day).unwrap_or(1).into()).ok()?;
    let hour = match (found(Part::Hour12).or(found(Part::Hour)), found(Part::Meridiem)) {
        (hour, None) if found(Part::Hour12).is_none() => hour.unwrap_or(0),
        (Some(hour @ 1..=12), meridiem) => hour % 12 + 12 * (meridiem.unwrap_or(1) - 1),
        _ => return None,
    };
    let [minute, second, milli, micro] =
        [Part::Minute, Part::Second, Part::Millisecond, Part::Microsecond]
            .map(|part| found(part).unwrap_or(0));
    let time = Time::new(hour as i8, minute as i8, second as i8, (milli * 1000 + micro) * 1000);
    Some(date.to_datetime(time.ok()?))
}

impl Field {
    /// Takes one pattern, with its `FM`, off the front of `rest`.
    fn take(rest: &mut &str) -> Result<Self> {
        let unpadded = rest.strip_prefix("FM").or(rest.strip_prefix("fm"));
        let text = unpadded.unwrap_or(rest);
        let spelt =
            |name: &str| text.get(..name.len()).filter(|start| start.eq_ignore_ascii_case(name));
        let known = PATTERNS.iter().find_map(|&(name, part, width)| {
            let written = spelt(name)?;
            let case = match written.bytes().filter(u8::is_ascii_lowercase).count() {
                0 => Case::Upper,
                _ if !written.bytes().any(|letter| letter.is_ascii_uppercase()) => Case::Lower,
                lower if lower + 1 == name.len() && width > 2 && part.names().is_some() => {
                    Case::Capitalized
                }
                _ => return None,
            };
            Some((name.len(), Self { part, width, case, padded: unpadded.is_none() }))
        });
        let known = known.filter(|_| LOOKALIKES.iter().all(|name| spelt(name).is_none()));
        let Some((length, field)) = known else {
            let word: String =
                rest.chars().take_while(char::is_ascii_alphabetic).take(20).collect();
            return Err(Error::conversion(format!("the date pattern `{word}` is not supported"))
                .with_hint("put plain letters in double quotes, as in YYYY-MM-DD\"T\"HH24:MI"));
        };
        *rest = &text[length..];
        Ok(field)
    }

    fn spell(self, name: &str) -> &str {
        &name[..self.width.min(name.len())]
    }

    fn write(self, moment: DateTime) -> CompactString {
        let value = self.part.of(moment);
        let width = if self.padded || self.part.is_fraction() { self.width } else { 0 };
        let Some(names) = self.part.names() else { return format_compact!("{value:0width$}") };
        let mut name = format_compact!("{:width$}", self.spell(names[value as usize - 1]));
        match self.case {
            Case::Upper => name.make_ascii_uppercase(),
            Case::Lower => name.make_ascii_lowercase(),
            Case::Capitalized => {}
        }
        name
    }

    /// The value at the start of `text`, and what follows it. Digits that are `adjoined` by others
    /// must fill their width.
    fn read(self, text: &str, adjoined: bool) -> Option<(i32, &str)> {
        if let Some(names) = self.part.names() {
            return names.iter().zip(1..).find_map(|(name, value)| {
                let (start, rest) = text.split_at_checked(self.spell(name).len())?;
                start.eq_ignore_ascii_case(self.spell(name)).then_some((value, rest))
            });
        }
        let length = text.bytes().take(self.width).take_while(u8::is_ascii_digit).count();
        let (digits, rest) = text.split_at(length);
        let missing = (self.width - length) as u32;
        // A short year would land in the first century.
        if missing > 0 && (adjoined || self.part == Part::Year) {
            return None;
        }
        let factor = if self.part.is_fraction() { 10_i32.pow(missing) } else { 1 };
        Some((digits.parse::<i32>().ok()? * factor, rest))
    }
}
