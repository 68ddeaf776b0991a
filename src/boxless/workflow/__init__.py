"""What the Snakefile and its scripts share. Planning imports neither torch nor pandas."""
