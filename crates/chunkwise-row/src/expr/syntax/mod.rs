//! From text to a tree.

mod dialect;
mod lower;
mod node;

use chunkwise_core::{Error, Result};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer};

use self::dialect::ScalarDialect;
pub(super) use self::node::{Node, Predicate};

const MAX_DEPTH: usize = 128;

/// At `MAX_DEPTH`, an unoptimised sqlparser needs more stack than a thread has by default.
const PARSER_STACK: usize = 64 << 20;

pub(super) fn parse(text: &str) -> Result<Node> {
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().stack_size(PARSER_STACK);
        let parser = builder.spawn_scoped(scope, || parse_here(text))?;
        parser.join().unwrap_or_else(|_| Err(Error::internal("the SQL parser panicked")))
    })
}

fn parse_here(text: &str) -> Result<Node> {
    let dialect = ScalarDialect::default();
    let tokens = Tokenizer::new(&dialect, text).tokenize_with_location();
    let tokens = tokens.map_err(|error| syntax_error(error.into()))?;
    refuse_queries_and_arrays(&tokens)?;
    let mut parser = Parser::new(&dialect)
        .with_recursion_limit(MAX_DEPTH + 2)
        .with_tokens_with_locations(tokens);
    let parsed = parser.parse_expr();
    if let Some(refusal) = dialect.take_refusal() {
        return Err(refusal);
    }
    let node = lower::lower(&parsed.map_err(syntax_error)?)?;
    match parser.peek_token_ref() {
        TokenWithSpan { token: Token::EOF, .. } => Ok(node),
        TokenWithSpan { token, span } => {
            Err(Error::config(format!("unexpected `{token}`{}", position(span.start))))
        }
    }
}

/// Refuses these before they are parsed, since sqlparser sets no limit to their depth.
fn refuse_queries_and_arrays(tokens: &[TokenWithSpan]) -> Result<()> {
    let mut previous = &Token::EOF;
    for TokenWithSpan { token, .. } in tokens {
        let query = match (previous, token) {
            (_, Token::Whitespace(_)) => continue,
            (_, Token::LBracket) => return Err(unsupported("an array")),
            (Token::Period, _) => false,
            (Token::Word(word), Token::LParen) => word.keyword == Keyword::VALUES,
            (Token::LParen, Token::Word(word)) if word.keyword == Keyword::WITH => true,
            (_, Token::Word(word)) => matches!(
                word.keyword,
                Keyword::SELECT | Keyword::UNION | Keyword::INTERSECT | Keyword::EXCEPT
            ),
            _ => false,
        };
        if query {
            return Err(unsupported("a subquery")
                .with_hint("a `lookup` processor adds columns from a database"));
        }
        previous = token;
    }
    Ok(())
}

fn position(start: sqlparser::tokenizer::Location) -> String {
    match start.line {
        1 => format!(" at character {}", start.column),
        line => format!(" at character {} of line {line}", start.column),
    }
}

fn syntax_error(error: ParserError) -> Error {
    match error {
        ParserError::RecursionLimitExceeded => too_deep(),
        ParserError::TokenizerError(message) | ParserError::ParserError(message) => {
            Error::config(format!("syntax error: {message}"))
        }
    }
}

fn too_deep() -> Error {
    Error::config(format!("the expression is nested more than {MAX_DEPTH} deep"))
        .with_hint("each operator in a chain is a level: use IN for a list, or several `set`s")
}

fn unsupported(what: impl std::fmt::Display) -> Error {
    Error::config(format!("{what} is not supported"))
}
