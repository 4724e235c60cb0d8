description: One coder does the task in one call, and nothing sends it back. It is the baseline of `gatecrew eval`.
steps:
  - agent: "*coder"
