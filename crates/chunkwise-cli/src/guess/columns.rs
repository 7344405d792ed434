//! The types and spellings of columns of text. A type is taken only if every value in the sample fits it.

use chunkwise::files::Spelling;
use chunkwise::{Type, Value};
use serde_json::Map;

use super::{Column, Guess, Source, excerpt};

/// A decimal mark and a thousands mark.
type Marks = (char, Option<char>);

/// In the order in which they are preferred.
const MARKS: [Marks; 7] = [
    ('.', None),
    ('.', Some(',')),
    (',', None),
    (',', Some('.')),
    (',', Some(' ')),
    ('.', Some(' ')),
    ('.', Some('\'')),
];
const NULL_WORDS: [&str; 9] = ["null", "\\n", "na", "n/a", "#n/a", "none", "nil", "-", "--"];
const TRUTH_WORDS: [&str; 4] = ["true", "false", "yes", "no"];
const MOMENTS: [Type; 4] = [Type::Date, Type::Timestamp, Type::Timestamptz, Type::Time];
/// Card and account numbers have as many.
const CODE_DIGITS: usize = 16;

/// What a column's values could be.
enum Kind {
    /// With the reason, if it could have been taken for something else.
    Text(&'static str),
    Canonical(Type),
    Numbers(Vec<Marks>),
    Moments(Type, Vec<String>),
}

struct Values<'a> {
    texts: Vec<&'a str>,
    null_words: Vec<&'a str>,
    kind: Kind,
}

impl<'a> Values<'a> {
    fn of(rows: &[&'a [String]], column: usize) -> Self {
        let filled = rows.iter().map(|row| row[column].as_str()).filter(|text| !text.is_empty());
        let (mut null_words, texts): (Vec<_>, Vec<_>) = filled
            .map(str::trim_ascii)
            .partition(|text| text.is_empty() || NULL_WORDS.contains(&&*text.to_lowercase()));
        null_words.sort_unstable();
        null_words.dedup();
        Self { kind: Kind::of(&texts), texts, null_words }
    }

    /// The first text that is no number or date, where most are.
    fn odd_one(&self) -> Option<&str> {
        let is_typed = |text: &&str| {
            [Type::Decimal, Type::Date].into_iter().any(|ty| Value::parse(text, ty).is_ok())
        };
        let (typed, others): (Vec<&str>, Vec<_>) = self.texts.iter().copied().partition(is_typed);
        others.first().copied().filter(|_| typed.len() > others.len())
    }

    /// The first text that is another value under each of two spellings.
    fn differing(&self, ty: Type, one: &Spelling, other: &Spelling) -> Option<&str> {
        let mut marked = self.texts.iter().copied().filter(|text| text.parse::<i64>().is_err());
        marked.find(|text| one.parse(text, ty).ok() != other.parse(text, ty).ok())
    }
}

impl Kind {
    fn of(texts: &[&str]) -> Self {
        let Some(first) = texts.first() else { return Self::Text("The sample has no value.") };
        let all_fit =
            |spelling: &Spelling, ty| texts.iter().all(|text| spelling.parse(text, ty).is_ok());
        if texts.iter().all(|text| TRUTH_WORDS.contains(&&*text.to_lowercase())) {
            return Self::Canonical(Type::Boolean);
        }
        if !texts.iter().all(|text| text.contains(|c: char| c.is_ascii_digit())) {
            return Self::Text("");
        }
        let has_letters = texts.iter().any(|text| text.contains(char::is_alphabetic));
        let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let fits = |spelling: Spelling| {
            texts.iter().all(|text| is_digits(text) || spelling.parse(text, Type::Decimal).is_ok())
        };
        let marks: Vec<_> =
            MARKS.into_iter().filter(|marks| !has_letters && fits(marked(*marks))).collect();
        if !marks.is_empty() {
            return if texts
                .iter()
                .any(|text| matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]) && is_digits(text))
            {
                Self::Text("Codes: a number would lose the leading zeros.")
            } else if texts.iter().any(|text| text.len() >= CODE_DIGITS && is_digits(text))
                || texts.iter().all(|text| {
                    text.strip_prefix('+').is_some_and(|rest| !rest.contains(['.', ',']))
                })
            {
                Self::Text("Codes, by their look.")
            } else {
                Self::Numbers(marks)
            };
        }
        if texts.iter().any(|text| text.contains('.')) && all_fit(&Spelling::default(), Type::Float)
        {
            return Self::Canonical(Type::Float);
        }
        let formatted = |ty| {
            let formats = Spelling::formats_of(first, ty)
                .filter(|format| all_fit(&Spelling::default().format(format), ty));
            Some(formats.collect::<Vec<_>>())
                .filter(|formats| !formats.is_empty())
                .map(|formats| Self::Moments(ty, formats))
        };
        let canonical =
            MOMENTS.into_iter().find(|ty| all_fit(&Spelling::default(), *ty)).map(Self::Canonical);
        canonical.or_else(|| MOMENTS.into_iter().find_map(formatted)).unwrap_or(Self::Text(""))
    }
}

