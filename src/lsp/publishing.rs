//! From findings to the diagnostics that the editor shows in each file.

use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use lsp_types::{
    DiagnosticRelatedInformation, DiagnosticSeverity, InlayHint, InlayHintLabel, InlayHintTooltip, Location,
    NumberOrString,
};

use super::checking::Checking;
use super::client::Client;
use super::document::{Document, Language};
use super::findings::Finding;
use crate::diagnostic::{Code, Diagnostic, Severity};

pub type Shown = HashMap<PathBuf, Vec<lsp_types::Diagnostic>>;

/// What the project as a whole has, and the syntax errors of the open files, of which `check` has only the first.
fn of_files(checking: &Checking) -> (Vec<Finding>, HashSet<String>) {
    let (analysis, mut found, mut with_typos) = (&checking.analysis, Vec::new(), HashSet::default());
    found.extend(analysis.project.damaged().map(|file| Finding::new(analysis, &file.problem, &file.file)));
    let problem = analysis.problem.as_ref().or(checking.problem.as_ref());
    let placed = problem.filter(|problem| problem.place.is_some()).map(|problem| Finding::new(analysis, problem, ""));
    for document in analysis.open.iter().filter_map(|path| analysis.document(path)) {
        let name = analysis.name(&document.path);
        for error in document.pieces.iter().flat_map(|piece| &piece.part.errors) {
            found.push(Finding::new(analysis, &Diagnostic::syntax(error, &analysis.project.sources), &name));
            with_typos.insert(name.clone());
        }
        if let Some(problem) = problem.filter(|_| document.language != Language::Toml || placed.is_none()) {
            let message = format!("`pqfold check` cannot run: {problem}");
            let warning = Diagnostic { severity: Severity::Warning, message, ..Diagnostic::clone(problem).at(None) };
            let cause = placed.as_ref().map(|placed| placed.at.clone());
            found.push(Finding { cause, ..Finding::new(analysis, &warning, &name) });
        }
    }
    found.extend(placed);
    (found, with_typos)
}

/// Each diagnostic is shown once, however many queries reach it. Notes are only for open files.
pub fn diagnostics(checking: &Checking, client: &Client, shown: &mut Shown) {
    let analysis = &checking.analysis;
    let open: HashSet<String> = analysis.open.iter().map(|path| analysis.name(path)).collect();
    let (of_files, with_typos) = of_files(checking);
    let is_repeated = |finding: &Finding| {
        finding.diagnostic.is(Code::Syntax) && !finding.is_extra && with_typos.contains(&*finding.at.0)
    };
    let of_queries = checking.findings().filter(|finding| !is_repeated(finding));
    let is_shown = |finding: &&Finding| {
        let is_reported = finding.diagnostic.severity > Severity::Note && !finding.is_extra;
        (is_reported && analysis.shows_closed_files()) || open.contains(&*finding.at.0)
    };
    let mut findings: Vec<&Finding> = of_files.iter().chain(of_queries).filter(is_shown).collect();
    findings.sort_by_key(|finding| (finding.at.1.start, finding.is_inherited));

    let (mut gravest, mut said) = (HashMap::default(), HashSet::default());
    for finding @ Finding { at, diagnostic, .. } in findings {
        let known = gravest.entry((at, diagnostic.code)).or_insert(None);
        if (finding.is_inherited && *known >= Some(diagnostic.severity)) || !said.insert((at, &diagnostic.message)) {
            continue;
        }
        *known = Some(diagnostic.severity).max(*known);
        let path = analysis.path(&at.0);
        let related = finding.cause.as_ref().and_then(|(file, range)| {
            let path = analysis.path(file);
            let location = Location::new(client.uri(&path)?, analysis.lines(&path)?.range(range));
            Some(vec![DiagnosticRelatedInformation { location, message: "the cause".into() }])
        });
        let converted = lsp_types::Diagnostic {
            range: analysis.lines(&path).map(|lines| lines.range(&at.1)).unwrap_or_default(),
            severity: Some(match diagnostic.severity {
                Severity::Error => DiagnosticSeverity::ERROR,
                Severity::Warning => DiagnosticSeverity::WARNING,
                Severity::Note if finding.is_cut => DiagnosticSeverity::INFORMATION,
                Severity::Note => DiagnosticSeverity::HINT,
            }),
            code: Some(NumberOrString::String(diagnostic.code.into())),
            source: Some("pqfold".into()),
            message: with_help(diagnostic),
            related_information: related,
            ..Default::default()
        };
        shown.entry(path).or_default().push(converted);
    }
}

/// A syntax error without help has its remedy in its label.
fn with_help(diagnostic: &Diagnostic) -> String {
    let label =
        diagnostic.label.as_ref().filter(|label| diagnostic.is(Code::Syntax) && !diagnostic.message.contains(*label));
    diagnostic
        .help
        .as_ref()
        .or(label)
        .map_or_else(|| diagnostic.message.clone(), |help| format!("{}\n{help}", diagnostic.message))
}

/// A mark at the end of each line in which a query stops folding.
pub fn marks(checking: &Checking, document: &Document) -> Vec<InlayHint> {
    let (name, mut lines) = (checking.analysis.name(&document.path), HashSet::default());
    let cuts = checking.findings().filter(|finding| finding.is_cut && *finding.at.0 == *name);
    let mark = |cut: &Finding| {
        let position = document.lines.position(document.lines.line_at(cut.at.1.start).end);
        let label = if cut.cause.is_some() { "folding has stopped before" } else { "folding stops here" };
        lines.insert(position.line).then(|| InlayHint {
            position,
            label: InlayHintLabel::String(label.into()),
            tooltip: Some(InlayHintTooltip::String(cut.diagnostic.message.clone())),
            padding_left: Some(true),
            padding_right: None,
            kind: None,
            text_edits: None,
            data: None,
        })
    };
    cuts.filter_map(mark).collect()
}
