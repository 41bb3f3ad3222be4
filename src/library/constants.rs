//! The library's names that are not functions: enumerations, numbers and types.

use crate::syntax::ast::Primitive;
use crate::value::types::Shape;
use crate::value::{Type, Value};

use super::Context;

const ENUMERATED: &[(&str, i64)] = &[
    ("BinaryEncoding.Base64", 0),
    ("BinaryEncoding.Hex", 1),
    ("BinaryOccurrence.Optional", 0),
    ("BinaryOccurrence.Required", 1),
    ("BinaryOccurrence.Repeating", 2),
    ("BufferMode.Eager", 1),
    ("BufferMode.Delayed", 2),
    ("ByteOrder.LittleEndian", 0),
    ("ByteOrder.BigEndian", 1),
    ("Compression.None", -1),
    ("Compression.GZip", 0),
    ("Compression.Deflate", 1),
    ("Compression.Snappy", 2),
    ("Compression.Brotli", 3),
    ("Compression.LZ4", 4),
    ("Compression.Zstandard", 5),
    ("CsvStyle.QuoteAfterDelimiter", 0),
    ("CsvStyle.QuoteAlways", 1),
    ("Day.Sunday", 0),
    ("Day.Monday", 1),
    ("Day.Tuesday", 2),
    ("Day.Wednesday", 3),
    ("Day.Thursday", 4),
    ("Day.Friday", 5),
    ("Day.Saturday", 6),
    ("ExtraValues.List", 0),
    ("ExtraValues.Error", 1),
    ("ExtraValues.Ignore", 2),
    ("GroupKind.Local", 0),
    ("GroupKind.Global", 1),
    ("JoinAlgorithm.Dynamic", 0),
    ("JoinAlgorithm.PairwiseHash", 1),
    ("JoinAlgorithm.SortMerge", 2),
    ("JoinAlgorithm.LeftHash", 3),
    ("JoinAlgorithm.RightHash", 4),
    ("JoinAlgorithm.LeftIndex", 5),
    ("JoinAlgorithm.RightIndex", 6),
    ("JoinKind.Inner", 0),
    ("JoinKind.LeftOuter", 1),
    ("JoinKind.RightOuter", 2),
    ("JoinKind.FullOuter", 3),
    ("JoinKind.LeftAnti", 4),
    ("JoinKind.RightAnti", 5),
    ("JoinKind.LeftSemi", 6),
    ("JoinKind.RightSemi", 7),
    ("JoinSide.Left", 0),
    ("JoinSide.Right", 1),
    ("MissingField.Error", 0),
    ("MissingField.Ignore", 1),
    ("MissingField.UseNull", 2),
    ("Occurrence.Optional", 0),
    ("Occurrence.Required", 1),
    ("Occurrence.Repeating", 2),
    ("Occurrence.First", 0),
    ("Occurrence.Last", 1),
    ("Occurrence.All", 2),
    ("Order.Ascending", 0),
    ("Order.Descending", 1),
    ("PercentileMode.ExcelInc", 1),
    ("PercentileMode.ExcelExc", 2),
    ("PercentileMode.SqlDisc", 3),
    ("PercentileMode.SqlCont", 4),
    ("Precision.Double", 0),
    ("Precision.Decimal", 1),
    ("QuoteStyle.None", 0),
    ("QuoteStyle.Csv", 1),
    ("RankKind.Competition", 0),
    ("RankKind.Dense", 1),
    ("RankKind.Ordinal", 2),
    ("RelativePosition.FromStart", 0),
    ("RelativePosition.FromEnd", 1),
    ("RoundingMode.Up", 0),
    ("RoundingMode.Down", 1),
    ("RoundingMode.AwayFromZero", 2),
    ("RoundingMode.TowardZero", 3),
    ("RoundingMode.ToEven", 4),
    ("SparkProtocol.Standard", 0),
    ("SparkProtocol.Azure", 1),
    ("SparkProtocol.HTTP", 2),
    ("TextEncoding.Utf16", 1200),
    ("TextEncoding.Unicode", 1200),
    ("TextEncoding.BigEndianUnicode", 1201),
    ("TextEncoding.Windows", 1252),
    ("TextEncoding.Ascii", 20127),
    ("TextEncoding.Utf8", 65001),
    ("TraceLevel.Critical", 1),
    ("TraceLevel.Error", 2),
    ("TraceLevel.Warning", 4),
    ("TraceLevel.Information", 8),
    ("TraceLevel.Verbose", 16),
];

