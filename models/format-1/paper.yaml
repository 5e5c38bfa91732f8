# Frozen: what `paper` means to a project of format 1. The current recipe is ../paper.yaml.
models:
  reasoner:
    name: Qwen/Qwen3.5-9B
    batch_size: 16
  reciter:
    name: Qwen/Qwen3.6-27B
    quantization: nf4
    batch_size: 16
  judge:
    name: Qwen/Qwen3.6-27B
    batch_size: 8
  glm:
    name: zai-org/GLM-4.5V
    server: {url: "http://127.0.0.1:8001/v1", kind: vllm, thinking: optional, frames_as: images}
  gpt_oss:
    name: openai/gpt-oss-120b
    server: {url: "http://127.0.0.1:8002/v1", kind: vllm, thinking: always}
  qwen_vl:
    name: Qwen/Qwen3-VL-235B-A22B-Thinking
    server: {url: "http://127.0.0.1:8003/v1", kind: vllm, thinking: always}
  qwen_next:
    name: Qwen/Qwen3-Next-80B-A3B-Instruct
    server: {url: "http://127.0.0.1:8004/v1", kind: vllm}
frames:
  count: 64
  size: 640
audit:
  exclude: []
  model: reasoner
splits:
  validation: 0.1
  holdout: 0.1
traces:
  model: reasoner
  style: whole
  observations: 16
  floors:
    scene: 50
    query: 25
    evidence: 150
    reason: 80
    conclusion: 20
  max_tokens: 8192
  retries: 2
specialists:
  reason:
    model: reasoner
    target: trace
    training:
      epochs: 1
      learning_rate: 1.0e-4
      schedule: cosine
      clips_per_step: 4
      loss_mean: target
      lora: {rank: 16, alpha: 32, rslora: false, vision_blocks: 0}
      tokens_per_pass: 4096
      gradient_checkpointing: true
      checkpoint_minutes: 15
  recite:
    model: reciter
    target: answer
    training:
      epochs: 2
      learning_rate: 1.0e-4
      schedule: cosine
      clips_per_step: 4
      loss_mean: target
      lora: {rank: 16, alpha: 32, rslora: false, vision_blocks: 0}
      tokens_per_pass: 4096
      gradient_checkpointing: true
      checkpoint_minutes: 15
refit: false
answering:
  trace_tokens: 2048
  answer_tokens: 512
  closed_tokens: 64
judge:
  model: judge
  policy: winner_last
  overrule_at: 0.8
  twins: option_text
grounding:
  place_names: true
  event_windows: true
incidents:
  captions:
    model: glm
    every: 10
    size: 960
    max_tokens: 512
  onset:
    model: gpt_oss
    thinking: true
    max_tokens: 8192
    max_prompt_bytes: 100000
  reports:
    models: [glm, qwen_vl]
    windows:
      - {before: 11, after: 2, step: 6}
      - {before: 6, after: 5, step: 10}
      - {before: 12, after: 11, step: 6}
      - {before: 6, after: 5, step: 8}
    size: 960
    thinking: true
    max_tokens: 8192
  ensemble:
    model: qwen_next
    rewrite: true
    max_tokens: 512
stores:
  frames_gib: 50
  features_gib: 200
