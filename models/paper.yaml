# The configurations of "Reason or Recite" and "Hierarchical Reasoning with Vision-Language Models for Incident Reports".
# `paper` marks what the authors state. `choice` marks this project's own values, as are all defaults not named here.
# No choice has been tuned on these weights. Questions need one GPU of 80 GB; incident reports need four servers.
models:
  reasoner:
    name: Qwen/Qwen3.5-9B                       # paper
    batch_size: 16                              # choice: all of a clip's questions at once
  reciter:
    name: Qwen/Qwen3.6-27B                      # paper
    quantization: nf4                           # paper: 4 bits
    batch_size: 16                              # choice
  judge:
    name: Qwen/Qwen3.6-27B                      # paper: frozen, out of the box. choice: not quantised
    batch_size: 8                               # choice
  # None of these four fits one GPU. Each `server` is a choice: put in your own addresses.
  glm:
    name: zai-org/GLM-4.5V                      # paper
    server: {url: "http://127.0.0.1:8001/v1", kind: vllm, thinking: optional, frames_as: images}
  gpt_oss:
    name: openai/gpt-oss-120b                   # paper
    server: {url: "http://127.0.0.1:8002/v1", kind: vllm, thinking: always}
  qwen_vl:
    name: Qwen/Qwen3-VL-235B-A22B-Thinking      # paper
    server: {url: "http://127.0.0.1:8003/v1", kind: vllm, thinking: always, frames_as: images}  # the authors' code
  qwen_next:
    name: Qwen/Qwen3-Next-80B-A3B-Instruct      # paper
    server: {url: "http://127.0.0.1:8004/v1", kind: vllm}

frames:
  count: 64                                     # paper
  spacing: even                                 # paper
  size: 640                                     # choice: about 7,000 tokens for a 16:9 clip

audit:
  exclude: []                                   # paper: supervision is repaired, and no item is dropped or relabelled
  model: reasoner                               # choice; asked only with `ask_model: true`
  against_facts: false                          # paper: nothing is measured

observer: false                                 # paper: two specialists

splits:
  validation: 0.1                               # paper
  holdout: 0.1                                  # paper

traces:
  model: reasoner                               # paper
  style: whole                                  # paper: one reply, in thinking mode
  sees: frames                                  # paper
  check_truth: false                            # paper: only the form is checked
  observations: 16                              # choice: the paper's medians are 16 to 30
  floors:                                       # choice: 325 words in all, under the paper's means of 429 to 505
    scene: 50
    query: 25
    evidence: 150
    reason: 80
    conclusion: 20
  max_tokens: 8192                              # choice: about 1,000 for the trace, the rest for thinking
  retries: 2                                    # choice

specialists:
  reason:
    model: reasoner                             # paper: LoRA
    target: trace                               # paper
    sees: frames                                # paper
    training:                                   # choice, all of it
      epochs: 1
      patience: null                            # a number stops early, and keeps the best epoch
      learning_rate: 1.0e-4
      schedule: cosine
      clips_per_step: 4
      loss_mean: target
      lora: {rank: 16, alpha: 32, rslora: false, vision_blocks: 0}
      tokens_per_pass: 4096
      gradient_checkpointing: true
      checkpoint_minutes: 15
  recite:
    model: reciter                              # paper: QLoRA
    target: answer                              # paper
    sees: frames                                # paper
    training:                                   # choice, all of it
      epochs: 2
      patience: null                            # a number stops early, and keeps the best epoch
      learning_rate: 1.0e-4
      schedule: cosine
      clips_per_step: 4
      loss_mean: target
      lora: {rank: 16, alpha: 32, rslora: false, vision_blocks: 0}
      tokens_per_pass: 4096
      gradient_checkpointing: true
      checkpoint_minutes: 15

refit: false                                    # choice: `true` adds a second training of each specialist

answering:
  trace_tokens: 2048                            # choice: twice a trace of 500 words and 30 times
  answer_tokens: 512                            # choice: long answers in TAR have about 260 words
  closed_tokens: 64                             # choice
  confidence: false                             # paper: the judge reads answers, not probabilities

judge:
  model: judge                                  # paper
  policy: winner_last                           # paper
  compare: [neutral, calibrated]                # choice
  routing: by_task                              # paper
  overrule_at: 0.8                              # choice: the paper's "unless clearly contradicted"
  twins: option_text                            # paper

grounding:
  place_names: true                             # paper
  validate_edits: false                         # paper
  settle: false                                 # paper
  event_windows: true                           # paper, with Gemini's windows. choice: the system's own, or `windows_file`

incidents:
  method: captions                              # paper
  captions:
    model: glm                                  # paper
    every: 10                                   # paper
    size: 960                                   # choice
    max_tokens: 512                             # choice
  onset:
    model: gpt_oss                              # paper
    thinking: true                              # choice
    max_tokens: 8192                            # choice
    samples: 12                                 # the authors' code: voted on
    most: 5                                     # choice: the paper's clips hold one incident each
    max_prompt_bytes: 100000                    # choice: within a context of 131,072 tokens
  reports:
    models: [glm, qwen_vl]                      # paper
    reconcile: true                             # the authors' code: counts, then text, then the two reconciled
    samples: 4                                  # the authors' code: voted on at each step
    windows:                                    # the authors' runs; the paper prints only even windows
      - {before: 11, after: 2, step: 6}
      - {before: 6, after: 5, step: 10}
      - {before: 12, after: 11, step: 6}
      - {before: 6, after: 5, step: 8}
    size: 960                                   # choice
    thinking: true                              # choice
    max_tokens: 8192                            # choice
  ensemble:
    model: qwen_next                            # paper
    rewrite: true                               # paper. choice: the closed fields are voted on
    max_tokens: 512                             # choice

stores:                                         # choice: a clip's frames take 42 MiB, and its features 55 to 70 a model
  frames_gib: 50
  features_gib: 200
