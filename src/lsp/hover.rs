//! What a name stands for: a step's columns and SQL, a column's type, or a function's signature.

use std::path::PathBuf;

use lsp_types::{Hover, HoverContents, MarkupContent, MarkupKind};
use unicode_width::UnicodeWidthStr;

use super::document::Piece;
use super::requests::Cursor;
use super::symbols::{self, Named, Symbol};
use super::values::{Columns, columns_behind, value_of};
use crate::check::{Checker, Verdict};
use crate::connectors::LIBRARY;
use crate::eval::Globals;
use crate::plan::Relation;
use crate::syntax::Span;
use crate::syntax::ast::{Expr, ExprKind, Name};
use crate::value::{Data, Lazy, guard, print};
use crate::workspace::settings::CheckTarget;
use crate::workspace::{Body, Query};

const MOST_COLUMNS: usize = 100;

/// Markdown in which the user's text stays text, or plain text.
struct Page {
    is_markdown: bool,
    blocks: Vec<String>,
}

impl Page {
    fn say(&mut self, sentence: &str) {
        let is_markup = |character: char| self.is_markdown && r"\`*_[]<>&#!|~".contains(character);
        let escaped =
            sentence.chars().flat_map(|character| is_markup(character).then_some('\\').into_iter().chain([character]));
        self.blocks.push(escaped.map(|character| if character.is_control() { ' ' } else { character }).collect());
    }

