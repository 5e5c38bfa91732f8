# Read by `dagster dev` in this folder when DAGSTER_HOME is unset. `ror ui` and `ror run` use the project's own.
telemetry:
  enabled: false
nux:
  enabled: false
concurrency:
  pools:
    default_limit: 1
    granularity: op
run_monitoring:
  enabled: true
  free_slots_after_run_end_seconds: 10
  start_timeout_seconds: 900
code_servers:
  local_startup_timeout: 900
  reload_timeout: 900
