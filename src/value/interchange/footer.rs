//! The footer of a Parquet file.

use std::sync::Arc;

use parquet::arrow::ProjectionMask;
use parquet::file::metadata::{ColumnChunkMetaData, FileMetaData, ParquetMetaData, RowGroupMetaData};
use parquet::schema::types::SchemaDescPtr;

use crate::value::{BATCH_BYTES, BATCH_ROWS};

/// The footer with `schema`, and with the count of rows that its row groups give. Some writers state
/// a total of 0, for which the reader would give no rows.
pub fn corrected_footer(footer: &ParquetMetaData, schema: SchemaDescPtr) -> Arc<ParquetMetaData> {
    let file = footer.file_metadata();
    let rows = footer.row_groups().iter().fold(0_i64, |rows, group| rows.saturating_add(group.num_rows()));
    let (writer, notes) = (file.created_by().map(str::to_owned), file.key_value_metadata().cloned());
    let file = FileMetaData::new(file.version(), rows, writer, notes, schema, file.column_orders().cloned());
    Arc::new(ParquetMetaData::new(file, footer.row_groups().to_vec()))
}

/// How many rows of the columns `wanted` make a batch, in the row group whose rows are the widest.
pub fn rows_in_a_batch(footer: &ParquetMetaData, wanted: &ProjectionMask) -> usize {
    // A dictionary holds a long text once, however many rows have it.
    let bytes = |chunk: &ColumnChunkMetaData| {
        chunk.unencoded_byte_array_data_bytes().unwrap_or(0).max(chunk.uncompressed_size()).unsigned_abs()
    };
    let width = |group: &RowGroupMetaData| {
        let chunks = group.columns().iter().enumerate().filter(|(leaf, _)| wanted.leaf_included(*leaf));
        chunks.map(|(_, chunk)| bytes(chunk)).fold(0, u64::saturating_add) / group.num_rows().max(1).unsigned_abs()
    };
    let widest = footer.row_groups().iter().map(width).max().unwrap_or(0).max(1);
    ((BATCH_BYTES as u64 / widest) as usize).clamp(1, BATCH_ROWS)
}
