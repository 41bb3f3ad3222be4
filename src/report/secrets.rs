//! Keeps the secrets that people write into their M out of a page that they pass on.
//!
//! A text counts as one by the name that it is given, or by its form. Those of the settings never get this far.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};

use crate::lineage::Graph;
use crate::syntax::ast::{BinaryOp, Binding, Expr, ExprKind};
use crate::syntax::{Span, TokenClass};
use crate::value::{Scalar, guard};
use crate::workspace::{Body, Meaning, Project, Query, literal};

const MASK: &str = "***";
/// A shorter text is hidden where it is written, and not wherever else those letters occur.
const SHORTEST_SOUGHT: usize = 5;

/// How the name of a secret ends, in lower case and without separators.
const ENDINGS: &str = "password passwd passphrase pwd secret token bearer authorization credential credentials cookie \
    accesssignature apikey accesskey accountkey appkey authkey clientkey functionkey functionskey licensekey masterkey \
    privatekey secretkey subscriptionkey";
const WHOLE_NAMES: [&str; 7] = ["key", "pass", "pw", "pat", "sas", "sig", "auth"];
/// The value of any other header may be a secret.
const PLAIN_HEADERS: [&str; 5] = ["accept", "acceptlanguage", "contenttype", "prefer", "useragent"];

#[derive(Default)]
pub struct Secrets {
    literals: HashSet<Span>,
    /// The longest first.
    texts: Vec<String>,
    followed: HashSet<Span>,
    /// The queries that hold one, or name a query that does.
    users: HashSet<usize>,
    /// A variable called `key` often holds one of these.
    columns: HashSet<String>,
}

fn letters(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphabetic).map(|letter| letter.to_ascii_lowercase()).collect()
}

fn is_secret(name: &str) -> bool {
    let name = letters(name);
    WHOLE_NAMES.contains(&name.as_str()) || ENDINGS.split_whitespace().any(|ending| name.ends_with(ending))
}

fn last_word(text: &str) -> &str {
    let text = text.trim_end().trim_end_matches(['"', '\'']);
    &text[text.trim_end_matches(|character: char| character.is_alphanumeric() || "_-".contains(character)).len()..]
}

/// Whether what comes right after `before` is a secret, as in `Password=`, `"token": `, `Bearer ` and `https://a/b?c=`.
fn leads_to_secret(before: &str) -> bool {
    let Some(named) = before.trim_end_matches([' ', '"', '\'']).strip_suffix(['=', ':']) else {
        return before.ends_with(' ') && ["Bearer", "Basic"].contains(&last_word(before));
    };
    let name = last_word(named);
    let is_parameter =
        before.ends_with('=') && named.strip_suffix(name).is_some_and(|start| start.ends_with(['?', '&']));
    // `key = 'a'` is far more often a comparison.
    is_parameter || (is_secret(name) && (letters(name) != "key" || !named.ends_with(' ')))
}

/// Hides the user and the password of each URL, and each value that [`leads_to_secret`] announces.
fn masked(text: &str) -> String {
    const LONGEST_LEAD: usize = 80;
    let (mut shown, mut at) = (String::with_capacity(text.len()), 0);
    while let Some(next) = text[at..].chars().next() {
        let (before, rest) = (&text[text.ceil_char_boundary(at.saturating_sub(LONGEST_LEAD))..at], &text[at..]);
        let length = if before.ends_with("://") {
            let url = rest.split([' ', '"', '\n']).next().unwrap_or_default();
            let host = url.split(['/', '?']).next().unwrap_or_default();
            // What is no port is a password, which may hold a slash.
            let has_password = host.split_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err());
            if has_password { url } else { host }.rfind('@')
        } else if before.ends_with(['=', ':', ' ', '"', '\'']) && !" \"'".contains(next) && leads_to_secret(before) {
            let ends: &[char] = match before.chars().next_back() {
                _ if next == '{' => &['}', '"', '\n'],
                Some('\'') => &['\'', '\n'],
                _ if before.contains(['?', '&']) => &['&', '"', '\n'],
                _ => &[';', '"', '\n'],
            };
            Some(rest.find(ends).unwrap_or(rest.len()))
        } else {
            None
        };
        match length.filter(|length| *length > 0) {
            Some(length) => (shown.push_str(MASK), at += length),
            None => (shown.push(next), at += next.len_utf8()),
        };
    }
    shown
}

