"""The only floor that knows Snakemake. Planning a run imports no torch."""
