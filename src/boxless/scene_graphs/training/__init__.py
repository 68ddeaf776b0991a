"""The teacher, the student and their losses."""
