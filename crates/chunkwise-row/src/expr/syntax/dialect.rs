//! sqlparser's PostgreSQL dialect, narrowed to scalar expressions and mended where it binds
//! differently: in PostgreSQL a sign binds tighter than `^`, and `~` as tightly as `||`.

use std::any::TypeId;
use std::cell::RefCell;

use chunkwise_core::Error;
use sqlparser::ast::{Expr, ObjectName, UnaryOperator};
use sqlparser::dialect::{Dialect, PostgreSqlDialect, Precedence};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::Token;

use super::lower::lower;

const POSTGRES: PostgreSqlDialect = PostgreSqlDialect {};

#[derive(Debug, Default)]
pub(super) struct ScalarDialect {
    refusal: RefCell<Option<Error>>,
}

impl ScalarDialect {
    /// Why this dialect stopped the parser, if it did.
    pub fn take_refusal(&self) -> Option<Error> {
        self.refusal.take()
    }

    fn unary(&self, parser: &mut Parser, op: UnaryOperator) -> Result<Expr, ParserError> {
        let precedence = match op {
            UnaryOperator::Not => self.prec_value(Precedence::UnaryNot),
            _ => self.prec_value(Precedence::AtTz),
        };
        parser.advance_token();
        Ok(Expr::UnaryOp { op, expr: Box::new(parser.parse_subexpr(precedence)?) })
    }
}

fn keyword(token: &Token) -> Keyword {
    match token {
        Token::Word(word) => word.keyword,
        _ => Keyword::NoKeyword,
    }
}

impl Dialect for ScalarDialect {
    fn dialect(&self) -> TypeId {
        POSTGRES.dialect()
    }

    fn parse_prefix(&self, parser: &mut Parser) -> Option<Result<Expr, ParserError>> {
        use Keyword as K;
        let [first, second] = parser.peek_tokens_ref();
        let name = match &first.token {
            Token::Minus => return Some(self.unary(parser, UnaryOperator::Minus)),
            Token::Plus => return Some(self.unary(parser, UnaryOperator::Plus)),
            Token::Word(word) => word.to_ident(first.span),
            _ => return None,
        };
        match (keyword(&first.token), &second.token, keyword(&second.token)) {
            (K::NOT, ..) => Some(self.unary(parser, UnaryOperator::Not)),
            (K::CASE, ..) => {
                parser.advance_token();
                Some(parser.parse_case_expr())
            }
            (K::CEIL | K::FLOOR, Token::LParen, _) => {
                parser.advance_token();
                Some(parser.parse_function(ObjectName::from(vec![name])))
            }
            // Constants, calls and typed literals.
            (K::NULL | K::TRUE | K::FALSE, ..)
            | (_, Token::LParen | Token::SingleQuotedString(_), _)
            | (.., K::WITH | K::WITHOUT | K::PRECISION | K::VARYING) => None,
            // Files have columns named `user`, `date` and `interval`.
            _ => {
                parser.advance_token();
                Some(Ok(Expr::Identifier(name)))
            }
        }
    }

    /// The parser's own limit does not count the left side of `1 + 1 + 1`, and a deep enough tree
    /// overflows the stack when it is dropped. Lowering each left operand finds that in time.
    fn parse_infix(&self, _: &mut Parser, left: &Expr, _: u8) -> Option<Result<Expr, ParserError>> {
        self.refusal.replace(Some(lower(left).err()?));
        Some(Err(ParserError::RecursionLimitExceeded))
    }

    fn get_next_precedence(&self, parser: &Parser) -> Option<Result<u8, ParserError>> {
        let [first, second] = parser.peek_tokens_ref();
        match first.token {
            Token::StringConcat
            | Token::Tilde
            | Token::TildeAsterisk
            | Token::ExclamationMarkTilde
            | Token::ExclamationMarkTildeAsterisk => Some(Ok(self.prec_value(Precedence::PgOther))),
            Token::DoubleEq | Token::Colon => Some(Ok(self.prec_unknown())),
            Token::Word(_) if keyword(&first.token) == Keyword::NOT => {
                (keyword(&second.token) == Keyword::NULL).then(|| Ok(self.prec_unknown()))
            }
            _ => None,
        }
    }

    fn prec_value(&self, precedence: Precedence) -> u8 {
        POSTGRES.prec_value(precedence)
    }

    fn is_delimited_identifier_start(&self, character: char) -> bool {
        POSTGRES.is_delimited_identifier_start(character)
    }

    fn is_identifier_start(&self, character: char) -> bool {
        POSTGRES.is_identifier_start(character)
    }

    fn is_identifier_part(&self, character: char) -> bool {
        POSTGRES.is_identifier_part(character)
    }

    fn allow_extract_custom(&self) -> bool {
        true
    }

    fn allow_extract_single_quotes(&self) -> bool {
        true
    }

    fn supports_comma_separated_trim(&self) -> bool {
        true
    }

    fn supports_nested_comments(&self) -> bool {
        true
    }

    fn supports_string_escape_constant(&self) -> bool {
        true
    }

    fn supports_unicode_string_literal(&self) -> bool {
        true
    }
}
