"""Labels as the tools for coding behaviour save them: BORIS and ELAN."""
