"""How long a model's work takes: its arithmetic, over the measured speed of the device. A server's speed is assumed."""

from collections.abc import Callable, Iterable
from contextlib import suppress

from ror_assets.errors import RorError
from ror_assets.preflight.doctor.frame_tokens import clip_tokens
from ror_assets.preflight.doctor.memory import weight_bytes
from ror_assets.preflight.doctor.shapes import Shape, SizeUnknown, read_shape, shape_from_name
from ror_assets.preflight.planning.demand import Asked, Demand, EncoderDemand, text_tokens
from ror_assets.preflight.planning.rates import Rates, measure_rates
from ror_assets.project.settings.model import ModelSettings, NetworkSettings
from ror_assets.reasoning.training.lessons import Lesson
from ror_assets.reasoning.training.schedule import plan_steps
from ror_assets.video.records import Clip
from ror_assets.vlm.interface import Choice, Request
from ror_assets.vlm.local.checkpoint import resolve_device, resolve_precision

SERVER_READS, SERVER_WRITES = 5000, 30
"""Tokens a second: of all prompts together, and of each reply."""

# Attention, norms and activations take the rest of the time.
_SHARE_OF_A_BARE_PRODUCT = 0.7
# What Python and the launch of each operation add to a layer at every decoding step.
_SECONDS_PER_LAYER = 0.0007
_LOADED_PARAMETERS_PER_SECOND = 250e6
_TEMPLATE_TOKENS = 8
# For a model whose config is not at hand: frames of 16:9, in patches of 28 pixels.
_PIXELS_PER_TOKEN = 28 * 28 * 16 / 9
_NO_SHAPE = Shape({}, 0, 0, 0, 0)

Weight = Callable[[Clip | None], float]
"""How many clips of the whole run a clip stands for."""


def loading_seconds(shape: Shape) -> float:
    return shape.parameters / _LOADED_PARAMETERS_PER_SECOND


def encoding_seconds(demand: EncoderDemand, shape: Shape, tokens: float) -> float:
    return _computing(demand.model, (shape.vision or shape.parameters) if demand.pictures else shape.linear, tokens)


