//! The table value: a plan, and the names and types under which M sees its columns.
//!
//! Choosing, renaming and reordering columns change only that view, and add no node.

use std::any::Any;
use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;

use super::reading::Memory;
use super::{ColumnId, Engine, Expr, Facts, Field, LocalOperator, OpenColumns, Operator, Plan, Rows, Template};
use crate::syntax::Span;
use crate::value::types::{Shape, TableKey};
use crate::value::{Batch, Error, FailureKind, Function, Names, Record, Result, Signature, Table, Text, Type, Value};

#[derive(Clone)]
pub struct Relation(pub(super) Rc<RelationData>);

pub struct RelationData {
    pub plan: Plan,
    pub engine: Rc<dyn Engine>,
    pub(super) view: View,
    pub(super) navigator: Option<Rc<dyn Navigator>>,
    pub(super) memory: Memory,
}

#[derive(Clone, Default)]
pub(super) struct View {
    /// Their names are distinct, and so are their ids.
    pub fields: Vec<Field>,
    pub open: Option<Open>,
    pub keys: Vec<TableKey>,
    pub metadata: Option<Record>,
    pub navigation_columns: Rc<[NavigationColumn]>,
}

/// The further columns of a table whose schema is assumed.
#[derive(Clone)]
pub(super) struct Open {
    pub columns: Rc<OpenColumns>,
    /// The names that were removed or renamed, and so are not among them.
    pub gone: Vec<Text>,
    pub can_fail: bool,
}

/// The navigation column of a foreign key. It is not listed or loaded, as Power Query loads none,
/// but a step that names it gets it.
#[derive(Clone)]
pub struct NavigationColumn {
    pub name: Text,
    pub reveal: Rc<Reveal>,
}

/// Gives the table with the navigation column added.
type Reveal = dyn Fn(&Relation) -> Result<Relation>;

/// Lets a navigation table answer `table{[Name = ...]}` without listing its rows.
pub trait Navigator {
    /// `None` leaves the key to a search of the rows.
    fn find(&self, key: &Record) -> Option<Result<Option<Record>>>;

    /// What the user may have meant by a key that matches nothing.
    fn suggest(&self, key: &Record) -> Option<String>;

    /// The database that the table lists, for `Value.NativeQuery`.
    fn source(&self) -> Option<super::catalog::SourceName>;
}

impl Relation {
    pub(super) fn of(engine: &Rc<dyn Engine>, plan: Plan, view: View) -> Relation {
        Relation(Rc::new(RelationData {
            plan,
            engine: engine.clone(),
            view,
            navigator: None,
            memory: Memory::default(),
        }))
    }

    /// The fields' names are distinct, and their ids are columns of the plan.
    pub fn new(engine: &Rc<dyn Engine>, plan: Plan, fields: Vec<Field>) -> Relation {
        Relation::of(engine, plan, View { fields, ..View::default() })
    }

    /// Rows in memory, with one field for each column. The facts are taken from the rows.
    pub fn stored(engine: &Rc<dyn Engine>, fields: Vec<Field>, rows: Batch) -> Relation {
        let with_facts = |(field, column): (Field, _)| match Facts::of_column(column) {
            Facts::UNKNOWN => field,
            facts => field.edit(|field| field.facts = facts),
        };
        let fields: Vec<Field> = fields.into_iter().zip(&rows.columns).map(with_facts).collect();
        let values = Operator::Values { columns: fields.iter().map(|field| field.id).collect(), rows: Rows::new(rows) };
        Relation::new(engine, Plan::new(values, Span::NONE), fields)
    }

    /// The result of a [`LocalOperator`], which gets all columns of `inputs` in their order.
    /// `fields` must be new ones: see [`Field::reissued`].
    pub fn local(
        engine: &Rc<dyn Engine>,
        inputs: &[&Relation],
        fields: Vec<Field>,
        operator: impl LocalOperator + 'static,
        span: Span,
    ) -> Relation {
        let inputs = inputs.iter().map(|input| (input.plan.clone(), input.ids())).collect();
        let columns = fields.iter().map(|field| field.id).collect();
        Relation::new(engine, Plan::new(Operator::Local { inputs, columns, operator: Rc::new(operator) }, span), fields)
    }

    /// A table with whatever columns are named, which only an offline run may make.
    pub fn assumed(engine: &Rc<dyn Engine>, can_fail: bool, plan: impl FnOnce(Rc<OpenColumns>) -> Plan) -> Relation {
        let columns = Rc::new(OpenColumns { rest: ColumnId::fresh(), named: RefCell::default() });
        let open = Open { columns: columns.clone(), gone: Vec::new(), can_fail };
        Relation::of(engine, plan(columns), View { open: Some(open), ..View::default() })
    }

