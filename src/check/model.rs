//! Whether the M of a model's table gives the columns that the model loads.

use super::Checker;
use crate::diagnostic::{Code, Diagnostic};
use crate::plan::Relation;
use crate::value::error::nearest;
use crate::workspace::{ModelColumn, Query};

impl Checker {
    /// An error for each column that `table` certainly lacks. A model matches names in any case.
    pub(super) fn missing_columns(&self, query: &Query, table: &Relation) -> Vec<Diagnostic> {
        if query.model_columns.is_empty() {
            return Vec::new();
        }
        let names = || table.listed_fields().iter().map(|field| field.name.as_str());
        let given: foldhash::HashSet<String> = names().map(|name| name.trim().to_lowercase()).collect();
        let is_given = |name: &str| given.contains(&name.trim().to_lowercase()) || table.may_have(name);
        let bare = |name: &'_ str| name.strip_prefix('[').and_then(|name| name.strip_suffix(']')).map(str::to_owned);
        let missing = query.model_columns.iter().filter(|ModelColumn { source: name, .. }| {
            !is_given(name) && !bare(name).is_some_and(|name| is_given(&name))
        });
        let error = |ModelColumn { source: name, span, .. }: &ModelColumn| {
            let message = format!("the M of {} gives no column '{name}', so its refresh would fail", query.name);
            let help = match nearest(name, names()) {
                Some(near) => format!("Did you mean '{near}'? Change the column's `sourceColumn`, or the query."),
                None => "Remove the column from the model, or keep it in the query.".to_owned(),
            };
            Diagnostic::error(Code::MissingColumn, message).at(self.project.place(*span)).help(help)
        };
        missing.map(error).collect()
    }
}
