"""The built-in dataset formats, a module each."""
