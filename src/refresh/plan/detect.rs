//! The way of detecting changes that a query gets.

use super::shape::Shape;
use crate::plan::Field;
use crate::workspace::settings::{Detect, Incremental};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Max,
    Stamps,
    Checksum,
    /// The value of a refresh policy's polling expression.
    Polling,
}

impl Mode {
    pub fn name(self) -> &'static str {
        match self {
            Mode::Max => "max",
            Mode::Stamps => "stamps",
            Mode::Checksum => "checksum",
            Mode::Polling => "polling",
        }
    }
}

pub struct Detection {
    pub mode: Mode,
    pub reason: String,
}

/// `stamp` is the change column, and `outside` is what the query reads beside its plan's tables, if anything.
pub fn choose(
    settings: &Incremental,
    stamp: Option<&Field>,
    shape: &Shape,
    outside: Option<&str>,
    has_local_steps: bool,
) -> Detection {
    let checksum = |reason: &str| Detection { mode: Mode::Checksum, reason: reason.to_owned() };
    let chosen = |mode| Detection { mode, reason: "the settings choose it".to_owned() };
    let reads = outside.map(|outside| format!("the query reads {outside}"));
    match (settings.detect, stamp, reads) {
        (Detect::Checksum, ..) => chosen(Mode::Checksum),
        (_, None, _) => checksum("there is no `change_column`"),
        (Detect::Auto, _, Some(reads)) => checksum(&reads),
        (_, _, Some(reads)) if has_local_steps => checksum(&format!("{reads}, and has local steps")),
        (Detect::Max, ..) => chosen(Mode::Max),
        (Detect::Stamps, ..) => chosen(Mode::Stamps),
        (Detect::Auto, Some(stamp), None) if *stamp.name == *settings.column => {
            checksum(&format!("`{}` is the bucket column too", stamp.name))
        }
        (Detect::Auto, Some(stamp), None) => match shape.distrusts(stamp) {
            Some(reason) => checksum(&reason),
            None => Detection {
                mode: Mode::Stamps,
                reason: format!("each row comes from one source row with its own `{}`", stamp.name),
            },
        },
    }
}
