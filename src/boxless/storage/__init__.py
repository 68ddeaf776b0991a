"""Tables, arrays and weights on disk: versioned, and written whole or not at all."""
