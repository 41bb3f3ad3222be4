// `pqfold test` runs these cases. Each gives the rows that the query would read from the server.
let
    Day = #datetime(2026, 3, 1, 9, 0, 0),
    Customers = #table({"CustomerID", "Country"}, {{1, "Kenya"}}),
    Sold = (rows) => #table({"OrderID", "CustomerID", "Ordered", "Modified", "Quantity", "UnitPrice", "Paid"}, rows)
in
    {
        [
            name = "revenue is quantity times price",
            given = [#"dbo.Customers" = Customers, #"dbo.Orders" = Sold({{10, 1, Day, Day, 3, 2.5, true}})],
            actual = Orders,
            expected = #table({"OrderID", "Ordered", "Modified", "Country", "Revenue"}, {{10, Day, Day, "Kenya", 7.5}})
        ],
        [
            name = "unpaid orders and returns are left out",
            given = [
                #"dbo.Customers" = Customers,
                #"dbo.Orders" = Sold({
                    {10, 1, Day, Day, 1, 5, true},
                    {11, 1, Day, Day, 1, 5, false},
                    {12, 1, Day, Day, -1, 5, true}
                })
            ],
            actual = Orders[OrderID],
            expected = {10}
        ],
        [
            name = "an order of an unknown customer is kept",
            given = [#"dbo.Customers" = Customers, #"dbo.Orders" = Sold({{10, 99, Day, Day, 1, 5, true}})],
            actual = Orders[[OrderID], [Country]],
            expected = #table({"OrderID", "Country"}, {{10, null}})
        ]
    }
