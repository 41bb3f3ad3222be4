//! The functions and operators that a step uses, under the names and cases of the table of evidence.

use std::rc::Rc;

use super::written::name_at;
use crate::plan::{Aggregate, AggregateOp, ColumnSet, Expr, ExprKind, Operator, Plan, ScalarOp};
use crate::syntax::ast::{Primitive, UnaryOp};
use crate::syntax::{Sources, Span};
use crate::value::{Data, DataType, Function, guard};

const CHANGE_OF_TYPE: &str = "Table.TransformColumnTypes";
const IN_A_GROUP: &str = "in a group";

pub struct Form {
    pub name: Rc<str>,
    pub case: &'static str,
    /// How many optional arguments it is given.
    pub options: usize,
    pub span: Span,
    pub nature: Nature,
}

/// What pqfold knows of a form, whatever the source.
#[derive(Clone, Copy, PartialEq)]
pub enum Nature {
    /// SQL may have it.
    Translatable,
    /// pqfold knows no SQL for it.
    Untranslated,
    /// It is M that only an interpreter can run, for this reason.
    Opaque(&'static str),
    /// A table function that works on the rows one after another.
    Procedural,
}

impl Form {
    pub fn new(name: impl Into<Rc<str>>, case: &'static str, span: Span, nature: Nature) -> Form {
        Form { name: name.into(), case, options: 0, span, nature }
    }

    /// For a sentence.
    pub fn title(&self) -> String {
        let is_symbol = !self.name.contains(['.', ' ']);
        let name = if is_symbol { format!("`{}`", self.name) } else { self.name.replacen("A ", "a ", 1) };
        if self.case.is_empty() { name } else { format!("{name} {}", self.case) }
    }
}

/// Reads the forms of one node.
pub struct Reader<'a> {
    sources: &'a Sources,
    plan: &'a Plan,
    /// The table function that made the node.
    step: Rc<str>,
    /// The columns that hold the values or the rows of a group.
    grouped: &'a ColumnSet,
}

