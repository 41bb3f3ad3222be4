//! The one statement of a load, and the queries that prepare it. The load's columns are `c1`, `c2` and so on.

use super::super::dialect::SPARK;
use super::stage::numbered;
use crate::connect::{Load, Method, Result, Scope, refused};
use crate::dialect::Collation;
use crate::plan::catalog::ColumnSchema;
use crate::sql::quote;
use crate::value::{DataType, Scalar};

/// Beyond this many, one range that spans all is cheaper to plan.
const MOST_SPANS: usize = 200;

pub struct Change<'a> {
    pub load: &'a Load,
    /// Quoted.
    pub table: &'a str,
    /// The table's columns as they are now. It may yet have to get some of the load's.
    pub columns: &'a [ColumnSchema],
    /// A `SELECT` of the loaded rows, with the table's types.
    pub loaded: String,
}

/// The least and the greatest value of the bucket column among some rows, or two nulls.
pub type Span = [Scalar; 2];

/// The type in which a column's values are compared and written. Texts so compare exactly.
pub fn sql_type(column: &ColumnSchema) -> &str {
    column.native_type.as_deref().filter(|_| column.ty != DataType::Text).unwrap_or("string")
}

pub fn name(column: &ColumnSchema) -> String {
    quote::identifier(SPARK, &column.name)
}

pub fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

/// As a tree, since a long chain would overflow the planner's stack.
fn any(tests: &[String]) -> String {
    match tests {
        [] => "false".to_owned(),
        [test] => format!("({test})"),
        _ => format!("({} OR {})", any(&tests[..tests.len() / 2]), any(&tests[tests.len() / 2..])),
    }
}

fn constant(value: &Scalar, column: &ColumnSchema) -> Result<String> {
    let spelled = match value {
        Scalar::DateTimeZone(moment) => Some(format!("TIMESTAMP '{}'", quote::datetimezone_text(*moment))),
        _ => SPARK.constant(value),
    };
    let spelled = spelled.ok_or_else(|| refused(format!("a bound of `{}` cannot be written in SQL", column.name)))?;
    Ok(if column.ty.has_date() { format!("CAST({spelled} AS {})", sql_type(column)) } else { spelled })
}

/// The rows of `selects`, with the types of `columns`.
pub fn typed(selects: &[String], columns: &[ColumnSchema]) -> String {
    let cast = |value: &dyn Fn(usize) -> String| {
        list(columns.iter().zip(1..).map(|(it, at)| format!("CAST({} AS {}) AS c{at}", value(at), sql_type(it))))
    };
    let select = |select: &String| format!("SELECT {} FROM (\n{select}\n) AS part", cast(&|at| format!("c{at}")));
    match selects {
        [] => format!("SELECT {} WHERE false", cast(&|_| "NULL".to_owned())),
        _ => selects.iter().map(select).collect::<Vec<_>>().join("\nUNION ALL\n"),
    }
}