const NUMBERS: &[(&str, f64)] = &[
    ("Number.E", std::f64::consts::E),
    ("Number.Epsilon", 5e-324),
    ("Number.NaN", f64::NAN),
    ("Number.NegativeInfinity", f64::NEG_INFINITY),
    ("Number.PI", std::f64::consts::PI),
    ("Number.PositiveInfinity", f64::INFINITY),
];

/// Other spellings of the primitive types.
const PRIMITIVES: &[(&str, Primitive)] = &[
    ("Any.Type", Primitive::Any),
    ("Binary.Type", Primitive::Binary),
    ("Date.Type", Primitive::Date),
    ("DateTime.Type", Primitive::DateTime),
    ("DateTimeZone.Type", Primitive::DateTimeZone),
    ("Duration.Type", Primitive::Duration),
    ("Function.Type", Primitive::Function),
    ("List.Type", Primitive::List),
    ("Logical.Type", Primitive::Logical),
    ("None.Type", Primitive::None),
    ("Null.Type", Primitive::Null),
    ("Number.Type", Primitive::Number),
    ("Record.Type", Primitive::Record),
    ("Table.Type", Primitive::Table),
    ("Text.Type", Primitive::Text),
    ("Time.Type", Primitive::Time),
    ("Type.Type", Primitive::Type),
];

const NAMED_TEXTS: &[&str] = &["Character.Type", "Guid.Type", "Password.Type", "Uri.Type"];

const NAMED_NUMBERS: &[&str] = &[
    "Byte.Type",
    "Currency.Type",
    "Decimal.Type",
    "Double.Type",
    "Int16.Type",
    "Int32.Type",
    "Int64.Type",
    "Int8.Type",
    "Percentage.Type",
    "Single.Type",
    "BinaryEncoding.Type",
    "BinaryOccurrence.Type",
    "BufferMode.Type",
    "ByteOrder.Type",
    "Compression.Type",
    "CsvStyle.Type",
    "Day.Type",
    "ExtraValues.Type",
    "GroupKind.Type",
    "JoinAlgorithm.Type",
    "JoinKind.Type",
    "JoinSide.Type",
    "MissingField.Type",
    "Occurrence.Type",
    "Order.Type",
    "PercentileMode.Type",
    "Precision.Type",
    "QuoteStyle.Type",
    "RankKind.Type",
    "RelativePosition.Type",
    "RoundingMode.Type",
    "TextEncoding.Type",
    "TraceLevel.Type",
];

const CURRENT_CULTURE: &str = "Culture.Current";
const CURRENT_ZONE: &str = "TimeZone.Current";

pub(super) fn find(name: &str, context: &Context) -> Option<Value> {
    fn entry<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
        table.iter().find(|(known, _)| *known == name).map(|(_, value)| *value)
    }
    let named = |names: &[&'static str], base: Primitive| {
        names.iter().find(|known| **known == name).map(|name| Type::written(Shape::Named(name, base)))
    };
    let ty = || {
        entry(PRIMITIVES, name)
            .map(|primitive| Type::written(Shape::Primitive(primitive)))
            .or_else(|| named(NAMED_NUMBERS, Primitive::Number))
            .or_else(|| named(NAMED_TEXTS, Primitive::Text))
    };
    let setting = || match name {
        CURRENT_CULTURE => Some(context.host.culture().name().into()),
        CURRENT_ZONE => Some(context.host.timezone().name().into()),
        _ => None,
    };
    entry(ENUMERATED, name)
        .map(Value::from)
        .or_else(|| entry(NUMBERS, name).map(Value::from))
        .or_else(|| ty().map(Value::from))
        .or_else(setting)
}

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    let valued = ENUMERATED.iter().map(|(name, _)| *name).chain(NUMBERS.iter().map(|(name, _)| *name));
    let types = PRIMITIVES.iter().map(|(name, _)| *name).chain(NAMED_TEXTS.iter().chain(NAMED_NUMBERS).copied());
    valued.chain(types).chain([CURRENT_CULTURE, CURRENT_ZONE])
}
