"""What a run prints: its stages as they go, then its results. See docs/running.md."""

TYPED_COMMAND = "BOXLESS_COMMAND"  # the variable in which `boxless run` leaves what was typed
FOLLOWED = "BOXLESS_FOLLOWED"  # set for the jobs of a run whose ending will tell their faults
