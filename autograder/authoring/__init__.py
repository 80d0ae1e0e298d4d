"""From an activity's solution file to its nbgrader source notebook and the learner's notebook.

`solution` reads the file, `answer_keys` computes the expected values that `stored_keys` cannot
reuse, and `assembly` makes the notebook. `building` takes those steps, and `rebuild` decides when.
"""
