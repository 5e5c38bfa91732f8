"""The language model's answers: untuned, tuned on answers, and tuned on traces."""

from collections.abc import Sequence

from benchmarks.tar_facts.data import Data
from ror_assets.dataset.items import Item
from ror_assets.dataset.tasks import task_of
from ror_assets.project.settings.answering import AnsweringSettings
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.settings.training import TrainingSettings
from ror_assets.project.stores import Stores
from ror_assets.reasoning.records import Candidate, Subsets
from ror_assets.reasoning.specialists.candidates import answer_items
from ror_assets.reasoning.specialists.lessons import lessons_for
from ror_assets.reasoning.specialists.prompting import Style
from ror_assets.reasoning.specialists.weighing import as_taught
from ror_assets.reasoning.training.trainer import train_adapter
from ror_assets.scoring.similarity import Similarity
from ror_assets.vlm.backends import open_model

MODEL = ModelSettings(name="HuggingFaceTB/SmolLM2-135M-Instruct", batch_size=32, precision="fastest", cache_gib=1)
TRAINING = TrainingSettings(epochs=1, patience=None, learning_rate=6e-4, loss_mean="target")
ANSWERING = AnsweringSettings(trace_tokens=40, answer_tokens=56, closed_tokens=4, choose_by="text")
STYLES: dict[str, Style] = {"base": "base", "recite": "answer", "reason": "trace"}
_WRITTEN = {"choose_by": "reply", "confidence": False}


def answers(name: str, subsets: Subsets, data: Data, stores: Stores, similarity: Similarity) -> list[Candidate]:
    style, adapter, taught, settings = STYLES[name], None, as_taught(data.taught, ANSWERING, MODEL), ANSWERING
    if style != "answer":
        # A model of this size cannot name a letter, and scoring each option's text again would double the cost.
        taught, settings = _without_choices(data.taught), ANSWERING.model_copy(update=_WRITTEN)
        subsets = {subset: _without_choices(items) for subset, items in subsets.items()}
    if style == "base":
        subsets = {subset: [item for item in items if task_of(item).is_open] for subset, items in subsets.items()}
    else:
        lessons = lessons_for(style, taught, {}, data.clips)
        adapter = train_adapter(lessons, (), MODEL, TRAINING, stores, stores.root / "adapters", seed=0).path
    with open_model(MODEL, stores, adapter) as model:
        return answer_items(name, style, model, subsets, data.clips, settings, similarity, seed=0)


def _without_choices(items: Sequence[Item]) -> list[Item]:
    return [item for item in items if not item.options]
