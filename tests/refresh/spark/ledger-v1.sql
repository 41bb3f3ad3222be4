CREATE TABLE loaded (id bigint, placed timestamp, modified timestamp, amount bigint);
INSERT INTO loaded SELECT id, NULL AS placed, NULL AS modified, 0 AS amount FROM range(3);
CREATE TABLE _pqfold_loads_v1 (
    table_name string, turn bigint, load_id string, event string, held_until timestamp, state string,
    table_rows bigint, table_version bigint
);
INSERT INTO _pqfold_loads_v1 VALUES
('loaded', 1, 'a1', 'claim', '2024-03-01 06:00:03', NULL, NULL, NULL),
('loaded', 1, 'a1', 'intent', '2024-03-01 06:00:01', '{"version":2,"id":"6f0c","first_version":2,"query":"Loaded","refreshed":"2024-03-01T06:00:00","window_loaded":"2024-03-01","rows_written":1,"has_rows":true,"columns":["id","placed","modified","amount"],"runs":[{"query":"Loaded","time":"2024-03-01T06:00:00","started":"2024-03-01T06:00:00.000000Z","outcome":"ok","rows":1,"error":null}]}', 1, NULL),
('loaded', 1, 'a1', 'landed', '2024-03-01 06:00:02', NULL, 1, 1),
('loaded', 2, 'b2', 'claim', '2024-03-02 06:00:03', NULL, NULL, NULL),
('loaded', 2, 'b2', 'left', '2024-03-02 06:00:01', NULL, NULL, NULL),
('loaded', 3, 'c3', 'claim', '2024-03-03 06:00:03', NULL, NULL, NULL),
('loaded', 3, 'c3', 'intent', '2024-03-03 06:00:01', '{"version":2,"id":"6f0c","first_version":2,"query":"Loaded","refreshed":"2024-03-03T06:00:00","window_loaded":"2024-03-03","rows_written":2,"has_rows":true,"columns":["id","placed","modified","amount"],"runs":[{"query":"Loaded","time":"2024-03-01T06:00:00","started":"2024-03-01T06:00:00.000000Z","outcome":"ok","rows":1,"error":null},{"query":"Loaded","time":"2024-03-03T06:00:00","started":"2024-03-03T06:00:00.000000Z","outcome":"ok","rows":2,"error":null}]}', 3, NULL),
('loaded', 3, 'c3', 'lost', '2024-03-03 06:00:02', NULL, NULL, NULL)
