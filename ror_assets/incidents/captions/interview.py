"""Fills in a report by closed questions, each narrowed by the answers so far. The clip is encoded once for all."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from string import ascii_uppercase
from typing import TypeVar

from ror_assets.incidents.captions.asking import Failure, Result, ask_each, prompt, request, sentences
from ror_assets.incidents.captions.sightings import SIGHTINGS, likelihoods
from ror_assets.incidents.records import Report
from ror_assets.incidents.vocabulary import (
    ACCIDENT,
    EGO_CRASHES,
    HAZARD,
    LABELS,
    NO_CRASH,
    NO_INCIDENT,
    OTHERS_CRASHES,
    PERSON_HIT,
    UNKNOWN,
    labels_for,
)
from ror_assets.project.settings.incidents import ReportSettings
from ror_assets.video.records import Clip
from ror_assets.vlm.interface import Batch, Choice, Model, Prompt, Reply, Request

Value = TypeVar("Value")

_WITHOUT_CRASH = {
    NO_INCIDENT: "The road ahead is clear and traffic is normal",
    HAZARD: "Someone or something is in the car's way, but nothing is hit",
}
_WHO_CRASHED = {1: "The car with the camera", 0: "Only other road users"}
_PARTIES = {
    "cyclists": "cyclists or scooter riders",
    "animals": "animals",
    "pedestrians": "pedestrians",
    "vehicles": "other vehicles",
}
# One digit each: a server shows only an option's first token.
_NUMBERS = tuple("0123456789")


class _Unanswered(Exception):
    """The interview cannot go on, for the reason given."""


def quiet_report(video_id: str, scene: Reply) -> Report | Failure:
    """The report on a clip in which nothing happened. The published runs give such a clip frame 1."""
    caption = sentences(scene)
    if isinstance(caption, Failure):
        return Failure(f"no caption: {caption.why}")
    return Report(video_id, 1, NO_INCIDENT, NO_CRASH, 0, UNKNOWN, 0, 0, 0, 0, caption, "No incident observed.")


class Interview:
    def __init__(self, model: Model, clip: Clip, settings: ReportSettings, seed: int) -> None:
        self._model, self._clip, self._settings, self._seed = model, clip, settings, seed

    def scene_request(self) -> Request:
        return request(self._model, self._settings, prompt("report_scene"), self._seed)

    def report(self, onset: int, all_clear: bool) -> Report | Failure:
        try:
            if not all_clear:
                seen = likelihoods(self._ask(self._model.choose, list(SIGHTINGS.values())))
                if (detection := self._detection(seen)) != NO_INCIDENT:
                    return self._incident(onset, detection, seen)
            (scene,) = self._ask(self._model.generate, [self.scene_request()])
            return quiet_report(self._clip.video.video_id, scene)
        except _Unanswered as unanswered:
            return Failure(str(unanswered))

    def _detection(self, seen: Mapping[str, float]) -> int:
        if "crash" not in seen:
            raise _Unanswered("no readable answer on whether there is a crash")
        if seen["crash"] > 0.5:
            return ACCIDENT
        return self._pick("What happens in this dashcam video?", _WITHOUT_CRASH)

    def _incident(self, onset: int, detection: int, seen: Mapping[str, float]) -> Report:
        ego, severity, parties = 0, NO_CRASH, _parties(seen, detection)
        if detection == ACCIDENT:
            ego = self._pick("Who is in the crash?", _WHO_CRASHED)
            crashes = {crash: crash[3:] for crash in (EGO_CRASHES if ego else OTHERS_CRASHES)}
            if not {"pedestrians", "cyclists"}.intersection(parties):
                crashes.pop(PERSON_HIT, None)
            severity = self._pick("The ego-car carries the camera. Which describes the crash?", crashes)
        labels = {
            label: "something else" if label == UNKNOWN else label
            for label in labels_for(detection, severity)
            if LABELS[label].party in (None, *parties)
        }
        label = self._pick("The ego-car carries the camera. What is the incident?", labels)
        counts = dict.fromkeys(_PARTIES, 0) | self._counts(parties)
        why = prompt("report_reason", crash=detection == ACCIDENT, label=None if label == UNKNOWN else label)
        requests = [self.scene_request(), request(self._model, self._settings, why, self._seed)]
        before, reason = (_text(reply) for reply in self._ask(self._model.generate, requests))
        video_id = self._clip.video.video_id
        return Report(video_id, onset, detection, severity, ego, label, caption_before=before, reason=reason, **counts)

    def _pick(self, question: str, options: Mapping[Value, str]) -> Value:
        """Small models favour the first option whatever it says, so each option takes each place once."""
        values, letters = list(options), tuple(ascii_uppercase[: len(options)])
        orders = [values[turn:] + values[:turn] for turn in range(len(values))]
        choices = [
            Choice(
                prompt("pick", question=question, options=zip(letters, map(options.get, order), strict=True)), letters
            )
            for order in orders
        ]
        totals = dict.fromkeys(values, 0.0)
        for order, probabilities in zip(orders, self._ask(self._model.choose, choices), strict=True):
            for value, probability in zip(order, probabilities or (), strict=False):
                totals[value] += probability
        if 2 * sum(totals.values()) <= len(orders) + 1e-6:
            raise _Unanswered(f"no readable answer to: {question}")
        if len(values) > 1 and max(totals.values()) - min(totals.values()) < 1e-6:
            raise _Unanswered(f"the model had no preference, or gave one letter in every order, on: {question}")
        return max(values, key=totals.__getitem__)

    def _counts(self, parties: Sequence[str]) -> dict[str, int]:
        choices = [Choice(prompt("count", party=_PARTIES[party]), _NUMBERS) for party in parties]
        counts = {}
        for name, probabilities in zip(parties, self._ask(self._model.choose, choices), strict=True):
            if probabilities is None:
                raise _Unanswered(f"no readable count of {name}")
            counts[name] = probabilities.index(max(probabilities))
        return counts

    def _ask(
        self, ask: Callable[[Iterable[Batch[Prompt]]], Iterator[list[Result]]], requests: Sequence[Prompt]
    ) -> list[Result]:
        (results,) = ask_each(ask, [Batch(self._clip, tuple(requests))])
        if isinstance(results, Failure):
            raise _Unanswered(results.why)
        return results


def _parties(seen: Mapping[str, float], detection: int) -> list[str]:
    """Who may be involved: vehicles, and whoever was seen. Offered a victim that it never saw, a small model agrees."""
    chances = {f"{kind}s": chance for kind, chance in seen.items() if kind != "crash"}
    parties = [party for party, chance in chances.items() if chance > 0.5]
    # Small models lean to No, and something made this a hazard.
    if detection == HAZARD and not parties and any(chances.values()):
        parties = [max(chances, key=chances.__getitem__)]
    return [*parties, "vehicles"]


def _text(reply: Reply) -> str:
    text = sentences(reply)
    if isinstance(text, Failure):
        raise _Unanswered(f"no caption: {text.why}")
    return text
