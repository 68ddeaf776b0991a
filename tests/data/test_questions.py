import pytest

from boxless.core.errors import BoxlessError
from boxless.data.questions import read_questions, split_question


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("person holding cup", ("person", "holding", "cup")),
        ("person sitting on chair", ("person", "sitting on", "chair")),
        ("person falling", ("person", "falling", "")),
        ("person lying down", ("person", "lying down", "")),
        ("person falling over", ("person", "falling over", "")),
        ("person standing outside", ("person", "standing outside", "")),
        ("A Person is  picking up the coffee cup?", ("person", "picking up", "coffee cup")),
        ("old man looking out of window", ("old man", "looking out of", "window")),
        ("dog standing in front of door", ("dog", "standing in front of", "door")),
        ("cat next to bowl", ("cat", "next to", "bowl")),
        ("cat on table", ("cat", "on", "table")),
        ("person holding string", ("person", "holding", "string")),
        ("person looking at ceiling", ("person", "looking at", "ceiling")),
        ("person sitting_on sofa/couch", ("person", "sitting on", "sofa/couch")),
        ("person hugging person", ("person", "hugging", "person")),
        ("person, sitting on, rocking chair", ("person", "sitting on", "rocking chair")),
        ("person, asleep", ("person", "asleep", "")),
        ("person, falling,", ("person", "falling", "")),
    ],
)
def test_a_question_is_split_round_its_predicate(text, parts):
    assert split_question(text) == parts


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("person opening washing machine", "more than one way"),
        ("person holding cup of tea", "more than one way"),
        ("person in kitchen holding cup", "more than one way"),
        ("person holding cup and plate", "more than one way"),
        ("person holds cup", "no predicate"),
        ("falling", "no predicate"),
        ("", "no predicate"),
        ("person sitting on", "lacks its object"),
        ("person, , cup", "needs a subject, a predicate"),
        ("person, putting, cup, table", "at most one object"),
    ],
)
def test_a_doubtful_question_is_told_how_to_be_written(text, fault):
    with pytest.raises(BoxlessError, match=f'{fault}.*"person, sitting on, rocking chair"'):
        split_question(text)


@pytest.mark.parametrize(
    "text",
    [
        "# mine\n\nperson holding cup\nperson falling",
        "Subject,Predicate,Object\r\nperson,holding,cup\r\nperson,falling,\r\n",
        "object, note, predicate, subject\ncup,mine,holding,person\n,,falling,person\n",
        "subject;predicate;object\nperson;holding;cup\nperson;falling;\n;;\n",
        '"person, holding, cup"\n"person falling"\t\t\n',
    ],
)
def test_a_file_of_questions_may_come_from_an_editor_or_a_spreadsheet(tmp_path, text):
    (file := tmp_path / "questions.csv").write_text(text, encoding="utf-8-sig")
    asked = list(map(split_question, read_questions(file)))
    assert asked == [("person", "holding", "cup"), ("person", "falling", "")]
