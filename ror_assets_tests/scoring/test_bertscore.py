import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from ror_assets.errors import RorError
from ror_assets.files import digest
from ror_assets.project.settings.scoring import ScoringSettings
from ror_assets.scoring import pair_store
from ror_assets.scoring.bertscore import BertScore, unofficial_warning
from ror_assets.scoring.bertscore_tables import Scorer, scorer_for
from ror_assets.scoring.pair_store import PairStore
from ror_assets.scoring.submission import official_bertscore
from ror_assets_tests.projects import configure
from ror_assets_tests.tiny_roberta import tiny_roberta

REFERENCES = [
    "The white van turns left at the intersection.",
    "Yes. A pedestrian is crossing.",
    "The truck stops. " * 200,
    "交通事故 🚗 at 00:04.80",
    "The car moves.",
]
CANDIDATES = [
    "A van turns right\n\nand collides with a bus",
    "  No.\t",
    "The truck moves on. " * 200,
    "café, 00:04.80",
    "The car </s> stops <pad> here",
]


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    return ScoringSettings(**tiny_roberta(tmp_path_factory.mktemp("roberta")))


def test_batched_texts_score_as_the_bert_score_package_scores_them(settings):
    from bert_score import BERTScorer
    from transformers import AutoTokenizer

    plain = BERTScorer(model_type=settings.bertscore_model, num_layers=2, device="cpu")
    plain._tokenizer = AutoTokenizer.from_pretrained(settings.bertscore_model, add_prefix_space=True)
    expected = [(raw - 0.5) / 0.5 for raw in plain.score(CANDIDATES, REFERENCES)[2].tolist()]
    assert BertScore(None, settings).f1(CANDIDATES, REFERENCES) == pytest.approx(expected, abs=1e-5)


def test_a_bert_scores_chinese_as_the_bert_score_package_does(tmp_path):
    from bert_score import BERTScorer
    from transformers import BertConfig, BertModel, BertTokenizer

    candidates, references = ["货车左转", "行人" * 40, "车"], ["货车停在路口", "行人过路", "路口的车"]
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set("".join(candidates + references)))]
    BertTokenizer({word: n for n, word in enumerate(words)}, model_max_length=64).save_pretrained(tmp_path)
    shape = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(words), max_position_embeddings=64, **shape)).save_pretrained(tmp_path)
    plain = BERTScorer(model_type=str(tmp_path), num_layers=1, device="cpu", batch_size=1)
    ours = BertScore(None, ScoringSettings(bertscore_model=str(tmp_path), bertscore_layer=1, bertscore_language="zh"))
    assert ours.f1(candidates, references) == pytest.approx(plain.score(candidates, references)[2].tolist(), abs=1e-5)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, Scorer("FacebookAI/roberta-large", 17, 0.83122575)),
        ({"bertscore_layer": None, "bertscore_baseline": None}, Scorer("FacebookAI/roberta-large", 17, 0.83122575)),
        ({"bertscore_language": "de"}, Scorer("bert-base-multilingual-cased", 9, 0.6147353)),
        ({"bertscore_language": "zh"}, Scorer("bert-base-chinese", 8, 0.54755783)),
        ({"bertscore_language": "ko"}, Scorer("bert-base-multilingual-cased", 9, 0)),
        ({"bertscore_model": "google-bert/bert-base-uncased"}, Scorer("google-bert/bert-base-uncased", 9, 0.35219112)),
        ({"bertscore_model": "my/roberta"}, Scorer("my/roberta", 17, 0.83122575)),
    ],
)
def test_what_is_not_set_comes_from_bert_scores_tables(given, expected):
    stored = ScoringSettings(**given).model_dump_json()
    assert scorer_for(ScoringSettings.model_validate_json(stored)) == expected


def test_a_pairs_score_does_not_depend_on_its_company(settings):
    candidates = [f"The car {'turns ' * n}left" for n in range(70)]
    references = [REFERENCES[n % 5] for n in range(70)]
    alone = [BertScore(None, settings).f1([candidates[n]], [references[n]])[0] for n in (0, 33, 69)]
    together = BertScore(None, settings).f1(candidates, references)
    assert [together[n] for n in (0, 33, 69)] == pytest.approx(alone, abs=1e-5)


def test_blank_and_equal_texts_need_no_model():
    scorer = BertScore(None, ScoringSettings(bertscore_model="/nowhere"))
    assert scorer.f1(["", " \n", "A car.", "A car. ", ""], ["A car.", "A car.", "", "A car.", ""]) == [0, 0, 0, 1, 0]


def test_scoring_again_costs_only_the_texts_that_changed(settings, tmp_path):
    first = BertScore(tmp_path, settings).f1(CANDIDATES, REFERENCES)
    again = BertScore(tmp_path, settings)
    assert again.f1(CANDIDATES, REFERENCES) == first
    assert again.embedded == 0
    changed = ["The bus stops.", *CANDIDATES[1:]]
    assert again.f1(changed, REFERENCES) == pytest.approx(BertScore(None, settings).f1(changed, REFERENCES), abs=1e-5)
    assert again.embedded == 1


