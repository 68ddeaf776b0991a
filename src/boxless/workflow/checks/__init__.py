"""What would stop or spoil a run, found before it starts. docs/running.md is the reference."""
