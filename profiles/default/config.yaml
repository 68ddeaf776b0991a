# Snakemake reads this profile on every run.

# Not `code` or `software-env`: reinstalling boxless must not repeat days of detection.
rerun-triggers: [mtime, params, input]
rerun-incomplete: true

# Progress and results in place of Snakemake's log, which --logger-boxless-full brings back.
logger: [boxless]
