//! The types of expressions, and the conversions that need no cast.

use chunkwise_core::{Error, Result, Type, Value};

use super::cast;
use super::code::Code;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ty {
    Known(Type),
    /// NULL or a string literal, which takes the type that its place asks for.
    Untyped,
    /// Cannot be told yet, or was already reported as wrong. Fits anywhere.
    Any,
}

impl Ty {
    pub fn name(self) -> &'static str {
        match self {
            Self::Known(ty) => ty.name(),
            Self::Untyped => "literal",
            Self::Any => "unknown",
        }
    }
}

pub(super) struct Typed {
    pub ty: Ty,
    pub code: Code,
}

impl Typed {
    pub fn new(ty: Type, code: Code) -> Self {
        Self { ty: Ty::Known(ty), code }
    }

    pub fn constant(value: Value) -> Self {
        Self { ty: value.ty().map_or(Ty::Untyped, Ty::Known), code: Code::Constant(value) }
    }

    pub fn literal(text: &str) -> Self {
        Self { ty: Ty::Untyped, code: Code::Constant(text.into()) }
    }

    pub fn pending(ty: Option<Type>) -> Self {
        Self { ty: ty.map_or(Ty::Any, Ty::Known), code: Code::pending() }
    }

    /// Converts to `wanted`, if that needs no cast.
    pub fn coerce(self, wanted: Type) -> Result<Code> {
        match self.ty {
            Ty::Known(own) if own != wanted && !widens(own, wanted) => {
                Err(Error::config(format!("expected {wanted}, found {own}")))
            }
            _ => self.cast(wanted),
        }
    }

    /// Converts to `wanted`, if there is a cast for that.
    pub fn cast(self, wanted: Type) -> Result<Code> {
        match (self.ty, self.code) {
            (Ty::Known(own), code) => cast::convert(code, own, wanted),
            // A bad literal is a mistake even in a branch that no row takes.
            (Ty::Untyped, Code::Constant(Value::Text(text))) => {
                cast::parse(&text, wanted).map(Code::Constant)
            }
            (_, code) => Ok(code),
        }
    }
}

/// Whether `from` becomes `to` with no cast.
pub(super) fn widens(from: Type, to: Type) -> bool {
    use Type::{Date, Decimal, Float, Integer, Timestamp, Timestamptz};
    matches!(
        (from, to),
        (Integer, Decimal)
            | (Integer | Decimal, Float)
            | (Date, Timestamp)
            | (Date | Timestamp, Timestamptz)
    )
}

/// The type that all `operands` can take, or `None` if that cannot be told yet.
pub(super) fn common_type(operands: &[Typed]) -> Result<Option<Type>> {
    let mut common = None;
    for operand in operands {
        let Ty::Known(ty) = operand.ty else { continue };
        common = match common {
            Some(other) if other == ty || widens(ty, other) => Some(other),
            Some(other) if !widens(other, ty) => {
                return Err(Error::config(format!("{other} and {ty} do not go together"))
                    .with_hint("cast one of them, as in `x::text` or `x::integer`"));
            }
            _ => Some(ty),
        };
    }
    let pending = operands.iter().any(|operand| operand.ty == Ty::Any);
    Ok((!pending).then(|| common.unwrap_or(Type::Text)))
}

/// Converts all `operands` to their common type.
pub(super) fn unify(operands: Vec<Typed>) -> Result<(Ty, Vec<Code>)> {
    let Some(ty) = common_type(&operands)? else {
        return Ok((Ty::Any, operands.iter().map(|_| Code::pending()).collect()));
    };
    Ok((Ty::Known(ty), coerce_all(operands, ty)?))
}

pub(super) fn coerce_all(operands: Vec<Typed>, ty: Type) -> Result<Vec<Code>> {
    operands.into_iter().map(|operand| operand.coerce(ty)).collect()
}
