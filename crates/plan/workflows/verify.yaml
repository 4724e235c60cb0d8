description: The closing gates, on a whole change. `gatecrew verify` runs them alone, and `assured` ends with them.
task: Verify the project
inputs:
  intent: "" # a list of statements
  has_intent: "{{ intent }}"
  hide: .claude/output/, docs/specs/, docs/plans/, SPEC.md, PLAN.md, spec.md, plan.md
steps:
  - id: closing
    fail_fast: false
    gates:
      - check: all
      - review: "*review-lite"
        logs: ["*lint*", "*clippy*", "*ruff*", "*vet*"]
        ask_at: S4
        rounds: 3
      - review: "*design-reviewer"
      - review: intent-reviewer
        when: has_intent
        otherwise: No intent was given, so nothing says that the change does what was wanted.
        claims: "{{ intent }}"
        hides: "{{ hide }}"
      - mutate: changed
        judge: mutation-tester
