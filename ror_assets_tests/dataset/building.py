"""Items for tests, and Hypothesis settings under which every run tries the same cases."""

from hypothesis import HealthCheck, settings

from ror_assets.dataset.canonical import canonicalise
from ror_assets.dataset.items import RawItem
from ror_assets.files import digest

seeded = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))

CHOICE = "What happens?\nA. A van hits a wall.\nB. A bus stops.\nC. A cyclist falls.\nD. Nothing moves."


def raw(task="open_qa", question="What happens?", answer="A bus stops.", reasoning="", video_id="a.mp4"):
    return RawItem(
        digest(task, question, answer, reasoning, video_id)[:16], video_id, task, question, answer, reasoning
    )


def item(*arguments, **fields):
    return canonicalise([raw(*arguments, **fields)], {})[0]
