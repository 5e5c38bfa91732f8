"""RoBERTa's first layers, run on texts packed end to end, so that no arithmetic goes to padding."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import Tokenizer
from torch.nn import functional

from ror_assets.errors import RorError

# Large enough for full speed in a matrix product, small enough to keep activations out of the memory peak.
_TOKENS_PER_PASS = 1024


class Roberta:
    def __init__(self, folder: Path, layers: int, device: str) -> None:
        self.config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        if (self.config.get("model_type"), self.config.get("hidden_act")) != ("roberta", "gelu"):
            raise RorError(f"{folder} is not a RoBERTa. Set scoring.bertscore_model to one, or leave it out.")
        if layers > self.config["num_hidden_layers"]:
            raise RorError(
                f"scoring.bertscore_layer is {layers}, but {folder} has {self.config['num_hidden_layers']} layers."
            )
        self.layers = layers
        self.device = ("cuda" if torch.cuda.is_available() else "cpu") if device == "auto" else device
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(self.config["max_position_embeddings"] - self.config["pad_token_id"] - 1)
        used = ("embeddings.", *(f"encoder.layer.{layer}." for layer in range(layers)))
        with safe_open(folder / "model.safetensors", "pt") as file:
            names = {key.removeprefix("roberta."): key for key in file.keys()}  # noqa: SIM118 (not a dict)
            self.weights = {
                name: file.get_tensor(key).to(self.device, torch.float32)
                for name, key in names.items()
                if name.startswith(used)
            }

    def tokens(self, text: str) -> list[int]:
        # The official evaluator puts a space before the first word. Without it, scores move by up to 0.228.
        return self.tokenizer.encode(" " + text).ids

    def counted(self, text: str) -> NDArray[np.bool_]:
        """Which tokens BERTScore averages over: all but the start and end marks."""
        return ~np.isin(self.tokens(text), (self.config["bos_token_id"], self.config["eos_token_id"]))

    def embed(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        """A unit vector for each token of each text."""
        embeddings: list[NDArray[np.float32]] = []
        waiting: list[list[int]] = []
        for place, text in enumerate(texts, start=1):
            waiting.append(self.tokens(text))
            if place == len(texts) or sum(map(len, waiting)) >= _TOKENS_PER_PASS:
                embeddings += self._forward(waiting)
                waiting = []
        return embeddings

    @torch.inference_mode()
    def _forward(self, texts: list[list[int]]) -> list[NDArray[np.float32]]:
        lengths = [len(text) for text in texts]
        ids = torch.tensor([token for text in texts for token in text], device=self.device)
        pad = self.config["pad_token_id"]
        positions = torch.cat([real.cumsum(0) * real + pad for real in (ids != pad).split(lengths)])
        hidden = (
            self.weights["embeddings.word_embeddings.weight"][ids]
            + self.weights["embeddings.token_type_embeddings.weight"][0]
            + self.weights["embeddings.position_embeddings.weight"][positions]
        )
        hidden = self._norm(hidden, "embeddings")
        for layer in range(self.layers):
            name = f"encoder.layer.{layer}"
            attended = self._linear(self._attend(hidden, lengths, name), f"{name}.attention.output.dense")
            hidden = self._norm(attended.add_(hidden), f"{name}.attention.output")
            widened = functional.gelu(self._linear(hidden, f"{name}.intermediate.dense"))
            hidden = self._norm(self._linear(widened, f"{name}.output.dense").add_(hidden), f"{name}.output")
        return [part.numpy().copy() for part in functional.normalize(hidden, dim=-1).cpu().split(lengths)]

    def _attend(self, hidden: torch.Tensor, lengths: list[int], layer: str) -> torch.Tensor:
        shape = (1, len(hidden), self.config["num_attention_heads"], -1)
        projections = (
            self._linear(hidden, f"{layer}.attention.self.{part}").view(shape).transpose(1, 2).split(lengths, dim=2)
            for part in ("query", "key", "value")
        )
        by_text = (functional.scaled_dot_product_attention(*text) for text in zip(*projections, strict=True))
        return torch.cat([text[0].transpose(0, 1).flatten(1) for text in by_text])

    def _linear(self, hidden: torch.Tensor, name: str) -> torch.Tensor:
        return functional.linear(hidden, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def _norm(self, hidden: torch.Tensor, name: str) -> torch.Tensor:
        weight, bias = self.weights[f"{name}.LayerNorm.weight"], self.weights[f"{name}.LayerNorm.bias"]
        return functional.layer_norm(hidden, weight.shape, weight, bias, self.config["layer_norm_eps"])
