# The values that adapters and stored replies depended on in each released format. These never change.
# `*` stands for every key of its section. A setting that came later states its own value: see `added_later`.
defaults:
  frames: {count: 8, size: 512}
  audit: {sees: frames, against_facts: false}
  traces:
    floors: {scene: 8, query: 8, evidence: 8, reason: 8, conclusion: 8}
    style: assembled
    retries: 2
    max_tokens: 4096
    observations: 2
    sees: frames
    check_truth: false
  observer: false
  facts: {tokens: 192}
  specialists:
    "*":
      training:
        epochs: 1
        learning_rate: 1.0e-3
        schedule: linear
        warmup: 0.05
        weight_decay: 0
        max_gradient_norm: 1
        clips_per_step: 1
        targets_per_step: null
        loss_mean: token
        lora: {rank: 16, alpha: 32, rslora: false, vision_blocks: 0}
  answering: {trace_tokens: 160, answer_tokens: 64, closed_tokens: 40, settle_by_choice: true, samples: 1, votes: 1}
  judge: {policy: calibrated, compare: [neutral, winner_last, calibrated], twins: explained}
  incidents:
    writer: {frames: 12, size: 640, max_tokens: 256}
    captions: {every: 10, size: 512, max_tokens: 20}
    onset: {max_tokens: 32, max_prompt_bytes: 6000, most: 1, samples: 1}
    reports:
      windows: [{before: 1, after: 0, step: 10}, {before: 0, after: 1, step: 10}]
      size: 512
      max_tokens: 32
      samples: 1
      reconcile: false
    ensemble: {max_tokens: 48}

# Each shipped recipe, where it differed from those.
1:
  cpu: &cpu
    models:
      vlm: {name: HuggingFaceTB/SmolVLM2-256M-Video-Instruct}
      vlm_4bit: {name: HuggingFaceTB/SmolVLM2-256M-Video-Instruct, quantization: nf4}
    frames: {count: 4}
    specialists:
      reason: {model: vlm, training: &small {targets_per_step: 4, loss_mean: target}}
      recite: &recite {model: vlm_4bit, training: *small}
  demo:
    <<: *cpu
    frames: {count: 3}
    traces: {retries: 1, observations: 1}
    specialists:
      reason: {model: vlm, training: {<<: *small, targets_per_step: 2}}
      recite: *recite
    answering: {trace_tokens: 144, answer_tokens: 40, closed_tokens: 32}
  gpu-24gb: &gpu
    frames: {count: 32, size: 448}
    traces: &gpu_traces
      style: whole
      observations: 12
      floors: {scene: 40, query: 20, evidence: 110, reason: 60, conclusion: 15}
      max_tokens: 6144
    specialists:
      reason: {training: &gpu_training {learning_rate: 2.0e-4, schedule: cosine, clips_per_step: 2, loss_mean: target}}
      recite: {training: &gpu_reciting {<<: *gpu_training, epochs: 2}}
    answering: &gpu_answering {trace_tokens: 1536, answer_tokens: 512, closed_tokens: 64}
    incidents:
      captions: {size: 640, max_tokens: 256}
      onset: {max_tokens: 512, max_prompt_bytes: 24000}
      reports:
        windows: &windows
          - {before: 11, after: 2, step: 6}
          - {before: 6, after: 5, step: 10}
          - {before: 12, after: 11, step: 6}
          - {before: 6, after: 5, step: 8}
        size: 640
        max_tokens: 768
      ensemble: {max_tokens: 256}
  paper: &paper
    models: {qwen_vl: {server: {frames_as: null}}}
    frames: {count: 64, size: 640}
    traces: &paper_traces
      style: whole
      observations: 16
      floors: {scene: 50, query: 25, evidence: 150, reason: 80, conclusion: 20}
      max_tokens: 8192
    specialists:
      reason: {training: &paper_training {learning_rate: 1.0e-4, schedule: cosine, clips_per_step: 4, loss_mean: target}}
      recite: {training: {<<: *paper_training, epochs: 2}}
    answering: {trace_tokens: 2048, answer_tokens: 512, closed_tokens: 64}
    judge: {policy: winner_last, twins: option_text}
    incidents: &paper_incidents
      captions: {size: 960, max_tokens: 512}
      onset: &onset {max_tokens: 8192, max_prompt_bytes: 100000}
      reports: &reports {windows: *windows, size: 960, max_tokens: 8192}
      ensemble: {max_tokens: 512}

2:
  cpu: &cpu_2
    <<: *cpu
    frames: {count: 3}
    audit: {against_facts: true}
    traces: {check_truth: true}
    observer: true
    specialists:
      reason: {model: vlm, sees: both, training: *small}
      recite: {<<: *recite, sees: facts}
    answering: {confidence: true}
    judge: {policy: checked, compare: [], routing: cautious, favourite: observe}
    grounding: {validate_edits: true}
  demo:
    <<: *cpu_2
    frames: {count: 2, size: 256}
    facts: {tokens: 96}
    audit: {against_facts: false}
    traces: {check_truth: true, observations: 1}
    answering: {confidence: false, trace_tokens: 96, answer_tokens: 40, closed_tokens: 32}
  gpu-24gb:
    <<: *gpu
    facts: {tokens: 384}
    audit: {against_facts: true}
    traces: {<<: *gpu_traces, sees: both, check_truth: true, decoding: advised}
    specialists:
      reason: {sees: both, training: *gpu_training}
      recite: {sees: both, training: *gpu_reciting}
    answering: {<<: *gpu_answering, confidence: true}
    judge: {sees: both, policy: checked, compare: [calibrated], routing: cautious}
    grounding: {validate_edits: true}
  paper:
    <<: *paper
    traces: {<<: *paper_traces, decoding: advised}
    incidents:
      <<: *paper_incidents
      onset: {<<: *onset, decoding: advised, most: 5}
      reports: {<<: *reports, decoding: advised}