impl Secrets {
    pub fn of(project: &Project, graph: &Graph) -> Secrets {
        let columns = graph.nodes.iter().flat_map(|node| &node.columns).cloned().collect();
        let mut secrets = Secrets { columns, ..Secrets::default() };
        for query in &project.queries {
            let (Body::M(whole) | Body::Parameter(_, whole)) = &query.body else { continue };
            let mut found = Vec::from_iter(is_secret(&query.name).then_some(&**whole));
            literal::walk(whole, &mut |expr| found.extend(secret_parts(project, query, expr)));
            found.into_iter().for_each(|expr| secrets.hide(project, query, expr));
        }
        let mut readers: HashMap<usize, Vec<usize>> = HashMap::default();
        for query in &project.queries {
            project.named_by(query).iter().for_each(|named| readers.entry(named.index).or_default().push(query.index));
        }
        let mut pending = Vec::from_iter(secrets.users.iter().copied());
        while let Some(user) = pending.pop() {
            pending.extend(readers.remove(&user).into_iter().flatten().filter(|reader| secrets.users.insert(*reader)));
        }
        secrets.texts.retain(|text| text.len() >= SHORTEST_SOUGHT && !leads_to_secret(text));
        secrets.texts.sort_by(|left, right| right.len().cmp(&left.len()).then_with(|| left.cmp(right)));
        secrets.texts.dedup();
        secrets
    }

    /// Hides the texts from which `expr` is put together, also in the variables and the queries that it names.
    fn hide(&mut self, project: &Project, query: &Query, expr: &Expr) {
        if !self.followed.insert(expr.span) {
            return;
        }
        if let Body::Parameter(Scalar::Text(value), _) = &query.body {
            self.texts.push(value.to_string());
            self.users.insert(query.index);
        }
        let mut parts = Vec::new();
        match &expr.kind {
            ExprKind::Text(_) if literal::text(expr).is_some_and(|text| self.columns.contains(&text)) => {}
            ExprKind::Text(_) => {
                self.literals.insert(expr.span);
                self.users.insert(query.index);
                self.texts.extend(literal::text(expr));
            }
            ExprKind::Identifier { name, .. } => {
                let mut variables: HashMap<&str, Vec<&Expr>> = HashMap::default();
                query.expr().into_iter().for_each(|whole| {
                    literal::walk(whole, &mut |part| {
                        bindings(part)
                            .iter()
                            .for_each(|it| variables.entry(&it.name.text).or_default().push(&it.value));
                    });
                });
                parts.extend(variables.remove(&*name.text).into_iter().flatten().map(|value| (query, value)));
                if let Meaning::Query(named) = project.meaning(query.scope, Some(query), &name.text)
                    && let Body::M(whole) | Body::Parameter(_, whole) = &named.body
                {
                    parts.push((named, whole));
                }
            }
            ExprKind::Let { body, .. } => parts.push((query, body)),
            ExprKind::Binary { op: BinaryOp::Meta, left, right } => {
                let others = ["DefaultValue", "List"].into_iter().filter_map(|name| literal::field(right, name));
                parts.extend(others.chain([&**left]).map(|value| (query, value)));
            }
            // What a table or a reply holds is not in the M.
            _ if literal::call(expr).is_some_and(|(name, _)| reads_data(name)) => {}
            _ => expr.for_each_child(&mut |child| parts.push((query, child))),
        }
        parts.into_iter().for_each(|(query, part)| guard::grow(|| self.hide(project, query, part)));
    }

    /// SQL holds what M has computed, in which a secret may be escaped, encoded or cut, and so cannot be found.
    pub fn statement(&self, query: &Query, sql: &str) -> String {
        const LEFT_OUT: &str = "-- Left out, because this query uses a secret. `pqfold sql` prints it.";
        if self.users.contains(&query.index) { LEFT_OUT.to_owned() } else { self.scrub(sql) }
    }

