//! The reference workload: seeded orders, and what the reference job must make of them.
//!
//! Published totals depend on every byte of it. The random numbers are those of Python's
//! `random.Random`, so that a short script can make the same file.

use std::fmt;
use std::io::{self, Write};
use std::num::NonZeroU32;

use jiff::ToSpan;
use jiff::civil::{Date, date};
use rand_mt::Mt;

const COLUMNS: &str = "id,customer_id,name,email,price,quantity,ordered_on,status";
const FIRST_DAY: Date = date(2024, 1, 1);
const CANCELLED: &str = "CANCELLED";

/// As CSV cells.
const NAMES: [&str; 16] = [
    "Ana Souza",
    "João Araújo",
    "김민준",
    "이서연",
    "Mia Müller",
    "Noah Smith",
    r#""Smith, Olivia""#,
    r#""Liam ""Lee"" Chen""#,
    "Zoë O'Brien",
    "Arjun Patel",
    "Emma Rossi",
    "Lucas Martin",
    "Sofia Garcia",
    "Ethan Brown",
    "Chloe Dubois",
    "Omar Haddad",
];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Workload {
    pub rows: u64,
    /// About one order in so many has a negative quantity, which only the table refuses.
    pub poison_every: Option<NonZeroU32>,
}

/// What a table holds after a load.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    pub rows: u64,
    /// The sum of the column `total`.
    pub cents: i64,
}

impl Workload {
    pub fn clean(rows: u64) -> Self {
        Self { rows, poison_every: None }
    }

    /// Writes the job's input.
    pub fn write_input(self, mut out: impl Write) -> io::Result<()> {
        writeln!(out, "{COLUMNS}")?;
        for order in self.orders() {
            order.write(&mut out, "User", "Example.com")?;
            writeln!(out)?;
        }
        out.flush()
    }

    /// Writes the rows that the job loads, for a bulk loader that transforms nothing.
    pub fn write_transformed(self, out: impl Write) -> io::Result<()> {
        Self::write_rows(self.orders().filter(Order::is_loaded), out)
    }

    /// As that, with the cancelled orders too.
    pub fn write_table(self, out: impl Write) -> io::Result<()> {
        Self::write_rows(self.orders(), out)
    }

    fn write_rows(orders: impl Iterator<Item = Order>, mut out: impl Write) -> io::Result<()> {
        writeln!(out, "{COLUMNS},total")?;
        for order in orders {
            order.write(&mut out, "user", "example.com")?;
            writeln!(out, ",{}", Cents(order.total()))?;
        }
        out.flush()
    }

    pub fn totals(self) -> Totals {
        self.orders().filter(Order::is_loaded).fold(Totals::default(), |sum, order| Totals {
            rows: sum.rows + 1,
            cents: sum.cents + order.total(),
        })
    }

    fn orders(self) -> impl Iterator<Item = Order> {
        let (mut values, mut poison) = (Mt::new_with_key([1]), Mt::new_with_key([2]));
        (1..=self.rows).map(move |id| {
            let bits = [0, 32, 64].map(|shift| u128::from(values.next_u32()) << shift);
            let poisoned = self.poison_every.is_some_and(|every| below(every, &mut poison) == 0);
            Order::new(id, bits.into_iter().sum(), poisoned)
        })
    }
}

/// Python's `randrange`: draws as many bits as `bound` has, until they are less than it.
fn below(bound: NonZeroU32, random: &mut Mt) -> u32 {
    loop {
        let drawn = random.next_u32() >> bound.leading_zeros();
        if drawn < bound.get() {
            return drawn;
        }
    }
}

struct Order {
    id: u64,
    customer: i64,
    name: &'static str,
    price: i64,
    quantity: i64,
    day: Date,
    status: &'static str,
}

impl Order {
    fn new(id: u64, bits: u128, poisoned: bool) -> Self {
        let pick = |shift: u32, choices: u128| ((bits >> shift) % choices) as i64;
        Self {
            id,
            customer: pick(0, 99_991) + 1,
            price: pick(20, 99_900) + 100,
            quantity: (pick(40, 20) + 1) * if poisoned { -1 } else { 1 },
            name: NAMES[pick(50, 16) as usize],
            day: FIRST_DAY + pick(60, 730).days(),
            status: match pick(80, 20) {
                0..4 => "NEW",
                4..12 => "PAID",
                12..19 => "SHIPPED",
                _ => CANCELLED,
            },
        }
    }

    fn is_loaded(&self) -> bool {
        self.status != CANCELLED && self.quantity > 0
    }

    fn total(&self) -> i64 {
        self.price * self.quantity
    }

    fn write(&self, out: &mut impl Write, user: &str, host: &str) -> io::Result<()> {
        let Self { id, customer, name, quantity, day, status, .. } = self;
        let price = Cents(self.price);
        write!(
            out,
            "{id},{customer},{name},{user}{customer}@{host},{price},{quantity},{day},{status}"
        )
    }
}

/// An amount that is not negative.
struct Cents(i64);

impl fmt::Display for Cents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:02}", self.0 / 100, self.0 % 100)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_million_orders_give_the_published_totals() {
        let clean = Workload::clean(1_000_000);
        assert_eq!(clean.totals(), Totals { rows: 949_830, cents: 498_413_380_671 });
        assert_eq!(
            Workload { poison_every: NonZeroU32::new(1000), ..clean }.totals().rows,
            948_836
        );
    }
}
