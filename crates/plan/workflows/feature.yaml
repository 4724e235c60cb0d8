description: A plan that you approve, then code, tests, checks and a review.
inputs:
  # A plan that is approved already, as `handoff` gives it.
  plan: ""
  disagreements: ""
# A tester that finds a bug reports `blocked`, or a serious finding.
escalate: { blocked: implement }
steps:
  - id: planning
    when: not plan
    use: design
  - id: build
    steps:
      - agent: implement
        prompt: |
          {{ task }}

          ## The approved plan

          {{ plan }}{{ planning }}

          ## Open disagreements with the plan

          {{ disagreements }}{{ planning.findings }}
      - id: test
        agent: test
        paths: "@tests"
        optional: true
        changes: optional
        prompt: |
          Fill the gaps in the tests of this change: {{ task }}

          If you find a bug in the code, don't mend it. Keep the test that shows it, and report the status `blocked`
          with the case. It then goes to whoever wrote the code.

          ## Its plan

          {{ plan }}{{ planning }}
    gates:
      - check: all
      - review: review
        rounds: 3
        prompt: |
          The plan that was approved for it:

          {{ plan }}{{ planning }}

          ## What the tester said

          {{ test }}

          If a tester has described a bug, see whether it is still there. Its word vouches for nothing.
