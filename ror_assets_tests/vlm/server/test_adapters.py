import pytest

from ror_assets.errors import RorError
from ror_assets.vlm.interface import Batch, Request
from ror_assets.vlm.server.adapters import adapter_name


def ask(model):
    return list(model.generate([Batch(None, (Request("What happens?"),))]))


def test_an_adapter_is_loaded_once_and_renamed_by_new_weights(serve, connect, adapter):
    server = serve()
    first, again = connect(server, adapter), connect(server, adapter)
    ask(first), ask(again)
    identity = first.identity
    (adapter / "adapter_model.safetensors").write_text("retrained")
    retrained = connect(server, adapter)
    ask(retrained)
    names = [call.body["model"] for call in server.calls]
    assert names[0] == names[1] != names[2]
    assert (server.loads, server.adapters) == (2, dict.fromkeys(names, str(adapter)))
    assert len({identity, retrained.identity, connect(server).identity}) == 3


def test_sglang_is_given_the_path_that_it_sees_and_both_names(serve, connect, adapter):
    server = serve()
    ask(connect(server, adapter, kind="sglang", adapter_folder="/mnt/adapters"))
    [(name, path)] = server.adapters.items()
    assert (server.calls[0].body["model"], path) == (f"mock:{name}", "/mnt/adapters/reason_adapter/0123abcd")


def test_llama_cpp_applies_the_one_adapter_asked_for_and_none_to_the_base(serve, connect, adapter):
    server = serve()
    server.adapters = {"other": "other.gguf", "ours": f"{adapter_name(adapter)}.gguf"}
    ask(connect(server, adapter, kind="llama.cpp")), ask(connect(server, kind="llama.cpp"))
    assert [[entry["scale"] for entry in call.body["lora"]] for call in server.calls] == [[0, 1], [0, 0]]


@pytest.mark.parametrize(
    ("kind", "ignores", "message"),
    [
        ("vllm", {"adapter"}, "ignores the adapter"),
        ("vllm", {"loading"}, "--enable-lora.*--lora-modules ror-"),
        ("llama.cpp", (), "convert_lora_to_gguf"),
        ("generic", (), "cannot load an adapter"),
    ],
)
def test_the_base_model_never_answers_in_an_adapters_place(serve, connect, adapter, kind, ignores, message):
    server = serve(ignores=ignores)
    with pytest.raises(RorError, match=message):
        ask(connect(server, adapter, kind=kind))
    assert server.calls == []
