//! What a cell's number format says about its number.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Style {
    Number,
    /// A whole number is shown with this many digits, as postal codes are.
    Padded(usize),
    Date,
    Time,
    DateAndTime,
    /// A time whose hours go past 24.
    Elapsed,
}

impl Style {
    /// The formats from 27 on are East Asian and Thai.
    pub fn built_in(id: u32) -> Self {
        match id {
            14..=17 | 27..=31 | 36 | 50..=58 | 71..=74 | 81 => Self::Date,
            18..=21 | 32..=35 | 45 | 47 | 75 | 76 | 78 | 80 => Self::Time,
            22 | 77 => Self::DateAndTime,
            46 | 79 => Self::Elapsed,
            _ => Self::Number,
        }
    }

    pub fn of_code(code: &str) -> Self {
        if (2..=255).contains(&code.len()) && code.bytes().all(|byte| byte == b'0') {
            return Self::Padded(code.len());
        }
        let code = code.to_lowercase().replace("am/pm", "h").replace("general", "");
        let (mut chars, mut letters) = (code.chars(), String::new());
        while let Some(c) = chars.next() {
            match c {
                ';' => break,
                '"' => _ = chars.find(|c| *c == '"'),
                '\\' | '_' | '*' => _ = chars.next(),
                // Other brackets hold a colour, a condition or a currency.
                '[' => {
                    let inside: String = chars.by_ref().take_while(|c| *c != ']').collect();
                    if matches!(&*inside, "h" | "hh" | "m" | "mm" | "s" | "ss") {
                        return Self::Elapsed;
                    }
                }
                _ => letters.push(c),
            }
        }
        match (letters.contains(['y', 'd']), letters.contains(['h', 's'])) {
            // Some programs leave the letters of a currency unquoted, as in `0.00 USD`.
            _ if letters.contains(['0', '#']) && !letters.contains("s.0") => Self::Number,
            (true, true) => Self::DateAndTime,
            (false, true) => Self::Time,
            (false, false) if !letters.contains('m') => Self::Number,
            _ => Self::Date,
        }
    }
}
