# The cpu recipe, trimmed so that `ror demo` is quick on two cores.
extends: cpu

frames:
  count: 2
  size: 256

facts:
  tokens: 96

audit:
  against_facts: false

traces:
  observations: 1

answering:
  confidence: false
  trace_tokens: 96
  answer_tokens: 40
  closed_tokens: 32
