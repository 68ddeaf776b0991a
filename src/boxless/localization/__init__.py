"""Things and stuff transfer: locating objects from image-level labels (docs/localization.md)."""
