//! The operators that keep a table's rows or columns, as methods that build plans.

use std::rc::Rc;

use indexmap::IndexMap;

use super::relation::View;
use super::{Aggregate, ColumnId, Engine, Expr, Facts, Field, Mode, Operator, Plan, Relation, SortKey, editing};
use crate::syntax::Span;
use crate::value::{Batch, DataType, Result, Text, Type, Value};

impl Relation {
    /// The same view on an operator over this table's plan.
    pub fn then(&self, span: Span, operator: impl FnOnce(Plan) -> Operator) -> Relation {
        self.with_plan(Plan::new(operator(self.plan.clone()), span))
    }

    pub fn filter(&self, predicate: Expr, span: Span) -> Relation {
        self.then(span, |input| Operator::Filter { input, predicate })
    }

    /// The result of a step that has nothing to do. Offline it leaves a filter that keeps every row and that folding
    /// drops, since another engine may not know that the step is idle.
    pub fn passed_through(&self, span: Span) -> Relation {
        // An operator after a nested join changes how that is expanded.
        let is_nested = self.listed_fields().iter().any(|field| field.nested.is_some());
        if self.engine.mode() != Mode::Offline || is_nested {
            self.clone()
        } else {
            self.filter(Expr::constant(true), span)
        }
    }

    pub fn sort(&self, keys: Vec<SortKey>, span: Span) -> Relation {
        self.then(span, |input| Operator::Sort { input, keys })
    }

    pub fn slice(&self, skip: u64, take: Option<u64>, span: Span) -> Relation {
        self.sliced_in_memory(skip, take)
            .unwrap_or_else(|| self.then(span, |input| Operator::Slice { input, skip, take }))
    }

    pub fn distinct(&self, keys: Vec<Expr>, span: Span) -> Relation {
        self.then(span, |input| Operator::Distinct { input, keys })
    }

    /// Computes columns without showing them. The caller puts the fields where they belong.
    pub fn compute(&self, columns: Vec<(Text, Expr, Type)>, span: Span) -> (Relation, Vec<Field>) {
        let mut plan = self.plan.clone();
        let fields = columns.into_iter().map(|(name, value, declared)| {
            let field = Field::new(name, value.facts, declared);
            plan = Plan::new(Operator::Extend { input: plan.clone(), column: field.id, value }, span);
            field
        });
        let fields = fields.collect();
        (self.with_plan(plan), fields)
    }

    pub fn add_column(&self, name: Text, value: Expr, declared: Type, span: Span) -> Result<Relation> {
        let field = Field::new(name, value.facts, declared);
        self.then(span, |input| Operator::Extend { input, column: field.id, value }).append(field)
    }

    /// Gives columns new values, in their places. Each expression sees the old values.
    pub fn replace_columns(&self, columns: Vec<(Text, Expr, Type)>, span: Span) -> Result<Relation> {
        let (table, fields) = self.compute(columns, span);
        table.splice(fields.into_iter().map(|field| (field.name.clone(), vec![field])).collect())
    }

    /// One row for each key, showing only the keys. Expressions may name the aggregates' ids.
    pub fn group(&self, keys: &[Field], aggregates: Vec<(ColumnId, Aggregate)>, span: Span) -> Result<Relation> {
        let fields: Vec<Field> = keys.iter().map(Field::reissued).collect();
        let keys = fields.iter().zip(keys).map(|(new, old)| (new.id, old.expr())).collect();
        self.then(span, |input| Operator::Group { input, keys, aggregates }).with_keys(Vec::new()).select(fields)
    }

    /// Computes one aggregate over all rows.
    pub fn aggregate(&self, aggregate: Aggregate) -> Result<Value> {
        let (field, span) = (Field::new("Value", aggregate.facts(), Type::any()), aggregate.span);
        let batch = self.group(&[], vec![(field.id, aggregate)], span)?.append(field)?.read_all()?;
        if batch.rows == 0 { Ok(Value::NULL) } else { batch.columns[0].value(0) }
    }

    /// The rows of each table in turn, with columns matched by name: `names`, or all that occur.
    pub fn union(engine: &Rc<dyn Engine>, tables: &[Relation], names: Option<&[Text]>, span: Span) -> Result<Relation> {
        let tables = Relation::with_literals_evaluated(tables);
        let mut columns: IndexMap<Text, Vec<Option<Field>>> = IndexMap::new();
        match names {
            Some(names) => columns.extend(
                names.iter().map(|name| (name.clone(), tables.iter().map(|table| table.find_field(name)).collect())),
            ),
            None => {
                for (position, table) in tables.iter().enumerate() {
                    for field in table.fields()? {
                        columns.entry(field.name.clone()).or_insert_with(|| vec![None; tables.len()])[position] =
                            Some(field.clone());
                    }
                }
            }
        }
        let (mut fields, mut values) = (Vec::new(), Vec::new());
        for (name, parts) in columns {
            let exprs: Vec<Expr> = parts
                .iter()
                .map(|part| part.as_ref().map_or_else(|| Expr::constant(Value::NULL), Field::expr))
                .collect();
            let facts =
                exprs.iter().map(|expr| expr.facts).reduce(Facts::union).unwrap_or(Facts::of(DataType::Null, true));
            let declared = parts
                .iter()
                .flatten()
                .map(|part| part.declared.clone())
                .reduce(|all, next| all.union(&next))
                .unwrap_or_else(Type::any);
            let field = Field::new(
                name,
                facts,
                if parts.iter().any(Option::is_none) { declared.to_nullable() } else { declared },
            );
            values.push((field.id, exprs));
            fields.push(field);
        }
        if tables.is_empty() {
            let width = fields.len();
            return Ok(Relation::stored(engine, fields, Batch::from_rows(Vec::new(), width)));
        }
        if let Some(pieces) = editing::joined_in_memory(&tables, &fields) {
            return Ok(tables[0].of_pieces(fields, pieces).out_of_reach_of(&tables));
        }
        let union =
            Operator::Union { inputs: tables.iter().map(|table| table.plan.clone()).collect(), columns: values };
        Ok(Relation::of(engine, Plan::new(union, span), View { fields, ..View::default() }).out_of_reach_of(&tables))
    }

    /// If one of the tables reads a source, evaluates the cells of those that are written out in
    /// the M, so that their types are known and they can go into SQL.
    pub(super) fn with_literals_evaluated(tables: &[Relation]) -> Vec<Relation> {
        const MOST_CELLS: usize = 20_000;
        let meets_source = tables.iter().any(|table| table.plan.reads_source);
        let evaluated = |table: &Relation| {
            let is_literal = meets_source && matches!(table.plan.operator, Operator::Values { .. });
            let rows = is_literal
                .then(|| table.in_memory())
                .flatten()
                .filter(|rows| rows.count() * table.listed_fields().len() <= MOST_CELLS);
            let Some(rows) = rows else { return table.clone() };
            // An error stays in its cell, and a failure of the host recurs when the cell is read.
            let columns = rows
                .batch
                .columns
                .iter()
                .map(|column| column.to_vector().map_or_else(|_| column.clone(), crate::value::Column::Vector));
            Relation::stored(
                &table.engine,
                table.listed_fields().to_vec(),
                Batch { columns: columns.collect(), rows: rows.batch.rows },
            )
        };
        tables.iter().map(evaluated).collect()
    }
}
