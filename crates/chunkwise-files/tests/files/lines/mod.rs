//! The reader and the writer of lines. What they must give is what Spring Batch and Java give.

mod handover;
mod reading;
mod writing;

use chunkwise_files::Tokenizer;

fn commas(names: &[&str]) -> Tokenizer {
    Tokenizer::delimited(",", '"', None).unwrap().names(names.iter().copied())
}
