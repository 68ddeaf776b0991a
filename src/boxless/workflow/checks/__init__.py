"""What would stop or spoil a run, found before it starts. docs/workflow.md is the reference."""
