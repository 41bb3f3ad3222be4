//! Table functions that compute a value for each row.

use super::columns::resolve;
use crate::dialect::NumberTypes;
use crate::library::arguments::{ExtraValues, MissingField, pairs};
use crate::library::registry::{Call, Definition, FromValue, define};
use crate::library::{self, text::combiner::Unquoted};
use crate::plan::{Expr, ExprKind, Facts, Field, Operator, Relation, lower};
use crate::syntax::ast::{BinaryOp, Primitive};
use crate::value::guard::MAX_COLUMNS;
use crate::value::types::Shape;
use crate::value::{
    Data, DataType, Error, Function, List, Names, Number, Record, Result, Signature, Text, Type, Value,
};

#[rustfmt::skip]
pub(in crate::library) static FUNCTIONS: &[Definition] = &[
    define!("Table.AddColumn(table as table, newColumnName as text, columnGenerator as function, optional columnType as nullable type) as table", add_column,
        "Adds a column that a function computes from each row."),
    define!("Table.AddIndexColumn(table as table, newColumnName as text, optional initialValue as nullable number, optional increment as nullable number, optional columnType as nullable type) as table", add_index,
        "Adds a column that numbers the rows."),
    define!("Table.TransformColumns(table as table, transformOperations as list, optional defaultTransformation as nullable function, optional missingField as nullable number) as table", transform,
        "Applies a function to each value of some columns."),
    define!("Table.TransformColumnTypes(table as table, typeTransformations as list, optional culture as any) as table", transform_types,
        "Converts columns to other types."),
    define!("Table.ReplaceValue(table as table, oldValue as any, newValue as any, replacer as function, columnsToSearch as list) as table", replace_value,
        "Replaces a value, or a part of a text, in some columns."),
    define!("Table.ReplaceErrorValues(table as table, errorReplacement as list) as table", replace_errors,
        "Replaces the errors in some columns with a value."),
    define!("Table.CombineColumns(table as table, sourceColumns as list, combiner as function, column as text) as table", combine,
        "Replaces columns with one that a function makes of the list of their values."),
    define!("Table.CombineColumnsToRecord(table as table, newColumnName as text, sourceColumns as list, optional options as nullable record) as table", combine_to_record,
        "Replaces columns with one of records."),
    define!("Table.SplitColumn(table as table, sourceColumn as text, splitter as function, optional columnNamesOrNumber as any, optional default as any, optional extraColumns as any) as table", split,
        "Replaces a column with the parts that a function splits it into."),
];

/// Builds a step from `function(row)`. The function sees the navigation columns that it names.
pub(super) fn with_row(
    table: &Relation,
    function: &Function,
    step: impl FnOnce(&Relation, Expr) -> Result<Relation>,
) -> Result<Relation> {
    let revealed = table.revealing(lower::fields_read(function).unwrap_or_default())?;
    let result = step(&revealed, lower::row(function, &revealed)?)?;
    match &revealed.listed_fields()[table.listed_fields().len()..] {
        [] => Ok(result),
        links => Ok(result
            .splice(links.iter().map(|link| (link.name.clone(), Vec::new())).collect())?
            .with_navigation_columns(table.navigation_columns().to_vec())),
    }
}

/// The operations in `{a, b}` or in `{{a, b}, {c, d}}`, each of `least` to `most` items.
pub(super) fn operations(list: &List, least: usize, most: usize, form: &str) -> Result<Vec<Vec<Value>>> {
    let is_single = list.values().next().transpose()?.is_some_and(|first| first.kind() != Primitive::List);
    let all = if is_single { vec![list.clone().into()] } else { list.to_values()? };
    let items = |operation: &Value| {
        Some(operation.as_list().ok()?.to_values())
            .filter(|items| items.as_ref().is_ok_and(|items| (least..=most).contains(&items.len())) || items.is_err())
    };
    all.iter()
        .map(|operation| {
            items(operation).unwrap_or_else(|| Err(Error::expected(&format!("a list of the form {form}"), operation)))
        })
        .collect()
}

/// The type that the M claims for a function's results.
pub(super) fn claimed(given: Option<&Value>, function: &Value) -> Result<Type> {
    match (given.and_then(Value::non_null), &function.ty()?.shape) {
        (Some(ty), _) => ty.as_type().cloned(),
        (None, Shape::Function { returns, .. }) => Ok(returns.clone()),
        (None, _) => Ok(Type::any()),
    }
}

fn add_column(call: &Call, table: Relation, name: Text, generator: Value, ty: Value) -> Result<Relation> {
    let declared = claimed(Some(&ty), &generator)?;
    with_row(&table, generator.as_function()?, |table, value| table.add_column(name, value, declared, call.span()))
}

