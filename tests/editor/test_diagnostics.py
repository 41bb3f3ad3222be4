import os
import random
import signal
import socket
from pathlib import Path

import pytest
from driver import Editor
from lsprotocol import types

ORDERS = "queries/Orders.pq"
REVENUE = "queries/RevenueByCountry.pq"
SALES = "Sales.SemanticModel/definition/tables/Sales.tmdl"
ENDLESS = "List.Count(List.Generate(() => 0, each true, each _ + 1))"


def test_an_unsaved_edit_is_checked_and_closing_forgets_it(shop: Editor) -> None:
    shop.replace(ORDERS, "[Quantity] > 0", "[Quantiti] > 0")
    (found,) = shop.shows(ORDERS, ("error", "[Quantiti]"))
    assert "Did you mean 'Quantity'?" in found.message
    shop.close(ORDERS)
    shop.shows(ORDERS)


def test_the_place_where_folding_stops_is_marked_where_that_is_no_fault(shop: Editor) -> None:
    name = "queries/Customers.pq"
    shop.type(name)
    (found,) = shop.shows(name, ("local_function", "Text.Proper"))
    assert found.severity == types.DiagnosticSeverity.Information
    (mark,) = shop.ask("inlayHint", name, range=types.Range(types.Position(0, 0), types.Position(99, 0)))
    assert (mark.label, mark.position.line) == ("folding stops here", found.range.start.line)


def test_an_edit_reaches_the_closed_files_that_it_breaks(shop: Editor) -> None:
    shop.replace(ORDERS, '"Country", "Revenue"})', '"Revenue"})')
    (found,) = shop.shows(REVENUE, ("error", "Table.Group"))
    assert "Country" in found.message
    shop.replace(ORDERS, '"Revenue"})', '"Country", "Revenue"})')
    shop.shows(REVENUE)


def test_an_open_file_is_told_of_an_error_in_the_query_that_it_reads(shop: Editor) -> None:
    shop.type(REVENUE)
    shop.replace(ORDERS, "> 0)", "> )")
    (found,) = shop.shows(REVENUE, ("invalid", "Orders"))
    assert found.related_information and shop.name(found.related_information[0].location.uri) == ORDERS


def test_columns_count_utf16_units_whatever_ends_the_lines(empty: Editor) -> None:
    for at, start in enumerate(["", "\ufeff"]):
        empty.type(f"Q{at}.pq", f'{start}let a = "😀é" & Nope,\r\n  b = "😀" in a')
        empty.shows(f"Q{at}.pq", ("error", "Nope"))
        empty.type(f"Q{at}.pq", f'{start}let a = 1,\r\n\r\n  b = "😀😀" & Other\r\nin b')
        empty.shows(f"Q{at}.pq", ("error", "Other"))


def test_a_text_that_is_no_file_and_one_that_is_not_yet_saved(shop: Editor) -> None:
    shop.type("untitled:Untitled-1", "Text.Uper(1)")
    shop.shows("untitled:Untitled-1", ("error", "Text.Uper"))
    shop.type("queries/new/Draft.pq", 'Table.SelectColumns(Orders, "Nope")')
    shop.shows("queries/new/Draft.pq", ("error", "Table.SelectColumns"))
    shop.type("Outside.pq", "Orders & Nope")
    shop.shows("Outside.pq", ("error", "Nope"))


def test_a_file_keeps_the_name_that_the_editor_gives_it(empty: Editor) -> None:
    """VS Code on Windows escapes the colon of a drive, and other editors do not."""
    (empty.folder / "c:").mkdir()
    (empty.folder / "c:/B.pq").write_text("1")
    uri = empty.uri("c:/A.pq").replace("%3A", "%3a")
    empty.type(uri, "B + Nope")
    empty.shows(uri, ("error", "Nope"))


def test_a_folder_behind_a_link_is_named_through_it(tmp_path: Path) -> None:
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "real")
    editor = Editor(tmp_path / "link", "neovim", has_folder=False)
    editor.write("B.pq", "1")
    editor.type("A.pq", "B + 1")
    assert editor.places("definition", "A.pq", "‸B") == [("B.pq", 1, "1")]
    editor.quit()


def test_settings_the_baseline_and_the_lock_file_count_as_in_check(shop: Editor) -> None:
    settings = shop.text("pqfold.toml")
    shop.type(ORDERS)
    shop.write("pqfold.toml", settings.replace("require_folding = false", ""))
    shop.shows("queries/Customers.pq", ("local_function", "Text.Proper"))
    shop.run("check", "--write-baseline")
    shop.write("pqfold.baseline", shop.text("pqfold.baseline"))
    shop.shows("queries/Customers.pq")

    shop.type("pqfold.toml", "jbos = 1\n" + settings)
    shop.shows("pqfold.toml", ("unknown_key", "jbos"))
    assert "cannot run" in shop.shows(ORDERS, ("unknown_key", ""))[0].message
    shop.type("pqfold.toml", settings)
    shop.shows(ORDERS)
    shop.write("pqfold.lock", "<<<<<<< ours")
    shop.until(lambda: ["pqfold.lock is damaged" in one.message for one in shop.found(ORDERS)], [True])


