use std::ops::RangeInclusive;

use rand_mt::Mt64;

/// Random choices that a seed repeats on every platform.
pub struct Dice(Mt64);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(Mt64::new(seed))
    }

    pub fn within(&mut self, range: RangeInclusive<u32>) -> u32 {
        range.start() + self.0.next_u32() % (range.end() - range.start() + 1)
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.0.next_u32() as usize % end
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.within(1..=100) <= percent
    }

    pub fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn maybe<T>(&mut self, percent: u32, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.chance(percent).then(|| make(self))
    }

    pub fn list<T>(
        &mut self,
        length: RangeInclusive<u32>,
        mut make: impl FnMut(&mut Self) -> T,
    ) -> Vec<T> {
        (0..self.within(length)).map(|_| make(self)).collect()
    }
}
