//! Bindings of steps, tables and calls, and `pqfold test`.

mod bindings;
mod cases;
mod comparing;
mod reports;
#[path = "../support/mod.rs"]
mod support;

use support::{Folder, Run};

const ORDERS: &str = r#"let
    Source = Sql.Database("erp", "Shop"),
    Rows = Source{[Schema = "dbo", Item = "Orders"]}[Data],
    #"Added net" = Table.AddColumn(Rows, "net", each [qty] * [price]),
    Chosen = Table.SelectColumns(#"Added net", {"id", "net"})
in
    Chosen"#;

const GIVEN: &str = r#"given = [#"dbo.Orders" = #table({"id", "qty", "price"}, {{1, 2, 3}})]"#;

impl Folder {
    /// A project whose query `Orders` has a real source, with one row whose `net` is 100.
    fn shop() -> Folder {
        let folder = Folder::new();
        folder.execute(
            "erp.db",
            "CREATE TABLE Customers (id integer PRIMARY KEY, name text);
             CREATE TABLE Orders (id integer PRIMARY KEY, qty integer, price real, customer integer REFERENCES Customers);
             INSERT INTO Customers VALUES (1, 'real'); INSERT INTO Orders VALUES (9, 10, 10, 1);",
        );
        folder.settings("").write("queries/Orders.pq", ORDERS).write("sample.csv", "id,qty,price\n1,2,3\n");
        folder
    }

    fn settings(&self, more: &str) -> &Folder {
        let connection = "[connection.erp]\nserver = 'erp'\ndatabase = 'Shop'\nurl = 'sqlite:erp.db'\ntext = 'exact'";
        self.write("pqfold.toml", format!("queries = ['queries']\n{connection}\n{more}"))
    }

    fn test(&self, m: &str) -> Run {
        self.write("tests/T.test.pq", m).run(&["test"])
    }
}
