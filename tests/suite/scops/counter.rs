//! Sets, maps and the counter, against enumeration.

use std::collections::BTreeMap;

use fastrand::Rng;
use passwright_polyhedral::{BigInt, Error, Map, Set};

const SIDE: i128 = 9;

/// A constant, then coefficients of the parameter and of three dimensions.
struct Affine([i128; 5]);

impl Affine {
    fn random(rng: &mut Rng) -> Self {
        let mut coefficient = || rng.choice([0, 0, 0, 0, 1, 1, 1, -1, -1, 2, -2, 3]).unwrap();
        let mut row = [(); 5].map(|()| coefficient());
        row[0] = rng.i128(-4..9);
        Self(row)
    }

    fn text(&self) -> String {
        let [constant, n, x, y, z] = self.0;
        format!("({constant} + {n} * n + {x} * x + {y} * y + {z} * z)")
    }

    fn at(&self, point: [i128; 4]) -> i128 {
        self.0[0] + self.0[1..].iter().zip(point).map(|(by, value)| by * value).sum::<i128>()
    }
}

/// An expression, plain or divided by a number or modulo one.
struct Term(Affine, u8, i128);

impl Term {
    fn random(rng: &mut Rng) -> Self {
        Self(Affine::random(rng), rng.u8(0..5), rng.i128(2..5))
    }

    fn text(&self) -> String {
        match self.1 {
            0 => format!("floor({}/{})", self.0.text(), self.2),
            1 => format!("({} mod {})", self.0.text(), self.2),
            _ => self.0.text(),
        }
    }

    fn at(&self, point: [i128; 4]) -> i128 {
        match self.1 {
            0 => self.0.at(point).div_euclid(self.2),
            1 => self.0.at(point).rem_euclid(self.2),
            _ => self.0.at(point),
        }
    }
}

#[test]
#[cfg_attr(not(polly), ignore = "it needs Polly")]
fn counts_equal_enumeration() {
    for seed in 0..super::cases(60) {
        let rng = &mut Rng::with_seed(seed);
        // A union of conjunctions, in which `true` marks an equality.
        let piece = |rng: &mut Rng| {
            Vec::from_iter((0..rng.u8(1..4)).map(|_| (Term::random(rng), rng.u8(0..6) == 0)))
        };
        let pieces = Vec::from_iter((0..rng.choice([1, 1, 2]).unwrap()).map(|_| piece(rng)));
        let subscript = Term::random(rng);
        let constraint = |(term, is_equality): &(Term, bool)| {
            format!("{} {} 1", term.text(), if *is_equality { "=" } else { ">=" })
        };
        let conjunctions =
            pieces.iter().map(|it| Vec::from_iter(it.iter().map(constraint)).join(" and "));
        let text = format!(
            "[n] -> {{ [x, y, z] -> [e] : e = {} and 0 <= x < n and -2 <= y < {SIDE} and 0 <= z < {SIDE} and (({})) }}",
            subscript.text(),
            Vec::from_iter(conjunctions).join(") or (")
        );
        let map: Map = text.parse().unwrap();
        let counted =
            |count: Result<_, Error>| count.unwrap_or_else(|error| panic!("{error}: {text}"));
        let (total, each) =
            (counted(map.domain().unwrap().count()), counted(map.count_per_output()));

        for n in [0, 1, 4, SIDE] {
            let mut expected = BTreeMap::new();
            for x in 0..n {
                for (y, z) in (-2..SIDE).flat_map(|y| (0..SIDE).map(move |z| (y, z))) {
                    let holds = |(term, is_equality): &(Term, bool)| match term.at([n, x, y, z]) {
                        value if *is_equality => value == 1,
                        value => value >= 1,
                    };
                    if pieces.iter().any(|piece| piece.iter().all(holds)) {
                        *expected.entry(subscript.at([n, x, y, z])).or_insert(0) += 1;
                    }
                }
            }
            let all = BigInt::from(expected.values().sum::<i32>());
            let each = each.with("n", n).unwrap();
            let summed = counted(each.through(&"{ [e] -> [] }".parse().unwrap()));
            for total in [total.with("n", n).unwrap(), summed] {
                assert_eq!(total.at(&[]).unwrap(), all, "n = {n}: {text}");
            }
            for e in -100..150 {
                let expected = expected.get(&e).copied().unwrap_or(0).into();
                assert_eq!(each.at(&[e]).unwrap(), expected, "n = {n}, e = {e}: {text}");
            }
        }
    }
}

fn set(text: &str) -> Set {
    text.parse().unwrap()
}

#[test]
#[cfg_attr(not(polly), ignore = "it needs Polly")]
fn a_count_is_a_formula_and_a_big_integer() {
    let count = set("[n] -> { [i, j, k] : 0 <= k <= j <= i < n }").count().unwrap();
    assert_eq!(count.to_string(), "[n] -> { (1/3 * n + 1/2 * n^2 + 1/6 * n^3) : n > 0 }");
    assert_eq!(count.at(&[]), Err(Error::Unbound("n".into())));
    let n = BigInt::from(1u64 << 60);
    assert_eq!(count.with("n", 1 << 60).unwrap().at(&[]).unwrap(), &n * (&n + 1) * (&n + 2) / 6);
}

#[test]
#[cfg_attr(not(polly), ignore = "it needs Polly")]
fn coalescing_keeps_the_points() {
    let pieces = set("{ [i] : 0 <= i <= 1; [i] : i mod 2 = 0 and 0 <= i <= 6 }");
    assert_eq!(pieces.coalesce().unwrap().points().unwrap(), [[0], [1], [2], [4], [6]]);
}

#[test]
#[cfg_attr(not(polly), ignore = "it needs Polly")]
fn misuse_is_an_error() {
    let (line, square) = (set("{ [i] : i >= 0 }"), set("{ [i, j] : 0 <= i, j < 2 }"));
    assert!(matches!(line.union(&square), Err(Error::Isl(_))));
    assert!(matches!(line.project_out(1, usize::MAX), Err(Error::Isl(_))));
    assert!(matches!(line.bounds(1), Err(Error::Isl(_))));
    assert_eq!(line.count().unwrap_err(), Error::Infinite);
    assert_eq!(line.points().unwrap_err(), Error::Infinite);
    assert_eq!(square.count().unwrap().at(&[1]), Err(Error::Dimensions { expected: 0, found: 1 }));
    for text in ["{ [i] : ", "{ [i] -> [j] }", "a\0b", &format!("{{ [{}", "(".repeat(100_000))] {
        assert!(matches!(text.parse::<Set>(), Err(Error::Isl(_))), "{text:.20}");
    }
}
