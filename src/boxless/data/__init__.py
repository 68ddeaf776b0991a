"""From any dataset's files to one set of tables, and from videos to pictures."""