    fn code(&mut self, language: &str, code: &str) {
        let fence = "`".repeat(code.split(|character| character != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
        self.blocks.push(if self.is_markdown {
            format!("{fence}{language}\n{code}\n{fence}")
        } else {
            code.to_owned()
        });
    }

    fn m(&mut self, code: &str) {
        self.code("powerquery", code);
    }
}

pub fn at(cursor: &Cursor, is_markdown: bool) -> Option<Hover> {
    let (mut page, checker) = (Page { is_markdown, blocks: Vec::new() }, cursor.analysis.checker());
    let range = match symbols::at(cursor) {
        Some(named) => {
            describe(&mut page, cursor, &checker, &named);
            named.range
        }
        None => {
            let (piece, offset) = cursor.document.piece_at(cursor.offset)?;
            let (target, name) = field_at(piece, offset).filter(|(target, _)| !piece.is_guessed(target))?;
            let columns = columns_behind(&checker, cursor.analysis.context(&cursor.document, piece), piece, target)?;
            let (_, ty) = columns.known.iter().find(|(known, ty)| **known == *name.text && !ty.is_empty())?;
            page.m(&format!("[{}] as {ty}", print::field_name(&name.text)));
            piece.in_file(name.span.range())
        }
    };
    let kind = if is_markdown { MarkupKind::Markdown } else { MarkupKind::PlainText };
    let contents = HoverContents::Markup(MarkupContent { kind, value: page.blocks.join("\n\n") });
    (!page.blocks.is_empty()).then(|| Hover { contents, range: Some(cursor.document.lines.range(&range)) })
}

/// The `target` and the `name` of the `target[name]` whose name is at an offset.
pub fn field_at(piece: &Piece, offset: usize) -> Option<(&Expr, &Name)> {
    piece.part.value.path_to(offset).into_iter().rev().find_map(|expr| {
        let (target, names) = match &expr.kind {
            ExprKind::Field { target, name, .. } => (target, std::slice::from_ref(name)),
            ExprKind::Projection { target, names, .. } => (target, &names[..]),
            _ => return None,
        };
        Some((&**target, names.iter().find(|name| name.span.touches(offset))?))
    })
}

fn describe(page: &mut Page, cursor: &Cursor, checker: &Checker, Named { symbol, piece, .. }: &Named) {
    let (project, context) = (&cursor.analysis.project, cursor.analysis.context(&cursor.document, piece));
    // M that is no query is judged as the others of its file are.
    let unlisted = || {
        let nothing = Body::M(Expr { kind: ExprKind::Null, span: Span::NONE }.into());
        let mut query = Query::new("", "", PathBuf::new(), Span::NONE, nothing);
        (query.index, query.scope) = (project.queries.len(), context.scope);
        query
    };
    let own = context.own.map_or_else(unlisted, |own| Query::clone(own));
    match symbol {
        Symbol::Local(binder) => match binder.value {
            None => page.say(&format!("{} is a parameter of the function.", print::identifier(&binder.name.text))),
            Some(expr) if piece.is_guessed(expr) => {
                page.say("This step, or one that it is made from, has a syntax error.")
            }
            Some(expr) => of_value(page, checker, &own, Some(expr), &value_of(checker, context, piece, expr)),
        },
        Symbol::Queries(queries) => {
            for query in queries {
                page.say(&format!("The query {}, in {}.", query.name, query.file));
                of_value(page, checker, query, query.expr(), &checker.evaluation.steps(query).result);
            }
        }
        Symbol::Other(name) => match LIBRARY.find(name) {
            Some(entry) => {
                page.m(entry.definition.signature);
                page.blocks.push(entry.definition.summary.to_owned());
            }
            None if LIBRARY.names().any(|known| known == *name) => {
                let constant =
                    checker.evaluation.globals(0, None).lookup(&Name { text: (*name).into(), span: Span::NONE });
                of_value(page, checker, &own, None, &constant);
            }
            None => {}
        },
    }
}

fn of_value(page: &mut Page, checker: &Checker, query: &Query, expr: Option<&Expr>, value: &Lazy) {
    let plan = checker.plan_step(query, expr, value);
    if guard::is_late() {
        return page.say("Its value takes too long to find.");
    }
    let (value, reason) = (value.force().ok(), plan.reason.as_ref().map_or("", |reason| &reason.message));
    let table = value.as_ref().and_then(|value| Relation::from_value(value).ok());
    let place = if plan.target == CheckTarget::PowerQuery { " in Power Query" } else { "" };
    match (plan.verdict, &value) {
        _ if table.as_ref().is_some_and(|table| table.navigator().is_some()) => {
            return page.say("What a source holds, for a later step to choose from.");
        }
        (Verdict::Full, _) => page.say(&format!("Folds{place}.")),
        (Verdict::Partial, _) => page.say(&format!("Does not fully fold{place}: {reason}.")),
        (Verdict::Error, _) => page.say(&format!("Fails: {reason}")),
        (Verdict::Unknown, _) | (_, None) => page.say(&format!("Not known without running it. {reason}")),
        (_, Some(_)) if table.is_some() => page.say("Reads no SQL source."),
        (_, Some(value)) => match value.data() {
            Data::Function(function) => page.m(&print::signature_source(&function.ty())),
            Data::Record(record) => {
                let names =
                    Vec::from_iter(record.names().iter().take(MOST_COLUMNS).map(|name| print::field_name(name)));
                page.say(&format!("A record with the fields: {}", names.join(", ")));
            }
            _ => page.m(&print::preview(value)),
        },
    }
    for (source, statement) in &plan.statements {
        let whose = if plan.target == CheckTarget::PowerQuery { "pqfold's own statement" } else { "The statement" };
        page.say(&format!("{whose} for {source}"));
        page.code("sql", statement);
    }
    table.iter().for_each(|table| of_columns(page, &Columns::of_table(table)));
}

fn of_columns(page: &mut Page, Columns { known, is_open }: &Columns) {
    let shown = Vec::from_iter(known.iter().take(MOST_COLUMNS).map(|(name, ty)| (print::field_name(name), ty)));
    let width = shown.iter().map(|(name, _)| name.width()).max().unwrap_or(0);
    let line = |(name, ty): &(String, &String)| format!("{name}{}  {ty}", " ".repeat(width - name.width()));
    if !known.is_empty() {
        page.say(&match known.len() {
            1 => "1 column".to_owned(),
            count if count > shown.len() => format!("The first {} of {count} columns", shown.len()),
            count => format!("{count} columns"),
        });
        page.m(&Vec::from_iter(shown.iter().map(line)).join("\n"));
    }
    if *is_open {
        page.say("The columns of the source are not known. For a database, run \"pqfold lock\" to record them.");
    }
}
