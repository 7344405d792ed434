//! Functions and operators, and the choice among those that share a name.

/// Declares functions that are NULL when an argument is.
///
/// A parameter may have a default, written as an SQL literal. `with NAME = PREPARE(A, B)` turns
/// text arguments into something costly, such as a regex: once if they are constant, else per row.
macro_rules! functions {
    ($(
        $($name:literal)|+ ($($argument:ident: $ty:ident $(= $default:literal)?),*) -> $result:ident
        $(with $prepared:ident = $($prepare:ident)::+ ($($setting:ident),*))?
        $body:block
    )*) => {
        &[$($crate::expr::functions::Function {
            names: &[$($name),+],
            parameters: &[$(chunkwise_core::Type::$ty),*],
            defaults: &[$($($default,)?)*],
            result: chunkwise_core::Type::$result,
            build: functions!(
                @build ($($argument: $ty),*) $result $body
                $($prepared ($($prepare)::+) ($($setting),*))?
            ),
        }),*]
    };
    (@build ($($argument:ident: $ty:ident),*) $result:ident $body:block) => {
        |operands| Ok($crate::expr::code::Code::apply(operands, |values| {
            let [$(chunkwise_core::Value::$ty($argument)),*] = values else {
                return $crate::expr::code::null_result(&values);
            };
            Ok(chunkwise_core::Value::$result($body))
        }))
    };
    (
        @build ($($argument:ident: $ty:ident),*) $result:ident $body:block
        $prepared:ident ($prepare:path) ($($setting:ident),*)
    ) => {
        |operands| {
            #[allow(unused_variables, reason = "each closure uses some of the arguments")]
            $crate::expr::functions::with_prepared(
                operands,
                |[$($argument),*]| match [$($setting),*] {
                    [$(chunkwise_core::Value::Text($setting)),*] => {
                        $prepare($($setting),*).map(Some)
                    }
                    _ => Ok(None),
                },
                |$prepared, values| {
                    let [$(chunkwise_core::Value::$ty($argument)),*] = values else {
                        return $crate::expr::code::null_result(&values);
                    };
                    Ok(chunkwise_core::Value::$result($body))
                },
            )
        }
    };
}

mod concat;
mod date;
mod date_format;
mod date_part;
mod interval;
mod like;
mod number;
mod power;
mod regexp;
mod text;

use std::cmp::Ordering;

use chunkwise_core::{Error, Result, Type, Value};

pub(super) use self::date::{from_utc, to_utc};
pub(super) use self::interval::Interval;
use super::code::{Code, NULL, null_result};
use super::typed::{Ty, Typed, widens};
use super::{compare, conditional};
use crate::names;

/// One signature of a function or an operator.
struct Function {
    names: &'static [&'static str],
    parameters: &'static [Type],
    /// For the last parameters.
    defaults: &'static [&'static str],
    result: Type,
    build: fn(Vec<Code>) -> Result<Code>,
}

/// Of two signatures that fit equally well, the earlier one is taken.
const TYPED: &[&[Function]] = &[
    number::FUNCTIONS,
    text::FUNCTIONS,
    like::FUNCTIONS,
    regexp::FUNCTIONS,
    date::FUNCTIONS,
    date_part::FUNCTIONS,
    date_format::FUNCTIONS,
];

/// A function that takes arguments of any type: its name, the least and the most that it takes,
/// and its compiler.
type Generic = (&'static str, usize, usize, fn(Vec<Typed>) -> Result<Typed>);

const GENERIC: &[Generic] = &[
    ("coalesce", 1, usize::MAX, conditional::coalesce),
    ("nullif", 2, 2, compare::nullif),
    ("greatest", 1, usize::MAX, |arguments| compare::extreme(arguments, Ordering::Greater)),
    ("least", 1, usize::MAX, |arguments| compare::extreme(arguments, Ordering::Less)),
    ("concat", 1, usize::MAX, concat::concat),
    ("concat_ws", 2, usize::MAX, concat::concat_ws),
    ("||", 2, 2, concat::operator),
];

pub(super) fn call(name: &str, arguments: Vec<Typed>) -> Result<Typed> {
    if let Some(&(_, least, most, compile)) = GENERIC.iter().find(|generic| generic.0 == name) {
        if !(least..=most).contains(&arguments.len()) {
            let more = if most > least { " or more" } else { "" };
            return Err(Error::config(format!("`{name}` takes {least}{more} arguments")));
        }
        return compile(arguments).map_err(|error| error.about(format_args!("`{name}`")));
    }
    let named = || signatures().filter(|function| function.names.contains(&name));
    let fitting: Vec<_> =
        named().filter_map(|function| Some((function, function.cost(name, &arguments)?))).collect();
    let Some(&(best, _)) = fitting.iter().min_by_key(|(_, cost)| *cost) else {
        return Err(no_match(name, &arguments, named().collect()));
    };
    if fitting.len() > 1 && arguments.iter().any(|argument| argument.ty == Ty::Any) {
        let agreed = fitting.iter().all(|(function, _)| function.result == best.result);
        return Ok(Typed::pending(agreed.then_some(best.result)));
    }
    best.call(arguments)
}

fn signatures() -> impl Iterator<Item = &'static Function> {
    TYPED.iter().copied().flatten()
}

