//! Trees that an earlier load has parsed, for an editor, which loads the project again after each key.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

use super::discover::Finder;
use crate::syntax::FileId;
use crate::syntax::ast::Expr;

/// The spans of a tree name their text by its position in the load, so it holds only for the same text in the same place.
#[derive(Default)]
pub struct Trees(RefCell<HashMap<FileId, Parsed>>);

struct Parsed {
    text: Arc<str>,
    expr: Rc<Expr>,
}

impl Finder {
    pub(super) fn known_tree(&self, file: FileId) -> Option<Rc<Expr>> {
        let (trees, source) = (self.paths.files.trees()?.0.borrow(), self.sources.get(file)?);
        trees.get(&file).filter(|known| known.text == source.text).map(|known| known.expr.clone())
    }

    pub(super) fn keep_tree(&self, file: FileId, expr: Rc<Expr>) -> Rc<Expr> {
        if let Some((trees, source)) = self.paths.files.trees().zip(self.sources.get(file)) {
            trees.0.borrow_mut().insert(file, Parsed { text: source.text.clone(), expr: expr.clone() });
        }
        expr
    }
}
