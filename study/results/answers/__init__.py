"""The four questions that a study answers, in words for a reader who has seen nothing else.

An answer makes no claim of its own. It puts some of the study's findings into plainer words.
"""
