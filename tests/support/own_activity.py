"""An instructor's own activity, on a table of their own."""

TABLE = "{file: pupils.csv, labels: [school], numbers: [score]}"
SCHOOLS = """\
---
section: Schools
book: https://example.org/course
---

# Pupils in schools

Read [Section 1](book/recognising/index.html).

```{code-cell}
import pandas as pd
```

```{code-cell}
def mean_score(pupils):
    ### BEGIN SOLUTION
    return pupils.groupby("school")["score"].mean().mean()
    ### END SOLUTION
```

```{raw-cell}
title: Mean school score
points: 2
inputs:
  pupils: {file: pupils.csv, labels: [school], numbers: [score]}
decimals: 1
mistakes:
  - hint: You averaged over pupils.
    body: return pupils["score"].mean()
  - hint: That is the median school.
    swap: {mean().mean(): mean().median()}
```
"""
WITHOUT_MISTAKES = SCHOOLS.partition("decimals:")[0] + "```\n"
