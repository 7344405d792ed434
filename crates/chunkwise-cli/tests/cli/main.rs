//! The real binary, in scratch folders, against real databases.

mod bad_input;
mod bank_files;
mod commands;
mod comparing;
<<<<<<< HEAD
mod dialects;
=======
mod converting;
>>>>>>> 5c11ef6 (Read and write JSON Lines, JSON and XML, and read xlsx)
mod examples;
mod exports;
mod fixed_width;
mod flows;
mod init;
mod intake;
mod kills;
mod mysql;
mod operating;
mod orders;
mod proxy;
mod records;
mod retries;
mod skips;
mod takeover;
mod world;
mod writing;
