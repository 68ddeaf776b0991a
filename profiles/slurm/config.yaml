# `boxless run --profile slurm`. profiles/default applies too. See docs/cluster.md.
executor: slurm
jobs: 32            # in the queue at once
local-cores: 1      # of the login node
latency-wait: 60    # seconds for a shared disk to show a job's outputs
keep-going: true    # one failed experiment need not hold up the others
retries: 2          # with more memory and time, from what the last attempt finished