impl Change<'_> {
    /// The column of this name, and what the queries here call it.
    pub fn column(&self, name: &str) -> Result<(&ColumnSchema, String)> {
        let found = self.load.columns.iter().zip(1..).find(|(column, _)| column.name == name);
        let (column, at): (_, usize) = found.ok_or_else(|| refused(format!("there is no column `{name}`")))?;
        Ok((column, format!("c{at}")))
    }

    pub fn key(&self) -> Result<Vec<(&ColumnSchema, String)>> {
        self.load.method.key().iter().map(|name| self.column(name)).collect()
    }

    fn key_list(&self) -> Result<String> {
        Ok(list(self.key()?.into_iter().map(|(_, alias)| alias)))
    }

    /// Whether the rows called `t` and `s` have one key.
    fn same_key(&self) -> Result<String> {
        Ok(self.key()?.iter().map(|(_, alias)| format!("t.{alias} = s.{alias}")).collect::<Vec<_>>().join(" AND "))
    }

    /// The table's rows, in the load's columns. With `whole`, its other columns follow.
    fn held(&self, whole: bool) -> String {
        let value = |column: &ColumnSchema| match self.columns.iter().any(|own| own.name == column.name) {
            true => format!("CAST({} AS {})", name(column), sql_type(column)),
            false => format!("CAST(NULL AS {})", sql_type(column)),
        };
        let values = self.load.columns.iter().map(value).chain(self.others().filter(|_| whole).map(name));
        format!(
            "SELECT {} FROM {}",
            list(values.zip(1..).map(|(it, at): (_, usize)| format!("{it} AS c{at}"))),
            self.table
        )
    }

    fn others(&self) -> impl Iterator<Item = &ColumnSchema> {
        self.columns.iter().filter(|own| !self.load.columns.iter().any(|column| column.name == own.name))
    }

    /// Never null, for which Sail would delete a row.
    fn within(&self, scope: &Scope, value: &str) -> Result<String> {
        let (column, _) = self.column(&scope.column)?;
        let mut tests = Vec::new();
        for range in &scope.ranges {
            let end = range.end.as_ref().map(|end| constant(end, column)).transpose()?;
            let end = end.map(|end| format!(" AND {value} < {end}")).unwrap_or_default();
            tests.push(format!("{value} IS NOT NULL AND {value} >= {}{end}", constant(&range.start, column)?));
        }
        tests.extend(scope.takes_nulls.then(|| format!("{value} IS NULL")));
        Ok(any(&tests))
    }

    fn among(spans: &[Span], column: &ColumnSchema, value: &str) -> Result<String> {
        let (nulls, dated): (Vec<&Span>, Vec<&Span>) = spans.iter().partition(|span| span[0] == Scalar::Null);
        let mut tests = Vec::from_iter(nulls.first().map(|_| format!("{value} IS NULL")));
        for spans in dated.chunks(if dated.len() > MOST_SPANS { dated.len() } else { 1 }) {
            let (least, greatest) = (constant(&spans[0][0], column)?, constant(&spans[spans.len() - 1][1], column)?);
            tests.push(format!("{value} IS NOT NULL AND {value} >= {least} AND {value} <= {greatest}"));
        }
        Ok(any(&tests))
    }

    /// Gives a key that is null or, unless that is allowed, repeated.
    pub fn bad_key(&self) -> Result<String> {
        let mut tests: Vec<String> = self.key()?.iter().map(|(_, alias)| format!("{alias} IS NULL")).collect();
        if !matches!(self.load.method, Method::Merge { watermark: Some(_), .. }) {
            tests.push("COUNT(*) > 1".to_owned());
        }
        let (key, loaded) = (self.key_list()?, &self.loaded);
        Ok(format!("SELECT {key} FROM (\n{loaded}\n) AS s GROUP BY {key} HAVING {} LIMIT 1", tests.join(" OR ")))
    }

    /// Gives the keys of the table's rows in `scope` that no loaded row has.
    pub fn departed(&self, scope: &Scope) -> Result<String> {
        let (test, loaded) = (self.within(scope, &self.column(&scope.column)?.1)?, &self.loaded);
        let old = format!("SELECT * FROM ({}) AS held WHERE {test}", self.held(false));
        Ok(format!(
            "SELECT {} FROM ({old}) AS t LEFT ANTI JOIN (\n{loaded}\n) AS s ON {}",
            self.key_list()?,
            self.same_key()?
        ))
    }

    /// The dates of the table's rows outside `scope` that have a loaded key.
    pub fn displaced(&self, scope: &Scope) -> Result<String> {
        let (_, date) = self.column(&scope.column)?;
        let old = format!("SELECT * FROM ({}) AS held WHERE NOT {}", self.held(false), self.within(scope, &date)?);
        Ok(format!("SELECT {date} FROM ({old}) AS t LEFT SEMI JOIN (\n{}\n) AS s ON {}", self.loaded, self.same_key()?))
    }

    /// Gives a [`Span`] for each day outside `scope` that gains a row or, if some are `displaced`, loses one. In order.
    pub fn spans(&self, scope: &Scope, displaced: bool) -> Result<String> {
        let (_, date) = self.column(&scope.column)?;
        let mut dates =
            format!("SELECT {date} FROM (\n{}\n) AS s WHERE NOT {}", self.loaded, self.within(scope, &date)?);
        if displaced {
            dates += &format!("\nUNION ALL\n{}", self.displaced(scope)?);
        }
        Ok(format!(
            "SELECT MIN({date}) AS least, MAX({date}) AS greatest FROM (\n{dates}\n) AS dates \
             GROUP BY CAST({date} AS DATE) ORDER BY least"
        ))
    }

    /// Of the rows of `self.loaded`, those that [`Transaction::insert_lacking`](crate::connect::Transaction) takes.
    /// Equal rows pair off one by one.
    pub fn lacking(&self, watermark: &str, from: &Scalar) -> Result<String> {
        let ((column, mark), all) = (self.column(watermark)?, numbered(self.load.columns.len()));
        let test = match from {
            Scalar::Null => "true".to_owned(),
            _ => format!("{mark} IS NULL OR {mark} >= {}", constant(from, column)?),
        };
        let side = |rows: &str, is_read: u8| {
            format!("SELECT {all}, {is_read} AS is_read FROM (\n{rows}\n) AS side WHERE {test}")
        };
        let both = format!("{}\nUNION ALL\n{}", side(&self.loaded, 1), side(&self.held(false), 0));
        // A positive surplus is of rows that the table lacks, and a negative one of rows that the query no longer has.
        let balance = format!(
            "SELECT {all}, SUM(2 * is_read - 1) AS surplus, MAX(is_read) AS is_read FROM (\n{both}\n) AS sides GROUP BY {all}"
        );
        let (flags, is_taken, is_unsure, copies) = match self.load.method {
            // Every version of the key of a row without a watermark would be needed.
            Method::Merge { .. } => (
                format!("MAX(surplus) OVER (PARTITION BY {}) AS most", self.key_list()?),
                "is_read = 1 AND most > 0",
                if *from == Scalar::Null { "false".to_owned() } else { format!("{mark} IS NULL") },
                "1",
            ),
            // A row may be another that has changed.
            _ => (
                format!("MIN(surplus) OVER (PARTITION BY {mark}) AS least"),
                "surplus > 0",
                "least < 0".to_owned(),
                "surplus",
            ),
        };
        let unsure =
            "CAST(raise_error(concat('these rows must be compared outside the cluster: ', surplus)) AS BIGINT)";
        Ok(format!(
            "SELECT {all} FROM (\nSELECT {all}, explode(sequence(1L, CASE WHEN {is_unsure} THEN {unsure} ELSE {copies} END)) AS copy \
             FROM (\nSELECT *, {flags} FROM (\n{balance}\n) AS balance\n) AS flagged WHERE {is_taken}\n) AS copies"
        ))
    }

    /// `rows` has the load's columns and then the table's others. An `INSERT` takes them in the table's order.
    fn insert(&self, test: Option<&str>, rows: &str) -> String {
        let own: Vec<&ColumnSchema> = self.load.columns.iter().chain(self.others()).collect();
        let alias =
            |column: &ColumnSchema| format!("c{}", own.iter().take_while(|it| it.name != column.name).count() + 1);
        let replacing = test.map(|test| format!(" REPLACE WHERE {test}")).unwrap_or_default();
        format!(
            "INSERT INTO {}{replacing}\nSELECT {} FROM (\n{rows}\n) AS new_rows",
            self.table,
            list(self.columns.iter().map(alias))
        )
    }

    /// The table has the load's columns by now. `guard` is given the types of the rows that it joins.
    pub fn statement(&self, spans: &[Span], doubled: bool, guard: &dyn Fn(&[&str]) -> String) -> Result<String> {
        let width = self.load.columns.len();
        let types: Vec<&str> = self.load.columns.iter().map(sql_type).collect();
        let nulls: String = (width + 1..=self.columns.len()).map(|at| format!(", NULL AS c{at}")).collect();
        let loaded = format!("SELECT *{nulls} FROM (\n{}\nUNION ALL\n{}\n) AS loaded", self.loaded, guard(&types));
        Ok(match &self.load.method {
            Method::Append => self.insert(None, &loaded),
            // INSERT OVERWRITE would depend on the session, in a table with partitions.
            Method::Replace | Method::Update { .. } => self.insert(Some("true"), &loaded),
            Method::Buckets { scope, .. } if spans.is_empty() => {
                self.insert(Some(&self.within(scope, &name(self.column(&scope.column)?.0))?), &loaded)
            }
            // Every row must pass the test, which can hold no query. So the rows around the strays are written again.
            Method::Buckets { scope, key, .. } => {
                let (column, date) = self.column(&scope.column)?;
                let (near, inside) = (Change::among(spans, column, &date)?, self.within(scope, &date)?);
                let mut kept = format!("SELECT * FROM ({}) AS held WHERE {near} AND NOT {inside}", self.held(true));
                if !key.is_empty() {
                    kept = format!(
                        "SELECT t.* FROM ({kept}) AS t LEFT ANTI JOIN (\n{}\n) AS s ON {}",
                        self.loaded,
                        self.same_key()?
                    );
                }
                let test = any(&[self.within(scope, &name(column))?, Change::among(spans, column, &name(column))?]);
                self.insert(Some(&test), &format!("{loaded}\nUNION ALL\n{kept}"))
            }
            Method::Merge { .. } => self.merge(doubled, &guard(&[&types[..], &["string"]].concat()))?,
        })
    }

    /// The newest loaded row of each key.
    pub fn newest(&self) -> Result<String> {
        let Method::Merge { watermark: Some(watermark), .. } = &self.load.method else {
            return Ok(self.loaded.clone());
        };
        let (all, key, mark) = (numbered(self.load.columns.len()), self.key_list()?, self.column(watermark)?.1);
        Ok(format!(
            "SELECT {all} FROM (\nSELECT *, ROW_NUMBER() OVER (PARTITION BY {key} ORDER BY {mark} DESC NULLS LAST) AS age \
             FROM (\n{}\n) AS loaded\n) AS ranked WHERE age = 1",
            self.loaded
        ))
    }

    /// The loaded keys that the table holds more than once.
    pub fn doubled(&self) -> Result<String> {
        let (key, held, loaded, same) = (self.key_list()?, self.held(false), &self.loaded, self.same_key()?);
        Ok(format!(
            "SELECT {key} FROM ({held}) AS t LEFT SEMI JOIN (\n{loaded}\n) AS s ON {same} GROUP BY {key} HAVING COUNT(*) > 1"
        ))
    }

    /// A key that the table holds twice is deleted, and inserted once.
    fn merge(&self, has_doubled: bool, guard: &str) -> Result<String> {
        let (newest, action) = (self.newest()?, format!("c{}", self.load.columns.len() + 1));
        let rows = |what: &str, join: &str| format!("SELECT t.*, '{what}' AS {action} FROM (\n{newest}\n) AS t{join}");
        let mut parts = vec![rows("update", "")];
        if has_doubled {
            let doubled = format!("JOIN ({}) AS s ON {}", self.doubled()?, self.same_key()?);
            let [single, twice] = ["ANTI", "SEMI"].map(|kind| format!(" LEFT {kind} {doubled}"));
            parts = vec![rows("update", &single), rows("delete", &twice), rows("insert", &twice)];
        }
        let source = parts.join("\nUNION ALL\n");
        let same = |(column, alias): &(&ColumnSchema, String)| match column.collation {
            Collation::Insensitive => format!(" AND CAST(t.{} AS BINARY) = CAST(s.{alias} AS BINARY)", name(column)),
            _ => format!(" AND t.{} = s.{alias}", name(column)),
        };
        let same: String = self.key()?.iter().map(same).collect();
        let pairs = || self.load.columns.iter().map(name).zip((1..).map(|at: usize| format!("s.c{at}")));
        Ok(format!(
            "MERGE INTO {} AS t USING (\n{source}\nUNION ALL\n{guard}\n) AS s ON s.{action} <> 'insert'{same}\n\
             WHEN MATCHED AND s.{action} = 'delete' THEN DELETE\nWHEN MATCHED THEN UPDATE SET {}\n\
             WHEN NOT MATCHED THEN INSERT ({}) VALUES ({})",
            self.table,
            list(pairs().map(|(name, value)| format!("{name} = {value}"))),
            list(pairs().map(|(name, _)| name)),
            list(pairs().map(|(_, value)| value)),
        ))
    }
}
