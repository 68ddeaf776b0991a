"""The workflow on generated data of Action Genome's size. docs/speed.md has the figures."""
