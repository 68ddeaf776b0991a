"""This package reads tables as people type them and spreadsheets save them."""
