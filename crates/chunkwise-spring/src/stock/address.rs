//! The settings of a data source or a connection factory, gathered from all the beans around its driver.
//! No message here quotes a value, since any may hold a password.

use std::cell::RefCell;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::context::{Bean, Piece, Property, Shape, Text, all};
use crate::table::literal;
use crate::translator::Translator;
use crate::{Finding, Spot};

/// While text is taken apart, a variable in it is one character of this private plane.
const FIRST_VARIABLE: u32 = 0x10_0000;

/// Parts of the names of settings that tune a pool or a driver, and change no result.
const TUNING: &str = "pool idle valid test evict abandon lifetime maxage cache prep leak jmx \
    mbean acquire batch fetch alive reconnect retry log timeout wait interval thread window \
    buffer nodelay lifo fair maxtotal maxactive initialsize maxstatements maxconnections \
    autocommit readonly description uniqueresourcename localtransactionmode init-method \
    destroy-method depends-on suppressclose";

pub(super) struct Setting {
    pub name: String,
    pub value: String,
    pub spot: Spot,
}

pub(super) struct Address<'t> {
    translator: &'t Translator<'t>,
    /// The id of the innermost bean that has one.
    id: String,
    pub spot: Spot,
    settings: Vec<Setting>,
    variables: RefCell<Vec<Piece>>,
}

impl<'t> Address<'t> {
    /// `id` stands in if no bean has one.
    pub fn new(bean: &Bean<'t>, id: &str) -> Self {
        let (settings, variables) = Default::default();
        Self {
            translator: bean.translator,
            id: id.to_owned(),
            spot: bean.spot().clone(),
            settings,
            variables,
        }
    }

