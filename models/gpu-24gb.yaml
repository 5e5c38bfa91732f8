# The papers' methods and measured facts, on one GPU of 24 GB with no server. Models and frames are a size down.
# Every value is this project's choice, made from memory estimates. `ror doctor` gives those for your GPU.
models:
  reasoner:
    name: Qwen/Qwen3.5-4B
    batch_size: 12
  reciter:
    name: Qwen/Qwen3.5-9B
    quantization: nf4
    batch_size: 12

frames:
  count: 32                       # The paper found no loss from 64 to 32.
  size: 448                       # About 1,800 tokens for a 16:9 clip.

facts:
  tokens: 384

audit:
  model: reciter

traces:
  model: reciter
  style: whole
  observations: 12
  floors: {scene: 40, query: 20, evidence: 110, reason: 60, conclusion: 15}
  max_tokens: 6144

specialists:
  reason:
    model: reasoner
    target: trace
    training:
      epochs: 2
      patience: 1
      learning_rate: 2.0e-4
      schedule: cosine
      clips_per_step: 2
      tokens_per_pass: 2048
      gradient_checkpointing: true
      checkpoint_minutes: 10
  recite:
    model: reciter
    target: answer
    training:
      epochs: 3
      patience: 1
      learning_rate: 2.0e-4
      schedule: cosine
      clips_per_step: 2
      tokens_per_pass: 2048
      gradient_checkpointing: true
      checkpoint_minutes: 10

answering:
  trace_tokens: 1536
  answer_tokens: 512
  closed_tokens: 64

judge:
  model: reciter
  sees: both
  compare: [calibrated]           # The paper's 9B judge always took the last candidate, so this one must prove itself.

grounding:
  second_pass: true

incidents:
  writer:
    model: reciter
  # The rest is for `method: captions`.
  captions: {model: reasoner, size: 640}
  onset: {model: reciter}
  reports: {models: [reciter], size: 640}
  ensemble: {model: reciter, max_tokens: 256}

stores:
  frames_gib: 20
  features_gib: 60