fn add_index(
    call: &Call,
    table: Relation,
    name: Text,
    start: Option<Number>,
    step: Option<Number>,
    ty: Option<Type>,
) -> Result<Relation> {
    let whole = |number: Number| number.to_i64().filter(|integer| i32::try_from(*integer).is_ok()).map(Number::Integer);
    let (start, step) = (start.unwrap_or(0.into()), step.unwrap_or(1.into()));
    let (stored, (start, step)) =
        whole(start).zip(whole(step)).map_or((DataType::Double, (start, step)), |both| (DataType::INT64, both));
    let field = Field::new(name, Facts::of(stored, false), ty.unwrap_or_else(|| Type::primitive(Primitive::Number)));
    table.then(call.span(), |input| Operator::Index { input, column: field.id, start, step }).append(field)
}

/// Fails if one step changes a column twice.
fn changed_once(names: Vec<Text>) -> Result<Names> {
    Names::checked(names, "column").map_err(|error| {
        let name = error.detail().and_then(|name| name.as_text().ok().cloned()).unwrap_or_default();
        Error::expression(format!("The column '{name}' is transformed more than once."))
    })
}

fn column_names(operations: &[Vec<Value>]) -> Result<Names> {
    changed_once(operations.iter().map(|operation| Text::from_value(&operation[0])).collect::<Result<_>>()?)
}

fn transform(
    call: &Call,
    table: Relation,
    list: List,
    default: Value,
    missing: Option<MissingField>,
) -> Result<Relation> {
    let operations = operations(&list, 2, 3, "{column, function} or {column, function, type}")?;
    let names = column_names(&operations)?;
    let (table, fields) = resolve(call, &table, &names, missing)?;
    let column = |field: &Field, function: &Value, ty: Option<&Value>| {
        Ok((
            field.name.clone(),
            lower::call(function.as_function()?, vec![field.expr()], &*table.engine)?,
            claimed(ty, function)?,
        ))
    };
    let listed = fields
        .iter()
        .zip(&operations)
        .filter_map(|(field, operation)| Some(column(field.as_ref()?, &operation[1], operation.get(2))));
    let others = if default.is_null() { &[] } else { table.fields()? };
    let others =
        others.iter().filter(|field| names.position(&field.name).is_none()).map(|field| column(field, &default, None));
    table.replace_columns(listed.chain(others).collect::<Result<_>>()?, call.span())
}

fn transform_types(call: &Call, table: Relation, list: List, options: Value) -> Result<Relation> {
    let (culture, missing) = match options.data() {
        Data::Record(options) => (options.option("Culture")?, options.option("MissingField")?),
        _ => (options.non_null().cloned(), None),
    };
    call.culture(culture.as_ref().map(Value::as_text).transpose()?.map(Text::as_str))?;
    let operations = operations(&list, 2, 2, "{column, type}")?;
    let (table, fields) = resolve(
        call,
        &table,
        &column_names(&operations)?,
        missing.as_ref().map(MissingField::from_value).transpose()?,
    )?;
    let (mut converted, mut retyped) = (Vec::new(), Vec::new());
    for (field, operation) in fields.iter().zip(&operations) {
        let (Some(field), declared) = (field, operation[1].as_type()?.to_nullable()) else { continue };
        let Some(name) = converter(&declared, field.facts.ty, &table)? else {
            retyped.push((field.name.clone(), vec![field.edit(|field| field.declared = declared)]));
            continue;
        };
        let function = call.function(&name)?;
        let culture = culture
            .iter()
            .filter(|_| function.signature().parameters.get(1).is_some_and(|second| second.name.as_str() == "culture"));
        let arguments = std::iter::once(field.expr()).chain(culture.cloned().map(Expr::constant)).collect();
        converted.push((field.name.clone(), lower::call(&function, arguments, &*table.engine)?, declared));
    }
    table.splice(retyped)?.replace_columns(converted, call.span())
}