fn marked((decimal, thousands): Marks) -> Spelling {
    thousands.into_iter().fold(Spelling::default().decimal_mark(decimal), Spelling::thousands_mark)
}

fn keys_of((decimal, thousands): Marks) -> impl Iterator<Item = (&'static str, String)> {
    let decimal = Some(decimal).filter(|mark| *mark != '.');
    [("decimal-mark", decimal), ("thousands-mark", thousands)]
        .into_iter()
        .filter_map(|(key, mark)| Some((key, mark?.into())))
}

/// Whether `text` is a number, a date or the like, which a name seldom is.
pub fn is_value(text: &str) -> bool {
    !matches!(Kind::of(&[text]), Kind::Text("") | Kind::Canonical(Type::Boolean))
}

/// Whether the first of `rows` names the columns.
pub fn has_header(rows: &[&[String]], guess: &mut Guess) -> bool {
    let typed = (0..rows[0].len())
        .filter(|column| rows[1..].iter().any(|row| !row[*column].is_empty()))
        .filter(|column| !matches!(Values::of(&rows[1..], *column).kind, Kind::Text("")));
    let tops: Vec<_> = typed.map(|column| rows[0][column].trim()).collect();
    let is_word = |top: &&str| {
        let lowercase = top.to_lowercase();
        !top.is_empty()
            && !is_value(top)
            && !NULL_WORDS.contains(&&*lowercase)
            && !TRUTH_WORDS[..3].contains(&&*lowercase)
    };
    if tops.iter().any(is_word) {
        return true;
    }
    let has_header = !rows[0].iter().any(|cell| is_value(cell.trim()));
    guess.doubts.push(match has_header {
        true => "the first line is taken for a header: if it is a record, set `names`".into(),
        false => "the first line is taken for a record: if it is a header, remove `names`, and else rename them".into(),
    });
    has_header
}

