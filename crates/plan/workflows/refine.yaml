description: Split a tracker's issue into tagged sub-issues with criteria, and create them on approval.
inputs:
  issue:
steps:
  - id: parent
    tracker: read
    issue: "{{ issue }}"
  - id: proposal
    agent: refiner
    access: read
    expects: [tasks]
    prompt: |
      Propose the sub-issues that this issue still needs, as tasks. Give each the role of one of the tags below, and
      criteria. The first line of a brief is the sub-issue's title.

      {{ parent }}
    gates:
      - ask: Create these sub-issues?
  - id: create
    tracker: create
    tasks: proposal.tasks
    save: sub-issues