/// The function that converts to `ty`, unless values of the type `from` need none.
fn converter(ty: &Type, from: DataType, table: &Relation) -> Result<Option<String>> {
    let to = ty.data_type();
    let family = match (&ty.shape, ty.kind()) {
        (_, Primitive::Any) => return Ok(None),
        (Shape::Named(name @ ("Byte.Type" | "Int8.Type" | "Single.Type" | "Guid.Type"), _), _) => {
            return Ok(Some(name.replace(".Type", ".From")));
        }
        (
            Shape::Named(
                name @ ("Int16.Type" | "Int32.Type" | "Int64.Type" | "Currency.Type" | "Decimal.Type"
                | "Percentage.Type"),
                _,
            ),
            _,
        ) => name.trim_end_matches(".Type"),
        (_, Primitive::Number) if from.is_wide_decimal() => return Ok(Some("Double.From".to_owned())),
        (_, Primitive::Number) => "Number",
        (_, Primitive::Text) => "Text",
        (_, Primitive::Logical) => "Logical",
        (_, Primitive::Binary) => "Binary",
        (_, Primitive::Date) => "Date",
        (_, Primitive::Time) => "Time",
        (_, Primitive::DateTime) => "DateTime",
        (_, Primitive::DateTimeZone) => "DateTimeZone",
        (_, Primitive::Duration) => "Duration",
        _ => return Err(Error::expected("a type that a column can be converted to", &ty.clone().into())),
    };
    let is_unchanged = match (from, to) {
        (DataType::Integer { bits }, DataType::Integer { bits: wanted }) => bits <= wanted,
        (DataType::Decimal(Some((precision, scale))), DataType::CURRENCY) => {
            (from == to || scale <= 4 && precision - scale <= 14) && keeps_scales(table)
        }
        (DataType::Decimal(_), DataType::Decimal(None)) => true,
        _ => from == to || (from.is_number() && to == DataType::Double),
    };
    Ok((!is_unchanged).then(|| format!("{family}.From")))
}

/// Whether a decimal has no more decimals than its type says, which not every database sees to.
fn keeps_scales(table: &Relation) -> bool {
    let mut keeps = true;
    table.plan.walk(&mut |plan| {
        if let Operator::Scan(scan) = &plan.operator {
            keeps &=
                scan.source.dialect().is_none_or(|dialect| dialect.semantics().number_types == NumberTypes::ByColumn);
        }
    });
    keeps
}

fn replace_value(
    call: &Call,
    table: Relation,
    old: Value,
    new: Value,
    replacer: Function,
    names: Vec<Text>,
) -> Result<Relation> {
    let operand = |value: &Value| match value.data() {
        Data::Function(function) => lower::row(function, &table),
        _ => Ok(Expr::constant(value.clone())),
    };
    let (old_value, new_value) = (operand(&old)?, operand(&new)?);
    let column = |name: &Text| {
        let field = table.field(name)?;
        let replaced =
            lower::call(&replacer, vec![field.expr(), old_value.clone(), new_value.clone()], &*table.engine)?;
        let keeps_type = match replacer.name() {
            Some("Replacer.ReplaceText") => field.declared.kind() == Primitive::Text,
            Some("Replacer.ReplaceValue") => new.is_null() || new.kind() == field.declared.kind(),
            _ => false,
        };
        let declared = match (keeps_type, new.is_null()) {
            (true, true) => field.declared.to_nullable(),
            (true, false) => field.declared.clone(),
            (false, _) => Type::any(),
        };
        // Power Query leaves a cell as it was if the replacer fails on it. An assumed column is
        // taken to be of the type that the replacer needs.
        let is_sure = !replaced.facts.can_fail || (table.is_open() && field.facts.ty == DataType::Unknown);
        let value = if is_sure {
            replaced
        } else {
            Expr::new(ExprKind::Try { body: replaced, fallback: field.expr() }, call.span())
        };
        Ok((name.clone(), value, declared))
    };
    table.replace_columns(changed_once(names)?.iter().map(column).collect::<Result<_>>()?, call.span())
}

fn replace_errors(call: &Call, table: Relation, replacements: List) -> Result<Relation> {
    let (replacements, mut columns) = (pairs(&replacements)?, Vec::new());
    let names = replacements.iter().map(|(name, _)| Text::from_value(&name.force()?)).collect::<Result<_>>()?;
    for (name, (_, replacement)) in changed_once(names)?.iter().zip(replacements) {
        let field = table.field(name)?;
        if field.facts.may_be_error() {
            let value = Expr::new(
                ExprKind::Try { body: field.expr(), fallback: Expr::constant(replacement.force()?) },
                call.span(),
            );
            columns.push((field.name.clone(), value, field.declared.clone()));
        }
    }
    if columns.is_empty() { Ok(table.passed_through(call.span())) } else { table.replace_columns(columns, call.span()) }
}

/// Puts one column in the place of the last of `sources`, and drops the others.
fn merge(call: &Call, table: &Relation, sources: &[Field], column: (Text, Expr, Type)) -> Result<Relation> {
    let (table, mut merged) = table.compute(vec![column], call.span());
    let Some((last, others)) = sources.split_last() else { return table.append(merged.remove(0)) };
    table.splice(
        others.iter().map(|field| (field.name.clone(), Vec::new())).chain([(last.name.clone(), merged)]).collect(),
    )
}

