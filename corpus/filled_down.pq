// A fill is local but on a cluster, and the sort before it is not.
// verdict: partial, spark full
// rows: sorted
let
    Source = Sql.Database("localhost", "Shop"),
    dbo_orders = Source{[Schema="dbo",Item="orders"]}[Data],
    #"Sorted Rows" = Table.Sort(dbo_orders, {{"id", Order.Ascending}}),
    #"Removed Other Columns" = Table.SelectColumns(#"Sorted Rows", {"id", "status"}),
    #"Filled Down" = Table.FillDown(#"Removed Other Columns", {"status"})
in
    #"Filled Down"