    pub fn from_value(value: &Value) -> Result<Relation> {
        let table = value.as_table()?;
        let source: Rc<dyn Any> = table.0.clone();
        source.downcast().map(Relation).or_else(|_| table.confirm().and(Err(Error::expected("a table", value))))
    }

    pub fn with_navigator(&self, navigator: impl Navigator + 'static) -> Relation {
        let (plan, engine, view) = (self.plan.clone(), self.engine.clone(), self.view.clone());
        Relation(Rc::new(RelationData {
            plan,
            engine,
            view,
            navigator: Some(Rc::new(navigator)),
            memory: Memory::default(),
        }))
    }

    pub fn navigator(&self) -> Option<&dyn Navigator> {
        self.navigator.as_deref()
    }

    /// The same view on a plan that has the same columns.
    pub fn with_plan(&self, plan: Plan) -> Relation {
        Relation::of(&self.engine, plan, self.view.clone())
    }

    pub(super) fn with_view(&self, change: impl FnOnce(&mut View)) -> Relation {
        let mut view = self.view.clone();
        change(&mut view);
        Relation::of(&self.engine, self.plan.clone(), view)
    }

    /// Exactly these columns of the plan. Fails if two have one name.
    pub fn select(&self, fields: Vec<Field>) -> Result<Relation> {
        let names = Names::checked(fields.iter().map(|field| field.name.clone()).collect(), "column")?;
        let keys =
            self.view.keys.iter().filter(|key| key.columns.iter().all(|column| names.position(column).is_some()));
        Ok(Relation::of(
            &self.engine,
            self.plan.clone(),
            View { fields, keys: keys.cloned().collect(), ..View::default() },
        ))
    }

    pub fn with_keys(&self, keys: Vec<TableKey>) -> Relation {
        self.with_view(|view| view.keys = keys)
    }

    pub fn with_navigation_columns(&self, navigation_columns: Vec<NavigationColumn>) -> Relation {
        self.with_view(|view| view.navigation_columns = navigation_columns.into())
    }

    /// For a step after which the navigation columns of `tables` cannot be followed. They can still be removed.
    pub(super) fn out_of_reach_of(&self, tables: &[Relation]) -> Relation {
        let lost = |link: &NavigationColumn| {
            let name = link.name.clone();
            let reveal = move |table: &Relation| {
                let (own, span) = (name.clone(), table.plan.span);
                let fail = Function::native(Signature::untyped(&[], 0), move |_| Err(Names::out_of_reach(&own)));
                let cell = Expr::opaque(fail, Vec::new(), "the navigation column is out of reach", span);
                table.add_column(name.clone(), cell, Type::any(), span)
            };
            NavigationColumn { name: link.name.clone(), reveal: Rc::new(reveal) }
        };
        // Each name once, or every append of a table to itself would double them.
        let mut seen = foldhash::HashSet::default();
        let links = tables.iter().flat_map(Relation::navigation_columns).filter(|link| seen.insert(&link.name));
        self.with_navigation_columns(links.map(lost).collect())
    }

    pub fn has_navigation_column(&self, name: &Text) -> bool {
        self.view.navigation_columns.iter().any(|link| link.name == *name)
    }

    pub fn navigation_columns(&self) -> &[NavigationColumn] {
        &self.view.navigation_columns
    }

    pub fn keys(&self) -> &[TableKey] {
        &self.view.keys
    }

    pub fn is_open(&self) -> bool {
        self.view.open.is_some()
    }

    /// All columns. An assumed schema cannot list them.
    pub fn fields(&self) -> Result<&[Field]> {
        if self.is_open() {
            return Err(Error::failure(
                FailureKind::NeedsSchema,
                "This needs the list of all columns, and the schema is assumed.",
            ));
        }
        Ok(&self.view.fields)
    }

    /// All columns or, of an assumed schema, those that steps have added or changed.
    pub fn listed_fields(&self) -> &[Field] {
        &self.view.fields
    }

    pub fn names(&self) -> Result<Names> {
        self.fields().map(|fields| self.row_names(fields))
    }

    /// The names of `fields`, for records that stand for rows.
    pub(super) fn row_names(&self, fields: &[Field]) -> Names {
        let withheld = self.view.navigation_columns.iter().map(|link| link.name.clone()).collect();
        Names::withholding(fields.iter().map(|field| field.name.clone()).collect(), withheld)
    }

    /// The ids of [`Relation::listed_fields`], after that of [`OpenColumns::rest`] if there is one.
    pub fn ids(&self) -> Vec<ColumnId> {
        let rest = self.view.open.as_ref().map(|open| open.columns.rest);
        rest.into_iter().chain(self.view.fields.iter().map(|field| field.id)).collect()
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.view.fields.iter().position(|field| field.name.as_str() == name)
    }

