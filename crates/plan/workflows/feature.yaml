description: A plan that you approve, then code, tests, checks and a review.
inputs:
  # A plan that is approved already, as `handoff` gives it.
  plan: ""
  disagreements: ""
# A tester that finds a bug reports `blocked`.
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
      - agent: test
        paths: "@tests"
        optional: true
        changes: optional
        prompt: |
          Fill the gaps in the tests of this change: {{ task }}

          ## Its plan

          {{ plan }}{{ planning }}
    gates:
      - check: all
      - review: review
        rounds: 3
        prompt: |
          The plan that was approved for it:

          {{ plan }}{{ planning }}
