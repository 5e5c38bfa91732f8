"""How videos are measured before any language model sees them."""

from typing import Literal

from pydantic import Field

from ror_assets.project.settings.model import NetworkSettings
from ror_assets.project.settings.section import Section

CameraSetting = Literal["auto", "fixed", "moving"]


class PerceptionSettings(Section):
    matcher: NetworkSettings = NetworkSettings(name="google/siglip2-base-patch16-224", precision="fastest")
    """The image-text model that reads the scene and checks moments. The event score was fitted with this one."""
    detector: NetworkSettings = NetworkSettings(name="facebook/detr-resnet-50", precision="fastest")
    """Finds road users: any object detector that transformers loads, with the classes of COCO."""
    camera: CameraSetting = "auto"
    """`fixed` is a camera on a pole or wall, and `moving` a dashcam, also while parked. `auto` guesses."""
    detect_every: float = Field(1.0, ge=0.1, le=2)
    """About the seconds between the detector's looks on a dashcam: more on an empty road, fewer in danger."""
