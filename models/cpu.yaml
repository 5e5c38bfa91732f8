# Small real models on a laptop. Settings that are not named here keep their defaults: see docs/settings.md.
models:
  vlm:
    name: HuggingFaceTB/SmolVLM2-256M-Video-Instruct
    precision: fastest
  vlm_4bit:
    name: HuggingFaceTB/SmolVLM2-256M-Video-Instruct
    quantization: nf4
  text:
    name: HuggingFaceTB/SmolLM2-360M-Instruct

frames:
  count: 3
  # Smaller frames are cheaper, but at 256 px this model cannot tell a car park from a junction.
  size: 512

specialists:
  reason:
    model: vlm
    target: trace
    training:
      targets_per_step: 4
  recite:
    model: vlm
    target: answer
    sees: facts
    training:
      targets_per_step: 4

answering:
  # This model cannot match an option to its letter.
  choose_by: text

judge:
  model: vlm
  favourite: observe
