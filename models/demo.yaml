# The cpu recipe, trimmed so that `ror demo` is quick on two cores.
extends: cpu

frames:
  count: 4

traces:
  retries: 1
