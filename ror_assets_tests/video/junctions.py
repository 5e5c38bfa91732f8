import cv2
import numpy as np


def junction(traffic, camera=0, frames=60):
    """A fixed camera's pictures, with six cars whose ways `traffic` draws. Traffic 0 has none."""
    ground = cv2.resize(np.random.default_rng(camera).integers(40, 160, (8, 12, 3), np.uint8), (160, 96))
    cars = np.random.default_rng([camera, traffic]).uniform(size=(6 if traffic else 0, 3))
    images = [ground.copy() for _ in range(frames)]
    for number, image in enumerate(images):
        for lane, start, speed in cars:
            left, top = int(160 * start + (2 + 3 * speed) * number) % 160, int(80 * lane)
            image[top : top + 14, left : left + 20] = 250
    return images
