description: Studies the code, decides which user guides it needs, and keeps them true.
task: Bring the user guides up to date
inputs:
  folder: docs/src/guides
steps:
  - agent: guide
    paths: "{{ folder }}"
    changes: optional
    prompt: |
      {{ task }}

      The guides are in {{ folder }}.
    gates:
      - check: all
