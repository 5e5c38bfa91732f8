import pytest

from ror_assets.project.settings.model import ModelSettings
from ror_assets.vlm.server.check import check_server
from ror_assets_tests.mock_server import MockServer


def faults(server, adapter=None, **options):
    settings = ModelSettings(name="mock", server={"url": server.url, "kind": "vllm", "retries": 0} | options)
    findings = check_server(settings, adapter=adapter)
    assert findings
    assert all(finding.fix for finding in findings if finding.level != "ok")
    return {finding.subject: finding.level for finding in findings if finding.level != "ok"}


@pytest.mark.parametrize(
    ("ignores", "expected"),
    [
        ((), {}),
        ({"logprobs"}, {"logprobs": "warning", "adapter": "warning"}),
        ({"schema"}, {"schema": "error"}),
        ({"start"}, {"start": "warning"}),
        ({"frame_times"}, {"frames": "error"}),
        ({"adapter"}, {"adapter": "error"}),
    ],
)
def test_each_ignored_field_is_found(serve, adapter, ignores, expected):
    assert faults(serve(ignores=ignores), adapter) == expected


def test_a_wrong_name_and_kind_are_pointed_out(serve):
    assert faults(serve(model="another", owner="sglang")) == {"model": "warning", "kind": "warning"}


def test_a_server_that_is_down_or_locked_is_one_error(serve):
    with MockServer() as stopped:
        pass
    assert faults(stopped) == faults(serve(key="made-up")) == {"connection": "error"}
    assert faults(serve(), api_key_env="NOT_SET_ANYWHERE") == {"connection": "error"}
