"""This package turns any dataset's files into one set of tables, and videos into pictures."""
