//! The parameters of the call that the cursor is in.

use std::ops::Range;

use lsp_types::{Documentation, ParameterInformation, ParameterLabel, SignatureHelp, SignatureInformation};

use super::document::Piece;
use super::requests::Cursor;
use super::symbols::{self, Named, Symbol, source_of};
use crate::connectors::LIBRARY;
use crate::syntax::ast::{Assertion, BinaryOp, Expr, ExprKind, Parameter};
use crate::syntax::{self, TokenClass};
use crate::value::print;
use crate::workspace::{literal, steps_of};

/// Ends the search through `a = b, b = a`.
const MOST_ALIASES: usize = 20;

pub fn at(cursor: &Cursor) -> Option<SignatureHelp> {
    let (piece, offset) = cursor.document.piece_at(cursor.offset)?;
    let (callee, argument) = open_call(piece, offset)?;
    let at_callee = Cursor { offset: piece.m.in_host(callee.start), document: cursor.document.clone(), ..*cursor };
    let Named { symbol, .. } = symbols::at(&at_callee)?;
    let (name, parameters, returns, summary) = match symbol {
        Symbol::Other(name) => {
            let definition = LIBRARY.find(name)?.definition;
            let (parameters, returns) = definition.signature.split_once('(')?.1.split_once(')')?;
            let parameters = parameters.split(", ").filter(|parameter| !parameter.is_empty()).map(str::to_owned);
            (name.to_owned(), parameters.collect(), returns.to_owned(), Some(definition.summary))
        }
        Symbol::Local(binder) => {
            let (parameters, returns) = written(binder.value?)?;
            (print::identifier(&binder.name.text), parameters, returns, None)
        }
        Symbol::Queries(queries) => {
            let (document, at) = source_of(cursor.analysis, queries.first()?)?;
            let (parameters, returns) = written(&document.pieces[at].part.value)?;
            (print::identifier(&queries.first()?.name), parameters, returns, None)
        }
    };
    let parameter =
        |label: &String| ParameterInformation { label: ParameterLabel::Simple(label.clone()), documentation: None };
    let signature = SignatureInformation {
        label: format!("{name}({}){returns}", parameters.join(", ")),
        documentation: summary.map(|summary| Documentation::String(summary.into())),
        parameters: Some(parameters.iter().map(parameter).collect()),
        active_parameter: None,
    };
    Some(SignatureHelp { signatures: vec![signature], active_signature: Some(0), active_parameter: Some(argument) })
}

/// The name before the innermost `(` that is open at `offset`, and how many arguments come before that offset.
fn open_call(piece: &Piece, offset: usize) -> Option<(Range<usize>, u32)> {
    let (text, start) = (piece.m.text.get(piece.part.range.start..offset)?, piece.part.range.start);
    let (mut open, mut name) = (Vec::new(), None);
    for (class, range) in syntax::tokens(text).filter(|(class, _)| *class != TokenClass::Comment) {
        let token = &text[range.clone()];
        match token {
            "(" => open.push((name, 0)),
            "[" | "{" => open.push((None, 0)),
            "let" if class == TokenClass::Keyword => open.push((None, 0)),
            ")" | "]" | "}" => _ = open.pop(),
            "in" if class == TokenClass::Keyword => _ = open.pop(),
            "," => open.last_mut().into_iter().for_each(|(_, commas)| *commas += 1),
            _ => {}
        }
        name = (class == TokenClass::Identifier || token.starts_with('#'))
            .then_some(start + range.start..start + range.end);
    }
    open.into_iter().rev().find_map(|(name, commas)| Some((name?, commas)))
}

/// The parameters and the return type of the function that `expr` gives, as Power Query's editor wraps one too.
fn written(mut expr: &Expr) -> Option<(Vec<String>, String)> {
    let steps = steps_of(expr);
    let assertion = |ty: Option<Assertion>| {
        let nullable = |ty: Assertion| if ty.nullable { "nullable " } else { "" };
        ty.map(|ty| format!(" as {}{}", nullable(ty), ty.primitive.name())).unwrap_or_default()
    };
    let parameter = |Parameter { name, optional, ty }: &Parameter| {
        format!("{}{}{}", if *optional { "optional " } else { "" }, print::identifier(&name.text), assertion(*ty))
    };
    for _ in 0..MOST_ALIASES {
        expr = match &expr.kind {
            ExprKind::Function(lambda) => {
                return Some((lambda.parameters.iter().map(parameter).collect(), assertion(lambda.returns)));
            }
            ExprKind::Let { body, .. } => body,
            ExprKind::Binary { op: BinaryOp::Meta, left, .. } => left,
            ExprKind::Identifier { name, .. } => &steps.iter().find(|step| step.name.text == name.text)?.value,
            _ => literal::call(expr).filter(|(function, _)| *function == "Value.ReplaceType")?.1.first()?,
        };
    }
    None
}
