//! The relational plan that table functions return, its scalar expressions, and its rewrites.

pub mod catalog;
mod column_list;
mod editing;
mod engine;
mod expr;
mod field;
mod gap;
mod joins;
pub mod lower;
mod node;
mod op;
mod reading;
mod relation;
pub mod rewrite;
mod rows;
mod typing;
mod verbs;

pub use crate::dialect::Splitting;
pub use crate::value::Period;
pub use column_list::ColumnList;
pub use engine::{Description, Engine, Mode};
pub use expr::{ColumnId, Expr, ExprKind};
pub use field::{Field, Nested, Template};
pub use gap::{Family, ForeignItem, ForeignSource, Gap, GapKind, UnplannedStep};
pub use joins::Summary;
pub use node::{
    Aggregate, Fill, Join, JoinKind, LocalOperator, NativeQuery, OpenColumns, Operator, Plan, Scan, ScanTarget, SortKey,
};
pub use op::{AggregateOp, Intrinsic, Lowering, Narrowing, Piece, ScalarOp};
pub use relation::{NavigationColumn, Navigator, Relation};
pub use rows::{Kept, Rows};
pub use typing::Facts;

/// Column ids in the order in which they were added.
pub type ColumnSet = indexmap::IndexSet<ColumnId, foldhash::fast::RandomState>;
