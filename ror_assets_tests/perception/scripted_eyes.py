"""Eyes with scripted networks: every picture is somewhat like a crash, and every patch of strong colour is a car.

An upright green one is a pedestrian.
"""

import cv2
import numpy as np

from ror_assets.files import digest
from ror_assets.perception.networks.eyes import Eyes
from ror_assets.perception.records import Box, Detection
from ror_assets.project.settings.perception import PerceptionSettings


class ScriptedMatcher:
    def __init__(self, leads):
        self.leads = leads

    def embed_images(self, images, side):
        return np.tile(np.float32([1, 0]), (len(images), 1))

    def embed_sentences(self, sentences):
        cosines = [sum(lead for word, lead in self.leads.items() if word in text) / 100 for text in sentences]
        return np.float32([[cosine, (1 - cosine**2) ** 0.5] for cosine in cosines])


class ColourDetector:
    def detect(self, image, size):
        scale = size / (image.shape[0] * image.shape[1]) ** 0.5
        image = cv2.resize(image, None, fx=scale, fy=scale)
        _, saturation, value = cv2.split(cv2.cvtColor(image, cv2.COLOR_RGB2HSV))
        found, (height, width) = [], image.shape[:2]
        for channel in range(3):
            painted = (saturation > 150) & (value > 90) & (image.argmax(-1) == channel)
            _, _, blobs, _ = cv2.connectedComponentsWithStats(cv2.dilate(painted.astype(np.uint8), np.ones((5, 5))))
            for left, top, across, down, area in blobs[1:].tolist():
                if area > 0.004 * height * width:
                    box = Box(left / width, top / height, (left + across) / width, (top + down) / height)
                    found.append(Detection("pedestrian" if channel == 1 and down > across else "car", 0.9, box))
        return found


class ScriptedEyes(Eyes):
    """`leads` gives the likeness, in logits, of every picture to the sentences that hold a word."""

    def __init__(self, stores, leads=None):
        settings = PerceptionSettings()
        super().__init__(settings.matcher, settings.detector, stores)
        self.leads = {"crash": 3, "during the day": 6, "sunny": 3} if leads is None else leads
        self._matcher, self._detector = ScriptedMatcher(self.leads), ColourDetector()

    def identity(self, role):
        return digest(role, self.leads)[:16]

    weights = identity
