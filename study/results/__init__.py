"""Open a folder, and derive its tables, its summary and its final model.

Each step reads only the one before it:

1. `snapshot`: the trials and batches that the folder holds, and the selection among them.
2. `topics`: the tables and figures of each subject, such as scores or fairness.
3. `findings` and `warnings`: typed records of what the study concludes and doubts. Each makes its own sentence.
4. `summary` and `tables`: all of that as users get it.

`model` and `refit` give the classifier that users take away.
"""
