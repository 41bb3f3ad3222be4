//! What stands for the store in a build without the feature.

use std::sync::Arc;

use crate::connect::{Options, Result, Store, unsupported};

pub fn open(_url: &str, _options: &Options) -> Result<Arc<dyn Store>> {
    Err(unsupported("this build of pqfold cannot connect to Spark")
        .with_help("Install it again with the cargo feature `spark`, which is on by default."))
}
