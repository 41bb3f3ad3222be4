import random
import re

import pytest
from driver import REPOSITORY, Editor

ORDERS = "queries/Orders.pq"
FILTER = "Table.SelectRows(AllOrders, each [Paid] = true and [Quantity] > 0),"

TYPOS = [
    ("Table.SelectRows(AllOrders, each [Paid] = ),", ")"),
    ("Table.SelectRows(AllOrders, each [Paid] = true,", "("),
    ("Table.SelectRows(AllOrders, each [Paid] = true)),", ")"),
    ('Table.SelectRows(AllOrders, each [Paid] = "yes),', '"'),
    ("Table.SelectRows(AllOrders, each [Paid),", "["),
    ("Table.SelectRows(AllOrders, each if [Paid] then 1),", ")"),
    ("Table.SelectRows(AllOrders, each [Paid] == true),", "=="),
    ("Table.SelectRows(AllOrders, each let a = [Paid] +, b = a in b),", ","),
    ("Table.SelectRows(AllOrders, each [Paid])", '#"Merged customers"'),
    ("Table.,", "."),
]


@pytest.mark.parametrize(("step", "culprit"), TYPOS)
def test_a_typo_costs_only_its_step(shop: Editor, step: str, culprit: str) -> None:
    shop.replace(ORDERS, FILTER, step)
    shop.shows(ORDERS, ("invalid", culprit))
    assert len(shop.ask("documentSymbol", ORDERS)) == 8
    assert shop.places("definition", ORDERS, 'Column(#"Exp‸anded') == [(ORDERS, 7, '#"Expanded country"')]
    assert "FROM [dbo].[Customers]" in shop.hover(ORDERS, "All‸Customers =")
    if step.endswith(","):
        assert "syntax error" in shop.hover(ORDERS, '#"Added‸ revenue" =')


def test_each_typo_is_reported_and_the_other_steps_are_still_checked(empty: Editor) -> None:
    empty.type("Q.pq", "let\n  a = Text.Uper(1),\n  b = (a +,\n  c = {1,},\n  d = c,\nin\n  d")
    empty.shows("Q.pq", ("error", "Text.Uper"), ("invalid", ","), ("invalid", ","), ("invalid", ","))


def test_the_mark_of_folding_outlasts_a_typo_after_it(shop: Editor) -> None:
    name = "queries/Customers.pq"
    shop.replace(name, "\nin", ",\n    Next = Table.FirstN(\nin")
    shop.shows(name, ("local_function", "Text.Proper"), ("invalid", "("))


def test_an_open_quote_does_not_swallow_the_members_after_it(empty: Editor) -> None:
    empty.type("S.pq", 'section S;\nshared A = let\n  x = "a,\n  y = x\nin y;\nshared B = "b";\nshared C = B & "c";\n')
    empty.until(lambda: [one.range.start.line for one in empty.found("S.pq")], [2])
    assert [symbol.name for symbol in empty.ask("documentSymbol", "S.pq")] == ["A", "B", "C"]


def test_one_slip_in_any_query_of_the_corpus_loses_at_most_two_steps(empty: Editor) -> None:
    chance = random.Random(4)
    texts = [path.read_text() for path in sorted((REPOSITORY / "corpus").glob("*.pq"))]
    for text in chance.choices([text for text in texts if "let\n" in text], k=120):
        empty.type("Q.pq", text)
        steps = {symbol.name for symbol in empty.ask("documentSymbol", "Q.pq")}
        token = chance.choice([*re.compile(r"\w+|\S").finditer(text, text.index("let\n") + 4)])
        slip = chance.choice(["", *'"()[]{},=#', token[0] + " in ", token[0] + " if "])
        broken = text[: token.start()] + slip + text[token.end() :]
        empty.type("Q.pq", broken)
        kept = {symbol.name for symbol in empty.ask("documentSymbol", "Q.pq")}
        assert len(steps - kept) <= 2 or " in " in slip, broken
        place = broken[: token.start()] + "‸" + broken[token.start() :]
        for method in ["hover", "signatureHelp", "definition"]:
            empty.ask(method, "Q.pq", place)
    assert not empty.client.messages


@pytest.mark.parametrize("text", ["let a = " * 30_000, "(" * 50_000, "let\n" + "a = f(,\n" * 10_000, "", "\0"], ids=len)
def test_a_text_past_mending_still_gets_its_error(empty: Editor, text: str) -> None:
    empty.type("Q.pq", text)
    empty.until(lambda: bool(empty.found("Q.pq")), True)
    assert not empty.client.messages
