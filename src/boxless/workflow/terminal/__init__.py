"""What a run prints: its stages as they go, then its results. See docs/running.md."""

TYPED_COMMAND = "BOXLESS_COMMAND"  # the variable in which `boxless run` leaves what was typed
