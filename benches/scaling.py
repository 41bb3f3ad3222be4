"""Things that M users write, each at a size and at ten times that size."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from measure import agree, best, duration, heading, row
from workbench import Workbench

NUMBERS = 't = Table.AddColumn(Table.FromColumns({{1..n}}, {"k"}), "v", each [k] * 2)'


# Distinct keys in no order, and a text for each.
SCATTERED = (
    'k = Table.AddColumn(Table.FromColumns({{1..n}}, {"i"}), "k", each Number.Mod([i] * 7919, n)),'
    ' t = Table.AddColumn(k, "v", each "key " & Text.From([k]))'
)


@dataclass
class Case:
    name: str
    size: int
    expression: str
    expected: Callable[[int], int] = lambda size: size


def doubled_sum(size: int) -> int:
    return size * (size + 1)


def for_each_row(lookup: str) -> str:
    return f'let {NUMBERS} in List.Sum(Table.AddColumn(t, "w", (row) => {lookup})[w])'


CASES = [
    Case(
        "`List.Accumulate` with `&` on lists", 50_000, "List.Count(List.Accumulate({1..n}, {}, (all, i) => all & {i}))"
    ),
    Case("The same, on texts", 20_000, 'Text.Length(List.Accumulate({1..n}, "", (all, i) => all & "x"))'),
    Case(
        "The same, on records",
        5_000,
        "Record.FieldCount(List.Accumulate({1..n}, [], (all, i) => all & Record.AddField([], Text.From(i), i)))",
    ),
    Case(
        "The same, on tables",
        3_000,
        'Table.RowCount(List.Accumulate({1..n}, #table({"a"}, {}), (all, i) => all & #table({"a"}, {{i}})))',
    ),
    Case(
        "`Record.AddField` and `Record.HasFields` in a loop",
        10_000,
        "Record.FieldCount(List.Accumulate({1..n}, [], (all, i) =>"
        " if Record.HasFields(all, Text.From(i)) then all else Record.AddField(all, Text.From(i), i)))",
    ),
    Case("A record as the state of a loop", 100_000, "List.Accumulate({1..n}, [c = 0], (s, i) => [c = s[c] + 1])[c]"),
    Case(
        "The same, with a call in the field",
        20_000,
        "List.Accumulate({1..n}, [c = 0], (s, i) => [c = Number.Abs(s[c]) + 1])[c]",
    ),
    Case(
        "`Table.InsertRows` in the middle",
        10_000,
        'List.Sum(List.Accumulate({1..n}, #table({"a"}, {}),'
        " (t, i) => Table.InsertRows(t, Number.IntegerDivide(i, 2), {[a = 1]}))[a])",
    ),
    Case(
        "Appending a row that reads the last",
        5_000,
        'List.Max(List.Accumulate({2..n}, #table({"a"}, {{1}}),'
        ' (t, _) => t & #table({"a"}, {{Table.Last(t)[a] + 1}}))[a])',
    ),
    Case(
        "`List.ReplaceRange` in a loop",
        10_000,
        "List.Sum(List.Accumulate({1..n}, List.Repeat({0}, n), (all, i) => List.ReplaceRange(all, i - 1, 1, {1})))",
    ),
    Case(
        "A running total, with `List.Buffer`",
        20_000,
        "List.Last(List.Accumulate({1..n}, {0}, (all, _) => List.Buffer(all & {List.Last(all) + 1})))",
    ),
    Case(
        "`List.Max` of one list for each item",
        50_000,
        "let all = List.Buffer({1..n}) in List.Max(List.Transform(all, each List.Max(all)))",
    ),
    Case(
        "`Text.At` along a text",
        50_000,
        'let all = Text.Repeat("é", n) in List.Count(List.Select({0..n - 1}, each Text.At(all, _) = "é"))',
    ),
    Case("`List.Generate`", 50_000, "List.Count(List.Generate(() => [i = 0], each [i] < n, each [i = [i] + 1]))"),
    Case(
        "`List.Contains` on a long list in a filter",
        50_000,
        f"let {NUMBERS}, wanted = List.Transform({{1..n}}, each _ * 2)"
        " in Table.RowCount(Table.SelectRows(t, each List.Contains(wanted, [v])))",
    ),
    Case("A row by its key in `Table.AddColumn`", 20_000, for_each_row("t{[k = row[k]]}[v]"), doubled_sum),
    Case("A row by its index", 20_000, for_each_row("t{row[k] - 1}[v]"), doubled_sum),
    Case("A row by a filter", 5_000, for_each_row("Table.SelectRows(t, each [k] = row[k]){0}[v]"), doubled_sum),
    Case(
        "A table that is referenced many times",
        5_000,
        f"let {NUMBERS} in List.Sum(List.Transform({{1..n}}, each Table.RowCount(t) / n))",
    ),
    Case(
        "A chain of steps",
        1_000,
        'List.Accumulate({1..n}, #table({"a"}, {{0}}),'
        ' (t, _) => Table.TransformColumns(Table.SelectRows(t, each [a] >= 0), {"a", each _ + 1})){0}[a]',
    ),
    Case(
        "A chain of added columns",
        100,
        'Record.FieldCount(List.Accumulate({2..n}, #table({"a"}, {{0}}),'
        " (t, i) => Table.AddColumn(t, Text.From(i), each [a] + i)){0})",
    ),
    Case("`Table.Sort`", 200_000, f'let {SCATTERED} in List.NonNullCount(Table.Sort(t, "v")[i])'),
    Case("`Table.Distinct`", 200_000, f'let {SCATTERED} in Table.RowCount(Table.Distinct(t & t, "v"))'),
    Case("`Table.Group`", 200_000, f'let {SCATTERED} in List.Sum(Table.Group(t, "v", {{"c", Table.RowCount}})[c])'),
    Case(
        "`Table.NestedJoin`, expanded",
        200_000,
        f'let {SCATTERED}, j = Table.NestedJoin(t, "v", t, "v", "m")'
        ' in List.NonNullCount(Table.ExpandTableColumn(j, "m", {"i"}, {"j"})[j])',
    ),
]


def scaling(bench: Workbench) -> None:
    heading("Work", "Size", "Time", "At ten times the size", "Ratio")
    for case in CASES:
        sizes = [case.size, 10 * case.size]
        commands = [["eval", "-e", f"let n = {size} in {case.expression}"] for size in sizes]
        small, large = best(bench.repeats, *(partial(bench.pqfold, bench.folder, *command) for command in commands))
        agree(case.name, [small.output, large.output], [str(case.expected(size)) for size in sizes])
        times = [duration(small.seconds), duration(large.seconds)]
        row(case.name, f"{case.size:,}", *times, f"{large.seconds / small.seconds:.1f}")