    /// Takes in all that `bean` sets. `arguments` names those of its constructor, and `inner` gets each
    /// bean that it wraps, under one of the `wrapped` names.
    pub fn gather(
        &mut self,
        bean: &Bean<'t>,
        arguments: &[&str],
        wrapped: &[&str],
        inner: fn(&mut Self, &Bean<'t>) -> Option<()>,
    ) -> Option<()> {
        if let Some(id) = bean.id() {
            self.id = id.to_owned();
        }
        let mut properties = bean.all();
        for (name, _) in &mut properties {
            let index = name.strip_prefix("arg").and_then(|index| index.parse::<usize>().ok());
            if let Some(known) = index.and_then(|index| arguments.get(index)) {
                *name = (*known).to_owned();
            }
        }
        // What a wrapper sets comes last, and so wins.
        properties.sort_by_key(|(name, _)| !wrapped.contains(&name.as_str()));
        let each = properties.iter().map(|(name, property)| match property.shape() {
            Shape::Bean(_) | Shape::Reference(_) if wrapped.contains(&name.as_str()) => {
                property.bean(|bean| inner(self, bean))
            }
            _ => self.add(name, property),
        });
        all(each).map(drop)
    }

    fn add(&mut self, name: &str, property: &Property<'t>) -> Option<()> {
        match property.shape() {
            Shape::Map(_) => {
                let entries = property.map()?;
                all(entries.iter().map(|(key, value)| self.add(&key.literal()?, value))).map(drop)
            }
            _ if name.ends_with("Properties") || name == "properties" => {
                let lines = self.flatten(name, property.text()?);
                self.add_options(&lines, &['\n', ';'], property.spot());
                Some(())
            }
            _ if is_tuning(name) => Some(()),
            _ => {
                let values =
                    all(property.list().iter().map(|it| Some(self.flatten(name, it.text()?))))?;
                self.set(name, values.join(","), property.spot());
                Some(())
            }
        }
    }

    pub fn set(&mut self, name: &str, value: String, spot: &Spot) {
        self.settings.push(Setting { name: name.to_owned(), value, spot: spot.clone() });
    }

    /// Adds each `name=value` in `text`.
    pub fn add_options(&mut self, text: &str, separators: &[char], spot: &Spot) {
        for option in text.split(separators).map(str::trim).filter(|option| !option.is_empty()) {
            let (name, value) = option.split_once('=').unwrap_or(("", option));
            self.set(name.trim(), value.trim().to_owned(), spot);
        }
    }

    /// Takes the options and the credentials out of `url`, which follows its `//`.
    pub fn split(&mut self, url: &str, spot: &Spot) -> String {
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (mut server, options) = url.split_once('?').unwrap_or((url, ""));
        if let Some((credentials, rest)) = server.rsplit_once('@') {
            let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
            self.set("user", decoded(user), spot);
            self.set("password", decoded(password), spot);
            server = rest;
        }
        let first = self.settings.len();
        self.add_options(options, &['&'], spot);
        self.settings[first..].iter_mut().for_each(|option| option.value = decoded(&option.value));
        server.to_owned()
    }

    /// Removes the settings of these names, in any case, and gives the last that is not empty.
    pub fn take(&mut self, names: &[&str]) -> Option<Setting> {
        let is_meant =
            |it: &mut Setting| names.iter().any(|name| name.eq_ignore_ascii_case(&it.name));
        self.settings.extract_if(.., is_meant).filter(|it| !it.value.is_empty()).last()
    }

    pub fn value(&mut self, names: &[&str]) -> Option<String> {
        self.take(names).map(|setting| setting.value.trim().to_owned())
    }

    pub fn flag(&mut self, name: &str) -> Option<bool> {
        self.value(&[name]).map(|value| value.eq_ignore_ascii_case("true"))
    }

    /// `USER:PASSWORD@`, or as much of it as there is.
    pub fn credentials(&mut self) -> String {
        let user = self.value(&["user", "username", "jms.username"]).map(|user| encoded(&user));
        let Some(Setting { mut value, spot, .. }) = self.take(&["password", "jms.password"]) else {
            return user.map(|user| user + "@").unwrap_or_default();
        };
        if self.translator.is_converting() {
            if !self.is_variable(&value) {
                let id =
                    self.id.to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
                value = self.variable(Piece::Env(id + "_PASSWORD")).to_string();
            }
            let message = format!(
                "the password is `{}`, which is part of a URL: write `%`, \
                 `/` and `?` in it as %25, %2F and %3F",
                self.template(&value)
            );
            self.note(&spot, message);
        }
        format!("{}:{}@", user.unwrap_or_default(), encoded(&value))
    }

    /// `url` as a setting of a job file, once each setting that nobody has taken is reported.
    pub fn finish(self, url: &str) -> Option<String> {
        let left = self.settings.iter().filter(|it| !is_tuning(&it.name) && !it.value.is_empty());
        all(left.map(|Setting { name, spot, .. }| match name.as_str() {
            "" => self.refuse::<()>(spot, "an option of this connection lacks its `=`"),
            _ => self.refuse(
                spot,
                format!(
                    "the setting `{}` of this connection has no counterpart",
                    self.template(name)
                ),
            ),
        }))?;
        Some(self.template(url))
    }

    /// For a URL that is all one variable.
    pub fn unknown(&self, url: &Setting) -> Option<String> {
        let template = self.template(url.value.trim());
        match template.starts_with("${env.") {
            true => self.refuse(
                &url.spot,
                format!("the URL cannot be translated while `{template}` is not set"),
            ),
            false => self.refuse::<()>(
                &url.spot,
                "a whole URL cannot be bound late, only its host, its name or its user",
            ),
        };
        Some(template)
    }

    pub fn is_variable(&self, text: &str) -> bool {
        text.trim().parse::<char>().is_ok_and(is_variable)
    }

    pub fn refuse<T>(&self, spot: &Spot, message: impl Into<String>) -> Option<T> {
        self.translator.report(Finding::new(spot, message));
        None
    }

    pub fn note(&self, spot: &Spot, message: impl Into<String>) {
        self.translator.notes.borrow_mut().push(Finding::new(spot, message));
    }

    /// The environment is read now, since a URL must be taken apart.
    fn flatten(&self, name: &str, Text(pieces): Text) -> String {
        let is_hidden = self.translator.is_converting() && name.eq_ignore_ascii_case("password");
        let piece = |piece| match piece {
            Piece::Literal(text) => text,
            Piece::Env(ref name) if !is_hidden && let Ok(text) = std::env::var(name) => text,
            variable => self.variable(variable).to_string(),
        };
        pieces.into_iter().map(piece).collect()
    }

    fn variable(&self, piece: Piece) -> char {
        let mut variables = self.variables.borrow_mut();
        variables.push(piece);
        let number =
            u32::try_from(variables.len() - 1).ok().and_then(|at| FIRST_VARIABLE.checked_add(at));
        number.and_then(char::from_u32).unwrap_or(char::REPLACEMENT_CHARACTER)
    }

    fn template(&self, text: &str) -> String {
        let variables = self.variables.borrow();
        let variable = |c: char| variables.get(u32::from(c).checked_sub(FIRST_VARIABLE)? as usize);
        let filled =
            |c| variable(c).map_or(c.to_string(), |piece| Text(vec![piece.clone()]).template());
        literal(text).chars().map(filled).collect()
    }
}

fn is_variable(c: char) -> bool {
    u32::from(c) >= FIRST_VARIABLE
}

fn is_tuning(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let is_meant = name.ends_with("catalog")
        || ["ssl", "store", "sql"]
            .iter()
            .any(|part| name.contains(part) && !name.contains("cache"));
    !is_meant && TUNING.split_whitespace().any(|part| name.contains(part))
}

/// `text` as a part of a URL.
pub(super) fn encoded(text: &str) -> String {
    let encoded = |c: char| match is_variable(c) || "-_.".contains(c) {
        true => c.to_string(),
        false => utf8_percent_encode(&c.to_string(), NON_ALPHANUMERIC).to_string(),
    };
    text.chars().map(encoded).collect()
}
