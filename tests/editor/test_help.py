from driver import Editor, edited
from lsprotocol import types

ORDERS = "queries/Orders.pq"
DRAFT = "queries/Draft.pq"
SALES = "Sales.SemanticModel/definition/tables/Sales.tmdl"
EXPRESSIONS = "Sales.SemanticModel/definition/expressions.tmdl"
COLUMNS = ["OrderID", "Ordered", "Modified", "Country", "Revenue"]


def test_a_step_shows_its_own_sql_and_columns(shop: Editor) -> None:
    page = shop.hover(ORDERS, '#"Kept‸ paid orders" =')
    assert page.startswith("Folds.") and "WHERE" in page and "JOIN" not in page and "UnitPrice" in page
    assert "JOIN" in shop.hover(ORDERS, 'in\n    #"Chose‸')
    assert "JOIN" in shop.hover("queries/RevenueByCountry.pq", "Ord‸ers")
    assert "[Paid] as logical" in shop.hover(ORDERS, "[Pa‸id]").replace("nullable ", "")
    assert "Table.SelectRows(table as table" in shop.hover(ORDERS, "Table.Sel‸ectRows")
    shop.type(DRAFT, 'let Filled = Table.FillDown(Orders, {"Country"}) in Filled')
    assert shop.hover(DRAFT, "‸Filled").startswith("Does not fully fold: Table.FillDown")


def test_names_stay_text_in_a_hover(empty: Editor) -> None:
    empty.type("Q.pq", 'let T = #table({"```#(lf)![a](b)"}, {}), E = error "![a](b) <i>" in T')
    assert "\n````powerquery\n" in empty.hover("Q.pq", "‸T =")
    assert r"\!\[a\](b) \<i\>" in empty.hover("Q.pq", "‸E =")


def test_steps_queries_and_functions_are_offered_the_nearest_first(shop: Editor) -> None:
    offers = shop.complete(DRAFT, 'let\n  A = 1,\n  #"Step two" = 2,\n  C = Table.FirstN(St‸\nin C')
    assert [*offers][:2] == ["Step two", "A"] and "C" not in offers and "Draft" not in offers
    assert 'FirstN(#"Step two"\n' in offers["Step two"] and "FirstN(Orders\n" in offers["Orders"]
    assert shop.complete(DRAFT, "Table.‸")["Table.Sort"] == "Table.Sort"
    assert shop.complete(DRAFT, "#ta‸")["#table"] == "#table"
    assert shop.complete(DRAFT, 'let #"A b" = 1 in #"A‸"')["A b"] == 'let #"A b" = 1 in #"A b"'
    for silent in ["1 // Ta‸", "let Na‸ = 1 in 1", '"te‸xt"', '"text"‸', "12‸"]:
        assert not shop.complete(DRAFT, silent)


def test_columns_are_offered_in_a_step_that_is_half_typed(shop: Editor) -> None:
    start = 'let\n  A = Table.RenameColumns(Orders, {"Country", "Ship-to"}),\n  B = '
    columns = [name.replace("Country", "Ship-to") for name in COLUMNS]
    for typed, completed in [
        ("Table.SelectRows(A, each [‸", 'each [#"Ship-to"'),
        ("Table.SelectRows(A, each [Sh‸] > 1)", 'each [#"Ship-to"] > 1'),
        ('Table.AddColumn(A, "x", (row) => row[‸]', 'row[#"Ship-to"]'),
        ('Table.Group(A, {}, {{"n", each List.Sum([‸', 'Sum([#"Ship-to"'),
        ("A[‸", 'A[#"Ship-to"'),
        ('Table.SelectColumns(A, {"OrderID", "‸"})', '"Ship-to"})'),
        ('Table.SelectColumns(A, {"Sh‸, "OrderID"})', '{"Ship-to", "OrderID"})'),
        ('Table.NestedJoin(Customers, "Country", A, "‸', 'A, "Ship-to"'),
    ]:
        offers = shop.complete(DRAFT, f'{start}{typed},\n  C = "c"\nin\n  B')
        assert [*offers] == columns and completed in offers["Ship-to"], typed
    joined = 'Table.NestedJoin(Customers, "Country", Orders, "Country", "O")'
    assert [*shop.complete(DRAFT, f'Table.ExpandTableColumn({joined}, "O", {{"‸"}})')] == COLUMNS


