//! `&` and the text functions.

use super::{Call, Translator};
use crate::dialect::fragment::{Binding, Sql, Test, sql};
use crate::dialect::term::{Term, UNBOUNDED};
use crate::dialect::{Place, Splitting, TextSearch, integer};
use crate::fold::Outcome;
use crate::plan::{Expr, ExprKind, ScalarOp};
use crate::syntax::Span;
use crate::syntax::ast::BinaryOp;
use crate::value::{Culture, DataType, Number, Scalar, Text, Value};

const LONGEST_PADDING: usize = 200;
/// A count beyond any text, which every database still takes.
const LARGEST_COUNT: i64 = 1 << 29;

/// A length or a position, which T-SQL makes a `bigint` for an unbounded text.
fn count_of(sql: Sql, operands: &[&Term]) -> Term {
    Term::of(sql, DataType::INT32, operands)
}

/// Whether every database counts its characters as M does.
fn is_basic(text: &str) -> bool {
    text.chars().all(|character| character.len_utf16() == 1)
}

impl Translator<'_> {
    pub(super) fn combination(&mut self, expr: &Expr) -> Outcome<Term> {
        let mut parts = Vec::new();
        for operand in expr.operands(BinaryOp::Combine) {
            let term = self.value(&operand)?;
            let term = self.assume(term, DataType::Text, expr.span);
            parts.push(self.operand(&term, expr.span)?);
        }
        let types: Vec<DataType> = parts.iter().map(|part| part.ty).collect();
        match (types.as_slice(), parts.as_slice()) {
            ([DataType::Date, DataType::Time], [date, time]) | ([DataType::Time, DataType::Date], [time, date]) => {
                let sql = self
                    .dialect()
                    .combine(date, time)
                    .ok_or_else(|| self.wrong_type("`&`", &[date, time], expr.span))?;
                Ok(Term::of(sql, DataType::DateTime, &[date, time]))
            }
            _ if types.iter().any(|ty| !matches!(ty, DataType::Text | DataType::Null)) => {
                Err(self.wrong_type("`&`", &parts.iter().take(3).collect::<Vec<_>>(), expr.span))
            }
            _ if types.contains(&DataType::Null) => Ok(Term::null()),
            _ => self.concatenate(parts, expr.span),
        }
    }

    fn concatenate(&self, mut parts: Vec<Term>, span: Span) -> Outcome<Term> {
        let size = parts.iter().fold(0_u32, |size, part| size.saturating_add(part.size));
        if let Some(collation) = self.common_collation(parts.iter()) {
            parts.iter_mut().filter(|part| part.varies).for_each(|part| *part = part.spelled(part.collated(collation)));
        }
        let sql = self.dialect().concatenate(&parts, size).ok_or_else(|| self.no_form("joining texts", span))?;
        Ok(Term::of(sql, DataType::Text, &parts.iter().collect::<Vec<_>>()).sized(grown(size)))
    }

    pub(super) fn text(&self, text: &str, span: Span) -> Outcome<Term> {
        self.constant(&Scalar::Text(text.into()), span)
    }

    /// `Text.Combine`, which leaves out nulls.
    pub(super) fn combine_texts(&mut self, call: &Call) -> Outcome<Term> {
        let separator = call
            .option(1)
            .and_then(|separator| separator.map_or(Some(""), |text| text.as_text().ok().map(Text::as_str)));
        let (ExprKind::List(items), Some(separator)) =
            (&call.arguments[0].kind, separator.filter(|text| is_basic(text)))
        else {
            return Err(self.bad_options(call));
        };
        let (glue, empty) = (self.text(separator, call.span)?, self.text("", call.span)?);
        let mut texts = Vec::new();
        for item in items {
            let term = self.value(item)?;
            if term.ty != DataType::Null {
                texts.push(self.expect(call, term, DataType::Text)?);
            }
        }
        // If the first may be null, each gets a separator before it, and the first of those is cut.
        let cuts_first = !separator.is_empty() && texts.first().is_some_and(|first| first.nullable);
        let mut parts = Vec::new();
        for (index, text) in texts.into_iter().enumerate() {
            let is_glued = !separator.is_empty() && (index > 0 || cuts_first);
            let part = if is_glued { self.concatenate(vec![glue.clone(), text], call.span)? } else { text };
            parts.push(if part.nullable {
                Term { nullable: false, ..part.spelled(sql!("COALESCE(#0, #1)", part, empty)) }
            } else {
                part
            });
        }
        let joined = self.concatenate(parts, call.span)?;
        Ok(if cuts_first {
            joined.spelled(self.given(self.dialect().substring(&joined, &integer(glue.size + 1), None), call)?)
        } else {
            joined
        })
    }

    pub(super) fn text_contains(&mut self, expr: &Expr, place: Place, holds: bool) -> Outcome<Test> {
        let (_, call) = self.as_call(expr)?;
        let is_ordinal =
            |comparer: &Value| comparer.as_function().is_ok_and(|comparer| comparer.name() == Some("Comparer.Ordinal"));
        if !call.option(2).is_some_and(|comparer| comparer.is_none_or(is_ordinal)) {
            return Err(self.no_form(&format!("{} with a comparer", call.name), call.span));
        }
        let stored = self.value(&call.arguments[0])?;
        if stored.ty == DataType::Null {
            return Ok(Test::NEVER);
        }
        if self.dialect().semantics().text_search == TextSearch::ByCollation {
            self.text_mode_matters(&[&stored], false, call.span);
        }
        let (text, part) = (self.expect(&call, stored, DataType::Text)?, self.argument(&call, 1, DataType::Text)?);
        self.given(self.dialect().contains(&text, &part, place, holds, self.target.is_exact()), &call)
    }

    /// A count of characters. One that varies must not be negative, which each database takes its own way.
    fn count_argument(&mut self, call: &Call, index: usize) -> Outcome<Term> {
        let count = self.integer_argument(call, index)?;
        match count.constant() {
            Some(Scalar::Number(Number::Integer(fixed @ 0..))) => Ok(count.spelled(integer(LARGEST_COUNT.min(*fixed)))),
            Some(_) => Err(self.bad_options(call)),
            None => {
                self.noted(format!("{} gives no error cell for a negative count", call.name), call.span)?;
                Ok(if count.ty == DataType::INT64 {
                    count.spelled(self.dialect().cast(&count, DataType::INT32))
                } else {
                    count
                })
            }
        }
    }

    /// The constant text at `index`, if it is not empty.
    fn needle(&self, call: &Call, index: usize) -> Outcome<Term> {
        let needle =
            call.option(index).flatten().and_then(|needle| needle.as_text().ok()).filter(|needle| !needle.is_empty());
        self.text(needle.ok_or_else(|| self.bad_options(call))?, call.span)
    }

    pub(super) fn text_function(&mut self, op: ScalarOp, call: &Call, first: Term) -> Outcome<Term> {
        use ScalarOp::*;
        let (dialect, given) = (self.dialect(), call.arguments.len());
        let text = self.expect(call, first, DataType::Text)?;
        let result =
            |sql: Sql, others: &[&Term]| Term::of(sql, DataType::Text, &[&[&text], others].concat()).sized(text.size);
        Ok(match op {
            TextLength => count_of(self.given(dialect.length(&text), call)?, &[&text]),
            TextPositionOf if given == 2 => {
                let part = self.argument(call, 1, DataType::Text)?;
                count_of(self.given(dialect.position(&text, &part), call)?, &[&text, &part])
            }
            TextUpper | TextLower => {
                let culture = match call.option(1) {
                    Some(None) => Some(call.host.culture()),
                    name => name.flatten().and_then(|name| Culture::named(name.as_text().ok()?).ok()),
                };
                let changed = culture.and_then(|culture| dialect.change_case(&text, op == TextUpper, &culture));
                result(changed.ok_or_else(|| self.no_form(&format!("{} in this culture", call.name), call.span))?, &[])
            }
            TextTrim | TextTrimStart | TextTrimEnd => {
                let characters = call
                    .option(1)
                    .and_then(|given| given.map_or(Some(None), |given| trimmed_characters(given).map(Some)));
                let characters = characters.ok_or_else(|| self.bad_options(call))?;
                let place = match op {
                    TextTrimStart => Place::Start,
                    TextTrimEnd => Place::End,
                    _ => Place::Anywhere,
                };
                result(self.given(dialect.trim(&text, characters.as_deref(), place), call)?, &[])
            }
            TextStart | TextEnd => {
                let count = self.count_argument(call, 1)?;
                result(
                    self.given(
                        dialect.slice(&text, (op == TextStart).then(|| integer(0)).as_ref(), Some(&count)),
                        call,
                    )?,
                    &[&count],
                )
            }
            TextMiddle | TextRange => {
                let start = self.count_argument(call, 1)?;
                let count = if given > 2 { Some(self.count_argument(call, 2)?) } else { None };
                // A null count means all the rest.
                if count.as_ref().is_some_and(|count| count.nullable) {
                    return Err(self.bad_options(call));
                }
                if op == TextRange {
                    self.noted("Text.Range gives what there is of a short text, where M gives an error", call.span)?;
                }
                result(self.given(dialect.slice(&text, Some(&start), count.as_deref()), call)?, &[&start])
            }
            TextReplace => {
                let (old, new) = (self.needle(call, 1)?, self.argument(call, 2, DataType::Text)?);
                let size = text.size.saturating_mul(new.size.div_ceil(old.size).max(1));
                result(self.given(dialect.replace(&text, &old, &new, size), call)?, &[&new]).sized(grown(size))
            }
            TextSplit => {
                let delimiter = call.option(1).flatten().and_then(|delimiter| delimiter.as_text().ok().cloned());
                let (has_quotes, is_once, from_end, takes_null) = Default::default();
                let how = delimiter.map(|delimiter| Splitting { delimiter, has_quotes, is_once, from_end, takes_null });
                self.given(how.and_then(|how| dialect.split(&text, &how)), call)?
            }
            TextPadStart | TextPadEnd => self.pad(call, &text, op == TextPadStart)?,
            TextBeforeDelimiter | TextAfterDelimiter if given == 2 => {
                let delimiter = self.needle(call, 1)?;
                if !matches!(delimiter.constant(), Some(Scalar::Text(delimiter)) if is_basic(delimiter)) {
                    return Err(self.bad_options(call));
                }
                let found = self.given(dialect.find(&text, &delimiter), call)?;
                let (missing, part) = match op {
                    TextBeforeDelimiter => (
                        text.sql.clone(),
                        dialect.substring(&text, &integer(1), Some(&found.infix("-", &integer(1), Binding::Sum))),
                    ),
                    _ => (
                        self.text("", call.span)?.sql,
                        dialect.substring(&text, &found.infix("+", &integer(delimiter.size), Binding::Sum), None),
                    ),
                };
                let of_text = Sql::case(&[(sql!("#0 = 0", found), missing)], Some(&self.given(part, call)?));
                // Every part of null is the empty text.
                let empty = self.text("", call.span)?;
                let sql = if text.nullable { sql!("COALESCE(#0, #1)", of_text, empty) } else { of_text };
                Term { nullable: false, ..result(sql, &[]) }
            }
            _ => return Err(self.bad_options(call)),
        })
    }

    /// The padding is what is left of a constant after the text's length.
    fn pad(&mut self, call: &Call, text: &Term, at_start: bool) -> Outcome<Term> {
        let width =
            call.option(1).flatten().and_then(|width| width.as_count().ok()).filter(|width| *width <= LONGEST_PADDING);
        let filler = call
            .option(2)
            .and_then(|filler| filler.map_or(Some(" "), |filler| filler.as_text().ok().map(Text::as_str)));
        let (Some(width), Some(filler)) = (width, filler.filter(|filler| crate::value::text::length(filler) == 1))
        else {
            return Err(self.bad_options(call));
        };
        let all = self.text(&filler.repeat(width), call.span)?;
        let start = self.given(self.dialect().length(text), call)?.infix("+", &integer(1), Binding::Sum);
        let padding = all.spelled(self.given(self.dialect().substring(&all, &start, None), call)?);
        self.concatenate(if at_start { vec![padding, text.clone()] } else { vec![text.clone(), padding] }, call.span)
    }
}

/// The size of a result for which T-SQL has been made to use an unbounded type if it needs one.
fn grown(size: u32) -> u32 {
    if size > 4000 { UNBOUNDED } else { size }
}

/// One character, or a list of them.
fn trimmed_characters(value: &Value) -> Option<String> {
    let items = value
        .as_list()
        .map_or_else(|_| Some(vec![value.clone()]), |list| list.values().take(100).collect::<Result<_, _>>().ok())?;
    let character = |item: &Value| {
        item.as_text().ok().filter(|text| text.length() == 1 && text.as_str() > "\u{1}").map(Text::to_string)
    };
    items
        .iter()
        .map(character)
        .collect::<Option<String>>()
        .filter(|all| (1..100).contains(&items.len()) && is_basic(all))
}
