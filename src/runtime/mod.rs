//! Evaluates a [`Project`]: its stores, and the [`Evaluation`] that joins its queries to the evaluator.

mod bindings;
mod bound_call;
mod bound_file;
mod bound_table;
mod diagnose;
mod engine;
mod evaluation;
mod fetch;
mod host;
mod loading;
mod range;
mod reads;
mod schemas;
mod sites;
mod stores;
mod workbooks;

use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;

pub use engine::{ProjectEngine, Purpose};
pub use evaluation::{Evaluation, Origin};
pub use fetch::cells_of;
pub use reads::{Mark, Read};
pub use schemas::{Lookup, Schemas, WhyAssumed};

use crate::exec::Budget;
use crate::syntax::ast::Expr;
use crate::value::DateTimeZone;
use crate::workspace::Project;
use stores::Stores;

/// A [`Project`], with what its evaluations share.
pub struct OpenProject {
    project: Project,
    stores: Stores,
    pub budget: Rc<Budget>,
    sites: sites::Sites,
    workbooks: workbooks::Workbooks,
    /// Expressions that were evaluated and are in no file, kept so that an error can name its step.
    expressions: RefCell<Vec<Rc<Expr>>>,
}

impl OpenProject {
    pub fn new(project: Project) -> Rc<OpenProject> {
        let (stores, sites, workbooks, expressions) = Default::default();
        let log = project.options.on_spill.clone();
        let budget = Budget::new(project.options.memory, move |message| log.iter().for_each(|log| log(message)));
        Rc::new(OpenProject { project, stores, budget, sites, workbooks, expressions })
    }

    /// The same project at another moment.
    pub fn at(&self, now: DateTimeZone) -> Rc<OpenProject> {
        let (mut project, (stores, expressions)) = (self.project.clone(), Default::default());
        project.now = now;
        Rc::new(OpenProject {
            project,
            stores,
            budget: self.budget.clone(),
            sites: self.sites.clone(),
            workbooks: self.workbooks.clone(),
            expressions,
        })
    }
}

impl Deref for OpenProject {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}
