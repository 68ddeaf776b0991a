"""Video scene graphs from labels that have no boxes (docs/method.md)."""
