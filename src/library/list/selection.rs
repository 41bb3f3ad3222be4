//! Counting a list's items, and picking some by their position or by a condition.

use std::slice;

use super::{any, by_position, filtered, non_null};
use crate::library::arguments::CountOrCondition::{self, Condition, Count};
use crate::library::registry::{Call, Definition, define};
use crate::plan::{AggregateOp, ColumnList, Lowering, Narrowing};
use crate::value::{Data, Error, Function, Lazy, List, Result, Text, Value, guard};

pub static FUNCTIONS: &[Definition] = &[
    define!(
        "List.Alternate(list as list, count as number, optional repeatInterval as nullable number, optional offset as nullable number) as list",
        alternate,
        "Keeps `offset` items, and then in turn drops `count` and keeps `repeatInterval`, or all the rest."
    ),
    define!(
        "List.Buffer(list as list) as list",
        |list: List| list.buffered(),
        "Evaluates every item now, and keeps the list in memory."
    ),
    define!("List.Count(list as list) as number", count, "Counts the items, nulls included, or the rows of a table.")
        .taking_tables()
        .aggregate(AggregateOp::Count),
    define!(
        "List.FindText(list as list, text as text) as list",
        find_text,
        "Keeps the items that contain a text, or hold one that does."
    ),
    define!(
        "List.First(list as list, optional defaultValue as any) as any",
        |call: &Call, list: List, default: Value| or_default(head(call, &list, 1)?.get(0)?, default),
        "Gives the first item, or the default if there is none."
    ),
    define!(
        "List.FirstN(list as list, countOrCondition as any) as any",
        first_n,
        "Keeps so many items from the start, or those before the first that fails a condition."
    ),
    define!(
        "List.IsEmpty(list as list) as logical",
        |call: &Call, list: List| head(call, &list, 1)?.is_empty(),
        "Whether the list has no item."
    ),
    define!(
        "List.Last(list as list, optional defaultValue as any) as any",
        |list: List, default: Value| or_default(list.get(list.count()?.saturating_sub(1))?, default),
        "Gives the last item, or the default if there is none."
    ),
    define!(
        "List.LastN(list as list, optional countOrCondition as any) as any",
        |list: List, which: CountOrCondition| start_of_last(&list, &which).map(|start| list.slice(start, None)),
        "Keeps so many items from the end, or those after the last that fails a condition."
    ),
    define!(
        "List.MatchesAll(list as list, condition as function) as logical",
        |list: List, condition: Function| any(&list, |item| Ok(!condition.test(&[item])?)).map(|fails| !fails),
        "Whether every item meets a condition."
    ),
    define!(
        "List.MatchesAny(list as list, condition as function) as logical",
        |list: List, condition: Function| any(&list, |item| condition.test(&[item])),
        "Whether some item meets a condition."
    ),
    define!(
        "List.NonNullCount(list as list) as number",
        |list: List| non_null(&list).try_fold(0_usize, |count, item| item.map(|_| count + 1)),
        "Counts the items that are not null."
    )
    .aggregate(AggregateOp::NonNullCount),
    define!(
        "List.Positions(list as list) as list",
        |list: List| by_position(list.count()?, |position| Ok(position.into())),
        "Lists the positions of the items, from 0."
    ),
    define!(
        "List.Range(list as list, offset as number, optional count as nullable number) as list",
        |list: List, offset: usize, count: Option<usize>| list.slice(offset, count),
        "Keeps the items from `offset`: at most `count`, or all."
    ),
    define!(
        "List.RemoveFirstN(list as list, optional countOrCondition as any) as list",
        skip,
        "Drops the first item, or so many, or those before the first that fails a condition."
    ),
    define!(
        "List.RemoveLastN(list as list, optional countOrCondition as any) as list",
        remove_last_n,
        "Drops the last item, or so many, or those after the last that fails a condition."
    ),
    define!(
        "List.RemoveNulls(list as list) as list",
        |list: List| filtered(list, || Ok(|item: &Value| Ok(!item.is_null()))),
        "Drops the items that are null."
    )
    .lowering(Lowering::Narrow(Narrowing::RemoveNulls)),
    define!(
        "List.Select(list as list, selection as function) as list",
        select,
        "Keeps the items that meet a condition."
    )
    .lowering(Lowering::Narrow(Narrowing::Select)),
    define!(
        "List.Single(list as list) as any",
        |call: &Call, list: List| only(call, &list)?.ok_or_else(|| Error::expression("The list has no item."))?.force(),
        "Gives the only item, and fails if there is none or more than one."
    ),
    define!(
        "List.SingleOrDefault(list as list, optional default as any) as any",
        |call: &Call, list: List, default: Value| or_default(only(call, &list)?, default),
        "Gives the only item, or the default if there is none, and fails if there is more than one."
    ),
    define!(
        "List.Skip(list as list, optional countOrCondition as any) as list",
        skip,
        "Drops the first item, or so many, or those before the first that fails a condition."
    ),
];