pub(super) fn fields(table: &Relation, names: &[Text]) -> Result<Vec<Field>> {
    Names::checked(names.to_vec(), "column")?.iter().map(|name| table.field(name)).collect()
}

fn combine(call: &Call, table: Relation, names: Vec<Text>, combiner: Value, name: Text) -> Result<Relation> {
    let sources = fields(&table, &names)?;
    let (function, span) = (combiner.as_function()?, call.span());
    let list = |item: &dyn Fn(&Field) -> Expr| Expr::new(ExprKind::List(sources.iter().map(item).collect()), span);
    let value = match (function.downcast::<Unquoted>(), library::lookup("Text.Combine", span, call.context())) {
        (Some(Unquoted { delimiter, .. }), Some(text_combine)) => {
            // The combiner keeps the delimiter of a null, which `Text.Combine` would leave out.
            let or_empty = |field: &Field| match field.facts.nullable {
                true => Expr::binary(BinaryOp::Coalesce, field.expr(), Expr::constant(Text::default()), span),
                false => field.expr(),
            };
            let arguments = vec![list(&or_empty), Expr::constant(delimiter.clone())];
            lower::call(text_combine.as_function()?, arguments, &*table.engine)?
        }
        _ => lower::call(function, vec![list(&Field::expr)], &*table.engine)?,
    };
    merge(call, &table, &sources, (name, value, claimed(None, &combiner)?))
}

fn combine_to_record(
    call: &Call,
    table: Relation,
    name: Text,
    names: Vec<Text>,
    _options: Option<Record>,
) -> Result<Relation> {
    let sources = fields(&table, &names)?;
    let value = Expr::new(
        ExprKind::Record(names.into_iter().collect(), sources.iter().map(Field::expr).collect()),
        call.span(),
    );
    let declared = Type::record(sources.iter().map(|field| (field.name.clone(), field.declared.clone())));
    merge(call, &table, &sources, (name, value, declared))
}

fn split(
    call: &Call,
    table: Relation,
    name: Text,
    splitter: Function,
    columns: Value,
    default: Value,
    extra: Option<ExtraValues>,
) -> Result<Relation> {
    let (source, span) = (table.field(&name)?, call.span());
    let (table, parts) = table
        .compute(vec![(name.clone(), lower::call(&splitter, vec![source.expr()], &*table.engine)?, Type::any())], span);
    let numbered = |count: usize| match count {
        0..=MAX_COLUMNS => Ok((1..=count).map(|number| format!("{name}.{number}").into()).collect()),
        _ => Err(Error::limit(format!("A column would be split into more than {MAX_COLUMNS} columns."))),
    };
    let names: Vec<Text> = match columns.data() {
        Data::Number(_) => numbered(columns.as_count()?)?,
        Data::Null => {
            numbered(table.select(parts.clone())?.row(0)?.map_or(Ok(1), |row| row.field(&name)?.as_list()?.count())?)?
        }
        _ => Vec::from_value(&columns)?,
    };
    let (count, extra) = (names.len(), extra.unwrap_or(ExtraValues::Ignore));
    let is_text = splitter.name().is_none()
        && splitter.downcast::<crate::eval::Closure>().is_none()
        && extra != ExtraValues::List;
    let column = |(index, name): (usize, Text)| {
        let piece = u32::try_from(index).ok().filter(|_| default.is_null() && extra == ExtraValues::Ignore);
        let default = default.clone();
        let part = Function::native(Signature::untyped(&["parts"], 1), move |arguments| {
            let parts = arguments[0].as_list()?;
            match (extra, parts.get(index)?) {
                (ExtraValues::Error, _) if parts.get(count)?.is_some() => {
                    Err(Error::expression("The value splits into more parts than there are columns."))
                }
                (_, None) => Ok(default.clone()),
                (ExtraValues::List, Some(_)) if index + 1 == count => Ok(parts.slice(index, None).into()),
                (_, Some(part)) => part.force(),
            }
        });
        let declared = if is_text { Type::primitive(Primitive::Text).to_nullable() } else { Type::any() };
        (
            name,
            Expr::opaque(
                part.tagged(piece.map(crate::plan::Piece)),
                vec![parts[0].expr()],
                "splitting a column has no SQL form",
                span,
            ),
            declared,
        )
    };
    let (table, fields) = table.compute(names.into_iter().enumerate().map(column).collect(), span);
    table.splice(vec![(name, fields)])
}