    /// A message or a name.
    pub fn scrub(&self, text: &str) -> String {
        let without =
            |text: String, secret: &String| text.replace(secret, MASK).replace(&secret.replace('\'', "''"), MASK);
        masked(&self.texts.iter().fold(text.to_owned(), without))
    }

    /// A token of M.
    pub fn token<'a>(&self, class: TokenClass, text: &'a str, span: Span) -> Cow<'a, str> {
        match class {
            TokenClass::Text if self.literals.contains(&span) => format!("\"{MASK}\"").into(),
            TokenClass::Text | TokenClass::Comment => self.scrub(text).into(),
            _ => text.into(),
        }
    }
}

fn reads_data(function: &str) -> bool {
    function.starts_with("Table.")
        || crate::connectors::is_web_function(function)
        || crate::connectors::is_database_function(function)
}

fn bindings(expr: &Expr) -> &[Binding] {
    if let ExprKind::Record(bindings) | ExprKind::Let { bindings, .. } = &expr.kind { bindings } else { &[] }
}

/// The record that `expr` is, or that it names among the steps of `query`.
fn record<'a>(query: &'a Query, expr: &'a Expr) -> &'a [Binding] {
    let step = literal::identifier(expr).and_then(|name| query.steps().iter().find(|step| &*step.name.text == name));
    bindings(step.map_or(expr, |step| &step.value))
}

/// The parts of `expr` that are secrets by where they stand in it.
fn secret_parts<'a>(project: &Project, query: &'a Query, expr: &'a Expr) -> Vec<&'a Expr> {
    let mut found = Vec::new();
    for Binding { name, value } in bindings(expr) {
        // As a field, `Key` is how the editor navigates and how people name a column.
        let is_column = &*name.text == "Key" && matches!(expr.kind, ExprKind::Record(_));
        found.extend((is_secret(&name.text) && !is_column).then_some(value));
        let keys = ["Key", "code"].into_iter().filter(|_| &*name.text == "Query");
        found.extend(keys.filter_map(|key| literal::field(value, key)));
        let is_option = &*name.text == "Headers" && matches!(expr.kind, ExprKind::Record(_));
        found.extend((is_option && literal::call(value).is_some()).then_some(value));
        let headers = record(query, value).iter().filter(|_| name.text.eq_ignore_ascii_case("Headers"));
        found
            .extend(headers.filter(|it| !PLAIN_HEADERS.contains(&letters(&it.name.text).as_str())).map(|it| &it.value));
    }
    match &expr.kind {
        ExprKind::Binary { op: BinaryOp::Combine, left, right } => {
            let last = if let ExprKind::Binary { right, .. } = &left.kind { right } else { left };
            let is_secret_next = |text: String| {
                let named = text.trim_end_matches([' ', '"', '\'']).strip_suffix(['=', ':']);
                named.map_or_else(
                    || leads_to_secret(&text),
                    |named| is_secret(last_word(named)) || named.ends_with("?code") || named.ends_with("&code"),
                )
            };
            found.extend(literal::text(last).is_some_and(is_secret_next).then_some(&**right));
        }
        ExprKind::Call { callee, arguments } => {
            let meaning = literal::identifier(callee).map(|name| project.meaning(query.scope, Some(query), name));
            let step = query.steps().iter().find(|step| Some(&*step.name.text) == literal::identifier(callee));
            let written = step.map(|step| &step.value).or(match meaning {
                Some(Meaning::Query(named)) => named.expr(),
                _ => None,
            });
            let lambda = |part: &'_ Expr| match &part.kind {
                ExprKind::Function(lambda) => {
                    Some(Vec::from_iter(lambda.parameters.iter().map(|it| is_secret(&it.name.text))))
                }
                _ => None,
            };
            let secret = written.and_then(|written| literal::find(written, lambda)).unwrap_or_default();
            found
                .extend(arguments.iter().zip(secret).filter(|(_, is_secret)| *is_secret).map(|(argument, _)| argument));
        }
        _ => {}
    }
    found
}
