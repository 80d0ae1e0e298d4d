"""The way in: from a download or a folder to the attempts in the store.

`collecting` joins the steps. `tree` lists the files, `layout` says whose they are, and `reading`
reads one student's, with `cells` and `recognise`. `ranking` prefers one of several notebooks.
`attempt_history` keeps them and says which counts, and `submitted` keeps nbgrader's folder in step.
"""
