"""The tables and figures of a study, one module a subject. Get a topic from its snapshot: `study.topic(Scores)`."""
