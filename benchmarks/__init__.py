"""Each costly stage, timed beside a plain baseline. docs/speed.md gives the method."""
