import pytest

from boxless.data.formats.action_genome import VOCABULARY
from boxless.grounding.prompts import prompt_for


@pytest.mark.parametrize(
    ("object_class", "predicates", "for_object", "for_subject"),
    [
        (
            "cup/glass/bottle",
            ["looking_at", "in_front_of", "drinking_from", "carrying"],
            "cup/glass/bottle that the person is drinking from.",
            "person that is drinking from the cup/glass/bottle.",
        ),
        (
            "light",
            ["unsure", "above", "not_contacting"],
            "light that is above the person.",
            "person that the light is above.",
        ),
        (
            "doorway",
            ["in", "other_relationship"],
            "doorway that the person is in.",
            "person that is in the doorway.",
        ),
        (
            "blanket",
            ["above", "other_relationship", "covered_by"],
            "blanket that the person is covered by.",
            "person that is covered by the blanket.",
        ),
        (
            "bag",
            ["behind", "have_it_on_the_back"],
            "bag that is on the back of the person.",
            "person that the bag is on the back of.",
        ),
        ("baby_seat", ["looking_at", "not_contacting"], "baby seat.", "person."),
    ],
)
def test_prompts(object_class, predicates, for_object, for_subject):
    assert prompt_for("object", "person", object_class, predicates, VOCABULARY) == for_object
    assert prompt_for("subject", "person", object_class, predicates, VOCABULARY) == for_subject
