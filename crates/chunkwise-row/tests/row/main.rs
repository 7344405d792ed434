//! Expressions, row processors and values, with a real PostgreSQL as the judge of meaning.

mod errors;
mod fixed_cases;
mod limits;
mod oracle;
mod processors;
mod random_cases;
mod sample;
mod values;
