// Instants are compared, whatever their offsets.
// verdict: full, mysql partial, spark partial
let
    Source = Sql.Database("localhost", "Shop"),
    dbo_visits = Source{[Schema="dbo",Item="visits"]}[Data],
    #"Filtered Rows" = Table.SelectRows(dbo_visits, each [seen] = #datetimezone(2024, 1, 6, 0, 30, 0, 1, 0)),
    #"Removed Other Columns" = Table.SelectColumns(#"Filtered Rows", {"id"})
in
    #"Removed Other Columns"
