//! Every diagnostic code, with its explanation, an example and the fix.
//!
//! `pqfold explain CODE` prints these comments, and `docs/diagnostics.md` is made of them. `tests/cli/manual.rs` runs
//! both examples of each code: the first must give the code, and the one after "**Fix:**" must pass without it.

use super::explanation::codes;

codes! {
    "Command line and settings" {
        /// Something on the command line is wrong. A query, a parameter or a file does not exist, a name matches
        /// several queries, or a value has the wrong form. The command exits with 2.
        ///
        /// ```text
        /// $ pqfold check Ordrs
        /// ```
        ///
        /// **Fix:** Correct the argument that the message names. `--help` shows what each command takes.
        ///
        /// ```text
        /// $ pqfold check Orders
        /// ```
        Usage = "usage::invalid",

        /// `pqfold.toml` has a key that is misspelt, or is in the wrong section.
        ///
        /// ```text
        /// # pqfold.toml
        /// [query.RevenueByCountry]
        /// require_fold = false
        /// $ pqfold check
        /// ```
        ///
        /// **Fix:** Use the key that the message suggests, or look it up in [Settings](settings.md). A key for the
        /// whole project must come before the first `[section]`.
        ///
        /// ```text
        /// # pqfold.toml
        /// [query.RevenueByCountry]
        /// require_folding = false
        /// $ pqfold check
        /// ```
        UnknownKey = "settings::unknown_key",

        /// A setting is missing, has a wrong value, or cannot be combined with another. You also get this code if a
        /// source has no connection, or if its URL uses an environment variable that is not set.
        ///
        /// ```text
        /// # pqfold.toml
        /// [query.RevenueByCountry]
        /// require_folding = "no"
        /// $ pqfold check
        /// ```
        ///
        /// **Fix:** Add or change the line that the help shows. Here, the value must be `true` or `false`, without
        /// quotes.
        ///
        /// ```text
        /// # pqfold.toml
        /// [query.RevenueByCountry]
        /// require_folding = false
        /// $ pqfold check
        /// ```
        Settings = "settings::invalid",
    }

    "Files" {
        /// A file cannot be read or written, or a file that should hold text does not. A file of queries or settings
        /// may be at most 64 MB.
        ///
        /// ```text
        /// $ pqfold eval Orders --output no/such/folder/orders.csv
        /// ```
        ///
        /// **Fix:** The message gives the cause. Here, the folder does not exist, so write to one that does.
        ///
        /// ```text
        /// $ pqfold eval Orders --output orders.csv
        /// ```
        File = "project::file",

        /// A link, `queries` or `[bindings]` points to a hidden file, or to a file outside the project. For safety,
        /// `check` and `snapshot` [do not read such files](ci.md#on-someone-elses-pull-request).
        ///
        /// ```text
        /// # .hidden/customers.csv
        /// Name
        /// # pqfold.toml
        /// [bindings]
        /// Customers = ".hidden/customers.csv"
        /// $ pqfold check
        /// ```
        ///
        /// **Fix:** Move the file into the project, or list its folder under `[paths]`. If that folder is outside the
        /// git repository, also pass `--connect`.
        ///
        /// ```text
        /// # samples/customers.csv
        /// Name
        /// # pqfold.toml
        /// [bindings]
        /// Customers = "samples/customers.csv"
        /// $ pqfold check
        /// ```
        Outside = "project::outside",

        /// A warning: two files define a query with the same name. Both are checked, but other files cannot use either
        /// of them by that name.
        ///
        /// ```text
        /// # queries/Rate.pq
        /// 0.2
        /// # queries/old/Rate.pq
        /// 0.175
        /// $ pqfold check
        /// ```
        ///
        /// **Fix:** Rename one of them.
        ///
        /// ```text
        /// # queries/Rate.pq
        /// 0.2
        /// # queries/old/OldRate.pq
        /// 0.175
        /// $ pqfold check
        /// ```
        DuplicateName = "project::duplicate_name",

        /// The text is not valid M. If the file holds several queries, the others are still checked.
        ///
        /// ```text
        /// # queries/Example.pq
        /// let a = 1 b = 2 in a + b
        /// $ pqfold check Example
        /// ```
        ///
        /// **Fix:** The message says what was expected at that place. Here, a comma is missing between two steps.
        ///
        /// ```text
        /// # queries/Example.pq
        /// let a = 1, b = 2 in a + b
        /// $ pqfold check Example
        /// ```
        Syntax = "syntax::invalid",
    }

    "Evaluation" {
        /// The M raised an error, and no `try` caught it. The message points at the expression, names its step, and
        /// lists the function calls that led there.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Table.SelectColumns(Orders, {"Contry"})
        /// $ pqfold check Example
        /// ```
        ///
        /// **Fix:** Correct the step. For a misspelt name, column or table, the help suggests the nearest one.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Table.SelectColumns(Orders, {"Country"})
        /// $ pqfold check Example
        /// ```
        Raised = "eval::error",

        /// The query uses a connector or a function that pqfold does not have. `check` still
        /// [checks what it can](ci.md#queries-on-other-connectors).
        ///
        /// ```text
        /// # queries/Example.pq
        /// Salesforce.Data()
        /// $ pqfold eval Example
        /// ```
        ///
        /// **Fix:** To run the queries that build on it, [bind](settings.md#bindings) a sample file in its place.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Salesforce.Data()
        /// # samples/accounts.csv
        /// Name,Country
        /// Amber Bakery,Kenya
        /// $ pqfold eval Example --bind Example=samples/accounts.csv
        /// ```
        Unsupported = "eval::unsupported",

        /// A database or a data file cannot be reached, or has refused a request. A database's own message is passed
        /// on. `try` does not catch this, so a lost connection is never mistaken for an empty table.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Csv.Document(File.Contents("\\server\share\rates.csv"))
        /// $ pqfold eval Example
        /// ```
        ///
        /// **Fix:** For a database, run [`pqfold doctor`](doctor.md). For a file that is somewhere else on this
        /// machine, map its folder under `[paths]`.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Csv.Document(File.Contents("\\server\share\rates.csv"))
        /// # data/rates.csv
        /// EUR,1.08
        /// # pqfold.toml
        /// [paths]
        /// '\\server\share' = "data"
        /// $ pqfold eval Example
        /// ```
        Store = "eval::store",

        /// The query went past one of pqfold's [limits](limits.md), such as the depth of recursion, the size of a
        /// value, or the time allowed for checking a query.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Text.Repeat("ab", 2000000000)
        /// $ pqfold eval Example
        /// ```
        ///
        /// **Fix:** Look for a function that calls itself without end, or work on less data at once.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Text.Repeat("ab", 20)
        /// $ pqfold eval Example
        /// ```
        Limit = "eval::limit",

        /// The run was stopped by Ctrl-C or by `--timeout`.
        ///
        /// ```text
        /// # queries/Example.pq
        /// List.Count(List.Generate(() => 0, each true, each _))
        /// $ pqfold eval Example --timeout 0.2
        /// ```
        ///
        /// **Fix:** Raise the timeout, or look for a step that never ends. Here, the list needs a condition that ends
        /// it.
        ///
        /// ```text
        /// # queries/Example.pq
        /// List.Count(List.Generate(() => 0, each _ < 10, each _ + 1))
        /// $ pqfold eval Example
        /// ```
        Interrupted = "eval::interrupted",
    }

    /// A step that does not fold runs locally, on your machine. That is an error if the query
    /// [must fold](ci.md#verdicts), and otherwise a note. To accept it, set `require_folding = false` under
    /// `[query.NAME]` in `pqfold.toml`.
    "Steps that do not fold" {
        /// The step uses a function or an operator for which no SQL gives the same answer as M, such as `Text.Proper`
        /// or `Text.Split`. A computed column does no harm if a later step removes it.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Table.AddColumn(Orders, "Code", each Text.Split([Country], "a"){0})
        /// $ pqfold check Example
        /// ```
        ///
        /// **Fix:** Use [a function that folds](folding.md#what-folds), or compute the column in a view in the
        /// database.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Table.AddColumn(Orders, "Code", each Text.BeforeDelimiter([Country], "a"))
        /// $ pqfold check Example
        /// ```
        LocalFunction = "fold::local_function",

        /// The step uses a table function that never folds, such as `Table.FillDown`.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Table.FillDown(Orders, {"Country"})
        /// $ pqfold check Example
        /// ```
        ///
        /// **Fix:** If you need the step, put your filters, merges and groupings before it, so that they still fold.
        /// Then tell pqfold that this query need not fold fully.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Table.FillDown(Table.SelectRows(Orders, each [Revenue] > 100), {"Country"})
        /// # pqfold.toml
        /// [query.Example]
        /// require_folding = false
        /// $ pqfold check Example
        /// ```
        LocalStep = "fold::local_step",

        /// `Table.Buffer` or `Table.StopFolding` ends folding, so every step after it runs locally.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Table.SelectRows(Table.Buffer(Orders), each [Revenue] > 100)
        /// $ pqfold check Example
        /// ```
        ///
        /// **Fix:** Remove it. If you need it, put the steps that should fold before it.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Table.SelectRows(Orders, each [Revenue] > 100)
        /// $ pqfold check Example
        /// ```
        Stopped = "fold::stopped",

        /// A column would hold values of different types, such as numbers and text, or a value that SQL does not have,
        /// such as a list or a record.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Table.AddColumn(Orders, "Large", each if [OrderID] > 100 then [Revenue] else "no")
        /// $ pqfold check Example
        /// ```
        ///
        /// **Fix:** Give the column values of one type, or expand it.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Table.AddColumn(Orders, "Large", each if [OrderID] > 100 then [Revenue] else null)
        /// $ pqfold check Example
        /// ```
        LocalType = "fold::local_type",

        /// A later step looks for errors, with `try` or a function such as `Table.RemoveRowsWithErrors`. SQL would
        /// return a value where M gives an error, so folding would change the result. Here, `if` raises an error when
        /// `Country` is null.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Table.RemoveRowsWithErrors(Table.AddColumn(Orders, "Home", each if Text.StartsWith([Country], "N") then 1 else 0))
        /// $ pqfold check Example
        /// ```
        ///
        /// **Fix:** Prevent the error instead of catching it. Test for the bad value with `if`, or replace a null with
        /// `??`.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Table.AddColumn(Orders, "Home", each if Text.StartsWith([Country] ?? "", "N") then 1 else 0)
        /// $ pqfold check Example
        /// ```
        ObservedError = "fold::observed_error",

        /// A merge or an append combines tables from two different sources. One SQL statement cannot read from both.
        ///
        /// ```text
        /// # queries/Example.pq
        /// let
        ///     Ours = Sql.Database("shop.example.com", "Shop"){[Schema = "dbo", Item = "Customers"]}[Data],
        ///     Theirs = Sql.Database("erp", "Sales"){[Schema = "dbo", Item = "Customers"]}[Data]
        /// in
        ///     Table.Combine({Table.SelectColumns(Ours, "Name"), Table.SelectColumns(Theirs, "Name")})
        /// $ pqfold check Example
        /// ```
        ///
        /// **Fix:** If you can, read both tables from one database. Otherwise, filter each before they meet, and set
        /// `require_folding = false`.
        ///
        /// ```text
        /// # queries/Example.pq
        /// let
        ///     Ours = Sql.Database("shop.example.com", "Shop"){[Schema = "dbo", Item = "Customers"]}[Data],
        ///     Theirs = Sql.Database("shop.example.com", "Shop"){[Schema = "dbo", Item = "Customers"]}[Data]
        /// in
        ///     Table.Combine({Table.SelectColumns(Ours, "Name"), Table.SelectColumns(Theirs, "Name")})
        /// $ pqfold check Example
        /// ```
        CrossSource = "fold::cross_source",

        /// The step depends on the order of the rows, but rows from a database have no defined order.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Table.AddIndexColumn(Orders, "Row")
        /// $ pqfold check Example
        /// ```
        ///
        /// **Fix:** Sort first, by columns that tell all the rows apart.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Table.AddIndexColumn(Table.Sort(Orders, "OrderID"), "Row")
        /// $ pqfold check Example
        /// ```
        NeedsOrder = "fold::needs_order",

        /// Steps follow a native query, which is SQL that you wrote yourself, and pqfold may not or cannot use that SQL
        /// as a subquery.
        ///
        /// ```text
        /// # queries/Example.pq
        /// let
        ///     All = Value.NativeQuery(Sql.Database("shop.example.com", "Shop"), "SELECT * FROM Orders")
        /// in
        ///     Table.SelectRows(All, each [Quantity] > 5)
        /// $ pqfold check Example
        /// ```
        ///
        /// **Fix:** Use `Value.NativeQuery` with `[EnableFolding = true]`, and make the SQL
        /// [a single `SELECT`](folding.md#native-queries).
        ///
        /// ```text
        /// # queries/Example.pq
        /// let
        ///     All = Value.NativeQuery(Sql.Database("shop.example.com", "Shop"), "SELECT * FROM Orders", null, [EnableFolding = true])
        /// in
        ///     Table.SelectRows(All, each [Quantity] > 5)
        /// $ pqfold check Example
        /// ```
        NativeQuery = "fold::native_query",

        /// The SQL statement would be larger, or more deeply nested, than the database accepts.
        ///
        /// ```text
        /// # queries/Example.pq
        /// List.Accumulate({1..40}, Orders, (rows, n) => Table.FirstN(Table.Sort(rows, "Revenue"), 100 - n))
        /// $ pqfold check Example
        /// ```
        ///
        /// **Fix:** Simplify or split the query, or move part of it into a view.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Table.FirstN(Table.Sort(Orders, "Revenue"), 60)
        /// $ pqfold check Example
        /// ```
        TooComplex = "fold::too_complex",
    }

    "Steps that fold" {
        /// A note: the step folds, but the SQL behaves differently in the rows where M would give an error, an infinity
        /// or NaN. Examples are `if` on a null condition, and dividing by zero. [Folding](folding.md#the-promise) has
        /// the details.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Table.AddColumn(Orders, "North", each if Text.StartsWith([Country], "N") then "yes" else "no")
        /// $ pqfold check Example
        /// ```
        ///
        /// **Fix:** If such values cannot occur in your data, do nothing. Otherwise, replace a null with `??`, or test
        /// for the value with `if`. A division that you guard with `if` is safe, although it keeps its note.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Table.AddColumn(Orders, "North", each if Text.StartsWith([Country] ?? "", "N") then "yes" else "no")
        /// $ pqfold check Example
        /// ```
        Noted = "fold::noted",

        /// A note: the step folds only if a column has a certain type, and pqfold does not know that column's type.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Table.AddColumn(Sql.Database("erp", "Sales"){[Schema = "dbo", Item = "Items"]}[Data], "Label", each Text.From([Code]))
        /// $ pqfold check Example
        /// ```
        ///
        /// **Fix:** Record the table's columns with `pqfold lock`, from the database or from its `CREATE TABLE` script.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Table.AddColumn(Sql.Database("erp", "Sales"){[Schema = "dbo", Item = "Items"]}[Data], "Label", each Text.From([Code]))
        /// # items.sql
        /// CREATE TABLE dbo.Items (ItemID int PRIMARY KEY, Code int);
        /// $ pqfold lock --from items.sql
        /// $ pqfold check Example
        /// ```
        AssumedType = "fold::assumed_type",

        /// A note: the step keeps only some rows of a table that is not sorted. The database chooses which, and may
        /// choose others next time.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Table.FirstN(Orders, 10)
        /// $ pqfold check Example
        /// ```
        ///
        /// **Fix:** Sort first.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Table.FirstN(Table.Sort(Orders, "OrderID"), 10)
        /// $ pqfold check Example
        /// ```
        Unordered = "fold::unordered",

        /// A warning: the step compares text, and M and the database might disagree, for example about letter case. The
        /// connection does not say [whose rules apply](folding.md#text), so pqfold uses M's.
        ///
        /// ```text
        /// # queries/Example.pq
        /// let
        ///     All = Sql.Database("crm", "Sales"){[Schema = "dbo", Item = "Customers"]}[Data]
        /// in
        ///     Table.SelectRows(All, each [Country] = "Kenya")
        /// # pqfold.toml
        /// [connection.crm]
        /// server = "crm"
        /// database = "Sales"
        /// url = "sqlite:shop.db"
        /// $ pqfold lock
        /// $ pqfold check Example
        /// ```
        ///
        /// **Fix:** In the connection, set `text = "exact"` to keep M's rules. Or set `text = "source"` to use the
        /// database's, as Power Query does.
        ///
        /// ```text
        /// # queries/Example.pq
        /// let
        ///     All = Sql.Database("crm", "Sales"){[Schema = "dbo", Item = "Customers"]}[Data]
        /// in
        ///     Table.SelectRows(All, each [Country] = "Kenya")
        /// # pqfold.toml
        /// [connection.crm]
        /// server = "crm"
        /// database = "Sales"
        /// url = "sqlite:shop.db"
        /// text = "exact"
        /// $ pqfold lock
        /// $ pqfold check Example
        /// ```
        TextMode = "fold::text_mode",
    }

    /// These apply when the [target](ci.md#targets) is Power Query, as it is for dataflows and semantic models.
    /// [What Power Query folds](power-query.md) lists the published sources.
    "Power Query and Fabric" {
        /// Published sources say that Power Query does not fold this step, although pqfold could. This is an error if
        /// the query must fold, and otherwise a note.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Table.SelectRows(Orders, each Number.IsEven([OrderID]))
        /// $ pqfold check Example --target powerquery
        /// ```
        ///
        /// **Fix:** Use the rewrite that the help suggests, or move the step into a view.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Table.SelectRows(Orders, each Number.Mod([OrderID], 2) = 0)
        /// $ pqfold check Example --target powerquery
        /// ```
        PowerQuery = "fold::power_query",

        /// Power Query may fold this step, but pqfold cannot confirm it. Either no published source covers the step,
        /// the sources disagree, or pqfold lacks the connector. This is a warning if the query must fold, and otherwise
        /// a note.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Table.AddColumn(Orders, "Place", each [Country] ?? "none")
        /// $ pqfold check Example --target powerquery
        /// ```
        ///
        /// **Fix:** Look at the step's folding indicator in the Power Query editor. If it folds, write
        /// `// pqfold: allow(target::unconfirmed)` above the step. Or write the step in a way that is known to fold.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Table.AddColumn(Orders, "Place", each if [Country] = null then "none" else [Country])
        /// $ pqfold check Example --target powerquery
        /// ```
        Unconfirmed = "target::unconfirmed",

        /// An incremental query in a dataflow has more than 50 buckets, or the dataflow's queries have more than 150
        /// together. Fabric refuses both.
        ///
        /// ```text
        /// # Load.Dataflow/mashup.pq
        /// section Section1;
        /// [IncrementalRefreshSettings = [FilterColumnName = "Ordered", WindowSize = 1, WindowUnit = "Year", BucketUnit = "Week"]]
        /// shared Sales = Sql.Database("shop.example.com", "Shop"){[Schema = "dbo", Item = "Orders"]}[Data];
        /// $ pqfold check Load.Dataflow
        /// ```
        ///
        /// **Fix:** Choose a larger bucket size, or extract less of the past.
        ///
        /// ```text
        /// # Load.Dataflow/mashup.pq
        /// section Section1;
        /// [IncrementalRefreshSettings = [FilterColumnName = "Ordered", WindowSize = 1, WindowUnit = "Year", BucketUnit = "Month"]]
        /// shared Sales = Sql.Database("shop.example.com", "Shop"){[Schema = "dbo", Item = "Orders"]}[Data];
        /// $ pqfold check Load.Dataflow
        /// ```
        TooManyBuckets = "dataflow::too_many_buckets",

        /// Fabric cannot load an incremental query into this destination. It needs a table in a lakehouse, a warehouse
        /// or a SQL database, with a fixed schema and the update method Replace.
        ///
        /// ```text
        /// # Load.Dataflow/mashup.pq
        /// section Section1;
        /// [IncrementalRefreshSettings = [FilterColumnName = "Ordered", WindowSize = 3, WindowUnit = "Month", BucketUnit = "Month"],
        ///  DataDestinations = {[Definition = [QueryName = "Out"], Settings = [Kind = "Automatic"]]}]
        /// shared Sales = Sql.Database("shop.example.com", "Shop"){[Schema = "dbo", Item = "Orders"]}[Data];
        /// shared Out = Lakehouse.Contents(){[workspaceId = "w"]}[Data]{[lakehouseId = "l"]}[Data]{[Id = "sales"]}[Data];
        /// $ pqfold check Load.Dataflow
        /// ```
        ///
        /// **Fix:** In the dataflow's destination settings, turn off the automatic settings, and choose Replace and a
        /// fixed schema.
        ///
        /// ```text
        /// # Load.Dataflow/mashup.pq
        /// section Section1;
        /// [IncrementalRefreshSettings = [FilterColumnName = "Ordered", WindowSize = 3, WindowUnit = "Month", BucketUnit = "Month"],
        ///  DataDestinations = {[Definition = [QueryName = "Out"], Settings = [Kind = "Manual"]]}]
        /// shared Sales = Sql.Database("shop.example.com", "Shop"){[Schema = "dbo", Item = "Orders"]}[Data];
        /// shared Out = Lakehouse.Contents(){[workspaceId = "w"]}[Data]{[lakehouseId = "l"]}[Data]{[Id = "sales"]}[Data];
        /// $ pqfold check Load.Dataflow
        /// ```
        IncrementalDestination = "dataflow::incremental_destination",

        /// An incremental query writes more than 10 buckets to a lakehouse, which accepts only 10 at once. This is an
        /// error if the dataflow's concurrency is set above 10, and a warning if it is not set.
        ///
        /// ```text
        /// # Load.Dataflow/mashup.pq
        /// section Section1;
        /// [IncrementalRefreshSettings = [FilterColumnName = "Ordered", WindowSize = 1, WindowUnit = "Year", BucketUnit = "Month"],
        ///  DataDestinations = {[Definition = [QueryName = "Out"], Settings = [Kind = "Manual"]]}]
        /// shared Sales = Sql.Database("shop.example.com", "Shop"){[Schema = "dbo", Item = "Orders"]}[Data];
        /// shared Out = Lakehouse.Contents(){[workspaceId = "w"]}[Data]{[lakehouseId = "l"]}[Data]{[Id = "sales"]}[Data];
        /// $ pqfold check Load.Dataflow
        /// ```
        ///
        /// **Fix:** In the dataflow's options, limit the concurrency to 10 or less. Fabric saves that in
        /// `queryMetadata.json`.
        ///
        /// ```text
        /// # Load.Dataflow/mashup.pq
        /// section Section1;
        /// [IncrementalRefreshSettings = [FilterColumnName = "Ordered", WindowSize = 1, WindowUnit = "Year", BucketUnit = "Month"],
        ///  DataDestinations = {[Definition = [QueryName = "Out"], Settings = [Kind = "Manual"]]}]
        /// shared Sales = Sql.Database("shop.example.com", "Shop"){[Schema = "dbo", Item = "Orders"]}[Data];
        /// shared Out = Lakehouse.Contents(){[workspaceId = "w"]}[Data]{[lakehouseId = "l"]}[Data]{[Id = "sales"]}[Data];
        /// # Load.Dataflow/queryMetadata.json
        /// {"computeEngineSettings": {"maxConcurrency": 10}}
        /// $ pqfold check Load.Dataflow
        /// ```
        Concurrency = "dataflow::concurrency",
    }

    "Checks" {
        /// `check` reads no rows, but this step needs them to decide what comes next, as `Table.PromoteHeaders` or
        /// `if Table.RowCount(t) > 0` does. Or the step needs a file that is not on this machine. This is an error if
        /// the query reads a SQL source and must fold.
        ///
        /// ```text
        /// # queries/Example.pq
        /// if Table.RowCount(Orders) > 0 then Orders else error "No orders"
        /// $ pqfold check Example
        /// ```
        ///
        /// **Fix:** Rewrite the step so that it does not depend on the rows, or map the file's folder under `[paths]`.
        /// If the step has to stay, say that the query need not fold.
        ///
        /// ```text
        /// # queries/Example.pq
        /// if Table.RowCount(Orders) > 0 then Orders else error "No orders"
        /// # pqfold.toml
        /// [query.Example]
        /// require_folding = false
        /// $ pqfold check Example
        /// ```
        NeedsData = "check::needs_data",

        /// A note: the step needs the full list of a table's columns, or of a database's tables, and pqfold does not
        /// know it.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Table.ColumnNames(Sql.Database("erp", "Sales"){[Schema = "dbo", Item = "Items"]}[Data])
        /// $ pqfold check Example
        /// ```
        ///
        /// **Fix:** Record it with `pqfold lock`, from the database or from its `CREATE TABLE` scripts.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Table.ColumnNames(Sql.Database("erp", "Sales"){[Schema = "dbo", Item = "Items"]}[Data])
        /// # items.sql
        /// CREATE TABLE dbo.Items (ItemID int PRIMARY KEY, Code int);
        /// $ pqfold lock --from items.sql
        /// $ pqfold check Example
        /// ```
        NeedsSchema = "check::needs_schema",

        /// A note: pqfold does not know this table's columns. It assumes that every column that the query names exists,
        /// so it cannot catch a misspelt one.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Sql.Database("erp", "Sales"){[Schema = "dbo", Item = "Items"]}[Data]
        /// $ pqfold check Example
        /// ```
        ///
        /// **Fix:** Add a connection for the source and run `pqfold lock`, or lock from the table's `CREATE TABLE`
        /// script.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Sql.Database("erp", "Sales"){[Schema = "dbo", Item = "Items"]}[Data]
        /// # items.sql
        /// CREATE TABLE dbo.Items (ItemID int PRIMARY KEY, Code int);
        /// $ pqfold lock --from items.sql
        /// $ pqfold check Example
        /// ```
        AssumedSchema = "check::assumed_schema",

        /// A warning: there is no lock file, and pqfold could not ask the database for its tables. So it assumes that
        /// every column that the query names exists.
        ///
        /// ```text
        /// $ rm pqfold.lock shop.db
        /// $ pqfold check Orders --connect
        /// ```
        ///
        /// **Fix:** Repair the connection with the help of [`pqfold doctor`](doctor.md). Or commit `pqfold.lock`, so
        /// that a check works even when the database is away.
        ///
        /// ```text
        /// $ pqfold lock
        /// $ rm shop.db
        /// $ pqfold check Orders --connect
        /// ```
        CatalogUnreachable = "check::unreachable",

        /// The query is incremental, but its source is not one that steps fold to. So each refresh has to read all of
        /// it, although it still writes only the buckets that have changed.
        ///
        /// ```text
        /// # queries/Example.pq
        /// #table(type table [Day = date], {{#date(2026, 1, 1)}})
        /// # pqfold.toml
        /// [query.Example.incremental]
        /// column = "Day"
        /// past = "1 year"
        /// bucket = "month"
        /// detect = "checksum"
        /// [query.Example.destination]
        /// connection = "warehouse"
        /// table = "example"
        /// $ pqfold check Example
        /// ```
        ///
        /// **Fix:** If you accept that, set `require_folding = false` for the query.
        ///
        /// ```text
        /// # queries/Example.pq
        /// #table(type table [Day = date], {{#date(2026, 1, 1)}})
        /// # pqfold.toml
        /// [query.Example]
        /// require_folding = false
        /// [query.Example.incremental]
        /// column = "Day"
        /// past = "1 year"
        /// bucket = "month"
        /// detect = "checksum"
        /// [query.Example.destination]
        /// connection = "warehouse"
        /// table = "example"
        /// $ pqfold check Example
        /// ```
        NoSqlSource = "check::no_sql_source",

        /// A note: a step that does not fold keeps the date filter of an incremental refresh from reaching the source.
        /// So each refresh reads all the rows.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Table.Buffer(Orders)
        /// # pqfold.toml
        /// [query.Example.incremental]
        /// column = "Ordered"
        /// past = "1 year"
        /// bucket = "month"
        /// detect = "checksum"
        /// [query.Example.destination]
        /// connection = "warehouse"
        /// table = "example"
        /// $ pqfold check Example
        /// ```
        ///
        /// **Fix:** Leave the bucket column as the source gives it. Do not buffer the table, and put no row limit or
        /// index after a step that does not fold.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Orders
        /// # pqfold.toml
        /// [query.Example.incremental]
        /// column = "Ordered"
        /// past = "1 year"
        /// bucket = "month"
        /// detect = "checksum"
        /// [query.Example.destination]
        /// connection = "warehouse"
        /// table = "example"
        /// $ pqfold check Example
        /// ```
        LocalBucketFilter = "check::local_bucket_filter",

        /// The destination's settings name a column that the query does not have. Or the destination has a fixed
        /// schema, recorded in the lock file, and the query no longer fits it.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Orders
        /// # pqfold.toml
        /// [query.Example.destination]
        /// connection = "warehouse"
        /// table = "example"
        /// method = "merge"
        /// key = ["Id"]
        /// $ pqfold check Example
        /// ```
        ///
        /// **Fix:** Correct the settings or the query. If you change the table instead, run `pqfold lock` afterwards.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Orders
        /// # pqfold.toml
        /// [query.Example.destination]
        /// connection = "warehouse"
        /// table = "example"
        /// method = "merge"
        /// key = ["OrderID"]
        /// $ pqfold check Example
        /// ```
        Destination = "check::destination",

        /// A warning: a step uses a name that is not defined. The query still works, because its result does not depend
        /// on that step.
        ///
        /// ```text
        /// # queries/Example.pq
        /// let Old = Table.FirstN(Ordres, 5), New = Orders in New
        /// $ pqfold check Example
        /// ```
        ///
        /// **Fix:** Remove the step, or correct the name.
        ///
        /// ```text
        /// # queries/Example.pq
        /// let New = Orders in New
        /// $ pqfold check Example
        /// ```
        UnusedStep = "check::unused_step",

        /// A warning: a comment starts with `pqfold:`, but it is not of the form `allow(CODE, ...)`, or it names a code
        /// that does not exist. So it has no effect.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Table.Buffer(Orders) // pqfold: allow(fold::stop)
        /// $ pqfold check Example
        /// ```
        ///
        /// **Fix:** Correct the comment. You may leave out the `pqfold::` at the start of a code.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Table.Buffer(Orders) // pqfold: allow(fold::stopped)
        /// $ pqfold check Example
        /// ```
        InvalidAllow = "check::invalid_allow",

        /// `pqfold.baseline` is damaged, for example by a merge conflict, or was written by a newer release of pqfold.
        ///
        /// ```text
        /// # pqfold.baseline
        /// >>>>>>> main
        /// $ pqfold check
        /// ```
        ///
        /// **Fix:** Restore it from git, or upgrade pqfold. Or delete it and write it again, which accepts all of
        /// today's findings.
        ///
        /// ```text
        /// # pqfold.baseline
        /// >>>>>>> main
        /// $ rm pqfold.baseline
        /// $ pqfold check --write-baseline
        /// $ pqfold check
        /// ```
        InvalidBaseline = "check::invalid_baseline",
    }

    "Dataflows and models" {
        /// A TMDL file, a `model.bim`, a `queryMetadata.json` or a variable library is incomplete or malformed, often
        /// after a merge conflict. The other files are still checked. `pqfold refresh` fails on the queries that might
        /// need this file.
        ///
        /// ```text
        /// # Sales.SemanticModel/model.bim
        /// {"model": {"tables": [
        /// $ pqfold check Sales.SemanticModel
        /// ```
        ///
        /// **Fix:** Restore the file from git, or save it again from Fabric or Power BI Desktop.
        ///
        /// ```text
        /// # Sales.SemanticModel/model.bim
        /// {"model": {"tables": [], "expressions": [{"name": "Rate", "kind": "m", "expression": "0.2"}]}}
        /// $ pqfold check Sales.SemanticModel
        /// ```
        DamagedExport = "export::invalid",

        /// A warning: a dataflow or a model has a setting that pqfold does not act on, such as an attribute that it
        /// [does not know](workspaces.md#what-a-dataflow-says). So a refresh by pqfold may differ from one in Fabric.
        ///
        /// ```text
        /// # Load.Dataflow/mashup.pq
        /// section Section1;
        /// [Colour = "red"] shared Rate = 0.2;
        /// $ pqfold check Load.Dataflow
        /// ```
        ///
        /// **Fix:** Find out whether the setting affects the result. If it does not, remove it, or
        /// [accept the warning](ci.md#accepting-a-finding).
        ///
        /// ```text
        /// # Load.Dataflow/mashup.pq
        /// section Section1;
        /// shared Rate = 0.2;
        /// $ pqfold check Load.Dataflow
        /// ```
        Ignored = "export::ignored",

        /// The query can be checked, but `pqfold refresh` would fail on it, because pqfold cannot write to its
        /// destination or cannot read one of its settings. This is a warning. It is only a note if the target is Power
        /// Query and the dataflow or model is valid there. Here, the dataflow does not define its default destination.
        ///
        /// ```text
        /// # Load.Dataflow/mashup.pq
        /// section Section1;
        /// [BindToDefaultDestination = true] shared Rates = #table({"Rate"}, {{0.2}});
        /// $ pqfold check Load.Dataflow
        /// ```
        ///
        /// **Fix:** If only Fabric refreshes the query, do nothing. Otherwise, correct the setting that the message
        /// names. To load the query somewhere else, give it a destination in `pqfold.toml`.
        ///
        /// ```text
        /// # Load.Dataflow/mashup.pq
        /// section Section1;
        /// shared Rates = #table({"Rate"}, {{0.2}});
        /// # pqfold.toml
        /// [query.Rates.destination]
        /// connection = "warehouse"
        /// table = "rates"
        /// $ pqfold check Load.Dataflow
        /// ```
        CannotRefresh = "export::cannot_refresh",

        /// The table has an incremental refresh policy, but its filter on `RangeStart` and `RangeEnd` does not fold. So
        /// each partition reads every row of the source.
        ///
        /// ```text
        /// # Sales.SemanticModel/definition/model.tmdl
        /// expression RangeStart = #datetime(2026, 1, 1, 0, 0, 0)
        /// expression RangeEnd = #datetime(2027, 1, 1, 0, 0, 0)
        /// expression All = Sql.Database("shop.example.com", "Shop"){[Schema = "dbo", Item = "Orders"]}[Data]
        /// table Sales
        ///     refreshPolicy
        ///         rollingWindowGranularity: year
        ///         rollingWindowPeriods: 1
        ///         incrementalGranularity: month
        ///         incrementalPeriods: 2
        ///         sourceExpression = Table.SelectRows(Table.Buffer(All), each [Ordered] >= RangeStart and [Ordered] < RangeEnd)
        /// $ pqfold check Sales.SemanticModel
        /// ```
        ///
        /// **Fix:** Filter on the column as the source gives it, before any step that does not fold.
        ///
        /// ```text
        /// # Sales.SemanticModel/definition/model.tmdl
        /// expression RangeStart = #datetime(2026, 1, 1, 0, 0, 0)
        /// expression RangeEnd = #datetime(2027, 1, 1, 0, 0, 0)
        /// expression All = Sql.Database("shop.example.com", "Shop"){[Schema = "dbo", Item = "Orders"]}[Data]
        /// table Sales
        ///     refreshPolicy
        ///         rollingWindowGranularity: year
        ///         rollingWindowPeriods: 1
        ///         incrementalGranularity: month
        ///         incrementalPeriods: 2
        ///         sourceExpression = Table.SelectRows(All, each [Ordered] >= RangeStart and [Ordered] < RangeEnd)
        /// $ pqfold check Sales.SemanticModel
        /// ```
        LocalRangeFilter = "model::local_range_filter",

        /// A warning: with `>= RangeStart` and `<= RangeEnd`, a row that is exactly on a boundary is loaded into two
        /// partitions. With `or` between the two conditions, every row is loaded into every partition.
        ///
        /// ```text
        /// # Sales.SemanticModel/definition/model.tmdl
        /// expression RangeStart = #datetime(2026, 1, 1, 0, 0, 0)
        /// expression RangeEnd = #datetime(2027, 1, 1, 0, 0, 0)
        /// expression All = Sql.Database("shop.example.com", "Shop"){[Schema = "dbo", Item = "Orders"]}[Data]
        /// table Sales
        ///     refreshPolicy
        ///         rollingWindowGranularity: year
        ///         rollingWindowPeriods: 1
        ///         incrementalGranularity: month
        ///         incrementalPeriods: 2
        ///         sourceExpression = Table.SelectRows(All, each [Ordered] >= RangeStart and [Ordered] <= RangeEnd)
        /// $ pqfold check Sales.SemanticModel
        /// ```
        ///
        /// **Fix:** Use `>= RangeStart`, `and`, and `< RangeEnd`.
        ///
        /// ```text
        /// # Sales.SemanticModel/definition/model.tmdl
        /// expression RangeStart = #datetime(2026, 1, 1, 0, 0, 0)
        /// expression RangeEnd = #datetime(2027, 1, 1, 0, 0, 0)
        /// expression All = Sql.Database("shop.example.com", "Shop"){[Schema = "dbo", Item = "Orders"]}[Data]
        /// table Sales
        ///     refreshPolicy
        ///         rollingWindowGranularity: year
        ///         rollingWindowPeriods: 1
        ///         incrementalGranularity: month
        ///         incrementalPeriods: 2
        ///         sourceExpression = Table.SelectRows(All, each [Ordered] >= RangeStart and [Ordered] < RangeEnd)
        /// $ pqfold check Sales.SemanticModel
        /// ```
        OverlappingBounds = "model::overlapping_bounds",

        /// A warning: with `> RangeStart` and `< RangeEnd`, a row that is exactly on a boundary is in no partition, and
        /// is never loaded.
        ///
        /// ```text
        /// # Sales.SemanticModel/definition/model.tmdl
        /// expression RangeStart = #datetime(2026, 1, 1, 0, 0, 0)
        /// expression RangeEnd = #datetime(2027, 1, 1, 0, 0, 0)
        /// expression All = Sql.Database("shop.example.com", "Shop"){[Schema = "dbo", Item = "Orders"]}[Data]
        /// table Sales
        ///     refreshPolicy
        ///         rollingWindowGranularity: year
        ///         rollingWindowPeriods: 1
        ///         incrementalGranularity: month
        ///         incrementalPeriods: 2
        ///         sourceExpression = Table.SelectRows(All, each [Ordered] > RangeStart and [Ordered] < RangeEnd)
        /// $ pqfold check Sales.SemanticModel
        /// ```
        ///
        /// **Fix:** Use `>= RangeStart`.
        ///
        /// ```text
        /// # Sales.SemanticModel/definition/model.tmdl
        /// expression RangeStart = #datetime(2026, 1, 1, 0, 0, 0)
        /// expression RangeEnd = #datetime(2027, 1, 1, 0, 0, 0)
        /// expression All = Sql.Database("shop.example.com", "Shop"){[Schema = "dbo", Item = "Orders"]}[Data]
        /// table Sales
        ///     refreshPolicy
        ///         rollingWindowGranularity: year
        ///         rollingWindowPeriods: 1
        ///         incrementalGranularity: month
        ///         incrementalPeriods: 2
        ///         sourceExpression = Table.SelectRows(All, each [Ordered] >= RangeStart and [Ordered] < RangeEnd)
        /// $ pqfold check Sales.SemanticModel
        /// ```
        GapBetweenBounds = "model::gap_between_bounds",

        /// A warning: `RangeStart` is used as the upper bound, or `RangeEnd` as the lower one. The partitions then get
        /// no rows, or the wrong ones. `pqfold refresh` refuses to load the table.
        ///
        /// ```text
        /// # Sales.SemanticModel/definition/model.tmdl
        /// expression RangeStart = #datetime(2026, 1, 1, 0, 0, 0)
        /// expression RangeEnd = #datetime(2027, 1, 1, 0, 0, 0)
        /// expression All = Sql.Database("shop.example.com", "Shop"){[Schema = "dbo", Item = "Orders"]}[Data]
        /// table Sales
        ///     refreshPolicy
        ///         rollingWindowGranularity: year
        ///         rollingWindowPeriods: 1
        ///         incrementalGranularity: month
        ///         incrementalPeriods: 2
        ///         sourceExpression = Table.SelectRows(All, each [Ordered] >= RangeEnd and [Ordered] < RangeStart)
        /// $ pqfold check Sales.SemanticModel
        /// ```
        ///
        /// **Fix:** Swap them.
        ///
        /// ```text
        /// # Sales.SemanticModel/definition/model.tmdl
        /// expression RangeStart = #datetime(2026, 1, 1, 0, 0, 0)
        /// expression RangeEnd = #datetime(2027, 1, 1, 0, 0, 0)
        /// expression All = Sql.Database("shop.example.com", "Shop"){[Schema = "dbo", Item = "Orders"]}[Data]
        /// table Sales
        ///     refreshPolicy
        ///         rollingWindowGranularity: year
        ///         rollingWindowPeriods: 1
        ///         incrementalGranularity: month
        ///         incrementalPeriods: 2
        ///         sourceExpression = Table.SelectRows(All, each [Ordered] >= RangeStart and [Ordered] < RangeEnd)
        /// $ pqfold check Sales.SemanticModel
        /// ```
        SwappedBounds = "model::swapped_bounds",

        /// A warning: the table has an incremental refresh policy, but never uses `RangeStart`, or never uses
        /// `RangeEnd`. Its partitions then contain each other's rows.
        ///
        /// ```text
        /// # Sales.SemanticModel/definition/model.tmdl
        /// expression RangeStart = #datetime(2026, 1, 1, 0, 0, 0)
        /// expression RangeEnd = #datetime(2027, 1, 1, 0, 0, 0)
        /// expression All = Sql.Database("shop.example.com", "Shop"){[Schema = "dbo", Item = "Orders"]}[Data]
        /// table Sales
        ///     refreshPolicy
        ///         rollingWindowGranularity: year
        ///         rollingWindowPeriods: 1
        ///         incrementalGranularity: month
        ///         incrementalPeriods: 2
        ///         sourceExpression = Table.SelectRows(All, each [Ordered] >= RangeStart)
        /// $ pqfold check Sales.SemanticModel
        /// ```
        ///
        /// **Fix:** Filter on both.
        ///
        /// ```text
        /// # Sales.SemanticModel/definition/model.tmdl
        /// expression RangeStart = #datetime(2026, 1, 1, 0, 0, 0)
        /// expression RangeEnd = #datetime(2027, 1, 1, 0, 0, 0)
        /// expression All = Sql.Database("shop.example.com", "Shop"){[Schema = "dbo", Item = "Orders"]}[Data]
        /// table Sales
        ///     refreshPolicy
        ///         rollingWindowGranularity: year
        ///         rollingWindowPeriods: 1
        ///         incrementalGranularity: month
        ///         incrementalPeriods: 2
        ///         sourceExpression = Table.SelectRows(All, each [Ordered] >= RangeStart and [Ordered] < RangeEnd)
        /// $ pqfold check Sales.SemanticModel
        /// ```
        MissingBound = "model::missing_bound",

        /// The model loads a column that the table's M certainly does not return, so the refresh would fail in Power
        /// BI.
        ///
        /// ```text
        /// # Sales.SemanticModel/definition/model.tmdl
        /// table Rates
        ///     column Rate
        ///         sourceColumn: Rate
        ///     partition Rates = m
        ///         source = #table({"Percent"}, {{20}})
        /// $ pqfold check Sales.SemanticModel
        /// ```
        ///
        /// **Fix:** Keep the column in the query, change its `sourceColumn`, or remove it from the model.
        ///
        /// ```text
        /// # Sales.SemanticModel/definition/model.tmdl
        /// table Rates
        ///     column Rate
        ///         sourceColumn: Percent
        ///     partition Rates = m
        ///         source = #table({"Percent"}, {{20}})
        /// $ pqfold check Sales.SemanticModel
        /// ```
        MissingColumn = "model::missing_column",
    }

    "Tests" {
        /// A [test](unit-tests.md) has reached a source that its `given` does not replace. A test opens no connection,
        /// and its queries read no file.
        ///
        /// ```text
        /// # tests/Example.test.pq
        /// [actual = Customers[Name], expected = {"Ash"}]
        /// $ pqfold test Example
        /// ```
        ///
        /// **Fix:** Give the source, under the name that the help shows.
        ///
        /// ```text
        /// # tests/Example.test.pq
        /// [given = [#"dbo.Customers" = #table({"Name", "Active"}, {{"ash", true}})],
        /// actual = Customers[Name], expected = {"Ash"}]
        /// $ pqfold test Example
        /// ```
        NotGiven = "test::not_given",

        /// A case of a [test](unit-tests.md) is wrongly written.
        ///
        /// ```text
        /// # tests/Example.test.pq
        /// [actual = 1 + 1, expect = 2]
        /// $ pqfold test Example
        /// ```
        ///
        /// **Fix:** Give it `actual`, and either `expected` or `error`. Each name in `given` must be a query, a
        /// parameter, a step, or a table or a call that some query names.
        ///
        /// ```text
        /// # tests/Example.test.pq
        /// [actual = 1 + 1, expected = 2]
        /// $ pqfold test Example
        /// ```
        InvalidTest = "test::invalid",
    }

    "Lock file and snapshots" {
        /// `pqfold.lock` is damaged, for example by a merge conflict, or was written by a newer release of pqfold.
        ///
        /// ```text
        /// # pqfold.lock
        /// >>>>>>> main
        /// $ pqfold check
        /// ```
        ///
        /// **Fix:** Restore it from git, or upgrade pqfold. Or delete it and write it again.
        ///
        /// ```text
        /// # pqfold.lock
        /// >>>>>>> main
        /// $ rm pqfold.lock
        /// $ pqfold lock
        /// $ pqfold check
        /// ```
        InvalidLock = "lock::invalid",

        /// `pqfold lock` could not ask a source for its tables. The lock file keeps its old entries for that source.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Sql.Database("erp", "Sales"){[Schema = "dbo", Item = "Items"]}[Data]
        /// $ pqfold lock
        /// ```
        ///
        /// **Fix:** Add or repair the source's connection. Or lock only the queries whose sources you can reach.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Sql.Database("erp", "Sales"){[Schema = "dbo", Item = "Items"]}[Data]
        /// $ pqfold lock Orders Customers
        /// ```
        LockUnreachable = "lock::unreachable",

        /// `pqfold lock --check` found that the lock file is missing, or no longer matches the tables.
        ///
        /// ```text
        /// $ rm pqfold.lock
        /// $ pqfold lock --check
        /// ```
        ///
        /// **Fix:** Run `pqfold lock` and commit the file. Then run `pqfold check`, to see whether the change breaks a
        /// query.
        ///
        /// ```text
        /// $ rm pqfold.lock
        /// $ pqfold lock
        /// $ pqfold lock --check
        /// ```
        StaleLock = "lock::stale",

        /// A query's verdict or SQL differs from its [snapshot](ci.md#snapshots), or a snapshot is missing or left
        /// over.
        ///
        /// ```text
        /// $ pqfold snapshot --update
        /// # queries/Example.pq
        /// Orders
        /// $ pqfold snapshot
        /// ```
        ///
        /// **Fix:** Read the diff. If the change is what you meant, update the snapshots and commit them.
        ///
        /// ```text
        /// $ pqfold snapshot --update
        /// # queries/Example.pq
        /// Orders
        /// $ pqfold snapshot --update
        /// $ pqfold snapshot
        /// ```
        SnapshotChanged = "snapshot::changed",

        /// The file where a snapshot should be is not a snapshot, or was written by a newer release of pqfold. pqfold
        /// never overwrites such a file.
        ///
        /// ```text
        /// # snapshots/Orders.sql
        /// SELECT 1;
        /// $ pqfold snapshot
        /// ```
        ///
        /// **Fix:** Move or delete the file, or upgrade pqfold.
        ///
        /// ```text
        /// # snapshots/Orders.sql
        /// SELECT 1;
        /// $ rm snapshots/Orders.sql
        /// $ pqfold snapshot --update
        /// $ pqfold snapshot
        /// ```
        InvalidSnapshot = "snapshot::invalid",
    }

    "Refresh and verify" {
        /// A warning: `change_column` is the same as the bucket column, and `detect` tells pqfold to trust it. So an
        /// update that does not change the row's date is missed.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Orders
        /// # pqfold.toml
        /// [query.Example.incremental]
        /// column = "Ordered"
        /// past = "1 year"
        /// bucket = "month"
        /// change_column = "Ordered"
        /// detect = "stamps"
        /// [query.Example.destination]
        /// connection = "warehouse"
        /// table = "example"
        /// $ pqfold check Example
        /// ```
        ///
        /// **Fix:** Use a column that every write updates, or remove `detect`.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Orders
        /// # pqfold.toml
        /// [query.Example.incremental]
        /// column = "Ordered"
        /// past = "1 year"
        /// bucket = "month"
        /// change_column = "Modified"
        /// detect = "stamps"
        /// [query.Example.destination]
        /// connection = "warehouse"
        /// table = "example"
        /// $ pqfold check Example
        /// ```
        SameColumns = "refresh::same_columns",

        /// A warning: `key` has no effect on an `append` that has no `watermark`. Every run adds all the rows again.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Orders
        /// # pqfold.toml
        /// [query.Example.destination]
        /// connection = "warehouse"
        /// table = "example"
        /// method = "append"
        /// key = ["OrderID"]
        /// $ pqfold check Example
        /// ```
        ///
        /// **Fix:** Remove `key`. If you want one row for each key, use `merge`.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Orders
        /// # pqfold.toml
        /// [query.Example.destination]
        /// connection = "warehouse"
        /// table = "example"
        /// method = "merge"
        /// key = ["OrderID"]
        /// $ pqfold check Example
        /// ```
        UnusedKey = "refresh::unused_key",

        /// A warning: two queries load the same table. No row is lost, because a query that replaces the table runs
        /// first. If one query could delete or skip the other's rows, you get an error in the settings instead.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Orders
        /// # queries/Other.pq
        /// Orders
        /// # pqfold.toml
        /// [query.Example.destination]
        /// connection = "warehouse"
        /// table = "example"
        /// method = "append"
        /// [query.Other.destination]
        /// connection = "warehouse"
        /// table = "example"
        /// method = "append"
        /// $ pqfold check Example
        /// ```
        ///
        /// **Fix:** If that is not what you meant, give each query its own table.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Orders
        /// # queries/Other.pq
        /// Orders
        /// # pqfold.toml
        /// [query.Example.destination]
        /// connection = "warehouse"
        /// table = "example"
        /// method = "append"
        /// [query.Other.destination]
        /// connection = "warehouse"
        /// table = "other"
        /// method = "append"
        /// $ pqfold check Example
        /// ```
        SharedDestination = "refresh::shared_destination",

        /// `pqfold verify` got different results with and without folding. That is to be expected if the source changed
        /// between the two reads, if the connection has `text = "source"`, or if the query keeps some rows without
        /// sorting first.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Value.NativeQuery(Sql.Database("shop.example.com", "Shop"), "SELECT random() AS Changing")
        /// $ pqfold verify Example
        /// ```
        ///
        /// **Fix:** Make the query return the same rows each time. If it already does, you have found a bug in pqfold:
        /// please report it. Until it is fixed, `Table.StopFolding` or `--no-fold` avoids it.
        ///
        /// ```text
        /// # queries/Example.pq
        /// Value.NativeQuery(Sql.Database("shop.example.com", "Shop"), "SELECT COUNT(*) AS Steady FROM Orders")
        /// $ pqfold verify Example
        /// ```
        FoldingDiffers = "verify::folding",
    }
}
