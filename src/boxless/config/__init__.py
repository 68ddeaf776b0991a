"""The settings: their layers, their schema, and the experiments that they name."""
