description: A plan that a critic, an API reviewer and you have judged. No code is written.
steps:
  - id: design
    agent: design
    access: read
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
