"""The workflow on generated data of Action Genome's size. docs/full-size.md has the figures."""
