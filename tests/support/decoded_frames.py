"""Decoding as a job does it, but with a store that starts empty."""

import tempfile
from pathlib import Path

from boxless.data.media import extraction
from boxless.storage.kept import Store


def extract_frames(*arguments, **options):
    with tempfile.TemporaryDirectory() as scratch:
        return extraction.extract_frames(*arguments, **options, store=Store(Path(scratch), "all"))
