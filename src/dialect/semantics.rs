//! How an engine behaves where SQL leaves it open. The compiler compensates from these alone.

/// It has no default, so that a new engine must answer each question.
pub struct Semantics {
    pub nulls: NullOrder,
    pub zero_divisor: ZeroDivisor,
    pub number_types: NumberTypes,
    /// Whether a decimal may have more than 38 digits and keep them all.
    pub has_unbounded_decimals: bool,
    pub mixed_decimals: MixedDecimals,
    /// Whether the type `real` has only single precision.
    pub has_singles: bool,
    pub moments: Moments,
    /// Equality and order have forms of their own, which are required too.
    pub text_search: TextSearch,
    pub snapshots: Snapshots,
    /// Whether it holds more than one machine does, so that users must be told which step brings rows back.
    pub is_cluster: bool,
    /// Whether a transaction can give a table other columns.
    pub reshapes_tables: bool,
    /// Whether a date or a time that a subquery computes is null wherever an outer join finds no row of it.
    pub nulls_joined_moments: bool,
    pub limits: Limits,
}

/// Where an ascending sort puts null. M puts it lowest.
#[derive(Clone, Copy, PartialEq)]
pub enum NullOrder {
    Lowest,
    Highest,
}

/// What `/` and `%` do with a zero divisor.
#[derive(Clone, Copy, PartialEq)]
pub enum ZeroDivisor {
    Fails,
    GivesNull,
}

/// What has a type of number.
#[derive(Clone, Copy, PartialEq)]
pub enum NumberTypes {
    ByColumn,
    /// One column may hold integers and doubles, and a decimal is not kept to its scale.
    ByValue,
}

/// How two decimals are compared that no type of 38 digits holds both of.
#[derive(Clone, Copy, PartialEq)]
pub enum MixedDecimals {
    Exact,
    /// After decimals are dropped from one.
    Rounded,
}

/// How dates and datetimes are stored.
#[derive(Clone, Copy, PartialEq)]
pub enum Moments {
    Typed,
    /// As ISO 8601 texts of several spellings.
    Texts,
}

/// How a text is looked for in another, under `text = "source"`.
#[derive(Clone, Copy, PartialEq)]
pub enum TextSearch {
    Exact,
    ByCollation,
}

/// Whether several connections can read one state of the database.
#[derive(Clone, Copy, PartialEq)]
pub enum Snapshots {
    Shared,
    Unshared,
}

/// What a database refuses beyond, with a margin.
pub struct Limits {
    /// In bytes. A longer name is cut or refused.
    pub longest_name: usize,
    pub columns: usize,
    /// The depth of an expression.
    pub height: usize,
    /// The depth of `CASE` in `CASE`.
    pub cases: usize,
    pub list_items: usize,
    /// Of a table that is written into a statement.
    pub rows: usize,
}
