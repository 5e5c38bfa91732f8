import json

import pytest
import yaml
from typer.testing import CliRunner

from ror_assets.boards.loading import build_board
from ror_assets.boards.structure import Tally, find_structure
from ror_assets.boards.tar import TAR
from ror_assets.cli.main import app
from ror_assets.errors import RorError
from ror_assets.project.settings.board import BoardSettings
from ror_assets_tests.scripted import make_item


def test_tars_one_yes_and_one_no_is_found(shared):
    assert find_structure(TAR.read_annotations(shared / "tar/train/bcq.json")) == {"bcq": Tally(("Yes", "No"), 1382, 1)}


def test_answers_that_fall_freely_have_no_structure():
    items = [
        make_item(stem=str(bit), answer="Yes" if video & bit else "No", video_id=str(video))
        for video in range(100)
        for bit in (1, 2)
    ]
    assert find_structure(items) == {}


def test_validate_counts_the_breaks_of_a_real_submission(shared):
    (questions,) = (shared / "tar/test").glob("*.json")
    result = CliRunner().invoke(
        app, ["validate", str(questions), str(shared / "tar/submissions/qwen3vl_8b.csv"), "--json"]
    )
    assert json.loads(result.stdout)["structure"] == {"bcq": {"each_clip": ["Yes", "No"], "clips": 80, "breaks": 45}}


def test_a_project_states_a_structure_as_people_type_it(tmp_path):
    def board(tasks):
        return build_board(BoardSettings(extends="tar", tasks=yaml.safe_load(tasks)), tmp_path)

    assert board("bcq: {each_clip: [Yes, 'no', NO]}").structure == {"bcq": ("Yes", "No", "No")}
    assert board("bcq: {each_clip: []}").structure == {}
    with pytest.raises(RorError, match="each_clip"):
        board("open_qa: {each_clip: [Yes, No]}")