def test_m_in_a_model_is_checked_where_it_stands(fabric: Editor) -> None:
    fabric.type(SALES, fabric.text(SALES).replace("\n", "\r\n").replace("Shop{", "Shoq{", 1))
    fabric.shows(SALES, ("error", "Shoq"))
    fabric.replace(SALES, "Shoq{", "Shop{")
    fabric.replace(SALES, "sourceColumn: Sold", "sourceColumn: OrderDate")
    fabric.shows(SALES, ("missing_column", "Sold"))


def test_it_opens_no_connection(empty: Editor) -> None:
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"127.0.0.1:{server.getsockname()[1]}"
        settings = f'[connection.a]\nserver = "s"\ndatabase = "d"\nurl = "postgres://u@{address}/d"\n'
        empty.write("pqfold.toml", settings + f'[connection.b]\nweb = "http://{address}/"\n')
        table = 'Sql.Database("s", "d"){[Schema = "dbo", Item = "t"]}[Data]'
        empty.type("Q.pq", f'let T = {table}, W = Json.Document(Web.Contents("http://{address}/x")) in T & W & Nope')
        empty.shows("Q.pq", ("error", "Nope"))
        assert "SELECT" in empty.hover("Q.pq", "‸T =")
        assert "Not known" in empty.hover("Q.pq", "‸W =")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_query_that_never_ends_holds_up_nothing(shop: Editor) -> None:
    shop.type("queries/Endless.pq", f"let Count = {ENDLESS} in Count")
    shop.replace(ORDERS, "[Paid]", "[Payd]")
    shop.shows(ORDERS, ("error", "[Payd]"))
    assert "too long" in shop.hover("queries/Endless.pq", "‸Count =")
    assert not shop.found("queries/Endless.pq")
    shop.shows("queries/Endless.pq", ("limit", ""))
    shop.type("queries/Endless.pq", "1")
    shop.shows("queries/Endless.pq")


def test_a_worker_that_is_lost_is_replaced_and_no_text_with_it(shop: Editor) -> None:
    shop.replace(ORDERS, "[Paid]", "[Payd]")
    shop.shows(ORDERS, ("error", "[Payd]"))
    shop.type("queries/Endless.pq", f"Nope + 0 * {ENDLESS}")
    shop.shows("queries/Endless.pq", ("error", "Nope"))
    shop.type("queries/Endless.pq", ENDLESS)
    shop.shows("queries/Endless.pq")
    assert shop.client._server
    tasks = Path(f"/proc/{shop.client._server.pid}/task")
    (worker,) = [int(child) for task in tasks.iterdir() for child in (task / "children").read_text().split()]
    os.kill(worker, signal.SIGKILL)
    shop.until(lambda: Path(f"/proc/{worker}").exists(), False)
    assert "SELECT" in shop.hover(ORDERS, "‸AllOrders =")
    shop.shows(ORDERS, ("error", "[Payd]"))
    shop.shows("queries/Endless.pq", ("limit", ""))


@pytest.mark.parametrize("in_one_file", [False, True])
def test_after_random_edits_it_shows_what_check_finds(shop: Editor, in_one_file: bool) -> None:
    chance, count = random.Random(21), 8
    forms = [
        "INPUT",
        'Table.RemoveColumns(INPUT, {"Country"})',
        'Table.SelectRows(INPUT,\n each [Country] = "x")',
        'Table.FillDown(INPUT, {"Revenue"})',
        'Table.FillDown(INPUT, {"Revenue"}) // pqfold: allow(fold::local_step)\n',
        "Table.FirstN(INPUT, Nope)",
    ]

    def body(at: int) -> str:
        return chance.choice(forms).replace("INPUT", f"Q{chance.randrange(at)}" if at else "Orders")

    bodies = [body(at) for at in range(count)]
    for at in [*range(count), *chance.choices(range(count), k=30)]:
        bodies[at] = body(at)
        if in_one_file:
            members = "".join(f"shared Q{number} = {text};\n" for number, text in enumerate(bodies))
            shop.type("queries/All.pq", "section S;\n" + members)
        else:
            shop.type(f"queries/Q{at}.pq", bodies[at])
        shop.agrees_with_check()
