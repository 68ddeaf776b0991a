"""Where boxless's defaults differ from the paper or its released code, by what they bear on."""

MATCHING = (
    "Detector labels reach the dataset's classes through our own synonym table, unless "
    "`class_map` gives PLA's.",
    "τ_r is 0.3, as in the paper, unless `ram.tau_r` is set; the released code is set to 0.1.",
    "Reliability and grounding scores follow the released code ([CLS] attention, cut-off, padding, "
    "fall-off, gain 50), not the paper's plain mass and density.",
    "Each labelled object keeps its own prompt, reliability, scores and predicates; the released "
    "code shares them among objects of one class.",
    "The prompts for `covered_by` and `have_it_on_the_back` are reworded.",
    "Constant attention falls back to the class; the released code discards the label.",
)

LABEL_COUNTING = (
    "The paper's counting code is unreleased. We count a match as true when it has the right "
    "class and IoU ≥ 0.5. Recall and F1 here are the paper's, from true positives over truths.",
)

MODEL = (
    "Union features are cached on a 1×1 grid unless `union_grid` is set; the paper's is 7×7.",
    "Class embeddings start from a text encoder, unless `model.class_embeddings` is `glove` as "
    "published.",
    "Affinity is one linear unit, and the student's affinity targets blend in the teacher's, as in "
    "the released code; the paper has a perceptron and hard labels.",
)

TRAINING = (
    "The last epoch is kept; the released code keeps the best on the test split.",
    "The learning rate is constant in the `paper` preset, as the released cosine schedule is in "
    "effect.",
    "Positives and negatives are disjoint; the released code repeats each positive as a negative.",
    "Only matches are propagated; in the released code negatives are too.",
    "The teacher learns affinity; the latest released code drops that loss.",
    "The ranking loss compares anchored triplets, as in the paper; the released code compares "
    "unanchored cells.",
    "Trust in propagated labels peaks at the labelled frame, not at the centre of those kept.",
    "On a GPU that has it, training is in bfloat16 unless `training.precision` is set.",
    "The PLA rows use PAWS's propagation, distillation loss and norm, not PLA's own code.",
    "The transition loss links all consecutive frames; the released code skips the last two.",
)

SCORING = (
    "The attention softmax is applied once. The released test scripts apply it up to six times, "
    "which may have inflated the published no-constraint gain from affinity.",
    "Action Genome has 26 predicates, as in the released code; the paper says 25.",
)

OF_LABELS = MATCHING + LABEL_COUNTING
OF_RECALL = MATCHING + MODEL + TRAINING + SCORING