def test_the_signature_follows_the_argument(shop: Editor) -> None:
    def active(text: str) -> str:
        shop.type(DRAFT, text.replace("‸", ""))
        help = shop.ask("signatureHelp", DRAFT, text)
        return str(help.signatures[0].parameters[help.active_parameter].label)

    shop.write("queries/Net Price.pq", "let Source = (gross as number, optional rate) => gross in Source")
    assert active("let\n a = Text.Start(‸\nin a").startswith("text as")
    assert active('Text.Start(Text.Combine({"a,", "b"}), ‸').startswith("count as")
    assert active('Table.SelectColumns(Orders, {"a", ‸').startswith("columns as")
    assert active('#"Net Price"(1, ‸)') == "optional rate"
    assert active("let f = (x as nullable text) => x in f(‸") == "x as nullable text"


def test_definitions_and_references_follow_the_scopes(empty: Editor) -> None:
    empty.write("Rate.pq", "// The rate.\nlet a = 1 in a")
    empty.write("lib/Shared.pq", "section Lib;\nshared Twice = Rate * 2;\nHidden = (Rate) => Rate + Lib!Twice;")
    empty.type("Q.pq", "let\n  Rate = Rate + Twice,\n  f = (Rate) => Rate\nin Rate")
    assert empty.places("definition", "Q.pq", "= ‸Rate +") == [("Rate.pq", 2, "let")]
    assert empty.places("definition", "Q.pq", "in ‸Rate") == [("Q.pq", 2, "Rate")]
    assert empty.places("definition", "Q.pq", "Twice‸") == [("lib/Shared.pq", 2, "Twice")]
    assert empty.places("references", "Q.pq", "‸Rate = ") == [("Q.pq", 4, "Rate")]
    assert empty.places("references", "Rate.pq", "‸let") == [("Q.pq", 2, "Rate"), ("lib/Shared.pq", 2, "Rate")]
    assert empty.places("references", "Q.pq", "‸Twice") == [("Q.pq", 2, "Twice"), ("lib/Shared.pq", 3, "Twice")]


def test_the_m_of_a_model_gets_the_same_help(fabric: Editor) -> None:
    assert fabric.places("definition", SALES, "Sh‸op{") == [(EXPRESSIONS, 9, "Shop")]
    assert [(file, line) for file, line, _ in fabric.places("references", EXPRESSIONS, "expression Range‸End")] == [
        (SALES, 13),
        (SALES, 32),
    ]
    assert fabric.hover(SALES, '#"Kept‸ Columns" =').startswith("Folds in Power Query.")
    offers = fabric.complete(SALES, fabric.text(SALES).replace('{{"OrderDate", ', '{{"‸", ', 1))
    assert [*offers] == ["OrderID", "OrderDate", "Amount"]


def test_formatting_gives_what_fmt_writes(fabric: Editor) -> None:
    options = types.FormattingOptions(tab_size=2, insert_spaces=True)
    texts = {"Q.pq": '\ufefflet a="😀",\r\nb=a in b', SALES: fabric.text(SALES)}
    for name, text in texts.items():
        fabric.write(name, text)
        fabric.type(name, text)
        formatted = edited(text, fabric.ask("formatting", name, options=options))
        fabric.run("fmt", name)
        assert text != formatted == (fabric.folder / name).read_bytes().decode()
    fabric.type("Q.pq", "let a=1, in a")
    assert fabric.ask("formatting", "Q.pq", options=options) is None


def test_words_have_colours_line_by_line(empty: Editor) -> None:
    empty.type("Q.pq", '/* 😀\r\n\r\nb */ Text.Upper("😀") & x')
    data = empty.ask("semanticTokens/full", "Q.pq").data
    assert [tuple(data[at : at + 4]) for at in range(0, len(data), 5)] == [
        (0, 0, 5, 3),
        (2, 0, 4, 3),
        (0, 5, 10, 4),
        (0, 11, 4, 2),
        (0, 8, 1, 5),
    ]
