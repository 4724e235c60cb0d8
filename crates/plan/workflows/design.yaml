description: A plan that a critic, an API reviewer and you have judged. No code is written.
steps:
  - id: design
    agent: design
    access: read
    prompt: |
      {{ task }}

      If the plan calls no remote API and no database, it needs no review of how it uses them. Say so by adding
      `"dismissed": [{"id": "api-perf", "reason": "<why>"}]` to your report.
    gates:
      - review: critic
        rounds: 7
        minor: pass
        exhausted: continue
      - review: api-perf
        rounds: 3
        minor: pass
        exhausted: continue
        optional: true
      - ask: Approve this plan?
handoff:
  workflow: feature
  with:
    plan: "{{ design }}"
    disagreements: "{{ design.findings }}"
