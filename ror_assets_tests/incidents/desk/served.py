"""`python -m ror_assets_tests.incidents.desk.served desk -p DIR` is `ror desk` with a scripted detector."""

from ror_assets.cli.main import main
from ror_assets.incidents.desk.pack import clip
from ror_assets.incidents.desk.pack.blurring import patches_over
from ror_assets.perception.records import Box, Detection
from ror_assets.project import config

MARKUP = "=<img src=x onerror=\"document.title='ran'\"><b>bold</b>"
PERSON = Box(0.6, 0.55, 0.9, 0.95)
SPOTTER = clip.Spotter("scripted", lambda *_: patches_over([Detection("pedestrian", 0.9, PERSON)]), 0.4)

if __name__ == "__main__":
    config.load_project = lambda folder: None
    clip.project_spotter = lambda project: SPOTTER
    main()
