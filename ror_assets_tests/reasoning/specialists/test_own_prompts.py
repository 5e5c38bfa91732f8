import pytest

from ror_assets.dataset.tasks import TASKS
from ror_assets.errors import RorError
from ror_assets.reasoning.specialists.own_prompts import read_prompts
from ror_assets.reasoning.specialists.prompting import plain_query, queries_for
from ror_assets_tests.scripted import make_item

CHOICE = make_item("mcq", "Who stops?", options=("A van", "A bus"))


@pytest.fixture
def prompts(tmp_path):
    def read(files):
        for name, text in files.items():
            (tmp_path / name).write_bytes(text.encode())
        return read_prompts(tmp_path, TASKS)

    return read


def prompt(own, item, order=None):
    return plain_query("answer", own.on([item])[0], order).prompt


def test_a_task_takes_its_template_or_the_default_and_options_keep_the_order_that_is_asked(prompts):
    own = prompts({"MCQ.txt": "\ufeff{{ options }}\r\n{{ question }}\r\n", "default.md": 'As {"a": 1}: {{ prompt }}'})
    assert prompt(own, CHOICE, (1, 0)) == "A. A bus\nB. A van\nWho stops?"
    assert prompt(own, make_item(stem="{{ 7 * 7 }}?")) == 'As {"a": 1}: {{ 7 * 7 }}?\nAnswer with Yes or No.'
    assert 'As {"a": 1}: Where?' in queries_for("answer", own.on([make_item("scene_description", "Where?")]))[0].prompt


def test_worked_examples_come_before_the_questions_of_their_task(prompts):
    own = prompts({"examples.csv": "task_type;question;answer;reasoning\nbcq;Is it wet?;Yes;The road shines.\n"})
    assert prompt(own, make_item()).splitlines() == [
        *("Examples from other videos:", ""),
        *("Is it wet?", "Answer with Yes or No.", "Reasoning: The road shines.", "Answer: Yes", ""),
        *("Now answer for this video.", "", "Does a car stop?", "Answer with Yes or No."),
    ]
    assert prompt(own, CHOICE) == plain_query("answer", CHOICE).prompt


def test_the_version_follows_the_words(prompts):
    versions = [prompts({"system.txt": text}).version for text in ("Look.", "Look.\r\n", "Listen.")]
    assert versions[0] == versions[1] != versions[2]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "holds no prompt"),
        ({"openqa.txt": "{{ prompt }}"}, "Did you mean `open_qa`"),
        ({"bcq.txt": "Say: {question}"}, "leaves out the question"),
        ({"default.txt": "{{ question }}"}, "leaves out the options"),
        ({"bcq.txt": "{{ prompt }} {{ answer }}"}, "`answer`, which is no variable"),
        ({"bcq.txt": "Look.\n{{ prompt "}, "bcq.txt, line 2"),
        ({"bcq.txt": "{{ prompt }}", "bcq.md": "{{ prompt }}"}, "Remove one"),
        ({"system.docx": "Look."}, "plain text"),
        ({"examples.csv": "question,answer\nIs it wet?,Yes\nIs it dry?,\n"}, "line 3: a worked example needs"),
    ],
)
def test_prompts_that_would_not_do_what_was_meant_are_refused(prompts, files, message):
    with pytest.raises(RorError, match=message):
        prompts(files)
