// A split is local, but on a cluster.
// verdict: partial, spark full
let
    Source = Sql.Database("localhost", "Shop"),
    dbo_customers = Source{[Schema="dbo",Item="customers"]}[Data],
    #"Filtered Rows" = Table.SelectRows(dbo_customers, each ([country] = "NL")),
    #"Removed Other Columns" = Table.SelectColumns(#"Filtered Rows", {"id", "name"}),
    #"Split Column by Delimiter" = Table.SplitColumn(#"Removed Other Columns", "name", Splitter.SplitTextByEachDelimiter({" "}, QuoteStyle.Csv, false), {"name.1", "name.2"})
in
    #"Split Column by Delimiter"