fn count(call: &Call, items: Value) -> Result<Value> {
    match items.data() {
        Data::Table(_) => call.function("Table.RowCount")?.call(&[items]),
        _ => items.as_list()?.count().map(Value::from),
    }
}

fn or_default(item: Option<Lazy>, default: Value) -> Result<Value> {
    item.map_or(Ok(default), |item| item.force())
}

/// The first `count` items. Of a table's column, it reads no more rows than that.
fn head(call: &Call, list: &List, count: usize) -> Result<List> {
    match ColumnList::unread_table(list) {
        // A column that is asked again for each row is better read once.
        Some(table) if !guard::is_per_row() => {
            table.for_step().slice(0, Some(count as u64), call.span()).column(&table.listed_fields()[0].name)
        }
        _ => Ok(list.slice(0, Some(count))),
    }
}

fn only(call: &Call, list: &List) -> Result<Option<Lazy>> {
    let head = head(call, list, 2)?;
    match head.get(1)? {
        Some(_) => Err(Error::expression("The list has more than one item.").with_detail(list.clone())),
        None => head.get(0),
    }
}

pub(super) fn first_n(call: &Call, list: List, which: CountOrCondition) -> Result<List> {
    match which {
        Count(count) => head(call, &list, count),
        Condition(condition) => Ok(List::streamed(move || {
            let condition = condition.clone();
            let passed = move |item: Value| Ok(condition.test(slice::from_ref(&item))?.then(|| item.into()));
            Ok(Box::new(list.values().map_while(move |item| item.and_then(&passed).transpose())))
        })),
    }
}

/// How many of `items` meet the condition before one does not.
fn count_while(items: impl Iterator<Item = Result<Value>>, condition: &Function) -> Result<usize> {
    let mut count = 0;
    for item in items {
        if !condition.test(&[item?])? {
            break;
        }
        count += 1;
    }
    Ok(count)
}

fn skip(list: List, which: Option<CountOrCondition>) -> Result<List> {
    let count = match which.unwrap_or(CountOrCondition::ONE) {
        Count(count) => count,
        Condition(condition) => count_while(list.values(), &condition)?,
    };
    Ok(list.slice(count, None))
}

fn start_of_last(list: &List, which: &CountOrCondition) -> Result<usize> {
    let total = list.count()?;
    let backwards = (0..total).rev().map(|position| super::item_at(list, position)?.force());
    Ok(match which {
        Count(count) => total.saturating_sub(*count),
        Condition(condition) => total - count_while(backwards, condition)?,
    })
}

fn remove_last_n(list: List, which: Option<CountOrCondition>) -> Result<List> {
    Ok(list.slice(0, Some(start_of_last(&list, &which.unwrap_or(CountOrCondition::ONE))?)))
}

fn select(list: List, condition: Function) -> List {
    filtered(list, move || {
        let condition = condition.clone();
        Ok(move |item: &Value| condition.test(slice::from_ref(item)))
    })
}

/// Whether a position is kept, when `offset` are and then `skip` and `take` alternate.
pub fn is_kept_in_turn(position: usize, offset: usize, skip: usize, take: usize) -> bool {
    let in_turn = |after: usize| after.checked_rem(skip.saturating_add(take)).is_none_or(|phase| phase >= skip);
    position.checked_sub(offset).is_none_or(in_turn)
}

fn alternate(list: List, skip: usize, take: Option<usize>, offset: Option<usize>) -> List {
    let is_kept = move |position| is_kept_in_turn(position, offset.unwrap_or(0), skip, take.unwrap_or(usize::MAX));
    List::streamed(move || {
        let kept = list.iter().enumerate().filter(move |(position, item)| item.is_err() || is_kept(*position));
        Ok(Box::new(kept.map(|(_, item)| item)))
    })
}

/// Whether a value is a text that contains `wanted`, or a list or a record that holds one.
pub fn holds_text(value: &Value, wanted: &str) -> Result<bool> {
    let inside = |list: &List| any(list, |item| guard::deeper(|| holds_text(&item, wanted)));
    match value.data() {
        Data::Text(text) => Ok(text.contains(wanted)),
        Data::List(list) => inside(list),
        Data::Record(record) => inside(&record.values().to_vec().into()),
        _ => Ok(false),
    }
}

fn find_text(list: List, wanted: Text) -> List {
    filtered(list, move || {
        let wanted = wanted.clone();
        Ok(move |item: &Value| holds_text(item, &wanted))
    })
}
