# Frozen: what `gpu-24gb` means to a project of format 1. The current recipe is ../gpu-24gb.yaml.
models:
  reasoner:
    name: Qwen/Qwen3.5-4B
    batch_size: 12
  reciter:
    name: Qwen/Qwen3.5-9B
    quantization: nf4
    batch_size: 12
frames:
  count: 32
  size: 448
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
      epochs: 1
      learning_rate: 2.0e-4
      schedule: cosine
      clips_per_step: 2
      loss_mean: target
      tokens_per_pass: 2048
      gradient_checkpointing: true
      checkpoint_minutes: 10
  recite:
    model: reciter
    target: answer
    training:
      epochs: 2
      learning_rate: 2.0e-4
      schedule: cosine
      clips_per_step: 2
      loss_mean: target
      tokens_per_pass: 2048
      gradient_checkpointing: true
      checkpoint_minutes: 10
answering:
  trace_tokens: 1536
  answer_tokens: 512
  closed_tokens: 64
judge:
  model: reciter
  policy: calibrated
incidents:
  captions:
    model: reasoner
    size: 640
    max_tokens: 256
  onset:
    model: reciter
    max_tokens: 512
    max_prompt_bytes: 24000
  reports:
    models: [reciter]
    windows:
      - {before: 11, after: 2, step: 6}
      - {before: 6, after: 5, step: 10}
      - {before: 12, after: 11, step: 6}
      - {before: 6, after: 5, step: 8}
    size: 640
    max_tokens: 768
  ensemble:
    model: reciter
    max_tokens: 256
stores:
  frames_gib: 20
  features_gib: 60
