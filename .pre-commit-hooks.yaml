# A hook runs the pqfold on the PATH, which the wheel installs. So it compiles nothing.
- id: pqfold-check
  name: pqfold check
  description: Fails when a Power Query M query stops folding.
  entry: pqfold check
  language: system
  files: (\.(pq|pqm|m|tmdl|bim)|pqfold\.(toml|lock)|(queryMetadata|variables)\.json|snapshots/.*\.sql)$
  pass_filenames: false
- id: pqfold-fmt
  name: pqfold fmt
  description: Lays out Power Query M, also inside TMDL files.
  entry: pqfold fmt
  language: system
  files: \.(pq|pqm|m|tmdl)$
  require_serial: true
