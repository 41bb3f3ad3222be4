//! Random pipelines give the same result folded, cut at a random step, and locally.
//!
//! `PQFOLD_TEST_PIPELINES` is how many to run on each engine, and `PQFOLD_TEST_SEED` the first seed.

use crate::answer::{Answer, Leeway};
use crate::generator::{Pipeline, pipeline};
use crate::shop::{Shop, with_tables};

/// They share an evaluation, so that the catalog is read once for all.
const BATCH: u64 = 50;

/// What a folded statement may fail with, though M gives a value.
const LOUD_FAILURES: [&str; 11] = [
    " by zero",
    "OUT_OF_RANGE",
    "too large to store",
    "Can't cast value",
    "surrogate pair",
    "out of range",
    "overflow",
    "outside M's range",
    "years 1 and 9999",
    "does not fit in",
    "UTF-16",
];

const LEDGER: &[(&str, &str)] = &[
    ("id", "smallint"),
    ("wide", "decimal(38,10)"),
    ("whole", "decimal(38,0)"),
    ("tiny", "decimal(38,30)"),
    ("loose", "numeric"),
    ("cash", "decimal(19,4)"),
    ("weight", "real"),
    ("seen", "timestamptz"),
    ("opens", "time"),
    ("code", "char(4)"),
    ("token", "uuid"),
];

/// Neighbours differ only in a digit that no double has.
const ENTRIES: &[&str] = &[
    "1, 1234567890123456789012345678.0123456789, 99999999999999999999999999999999999999, 0.000000000000000000000000000001, \
     0.33333333333333333333, 922337203685.4775, 0.1, '2024-01-05 23:30:00+00:00', '09:00:00', 'ab', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'",
    "2, 1234567890123456789012345678.0123456788, 99999999999999999999999999999999999998, 0.500000000000000000000000000001, \
     0.33333333333333333334, 2.5, 2.5, '2024-01-06 01:31:00+02:00', '09:00', 'ab  ', '00000000-0000-0000-0000-00000000000f'",
    "3, 2.5, 9007199254740993, 0.5, 2.50, -0.00005, -1, '2024-01-05 20:00:00-05:00', '23:59:59.5', 'ABCD', NULL",
    "7, -0.0000000005, -7, 2.499999999999999999999999999999, 100, 10.5, 16777216, '1999-12-31 23:59:59.25+00:00', '00:00:00', 'n', NULL",
    "100, 0.1, 2, 99.99, NULL, 0.1, NULL, NULL, NULL, NULL, 'f0000000-0000-0000-0000-000000000000'",
    "NULL, NULL, NULL, NULL, 0.1, NULL, 0, '2024-01-05 23:30:00+00:00', '12:00:00', '', NULL",
];

#[derive(Debug, Default)]
struct Tally {
    same: u64,
    folded_fully: u64,
    /// Local M gave an error or a number that is not finite.
    irregular: u64,
    failed_loudly: u64,
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

#[test_on::each_source]
fn random_pipelines_agree(shop: Shop) {
    let (first, count) = (setting("PQFOLD_TEST_SEED", 0), setting("PQFOLD_TEST_PIPELINES", 300));
    let mut wrong = Vec::new();
    shop.database.create_table("ledger", LEDGER);
    shop.database.insert("ledger", ENTRIES);
    let mut tally = Tally::default();
    for start in (first..first + count).step_by(BATCH as usize) {
        let pipelines: Vec<(u64, Pipeline)> =
            (start..(start + BATCH).min(first + count)).map(|seed| (seed, pipeline(seed))).collect();
        wrong.extend(compare(&shop, &pipelines, &mut tally));
    }
    println!("{:?}, {count} pipelines from seed {first}: {tally:?}", shop.engine());
    assert!(
        !wrong.is_empty() || (tally.same * 10 > count * 8 && tally.folded_fully * 2 > count),
        "too little was compared"
    );
    assert!(wrong.is_empty(), "{} differences:\n{}", wrong.len(), wrong.join("\n\n"));
}

fn compare(shop: &Shop, pipelines: &[(u64, Pipeline)], tally: &mut Tally) -> Vec<String> {
    let texts = |(seed, pipeline): &(u64, Pipeline)| {
        [pipeline.text(None), pipeline.text(Some(*seed as usize % pipeline.len()))]
    };
    let fields = pipelines.iter().map(|pipeline| {
        let ([whole, cut], seed) = (texts(pipeline), pipeline.0);
        format!("whole{seed} = {whole}, cut{seed} = {cut}")
    });
    let record = with_tables(&format!("[{}]", fields.collect::<Vec<_>>().join(",\n")));
    let (local, folding) = (shop.local.evaluate(&record).unwrap(), shop.folding.evaluate(&record).unwrap());
    let checks = shop.check(
        &pipelines.iter().map(|(_, pipeline)| with_tables(&pipeline.text(None))).collect::<Vec<_>>(),
        shop.dialect(),
    );
    tally.folded_fully += checks.iter().filter(|check| check.verdict == pqfold::Verdict::Full).count() as u64;

    let mut wrong = Vec::new();
    for entry @ (seed, pipeline) in pipelines {
        let expected = Answer::of(local.field(&format!("whole{seed}"))).ok().filter(|answer| !answer.is_irregular());
        let leeway = Leeway { order: !pipeline.is_sorted, rounding: pipeline.has_sums };
        let (mut is_loud, found) = (false, wrong.len());
        for (name, text) in ["whole", "cut"].into_iter().zip(texts(entry)) {
            shop.take_sent();
            let difference = match (Answer::of(folding.field(&format!("{name}{seed}"))), &expected) {
                (Ok(answer), Some(expected)) => expected.difference(&answer, leeway),
                (Err(error), Some(_)) if LOUD_FAILURES.iter().any(|failure| error.contains(failure)) => {
                    is_loud = true;
                    None
                }
                (Err(error), Some(_)) => Some(error),
                (_, None) => None,
            };
            if let Some(difference) = difference {
                wrong.push(format!(
                    "{:?}, seed {seed}:\n{text}\n{}\n{difference}",
                    shop.engine(),
                    shop.take_sent().join(";\n")
                ));
                break;
            }
        }
        *match expected {
            _ if wrong.len() > found => continue,
            None => &mut tally.irregular,
            Some(_) if is_loud => &mut tally.failed_loudly,
            Some(_) => &mut tally.same,
        } += 1;
    }
    wrong
}