    /// The column of this name. An assumed schema has it unless it was removed.
    pub fn find_field(&self, name: &str) -> Option<Field> {
        if let Some(position) = self.position(name) {
            return Some(self.view.fields[position].clone());
        }
        let open = self.view.open.as_ref().filter(|open| !open.gone.iter().any(|gone| gone.as_str() == name))?;
        let mut named = open.columns.named.borrow_mut();
        let field = Field::new(name, Facts { can_fail: open.can_fail, ..Facts::UNKNOWN }, Type::any());
        if let Some((id, _)) = named.iter().find(|(_, known)| known.as_str() == name) {
            return Some(field.edit(|field| field.id = *id));
        }
        named.push((field.id, field.name.clone()));
        Some(field)
    }

    /// Whether an assumed schema may have a column of this name beside the listed ones.
    pub fn may_have(&self, name: &str) -> bool {
        self.view.open.as_ref().is_some_and(|open| !open.gone.iter().any(|gone| gone.as_str() == name))
    }

    pub fn field(&self, name: &str) -> Result<Field> {
        self.find_field(name).ok_or_else(|| self.missing(name))
    }

    pub fn missing(&self, name: &str) -> Error {
        Error::missing("column", name, self.view.fields.iter().map(|field| &field.name))
    }

    /// This table with those of `names` that are [`NavigationColumn`]s as real columns.
    pub fn revealing<'a>(&self, names: impl IntoIterator<Item = &'a Text>) -> Result<Relation> {
        let mut table = self.clone();
        for name in names {
            if let Some(link) = table
                .view
                .navigation_columns
                .iter()
                .find(|link| link.name == *name && table.position(name).is_none())
                .cloned()
            {
                let others =
                    table.view.navigation_columns.iter().filter(|other| other.name != *name).cloned().collect();
                table = (link.reveal)(&table.with_navigation_columns(others))?;
            }
        }
        Ok(table)
    }

    /// Puts each replacement in the place of the column that it is paired with, or removes that
    /// column if there is none. Fails if two columns then have one name.
    pub fn splice(&self, changes: Vec<(Text, Vec<Field>)>) -> Result<Relation> {
        let mut view = self.view.clone();
        let mut changes: indexmap::IndexMap<Text, Vec<Field>, foldhash::fast::RandomState> =
            changes.into_iter().collect();
        for key in &mut view.keys {
            let renamed = |name: &Text| match changes.get(name).map(Vec::as_slice) {
                None => Some(name.clone()),
                Some([only]) if self.find_field(name).is_some_and(|old| old.id == only.id) => Some(only.name.clone()),
                Some(_) => None,
            };
            key.columns = key.columns.iter().map(renamed).collect::<Option<_>>().unwrap_or_default();
        }
        view.keys.retain(|key| !key.columns.is_empty());
        if let Some(open) = &mut view.open {
            open.gone.extend(changes.keys().cloned());
        }
        let brings_names = changes.iter().any(|(old, new)| new.len() > 1 || new.iter().any(|field| field.name != *old));
        view.fields = Vec::with_capacity(view.fields.len());
        for field in &self.view.fields {
            match changes.get_mut(&field.name) {
                Some(replacement) => view.fields.append(replacement),
                None => view.fields.push(field.clone()),
            }
        }
        view.fields.extend(changes.into_values().flatten());
        if brings_names {
            Names::checked(view.fields.iter().map(|field| field.name.clone()).collect(), "column")?;
        }
        Ok(Relation::of(&self.engine, self.plan.clone(), view))
    }

    /// Adds one of the plan's columns at the end. Fails if its name is taken.
    pub fn append(&self, field: Field) -> Result<Relation> {
        if self.position(&field.name).is_some() {
            return Err(Error::expression(format!("The column '{}' already exists.", field.name))
                .with_detail(field.name.clone()));
        }
        Ok(self.with_view(|view| view.fields.push(field)))
    }

    /// The listed columns in another order.
    pub fn reordered(&self, fields: Vec<Field>) -> Relation {
        self.with_view(|view| view.fields = fields)
    }

    pub fn template(&self) -> Template {
        let rest = self.view.open.as_ref().map(|open| Field::untyped("*").edit(|field| field.id = open.columns.rest));
        Template {
            fields: rest.into_iter().chain(self.view.fields.iter().cloned()).collect(),
            engine: self.engine.clone(),
        }
    }

    pub fn ty(&self) -> Result<Type> {
        let row = Type::record(self.fields()?.iter().map(|field| (field.name.clone(), field.declared.clone())));
        Ok(Type::new(Shape::Table { row, keys: self.view.keys.clone() })
            .edit(|ty| ty.metadata = self.view.metadata.clone()))
    }
}

impl Deref for Relation {
    type Target = RelationData;

    fn deref(&self) -> &RelationData {
        &self.0
    }
}

impl From<Relation> for Table {
    fn from(relation: Relation) -> Table {
        Table(relation.0)
    }
}

impl From<Relation> for Value {
    fn from(relation: Relation) -> Value {
        Table::from(relation).into()
    }
}