impl<'a> Reader<'a> {
    pub fn new(sources: &'a Sources, plan: &'a Plan, grouped: &'a ColumnSet) -> Reader<'a> {
        let usual = match &plan.operator {
            Operator::Filter { .. } => "Table.SelectRows",
            Operator::Extend { .. } => "Table.AddColumn",
            Operator::Sort { .. } => "Table.Sort",
            Operator::Slice { .. } => "Table.FirstN",
            Operator::Distinct { .. } => "Table.Distinct",
            Operator::Group { .. } => "Table.Group",
            Operator::Join { .. } | Operator::Nest { .. } => "Table.NestedJoin",
            Operator::Union { .. } => "Table.Combine",
            Operator::Index { .. } => "Table.AddIndexColumn",
            Operator::Unpivot { .. } => "Table.Unpivot",
            Operator::Unnest { .. } => "Table.ExpandListColumn",
            Operator::Barrier { .. } => "Table.StopFolding",
            Operator::Buffer { .. } => "Table.Buffer",
            // `&` has no name to stand at its place.
            Operator::Local { inputs, .. } if plan.gap().is_some() && plan.span == Span::NONE && !inputs.is_empty() => {
                "Table.Combine"
            }
            Operator::Local { operator, .. } => operator.name(),
            Operator::Scan(_) | Operator::Values { .. } | Operator::Fetch { .. } => "",
        };
        // Looking up a row borrows the place of the step before it.
        let is_borrowed = matches!(&plan.operator, Operator::Slice { input, .. } if input.span == plan.span);
        let is_own = |name: &Rc<str>| plan.gap().is_some() || (name.starts_with("Table.") && !is_borrowed);
        let step = name_at(sources, plan.span).filter(is_own).unwrap_or_else(|| usual.into());
        Reader { sources, plan, step, grouped }
    }

    /// The table function itself. `wanted` is what is read of a distinct.
    pub fn step(&self, wanted: &ColumnSet) -> Form {
        let (case, nature) = match &self.plan.operator {
            Operator::Slice { skip: 1.., .. } => ("from an offset", Nature::Translatable),
            Operator::Distinct { keys, .. } => {
                let keys: ColumnSet = keys.iter().filter_map(Expr::as_column).collect();
                (if wanted.is_subset(&keys) { "" } else { "by some of the columns" }, Nature::Translatable)
            }
            Operator::Local { .. } if self.plan.gap().is_some() => ("", Nature::Translatable),
            Operator::Local { .. } | Operator::Buffer { .. } | Operator::Barrier { .. } => ("", Nature::Procedural),
            Operator::Unnest { .. } => ("", Nature::Untranslated),
            _ => ("", Nature::Translatable),
        };
        Form::new(self.step.clone(), case, self.plan.span, nature)
    }

    /// Those of what it computes. `wanted` is what is read of a group.
    pub fn computed(&self, wanted: &ColumnSet) -> Vec<Form> {
        let mut forms = Vec::new();
        match &self.plan.operator {
            Operator::Extend { value, .. } if self.is_grouped(value) => {
                forms.push(Form::new("Table.Group", "that keeps all rows", self.plan.span, Nature::Untranslated));
            }
            Operator::Extend { value, .. } => self.add(value, false, &mut forms),
            Operator::Sort { keys, .. } => keys.iter().for_each(|key| self.add(&key.value, false, &mut forms)),
            Operator::Distinct { keys, .. } => keys.iter().for_each(|key| self.add(key, false, &mut forms)),
            Operator::Group { aggregates, .. } => {
                let used = aggregates.iter().filter(|(id, _)| wanted.contains(id));
                used.for_each(|(_, aggregate)| self.add_aggregate(aggregate, &mut forms));
            }
            _ => {}
        }
        forms
    }

    /// Those of one condition of a filter.
    pub fn condition(&self, test: &Expr) -> Vec<Form> {
        let mut forms = Vec::new();
        self.add(test, false, &mut forms);
        forms
    }

    fn is_grouped(&self, expr: &Expr) -> bool {
        expr.as_column().is_some_and(|id| self.grouped.contains(&id))
    }

    fn add_aggregate(&self, aggregate: &Aggregate, forms: &mut Vec<Form>) {
        let form = |name: &str| Form::new(name, IN_A_GROUP, aggregate.span, Nature::Translatable);
        let function = aggregate.function.as_ref().and_then(Function::name);
        match aggregate.op {
            // Whatever takes them is judged.
            AggregateOp::List | AggregateOp::Rows => return,
            AggregateOp::Single => {
                return forms.push(Form::new(
                    "Table.Pivot",
                    "without an aggregation",
                    aggregate.span,
                    Nature::Untranslated,
                ));
            }
            _ => forms.push(form(function.unwrap_or("Table.RowCount"))),
        }
        forms.extend(
            aggregate.distinct.then(|| form(if function.is_some() { "List.Distinct" } else { "Table.Distinct" })),
        );
        if aggregate.filter.is_some() && &*self.step != "Table.Pivot" {
            let counts_values = aggregate.op == AggregateOp::Count && function.is_some();
            forms.push(form(if counts_values { "List.Select" } else { "A filter" }));
        }
        aggregate.expressions().for_each(|expr| self.add(expr, false, forms));
    }

    /// `takes_list` says that a list is in its right place.
    fn add(&self, expr: &Expr, takes_list: bool, forms: &mut Vec<Form>) {
        let is_inert = matches!(expr.kind, ExprKind::Constant(_) | ExprKind::Placeholder);
        let written = (!is_inert).then(|| name_at(self.sources, expr.span)).flatten();
        let is_try = written.as_deref() == Some("try");
        let plain = |name: &str, nature| Some(Form::new(name, "", expr.span, nature));
        forms.extend(
            plain("try", Nature::Translatable).filter(|_| is_try && !matches!(expr.kind, ExprKind::Try { .. })),
        );
        forms.extend(match &expr.kind {
            ExprKind::Call { function, arguments } => self.call(expr, function, arguments),
            ExprKind::Opaque { function, cause, .. } => {
                let name = function.name().map(Rc::from).or(written).unwrap_or_else(|| self.step.clone());
                Some(Form::new(name, "", expr.span, Nature::Opaque(cause)))
            }
            ExprKind::Constant(value) => match value.data() {
                Data::List(_) | Data::Record(_) | Data::Table(_) if !takes_list => {
                    plain("A list, a record or a table in a cell", Nature::Untranslated)
                }
                _ => None,
            },
            ExprKind::Column(_) | ExprKind::Placeholder | ExprKind::After { .. } => None,
            // The step has made it, and stands for it.
            _ if expr.span == self.plan.span => None,
            ExprKind::Try { .. } | ExprKind::HasError(_) => plain("try", Nature::Untranslated),
            // A function that is lowered to operators.
            _ if let Some(name) = written.filter(|_| !is_try) => plain(&name, Nature::Translatable),
            ExprKind::Unary(op, _) => plain(if *op == UnaryOp::Not { "not" } else { "-" }, Nature::Translatable),
            ExprKind::Binary(op, ..) => plain(op.symbol(), Nature::Translatable),
            ExprKind::If { then, otherwise, .. } if differ(then, otherwise) => {
                Some(Form::new("if", "with values of several types", expr.span, Nature::Untranslated))
            }
            ExprKind::If { .. } => plain("if", Nature::Translatable),
            ExprKind::Is(..) => plain("is", Nature::Translatable),
            ExprKind::As(..) => plain("as", Nature::Translatable),
            ExprKind::Raise(_) => plain("error", Nature::Untranslated),
            ExprKind::List(_) if takes_list => None,
            ExprKind::List(_) | ExprKind::Record(..) | ExprKind::Field { .. } => {
                plain("A list, a record or a table in a cell", Nature::Untranslated)
            }
        });
        let is_call = matches!(expr.kind, ExprKind::Call { .. });
        if !matches!(expr.kind, ExprKind::Opaque { .. }) {
            expr.kind.children().into_iter().for_each(|child| guard::grow(|| self.add(child, is_call, forms)));
        }
    }

    fn call(&self, expr: &Expr, function: &Function, arguments: &[Expr]) -> Option<Form> {
        let from = arguments.first().map_or(DataType::Unknown, |first| first.facts.ty);
        let to = match expr.op() {
            Some(ScalarOp::Convert(to)) => Some(to),
            op => (op == Some(ScalarOp::ToDouble)).then_some(DataType::Double),
        };
        let parses = from == DataType::Text && to.is_some_and(|to| to != DataType::Text);
        // Only a cluster is sent these.
        let is_rare = parses || matches!(expr.op(), Some(ScalarOp::FromText(_) | ScalarOp::TextSplit));
        let nature = if expr.op().is_some() && !is_rare { Nature::Translatable } else { Nature::Untranslated };
        if expr.span == self.plan.span && &*self.step == CHANGE_OF_TYPE {
            let usual = [DataType::Text, DataType::Date, DataType::DateTime, DataType::Double, DataType::INT64];
            let case = match from {
                // For some schema the column has that type already.
                DataType::Unknown => return None,
                DataType::Text => "of text",
                _ if to.is_some_and(|to| usual.contains(&to)) => "",
                _ => "to another type",
            };
            return Some(Form::new(CHANGE_OF_TYPE, case, expr.span, nature));
        }
        let in_group = arguments.iter().any(|argument| self.is_grouped(argument));
        let case = if in_group {
            IN_A_GROUP
        } else if parses {
            "of text"
        } else {
            ""
        };
        let nature = if in_group { Nature::Untranslated } else { nature };
        let options = arguments.len().saturating_sub(function.signature().required);
        Some(Form { options, ..Form::new(function.name().unwrap_or(&self.step), case, expr.span, nature) })
    }
}

fn differ(one: &Expr, other: &Expr) -> bool {
    let kinds = [one, other].map(|expr| expr.facts.ty.primitive());
    kinds[0] != kinds[1] && !kinds.iter().any(|kind| matches!(kind, Primitive::Any | Primitive::Null))
}