def test_stored_pairs_are_scored_without_importing_torch(settings, tmp_path):
    (expected,) = BertScore(tmp_path, settings).f1(["A car."], ["A van."])
    program = (
        "import sys, pathlib\n"
        "from ror_assets.scoring.submission import BertScore, ScoringSettings\n"
        "scorer = BertScore(pathlib.Path(sys.argv[1]), ScoringSettings.model_validate_json(sys.argv[2]))\n"
        "print(*scorer.f1(['A car.'], ['A van.']), 'torch' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, tmp_path, settings.model_dump_json()], text=True)
    assert printed.split() == [str(expected), "False"]


def test_nothing_stored_for_one_layer_or_weights_serves_another(settings, tmp_path):
    from safetensors.numpy import load_file, save_file

    own = ScoringSettings(**tiny_roberta(tmp_path / "model"))
    first = BertScore(tmp_path, own).f1(CANDIDATES[:1], REFERENCES[:1])
    other_layer = own.model_copy(update={"bertscore_layer": 1})
    assert BertScore(tmp_path, other_layer).f1(CANDIDATES[:1], REFERENCES[:1]) != first
    weights = tmp_path / "model" / "model.safetensors"
    save_file({name: 2 * values for name, values in load_file(weights).items()}, weights)
    assert BertScore(tmp_path, own).f1(CANDIDATES[:1], REFERENCES[:1]) != first


def test_stored_embeddings_stay_under_their_cap(settings, tmp_path):
    capped = settings.model_copy(update={"embeddings_gib": 6000 / 1024**3})
    assert BertScore(tmp_path, capped).f1(CANDIDATES, REFERENCES) == BertScore(None, capped).f1(CANDIDATES, REFERENCES)
    assert 0 < sum(path.stat().st_size for path in tmp_path.rglob("*.npy")) <= 6000


def test_samples_scored_against_each_other_leave_no_embeddings(settings, tmp_path):
    scorer = BertScore(tmp_path, settings)
    forth, back = scorer.f1(["A car.", "A van."], ["A van.", "A car."])
    assert (forth, scorer.embedded, list(tmp_path.rglob("*.npy"))) == (back, 2, [])


def test_damaged_stores_are_filled_again(settings, tmp_path):
    first = BertScore(tmp_path, settings).f1(CANDIDATES, REFERENCES)
    for path in (*tmp_path.rglob("*.npy"), *tmp_path.rglob("*.sqlite")):
        path.write_bytes(path.read_bytes()[:20])
    assert BertScore(tmp_path, settings).f1(CANDIDATES, REFERENCES) == first


def test_writers_that_share_a_folder_lose_no_pair(tmp_path):
    keys = ["00" + digest(n) for n in range(40)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: PairStore(tmp_path).put(keys[n], n), range(40)))
    assert [PairStore(tmp_path).get(key) for key in keys] == list(range(40))


def test_the_pairs_of_an_earlier_release_are_kept_and_a_damaged_store_starts_afresh(tmp_path):
    (tmp_path / "ab.json").write_text(f'{{"{"c" * 24}": 0.25}}')
    (tmp_path / "cd.json").write_text('{"cut sho')
    assert [PairStore(tmp_path).get("ab" + "c" * 62) for _ in range(2)] == [0.25, 0.25]
    (file,) = tmp_path.iterdir()
    file.write_text("damaged" * 100)
    store = PairStore(tmp_path)
    assert store.get("ab") is None
    store.put("ab", 0.5)
    assert PairStore(tmp_path).get("ab") == 0.5


def test_the_oldest_pairs_make_way(tmp_path, monkeypatch):
    monkeypatch.setattr(pair_store, "_MOST_PAIRS", 2)
    for key in ("00a", "00b", "00c"):
        PairStore(tmp_path).put(key, 0.5)
    assert [PairStore(tmp_path).get(key) for key in ("00a", "00b", "00c")] == [None, 0.5, 0.5]


@pytest.mark.parametrize("change", [{"bertscore_model": "mine"}, {"bertscore_layer": 9}, {"bertscore_baseline": 0}])
def test_any_other_scorer_is_called_unofficial(change):
    assert unofficial_warning(ScoringSettings(resamples=500, embeddings_gib=0)) is None
    assert "not official" in unofficial_warning(ScoringSettings(**change))


def test_a_layer_that_the_model_lacks_is_refused(settings):
    with pytest.raises(RorError, match="has 3 layers"):
        BertScore(None, settings.model_copy(update={"bertscore_layer": 17})).f1(["A car."], ["A van."])


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(RorError, match=r"lacks config\.json"):
        BertScore(None, ScoringSettings(bertscore_model=str(tmp_path))).f1(["A car."], ["A van."])


def test_the_commands_leave_the_official_scorer_only_for_another_language(tmp_path):
    configure(tmp_path, recipe="cpu", scoring={"bertscore_layer": 3})
    assert official_bertscore(tmp_path).settings.is_official
    configure(tmp_path, scoring={"bertscore_language": "zh"})
    assert official_bertscore(tmp_path).settings.bertscore_language == "zh"
