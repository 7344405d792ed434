//! The readers and writers, through their public API, on real files.

mod bad_files;
mod bad_records;
mod blank_lines;
mod csv_spectrum;
mod dialects;
mod engine;
mod fixed_reading;
mod fixed_writing;
mod fuzz;
mod many;
mod masking;
mod output_file;
mod ownership;
mod properties;
mod reading;
mod records;
mod rejects;
mod replay;
mod restart;
mod skipping;
mod spelling;
mod splitting;
mod support;
mod takeover;
mod trees;
mod writing;
