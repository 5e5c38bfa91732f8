# ROR_PROJECT=DIR dagster dev -w workspace.yaml
load_from:
  - python_module:
      module_name: ror_assets.defs.definitions
      location_name: ror
