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

specialists:
  reason:
    training: {epochs: 1}
  recite:
    training: {epochs: 2}

answering:
  trace_tokens: 96
  answer_tokens: 40
  closed_tokens: 32
