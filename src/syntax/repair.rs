//! Adds and drops tokens until the grammar takes them for an expression.

use super::parser::Refusal;
use super::token::{Kind, Token, TokenClass};

/// What may be added, by its name in the grammar. Those that end something come first, so that repairs come to an end.
const ADDITIONS: [(&str, Kind); 14] = [
    (")", Kind::ParenClose),
    ("}", Kind::BraceClose),
    ("]", Kind::BracketClose),
    ("then", Kind::Then),
    ("else", Kind::Else),
    ("in", Kind::In),
    ("=>", Kind::Arrow),
    ("...", Kind::Ellipsis),
    ("field", Kind::Field),
    ("primitive", Kind::Primitive),
    ("name", Kind::Name),
    ("=", Kind::Equal),
    ("as", Kind::As),
    ("(", Kind::ParenOpen),
];

/// A token that no text spells. As `...` it stands for a missing expression, and as a name it is the empty one.
pub(super) fn phantom(kind: Kind, at: usize) -> Token {
    Token { kind, start: at as u32, end: at as u32 }
}

/// Closes quotes, and drops what no expression can hold. It gives the offset of the first such token.
pub(super) fn clean(text: &str, tokens: &mut Vec<Token>) -> Option<usize> {
    use Kind::{Invalid, Section, Semicolon, Shared, UnclosedComment, UnclosedText};
    let is_stray = |token: &Token| matches!(token.kind, Invalid | Section | Semicolon | Shared | UnclosedComment);
    let first = tokens.iter().find(|token| token.kind == UnclosedText || is_stray(token))?.start;
    tokens.retain(|token| !is_stray(token));
    for token in tokens.iter_mut().filter(|token| token.kind == UnclosedText) {
        token.kind = if token.slice(text).starts_with("#\"") { Kind::Name } else { Kind::Text };
    }
    Some(first as usize)
}

/// Makes the one change that `refusal` calls for, and gives its offset. `start` is that of the expression.
pub(super) fn repair_once(tokens: &mut Vec<Token>, Refusal { index, expected }: &Refusal, start: usize) -> usize {
    let expects = |terminal: &str| expected.iter().any(|name| name.trim_matches('"') == terminal);
    let (before, found) = (&tokens[..*index], tokens.get(*index).map(|token| token.kind));
    let first_expected = || ADDITIONS.iter().find(|(terminal, _)| expects(terminal)).map(|(_, kind)| *kind);
    let addition = match found {
        None => first_expected(),
        Some(kind) if is_awaited(before, kind) => first_expected(),
        Some(Kind::Comma) if expects("then") || expects("else") => first_expected(),
        Some(kind) if expects("*") && starts_operand(kind) => {
            Some(if expects(",") && !expects("]") && !expects("in") { Kind::Comma } else { Kind::Ampersand })
        }
        Some(_) if expects("each") => Some(Kind::Ellipsis),
        Some(Kind::Comma) if expects("=") && !expects("*") => Some(Kind::Equal),
        Some(_) => None,
    };
    let at = before.last().map_or(start, |token| token.end as usize);
    match addition {
        Some(kind) => tokens.insert(*index, phantom(kind, at)),
        None if found.is_some() => drop(tokens.remove(*index)),
        None => drop(tokens.pop()),
    }
    at
}

/// Whether `kind` would close something that is open in `before`.
fn is_awaited(before: &[Token], kind: Kind) -> bool {
    let opens = |token: &&Token| {
        token.kind.closer() == Some(kind) || (token.kind == Kind::If && matches!(kind, Kind::Then | Kind::Else))
    };
    before.iter().filter(opens).count() > before.iter().filter(|token| token.kind == kind).count()
}

fn starts_operand(kind: Kind) -> bool {
    use Kind::{At, Each, Error, False, If, Intrinsic, Let, Not, Null, ParametersOpen, True, Try, Type};
    kind.is_identifier()
        || matches!(kind.class(), TokenClass::Number | TokenClass::Text)
        || matches!(
            kind,
            At | Each | Error | False | If | Intrinsic | Let | Not | Null | ParametersOpen | True | Try | Type
        )
}
