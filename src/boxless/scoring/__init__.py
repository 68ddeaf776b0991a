"""Our evaluator on the predictions of other models. docs/score.md is the reference."""