class Estimator:
    """For one language model. `seen` gathers the clips whose vision features are stored by then."""

    def __init__(self, settings: ModelSettings, shape: Shape, seen: set[str]) -> None:
        self.settings, self.shape, self._seen = settings, shape, seen

    def prompt_tokens(self, asked: Asked) -> int:
        """The frames count for each request, as APIs bill them."""
        return len(asked.batch.requests) * self._prefix_tokens(asked.batch.clip) + _own_tokens(asked.batch.requests)

    def training_tokens(self, demand: Demand, weight: Weight) -> float:
        steps = plan_steps(demand.lessons, demand.training, seed=0) if demand.training else []
        return sum(weight(lesson.clip) * self._lesson_tokens(lesson) for step in steps for lesson in step.lessons)

    def seconds(self, demand: Demand, weight: Weight) -> float:
        if demand.training:
            return self._training(demand, weight)
        seconds, last = 0.0, None
        for call in demand.calls:
            for asked in call:
                clip = asked.batch.clip
                read = _own_tokens(asked.batch.requests) + (self._prefix_tokens(clip) if clip != last else 0)
                seconds += weight(clip) * (self._reading(read) + (0 if self.settings.server else self._vision(clip)))
                last = clip
            seconds += self._writing(call, weight)
        return seconds

    def _prefix_tokens(self, clip: Clip | None) -> int:
        return 0 if clip is None else self._frame_tokens(clip) + text_tokens(clip.facts)

    def _frame_tokens(self, clip: Clip) -> int:
        frames = clip.shows_frames * (clip.frames.count if clip.indices is None else len(clip.indices))
        if not self.shape.config:
            return round(frames * clip.frames.size**2 / _PIXELS_PER_TOKEN)
        return clip_tokens(self.shape, frames, clip.frames.size, self.settings.frames_as)

    def _lesson_tokens(self, lesson: Lesson) -> int:
        texts = (target.prompt + target.answer + (target.thinking or "") for target in lesson.targets)
        return self._prefix_tokens(lesson.clip) + sum(text_tokens(text) + _TEMPLATE_TOKENS for text in texts)

    def _reading(self, tokens: float) -> float:
        return tokens / SERVER_READS if self.settings.server else _computing(self.settings, self.shape.active, tokens)

    def _vision(self, clip: Clip | None) -> float:
        if clip is None or clip.frames_key in self._seen:
            return 0.0
        self._seen.add(clip.frames_key)
        vision = self.shape.config.get("vision_config") or {}
        merged = vision.get("spatial_merge_size") or self.shape.config.get("scale_factor") or 2
        return _computing(self.settings, self.shape.vision, self._frame_tokens(clip) * merged**2)

    def _writing(self, call: list[Asked], weight: Weight) -> float:
        """Rows are written side by side, and a call lasts at least as long as its longest reply."""
        written = [asked for asked in call if max(asked.reply_tokens) > 1]
        if not written:
            return 0.0
        tokens = sum(weight(asked.batch.clip) * sum(asked.reply_tokens) for asked in written)
        longest: float = max(max(asked.reply_tokens) for asked in written)
        if len(written) == 1:
            longest *= weight(written[0].batch.clip)
        if server := self.settings.server:
            return max(longest, tokens / server.concurrency) / SERVER_WRITES
        if not self.shape.parameters:
            return 0.0
        device, layers = resolve_device(self.settings), self.shape.text.get("num_hidden_layers", 32)
        read = weight_bytes(self.shape, self.settings, device) * (1 - self.shape.vision / self.shape.parameters)
        step = read / _rates(self.settings).bytes_read + layers * _SECONDS_PER_LAYER
        return max(longest, tokens / self.settings.batch_size) * step + self._reading(tokens)

    def _training(self, demand: Demand, weight: Weight) -> float:
        assert demand.training
        # Forward and backward, with no gradient for the frozen weights. Checkpointing runs the forward pass again.
        passes = 3 if demand.training.gradient_checkpointing else 2
        checked = sum(weight(lesson.clip) * self._lesson_tokens(lesson) for lesson in demand.validation)
        tokens = passes * self.training_tokens(demand, weight) + (demand.training.epochs + 1) * checked
        watching = sum(weight(one.clip) * self._vision(one.clip) for one in (*demand.lessons, *demand.validation))
        seconds = _computing(self.settings, self.shape.active, tokens) + watching
        return seconds / (1 if resolve_device(self.settings) == "cpu" else demand.training.processes)


class Estimators:
    """Those of one run, in which settings that name the same model share its vision features."""

    def __init__(self) -> None:
        self.unknown: list[str] = []
        """The models that would run here, and whose size cannot be learnt."""
        self._shapes: dict[tuple[str, bool], Shape] = {}
        self._seen: dict[str, set[str]] = {}

    def of(self, model: ModelSettings) -> Estimator:
        return Estimator(
            model, self.shape_of(model, served=bool(model.server)), self._seen.setdefault(model.name, set())
        )

    def shape_of(self, model: NetworkSettings, served: bool = False) -> Shape:
        if (key := (model.name, served)) not in self._shapes:
            self._shapes[key] = shape = _shape(model, served)
            if shape is _NO_SHAPE and not served:
                self.unknown.append(model.name)
        return self._shapes[key]


def _shape(model: NetworkSettings, served: bool) -> Shape:
    with suppress(SizeUnknown, RorError):
        # A served model may have any name, which the hub need not hear.
        return read_shape(model.name, model.revision, ask_hub=not served)
    return shape_from_name(model.name) or _NO_SHAPE


def _rates(model: NetworkSettings) -> Rates:
    return measure_rates(resolve_device(model), resolve_precision(model))


def _computing(model: NetworkSettings, parameters: float, tokens: float) -> float:
    """Each token is multiplied by each parameter, and the product is added."""
    return 2 * parameters * tokens / (_SHARE_OF_A_BARE_PRODUCT * _rates(model).operations)


def _own_tokens(requests: Iterable[Request | Choice]) -> int:
    return sum(text_tokens(request.prompt + request.start) + _TEMPLATE_TOKENS for request in requests)
