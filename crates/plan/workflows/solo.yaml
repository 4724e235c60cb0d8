description: One coder does the task, and no check or review sends it back. It is the baseline for eval.
steps:
  - agent: "*coder"
    fixes: 0
