import json
from pathlib import Path

import pytest
from driver import Editor

ORDERS = "queries/Orders.pq"
REVENUE = "queries/RevenueByCountry.pq"
MASHUP = "Aggregate.Dataflow/mashup.pq"
MODEL = "Sales.SemanticModel/definition"


def outcomes(editor: Editor) -> object:
    return sorted((query["verdict"], query["sql"], len(query["diagnostics"])) for query in editor.check())


@pytest.mark.parametrize(
    ("new", "written"),
    [("Net", "Net"), ("Net price", '#"Net price"'), ('#"Net price"', '#"Net price"'), ("each", '#"each"')]
    + [('5" #(disk)', '#"5"" #(#)(disk)"'), ("Größe", "Größe")],
)
def test_a_step_is_quoted_where_its_name_needs_it(empty: Editor, new: str, written: str) -> None:
    text = (
        'let\r\n  NAME = "😀 a" & (if true then "" else @NAME),\r\n  f = (a) => a, r = [a = NAME][a]\r\nin f(NAME) & r'
    )
    empty.type("Q.pq", text.replace("NAME", '#"a"'))
    assert empty.rename("Q.pq", 'f(#"‸a")', new) is None
    assert empty.text("Q.pq") == text.replace("NAME", written)
    assert empty.run("eval", "Q.pq").stdout.count("😀") == 2


@pytest.mark.parametrize(
    ("text", "new", "reason"),
    [
        ("let ‸a = 1, b = 2 in a", "b", "defined there already"),
        ("let ‸a = 1 in (b) => a + b", "b", "mean something else"),
        ("let ‸a = 1 in a + Other", "Other", "mean something else"),
        ("let ‸a = 1 in each a", "_", "mean something else"),
        ("let ‸a = 1 in [b = 2, c = a]", "b", "mean something else"),
        ("let ‸a = 1 in a", " ", "Give a name"),
        ('let\n ‸a = 1,\n b = "x & a\nin b', "c", "syntax error"),
        ("[‸a = 1, b = a][a]", "c", "field cannot"),
        ("Text.‸Upper", "c", "not a step"),
        ("let b = 1 in ‸Other + b", "b", "mean something else"),
        ("‸Other", "q", "already"),
        ("‸Other", "Text.Upper", "library"),
        ("‸Other", "a/b", "file cannot be called"),
        ('‸Other + Record.Field(#shared, "Other")', "New", "#shared"),
    ],
)
def test_a_rename_that_would_change_a_meaning_is_refused(empty: Editor, text: str, new: str, reason: str) -> None:
    empty.write("Other.pq", "1")
    empty.type("Q.pq", text.replace("‸", ""))
    assert reason in (empty.rename("Q.pq", text, new) or "")


def test_a_typo_in_another_step_is_no_obstacle(empty: Editor) -> None:
    empty.type("Q.pq", "let\n  old = 1,\n  b = (2 +,\n  c = old\nin c")
    assert empty.rename("Q.pq", "‸old", "young") is None
    assert empty.text("Q.pq").count("young") == 2


def test_a_query_takes_its_file_settings_baseline_and_snapshot_along(shop: Editor) -> None:
    shop.write(ORDERS, shop.text(ORDERS).replace('{"Country"})', '{"Country"}), Unused = Nope'))
    shop.run("check", "--write-baseline")
    shop.run("snapshot", "--update")
    assert '"Orders"' in shop.text("pqfold.baseline")
    before = outcomes(shop)
    assert shop.rename(REVENUE, "Ord‸ers", "Paid orders") is None
    assert not (shop.folder / ORDERS).exists() and '#"Paid orders"' in shop.text(REVENUE)
    assert shop.text("pqfold.toml").count('[query."Paid orders".') == 2
    assert outcomes(shop) == before
    assert shop.run("check", "--deny-warnings").returncode == shop.run("snapshot").returncode == 0


def test_tests_and_bindings_follow_a_query_and_its_steps(shop: Editor) -> None:
    given = '[#"Orders/AllOrders" = #table({"Paid", "Quantity"}, {{true, 1}, {false, 1}})]'
    case = '[given = Given, actual = Table.RowCount(#"Orders/Kept paid orders"), expected = 1]'
    shop.write("queries/Steps.test.pq", f"let Given = {given} in {case}")
    shop.write("samples/countries.pq", '#table({"CustomerID", "Country"}, {}) meta [about = () => Orders]')
    shop.write("pqfold.toml", shop.text("pqfold.toml") + '[bindings]\n"Customers/Source" = "samples/countries.pq"\n')
    before = shop.run("test").stdout.splitlines()[-1]
    assert shop.rename(ORDERS, "‸AllOrders =", "Every order") is None
    assert shop.rename(ORDERS, '#"‸Kept paid orders" =', "Kept") is None
    assert shop.rename("queries/Customers.pq", "‸Source =", "Server") is None
    assert shop.rename(ORDERS, "‸let", "Sales") is None
    assert '"Customers/Server" =' in shop.text("pqfold.toml") and "=> Sales]" in shop.text("samples/countries.pq")
    assert "actual = Sales," in shop.text("tests/Sales.test.pq")
    after = shop.run("test")
    assert after.returncode == 0 and after.stdout.splitlines()[-1] == before