fn is_operator(name: &str) -> bool {
    !name.starts_with(|first: char| first.is_ascii_lowercase())
}

impl Function {
    /// How badly `arguments` fit, if they do, ranked as PostgreSQL ranks them: the fewest
    /// conversions, then those to a preferred type.
    fn cost(&self, name: &str, arguments: &[Typed]) -> Option<u32> {
        if self.parameters.len().checked_sub(arguments.len())? > self.defaults.len() {
            return None;
        }
        let on_other_side =
            |ty| is_operator(name) && arguments.iter().any(|a| a.ty == Ty::Known(ty));
        let costs = arguments.iter().zip(self.parameters).map(|(argument, &wanted)| {
            Some(match (argument.ty, wanted) {
                (Ty::Any, _) => 0,
                (Ty::Untyped, _) if on_other_side(wanted) => 0,
                (Ty::Untyped, Type::Text) => 1,
                (Ty::Untyped, Type::Decimal | Type::Timestamptz) => 2,
                (Ty::Untyped, _) => 3,
                (Ty::Known(own), _) if own == wanted => 0,
                (Ty::Known(own), Type::Float | Type::Timestamptz) if widens(own, wanted) => 10,
                (Ty::Known(own), _) if widens(own, wanted) => 11,
                (Ty::Known(_), _) => return None,
            })
        });
        costs.sum()
    }

    fn call(&self, mut arguments: Vec<Typed>) -> Result<Typed> {
        let missing = self.parameters.len() - arguments.len();
        let defaults = &self.defaults[self.defaults.len() - missing..];
        arguments.extend(defaults.iter().map(|text| Typed::literal(text)));
        let operands = arguments.into_iter().zip(self.parameters);
        let operands =
            operands.map(|(argument, ty)| argument.coerce(*ty)).collect::<Result<_>>()?;
        Ok(Typed::new(self.result, (self.build)(operands)?))
    }
}

fn no_match(name: &str, arguments: &[Typed], named: Vec<&Function>) -> Error {
    if named.is_empty() {
        let typed = signatures().flat_map(|function| function.names.iter().copied());
        let known = typed.chain(GENERIC.iter().map(|generic| generic.0));
        return names::unknown("function", name, known.filter(|name| !is_operator(name)));
    }
    let found: Vec<_> = arguments.iter().map(|argument| argument.ty.name()).collect();
    let error = Error::config(format!("`{name}` cannot take ({})", found.join(", ")));
    if name == "-" && found.len() == 2 && found.iter().all(|ty| ty.starts_with("time")) {
        return error.with_hint("subtract their `extract(epoch FROM x)`, which counts seconds");
    }
    let signatures = named.iter().map(|function| {
        let required = function.parameters.len() - function.defaults.len();
        let parameters = function.parameters.iter().enumerate();
        let parameters = parameters
            .map(|(index, ty)| if index < required { ty.to_string() } else { format!("[{ty}]") });
        format!("({})", parameters.collect::<Vec<_>>().join(", "))
    });
    let signatures = signatures.collect::<Vec<_>>().join(", ");
    error.with_hint(format!("it takes {signatures}; a cast is written `x::decimal`"))
}

/// `prepare` gives `None` if an argument that it needs is NULL, which is also what it sees, before
/// the first row, of those that are not constant.
fn with_prepared<const N: usize, P: Send + Sync + 'static>(
    operands: Vec<Code>,
    prepare: fn([&Value; N]) -> Result<Option<P>>,
    apply: fn(&P, [&Value; N]) -> Result<Value>,
) -> Result<Code> {
    let constants = std::array::from_fn(|index| operands[index].constant().unwrap_or(&NULL));
    Ok(match prepare(constants)? {
        Some(prepared) => Code::apply(operands, move |values| apply(&prepared, values)),
        None => Code::apply(operands, move |values: [&Value; N]| {
            if values.iter().any(|value| value.is_null()) {
                return Ok(Value::Null);
            }
            prepare(values)?.map_or_else(|| null_result(&values), |ready| apply(&ready, values))
        }),
    })
}

/// The most bytes that a function may produce.
const MAX_RESULT: usize = 16 << 20;

fn check_size(bytes: usize) -> Result<()> {
    if bytes > MAX_RESULT {
        return Err(Error::conversion("the result would be longer than 16 MiB"));
    }
    Ok(())
}
