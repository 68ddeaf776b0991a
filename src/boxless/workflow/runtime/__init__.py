"""What joins the stages to Snakemake, and what surrounds each job."""
