//! Values survive their text, and decimal arithmetic obeys its laws.

use chunkwise_core::{Decimal, Type, Value};

use crate::sample::{random, seeded};

#[test]
fn every_value_is_read_back_from_its_text() {
    let (mut rng, rounds) = seeded();
    for &ty in Type::ALL {
        for _ in 0..rounds * 200 {
            let value = random(&mut rng, ty);
            let again = Value::parse(&value.to_string(), ty).unwrap();
            // Unlike `==`, this tells 1.50 from 1.5, and takes NaN for itself.
            assert_eq!(format!("{again:?}"), format!("{value:?}"));
        }
    }
}

#[test]
fn decimals_keep_their_digits() {
    for text in ["0", "0.00", "-0.05", "1.50", "-9223372036854775808", "9223372036854775808.000"] {
        let number: Decimal = text.parse().unwrap();
        assert_eq!(number.to_string(), text);
        assert_eq!(number.negated().negated().to_string(), text);
        assert_eq!(number.negated().negated().units(), number.units());
    }
    for text in ["", ".", "-", "1e", "1.2.3", "1e200000", "1e-20000", "1e9223372036854775807"] {
        assert_eq!(text.parse::<Decimal>().expect_err(text).class(), "data.conversion");
    }
}

#[test]
fn decimal_operations_undo_each_other() {
    let (mut rng, rounds) = seeded();
    for _ in 0..rounds * 1000 {
        let [a, b] = [(); 2].map(|()| random(&mut rng, Type::Decimal).get::<Decimal>().unwrap());
        assert_eq!(a.checked_add(&b).unwrap().checked_sub(&b).unwrap(), a, "{b}");
        assert_eq!(
            a.round(40).unwrap().trunc(a.scale() as i16).unwrap().to_string(),
            a.to_string()
        );
        if b == 0.into() {
            assert!(a.checked_div(&b).is_err() && a.checked_rem(&b).is_err());
            continue;
        }
        assert_eq!(a.checked_mul(&b).unwrap().checked_div(&b).unwrap(), a, "{b}");
        let multiple = a.checked_sub(&a.checked_rem(&b).unwrap()).unwrap();
        let quotient = multiple.checked_div(&b).unwrap();
        assert_eq!(quotient.trunc(0).unwrap().checked_mul(&b).unwrap(), multiple, "{a} % {b}");
    }
}