def test_neovim_gets_a_file_renamed_too(tmp_path: Path) -> None:
    editor = Editor(tmp_path, "neovim")
    editor.write("A.pq", "1")
    editor.write("B.pq", "A")
    assert editor.rename("B.pq", "‸A", "C") is None
    assert editor.run("eval", "B").stdout.strip() == "1" and editor.text("B.pq") == "C"
    editor.quit()


def test_a_query_is_not_parted_from_its_rows(shop: Editor) -> None:
    settings = shop.text("pqfold.toml")
    shop.write("pqfold.toml", settings.replace('table = "orders"\n', ""))
    assert "set `table` under [query.Orders.destination]" in (shop.rename(REVENUE, "Ord‸ers", "Paid") or "")
    shop.write("pqfold.toml", settings.partition("[query.Orders.destination]")[0])
    assert "staged" in (shop.rename(REVENUE, "Ord‸ers", "Paid") or "")


def test_every_spelling_of_a_key_is_renamed(empty: Editor) -> None:
    settings = "queries = ['NAME.pq', 'Q.pq']\nparameters = { NAME = 2 } # Rate\n[query]\nNAME.target = 'pqfold'\n"
    settings += "NAME.require_folding = false\n"
    empty.write("pqfold.toml", settings.replace("NAME", "Rate").replace("\n", "\r\n"))
    empty.write("Rate.pq", "1")
    empty.write("Q.pq", "Rate")
    assert empty.rename("Q.pq", "‸Rate", "Tax") is None
    assert empty.text("pqfold.toml") == settings.replace("'NAME.pq'", '"Tax.pq"').replace("NAME", "Tax").replace(
        "\n", "\r\n"
    )
    assert empty.run("eval", "Q").stdout.strip() == "2"


def test_a_dataflow_keeps_its_attributes_and_its_metadata_in_step(fabric: Editor) -> None:
    before = outcomes(fabric)
    assert fabric.rename(MASHUP, "shared Revenue_‸DataDestination", "Revenue target") is None
    assert fabric.rename(MASHUP, "Orders = ‸Bronze", "Raw") is None
    assert 'QueryName = "Revenue target"' in fabric.text(MASHUP) and "Bronze" not in fabric.text(MASHUP)
    listed = json.loads(fabric.text("Aggregate.Dataflow/queryMetadata.json"))["queriesMetadata"]
    assert (
        [*listed]
        == [entry["queryName"] for entry in listed.values()]
        == ["Raw", "Revenue", "Revenue target", "Targets"]
    )
    assert outcomes(fabric) == before

    fabric.replace(MASHUP, "shared Targets", '[PreviewOnlySteps = {"File"}]\nshared Targets')
    assert fabric.rename(MASHUP, "  ‸File =", "Chosen") is None
    assert 'PreviewOnlySteps = {"Chosen"}' in fabric.text(MASHUP)
    fabric.write(
        "Reader.pq", 'PowerPlatform.Dataflows(){[dataflowName = "Aggregate"]}[Data]{[entity = "Revenue"]}[Data]'
    )
    assert "Reader may read Revenue" in (fabric.rename(MASHUP, "shared ‸Revenue =", "Takings") or "")


def test_a_model_keeps_its_own_references(fabric: Editor) -> None:
    model, sales = f"{MODEL}/model.tmdl", f"{MODEL}/tables/Sales.tmdl"
    references = '\nannotation PBI_QueryOrder = ["Sales","NAME"]\n\nref expression QUOTED\n'
    fabric.write(model, fabric.text(model) + references.replace("NAME", "Shop").replace("QUOTED", "Shop"))
    before = outcomes(fabric)
    assert fabric.rename(sales, "‸Shop{", "Ann's shop") is None
    assert fabric.text(sales).count('#"Ann\'s shop"{') == 2
    assert "expression 'Ann''s shop' =" in fabric.text(f"{MODEL}/expressions.tmdl")
    assert fabric.text(model).endswith(references.replace("NAME", "Ann's shop").replace("QUOTED", "'Ann''s shop'"))
    assert outcomes(fabric) == before
    assert "DAX" in (fabric.rename(sales, "table ‸Sales", "Facts") or "")
    assert "refresh policy" in (fabric.rename(sales, "‸RangeEnd", "Until") or "")


def test_m_in_json_is_escaped(empty: Editor) -> None:
    def model(name: str, in_m: str) -> str:
        source = {"type": "m", "expression": ["let", f'  a = "é\t" & {in_m}', "in a"]}
        tables = [{"name": "T", "partitions": [{"name": "T", "source": source}]}]
        return json.dumps({"model": {"tables": tables, "expressions": [{"name": name, "expression": '"x"'}]}}, indent=1)

    empty.write("model.bim", model("Host", "Host"))
    assert empty.rename("model.bim", "& Ho‸st", 'The "host"') is None
    assert empty.text("model.bim") == model('The "host"', '#"The ""host"""')
