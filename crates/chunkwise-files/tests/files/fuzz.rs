//! Feeds a parser damaged files. `CHUNKWISE_FUZZ_SECONDS` makes it go on for so long, from a new seed.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

const ROUNDS: u32 = 300;
/// No parser needs so long for a few kilobytes, unless it hangs.
const PATIENCE: Duration = Duration::from_secs(60);

/// Calls `read` with mutations of `samples`. It may fail in any way but a panic or a hang.
pub fn fuzz(samples: &[&[u8]], read: impl Fn(&[u8])) {
    let seconds =
        std::env::var("CHUNKWISE_FUZZ_SECONDS").ok().map(|seconds| seconds.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(seconds.map_or(1, |_| fastrand::u64(..)));
    let (start, mut rounds) = (Instant::now(), 0);
    let (next, inputs) = std::sync::mpsc::channel::<Vec<u8>>();
    std::thread::spawn(move || {
        let mut last = Vec::new();
        loop {
            match inputs.recv_timeout(PATIENCE) {
                Ok(input) => last = input,
                Err(std::sync::mpsc::RecvTimeoutError::Disconnected) => return,
                Err(_) => {
                    eprintln!("a parser hangs on b\"{}\"", last.escape_ascii());
                    std::process::exit(1);
                }
            }
        }
    });
    while seconds.map_or(rounds < ROUNDS, |seconds| start.elapsed().as_secs() < seconds) {
        let input = mutated(samples, &mut random);
        next.send(input.clone()).unwrap();
        assert!(
            catch_unwind(AssertUnwindSafe(|| read(&input))).is_ok(),
            "on b\"{}\"",
            input.escape_ascii()
        );
        rounds += 1;
    }
    println!("{rounds} inputs");
}

fn mutated(samples: &[&[u8]], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = random.choice(samples).unwrap().to_vec();
    for _ in 0..random.usize(1..5) {
        let start = random.usize(..=bytes.len());
        let end = random.usize(start..=bytes.len().min(start + 8));
        let donor = *random.choice(samples).unwrap();
        let donor = &donor[random.usize(..=donor.len())..];
        let piece = match random.u8(..6) {
            0 => Vec::new(),
            1 => (start..end).map(|_| random.u8(..)).collect(),
            2 => vec![*random.choice(b"\0\n\r \"-09\xFF").unwrap(); end - start],
            3 => bytes[start..end].repeat(random.usize(2..200)),
            4 => donor[..donor.len().min(random.usize(..100))].to_vec(),
            _ => {
                bytes.truncate(end);
                continue;
            }
        };
        bytes.splice(start..end, piece);
    }
    bytes
}
