"""What bf16 does to the time and the losses of training on a CPU that computes in it.

    python -m benchmarks.precision

The same steps are taken in fp32 and in bf16, on TAR's questions with their facts.
"""

import tempfile
import time
from pathlib import Path
from statistics import fmean

from benchmarks.harness import data_folder
from benchmarks.tar_facts.data import load
from benchmarks.tar_facts.models import MODEL, TRAINING
from ror_assets.project.stores import Stores
from ror_assets.reasoning.specialists.lessons import lessons_for
from ror_assets.reasoning.training.learner import Learner
from ror_assets.reasoning.training.lora import add_lora
from ror_assets.reasoning.training.objective import Objective
from ror_assets.vlm.local.network import Network

STEPS = 8


def main() -> None:
    data = load(data_folder())
    lessons = lessons_for("answer", data.taught, {}, data.clips)[:STEPS]
    for precision in ("fp32", "bf16"):
        with tempfile.TemporaryDirectory() as folder:
            network = Network(MODEL.model_copy(update={"precision": precision}), Stores(Path(folder)))
            add_lora(network, TRAINING.lora, seed=0)
            objective, learner = Objective(network, TRAINING), Learner(network.model, TRAINING)
            started = time.process_time()
            for lesson in lessons:
                learner.gradient.zero_()
                loss, weight = objective.add(lesson)
                learner.step(loss / weight, learner.gradient / weight, TRAINING.learning_rate)
            seconds, losses = (time.process_time() - started) / STEPS, [one.value for one in learner.train_loss]
        print(f"{precision}: {seconds:.2f} CPU s a step, mean loss {fmean(losses):.3f}")


if __name__ == "__main__":
    main()
