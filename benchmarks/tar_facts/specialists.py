"""Each specialist's candidates. They are stored, so that trying a judge takes seconds."""

import time
from functools import partial

from pydantic import TypeAdapter

from benchmarks.tar_facts import models
from benchmarks.tar_facts.data import Data
from ror_assets.dataset.items import Subset
from ror_assets.files import atomic_file
from ror_assets.project.settings.answering import OBSERVE
from ror_assets.project.settings.facts import FactSettings
from ror_assets.project.settings.scoring import ScoringSettings
from ror_assets.project.stores import Stores
from ror_assets.reasoning.claims.checker import Checker
from ror_assets.reasoning.claims.own_facts import all_told_facts
from ror_assets.reasoning.claims.reader import ModelReader
from ror_assets.reasoning.records import Candidate
from ror_assets.reasoning.specialists.blind import BLIND, blind_candidates
from ror_assets.reasoning.specialists.observer.kind import Observer
from ror_assets.reasoning.specialists.protocol import Kit
from ror_assets.scoring.bertscore import BertScore
from ror_assets.vlm.backends import open_model

_STORED = TypeAdapter(list[Candidate])


def kit_for(data: Data, stores: Stores) -> Kit:
    settings = FactSettings()
    facts = all_told_facts({video_id: data.told[video_id] for video_id in data.clips}, {})
    return Kit(
        data.clips,
        stores.root,
        stores,
        lambda model, adapter: open_model(model, stores, adapter),
        partial(list, facts),
        Checker(ModelReader(settings, stores), settings.sure),
        BertScore(stores.embeddings, ScoringSettings()),
    )


def candidates(name: str, subset: Subset, data: Data, kit: Kit) -> list[Candidate]:
    """Delete a file under `candidates` to have it made again."""
    path, asked = kit.folder / "candidates" / f"{name}-{subset}.json", {subset: data.subsets[subset]}
    if not path.exists():
        started = time.process_time()
        if name == BLIND:
            made = blind_candidates(data.train, asked)
        elif name == OBSERVE:
            made = Observer().answer(asked, kit)
        else:
            made = models.answers(name, asked, data, kit.stores, kit.similarity)
        with atomic_file(path) as draft:
            draft.write_bytes(_STORED.dump_json(made))
        print(f"{name} on {subset}: {time.process_time() - started:.0f} CPU s", flush=True)
    return _STORED.validate_json(path.read_bytes())
