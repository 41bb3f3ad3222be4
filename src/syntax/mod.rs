//! Text to tree.

pub mod ast;
mod binders;
mod builder;
mod decode;
mod diagnose;
mod error;
mod escapes;
mod lexer;
mod names;
mod nesting;
mod operators;
mod parser;
mod recover;
mod repair;
mod scope;
mod sections;
mod sources;
mod span;
#[cfg(test)]
mod tests;
mod token;
mod walk;

pub use binders::{Binder, Resolved, Role, resolve};
pub use decode::decode;
pub use error::SyntaxError;
pub use lexer::tokens;
pub use names::{is_field_name, is_identifier};
pub use parser::{member_texts, parse, parse_recovering};
pub use recover::{Part, parse_tolerantly};
pub use scope::free_names;
pub use sections::BrokenMember;
pub use sources::{Location, SourceFile, Sources};
pub use span::{FileId, Span};
pub use token::TokenClass;
