description: One coder does the task. The checks and a reviewer must pass it.
steps:
  - agent: "*coder"
    gates:
      - check: all
      - review: reviewer
