//! Records and lists in a cell, in a dialect that has them.

use super::Translator;
use crate::dialect::Splitting;
use crate::dialect::term::Term;
use crate::fold::Outcome;
use crate::plan::{Expr, Piece};
use crate::syntax::Span;
use crate::value::{DataType, Function};

impl Translator<'_> {
    pub(super) fn field(&mut self, target: &Expr, name: &str, is_optional: bool, span: Span) -> Outcome<Term> {
        let record = self.value(target).ok();
        let names = record.as_ref().and_then(|record| self.dialect().field_names(record));
        let (Some(record), Some(names)) = (record, names) else { return Err(self.no_such_value("a record", span)) };
        let field = match names.iter().any(|own| own == name) {
            true => self.dialect().field(&record, name),
            false => is_optional.then(Term::null),
        };
        let field = field.ok_or_else(|| self.no_form(&format!("the field {name} of this record"), span))?;
        if record.nullable && !is_optional {
            self.noted("a field of null is null, where M gives an error", span)?;
        }
        self.taken_out(field, span)
    }

    /// A part of a record or a list, of which the plan does not know that it may be outside M's range.
    pub fn taken_out(&mut self, part: Term, span: Span) -> Outcome<Term> {
        if self.is_observed && part.ty.has_limits() {
            self.noted("a value outside M's range gives no error", span)?;
        }
        Ok(part)
    }

    /// A call to a splitter, or to what takes one of its pieces. `None` for any other, and if the dialect has no form.
    pub(super) fn splitter_call(&mut self, function: &Function, arguments: &[Expr], span: Span) -> Option<Term> {
        let [argument] = arguments else { return None };
        if let Some(Piece(index)) = function.tag() {
            let pieces = self.value(argument).ok()?;
            return self.dialect().item(&pieces, *index);
        }
        let how: &Splitting = function.tag()?;
        let text = self.value(argument).ok()?;
        let text = self.assume(text, DataType::Text, span);
        self.dialect().split(&self.operand(&text, span).ok().filter(|text| text.ty == DataType::Text)?, how)
    }
}
