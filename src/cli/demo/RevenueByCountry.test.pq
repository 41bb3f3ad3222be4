// A whole query can be given too. This one sorts, so the order of its rows counts.
[
    name = "the country with most revenue comes first",
    given = [Orders = #table({"Country", "Revenue"}, {{"Japan", 10}, {"Kenya", 8}, {"Kenya", 4}})],
    actual = RevenueByCountry,
    expected = #table({"Country", "Orders", "Revenue"}, {{"Kenya", 2, 12}, {"Japan", 1, 10}})
]