/// Adds the columns to `guess`.
pub fn guess(names: Vec<String>, rows: &[&[String]], source: Source, guess: &mut Guess) {
    let mut columns: Vec<_> = (0..names.len()).map(|column| Values::of(rows, column)).collect();
    for Values { kind, .. } in &mut columns {
        match (source, &*kind) {
            (Source::Json, Kind::Numbers(_) | Kind::Canonical(Type::Boolean | Type::Float)) => {
                *kind = Kind::Text("")
            }
            (Source::Sheet, Kind::Numbers(fit)) if fit[0] == MARKS[0] => {
                *kind = Kind::Numbers(vec![MARKS[0]])
            }
            _ => {}
        }
    }
    let suggests_comma = source == Source::Delimited(b';');
    // What one column proves decides for those that are in doubt.
    let votes = |marks: &Marks| {
        columns
            .iter()
            .filter(|column| matches!(&column.kind, Kind::Numbers(fit) if fit.contains(marks)))
            .count()
    };
    let format_votes = |format: &String| {
        columns
            .iter()
            .filter(|column| matches!(&column.kind, Kind::Moments(_, fit) if fit.contains(format)))
            .count()
    };
    let mut ranked = MARKS.map(|marks| (marks, votes(&marks)));
    ranked.sort_by_key(|&(marks, votes)| {
        (std::cmp::Reverse(votes), marks != MARKS[0], suggests_comma && marks.0 != ',')
    });
    let is_uniform = ranked[0].1
        == columns.iter().filter(|column| matches!(column.kind, Kind::Numbers(_))).count();
    keys_of(ranked[0].0).filter(|_| is_uniform).for_each(|(key, mark)| guess.set(key, mark, ""));
    guess.records = rows.len();
    for (name, values) in names.into_iter().zip(&columns) {
        let (mut spelling, mut comment) = (Map::new(), String::new());
        let mut doubt = |what: String| {
            guess.doubts.push(format!("column {} is ambiguous: {what}", excerpt(&name)))
        };
        let ty = match &values.kind {
            Kind::Text(why) => {
                if let Some(text) = values.odd_one().filter(|_| why.is_empty()) {
                    doubt(format!(
                        "most of its values are numbers or dates, but it stays text for {}",
                        excerpt(text)
                    ));
                }
                comment = (*why).into();
                Type::Text
            }
            Kind::Canonical(ty) => *ty,
            Kind::Numbers(fit) => {
                let mut fit = ranked.iter().filter(|(marks, _)| fit.contains(marks));
                let &(marks, votes) = fit.next().unwrap_or(&ranked[0]);
                let own = marked(marks);
                let rival = fit.filter(|rival| rival.1 == votes).find_map(|(rival, _)| {
                    Some((*rival, values.differing(Type::Decimal, &own, &marked(*rival))?))
                });
                if let Some((rival, text)) = rival {
                    let [taken, other] = [marks, rival].map(|marks| {
                        marked(marks).parse(text, Type::Decimal).unwrap_or(Value::Null)
                    });
                    doubt(format!(
                        "{} is taken for {taken}, and may be {other}; check `decimal-mark` and `thousands-mark`",
                        excerpt(text)
                    ));
                }
                spelling.extend(
                    keys_of(marks)
                        .filter(|_| !is_uniform)
                        .map(|(key, mark)| (key.into(), mark.into())),
                );
                let day = Spelling::default().format("%Y%m%d");
                if values.texts.iter().all(|text| {
                    text.len() == 8
                        && (text.starts_with("19") || text.starts_with("20"))
                        && day.parse(text, Type::Date).is_ok()
                }) {
                    doubt("its numbers may be dates in the format `%Y%m%d`".into());
                }
                let is_whole =
                    values.texts.iter().all(|text| own.parse(text, Type::Integer).is_ok());
                if is_whole { Type::Integer } else { Type::Decimal }
            }
            Kind::Moments(ty, formats) => {
                let most = formats.iter().map(format_votes).max();
                let mut best = formats.iter().filter(|format| Some(format_votes(format)) == most);
                let format = best.next().unwrap_or(&formats[0]);
                let rivals: Vec<_> = best.map(|rival| format!("`{rival}`")).collect();
                if !rivals.is_empty() {
                    doubt(format!(
                        "day, month and year may stand in another order in {}; the format is taken to be `{format}`, and may be {}",
                        excerpt(values.texts[0]),
                        rivals.join(" or ")
                    ));
                }
                comment =
                    if format.contains("%y") { "Years are from 1969 to 2068." } else { "" }.into();
                spelling.insert("format".into(), format.as_str().into());
                *ty
            }
        };
        if ty != Type::Text && !values.null_words.is_empty() {
            spelling.insert("null-values".into(), values.null_words.clone().into());
        }
        guess.columns.push(Column { name, ty, spelling, comment });
    }
}
