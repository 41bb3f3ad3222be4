// PostgreSQL has no tick before midnight.
// verdict: full, postgres partial, mysql partial, spark partial
let
    Source = Sql.Database("localhost", "Shop"),
    dbo_orders = Source{[Schema="dbo",Item="orders"]}[Data],
    #"Added Custom" = Table.AddColumn(dbo_orders, "End", each Date.EndOfDay([placed])),
    #"Removed Other Columns" = Table.SelectColumns(#"Added Custom", {"id", "End"})
in
    #"Removed Other Columns"
