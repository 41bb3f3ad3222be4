//! Reads a number as people write it: with groups, a currency, a percent sign or parentheses.

use crate::value::culture::locale::NumberSymbols;
use crate::value::{Culture, Number};

/// What a number's text says that it measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    Whole,
    Fractional,
    Currency,
    Percentage,
}

/// The marks that may stand before and after the digits.
#[derive(Default)]
struct Marks {
    negative: Option<bool>,
    open_parenthesis: bool,
    currency: bool,
    percent: bool,
}

impl Culture {
    /// Its decimal point, its separator of groups and its currency symbol.
    pub(crate) fn number_marks(&self) -> (&str, &str, &str) {
        let symbols = &self.locale().numbers;
        (symbols.decimal, symbols.group, symbols.currency)
    }

    pub(crate) fn parse_number(&self, text: &str) -> Option<Number> {
        let is_plain = || text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.' || byte == b'-');
        let plain = match text.parse() {
            Ok(integer) => Some(Number::Integer(integer)),
            Err(_) if self.locale().numbers.decimal == "." && is_plain() => Number::parse_literal(text),
            Err(_) => None,
        };
        plain.filter(|number| number.is_finite()).or_else(|| Some(self.parse_number_and_notation(text)?.0))
    }

    pub(crate) fn parse_number_and_notation(&self, text: &str) -> Option<(Number, Notation)> {
        let symbols = &self.locale().numbers;
        let text = text.trim();
        if let Some(double) = symbols.read_not_finite(text) {
            return Some((Number::Double(double), Notation::Fractional));
        }
        let mut marks = Marks::default();
        let rest = marks.read(text, symbols, true);
        let mut literal = String::from(if marks.negative == Some(true) { "-" } else { "" });
        let rest = symbols.read_digits(rest, &mut literal)?;
        let (exponent, rest) = read_exponent(rest).unwrap_or((0, rest));
        let was_negative = marks.negative == Some(true);
        if !marks.read(rest, symbols, false).is_empty() || marks.open_parenthesis {
            return None;
        }
        if marks.negative == Some(true) && !was_negative {
            literal.insert(0, '-');
        }
        // Moving the point rounds once, where dividing by 100 would round twice.
        let exponent = exponent.saturating_sub(if marks.percent { 2 } else { 0 });
        if exponent != 0 {
            literal += &format!("e{exponent}");
        }
        let number = Number::parse_literal(&literal).filter(|number| number.is_finite())?;
        let notation = match number {
            _ if marks.percent => Notation::Percentage,
            _ if marks.currency => Notation::Currency,
            Number::Integer(_) => Notation::Whole,
            _ => Notation::Fractional,
        };
        Some((number, notation))
    }
}

impl Marks {
    /// Takes marks from the front of `text`, each at most once, and gives the rest.
    fn read<'a>(&mut self, mut text: &'a str, symbols: &NumberSymbols, before_digits: bool) -> &'a str {
        loop {
            text = text.trim_start();
            if let Some(rest) = text.strip_prefix(symbols.currency).filter(|_| !self.currency) {
                (self.currency, text) = (true, rest);
                continue;
            }
            let mut rest = text.chars();
            match rest.next() {
                Some(sign @ ('+' | '-' | '−')) if self.negative.is_none() => self.negative = Some(sign != '+'),
                Some('(') if before_digits && self.negative.is_none() => {
                    (self.negative, self.open_parenthesis) = (Some(true), true);
                }
                Some(')') if !before_digits && self.open_parenthesis => self.open_parenthesis = false,
                Some('%') if !self.percent => self.percent = true,
                _ => return text,
            }
            text = rest.as_str();
        }
    }
}

impl NumberSymbols {
    fn read_not_finite(&self, text: &str) -> Option<f64> {
        match text.strip_prefix('-') {
            Some(magnitude) => (magnitude == self.infinity).then_some(f64::NEG_INFINITY),
            None if text == self.infinity => Some(f64::INFINITY),
            None => (text == "NaN").then_some(f64::NAN),
        }
    }

    /// Copies the digits and the point to `literal`. As in .NET, groups may have any size.
    fn read_digits<'a>(&self, mut text: &'a str, literal: &mut String) -> Option<&'a str> {
        let (mut any_digit, mut past_point) = (false, false);
        loop {
            let rest = text.trim_start_matches(|character: char| character.is_ascii_digit());
            *literal += text.get(..text.len() - rest.len())?;
            any_digit |= rest.len() < text.len();
            text = match (rest.strip_prefix(self.decimal), self.strip_group(rest)) {
                (Some(decimals), _) if !past_point => {
                    past_point = true;
                    literal.push('.');
                    decimals
                }
                (_, Some(group)) if any_digit && !past_point => group,
                _ => return any_digit.then_some(rest),
            };
        }
    }

    /// Spaces of every width look alike, and so do apostrophes.
    fn strip_group<'a>(&self, text: &'a str) -> Option<&'a str> {
        match self.group {
            " " | "\u{a0}" | "\u{202f}" => text.strip_prefix([' ', '\u{a0}', '\u{202f}']),
            "'" | "’" => text.strip_prefix(['\'', '’']),
            group => text.strip_prefix(group),
        }
    }
}

fn read_exponent(text: &str) -> Option<(i32, &str)> {
    let signed = text.strip_prefix(['e', 'E'])?;
    let digits = signed.strip_prefix(['+', '-']).unwrap_or(signed);
    let rest = digits.trim_start_matches(|character: char| character.is_ascii_digit());
    Some((signed.get(..signed.len() - rest.len())?.parse().ok()?, rest))
}
