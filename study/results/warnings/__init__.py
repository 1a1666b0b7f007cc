"""What a study doubts, as typed records. `statements.StudyWarning` is the interface, and `registry` lists them all."""
