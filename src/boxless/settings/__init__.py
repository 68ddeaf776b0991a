"""Settings, checked before any job starts."""
