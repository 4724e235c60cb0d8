description: Agreed intent, a spec, tasks with specialist reviews, and closing gates with a blind review of the intent.
inputs:
  # Files that the review of the intent can't see, besides this run's spec and plan.
  hide: .claude/output/, docs/specs/, docs/plans/, SPEC.md, PLAN.md, spec.md, plan.md
steps:
  - id: ledger
    agent: product-owner
    access: read
    expects: [criteria]
    max_criteria: 7
    prompt: |
      Write the intent ledger for the request below, as criteria: what must be true when the work is done.
      Each statement is one behaviour that someone can observe by running the system, in the user's terms.
      Say nothing of how it is built, and promise no feature that the user didn't ask for. Where you have to assume
      something, such as what bad input does, say so in your message: the user approves that too.

      {{ task }}
    gates:
      - ask: Is this what you intend? Once you approve, it is frozen.
  - id: spec
    agent: architect
    access: read
    prompt: |
      Write the spec for the request below, as your message: behaviour, interfaces, errors, and what is left out.
      It must fulfil every statement of the intent.

      {{ task }}

      ## The intent

      {{ ledger.criteria }}

      ## What the user approved with it

      {{ ledger }}
  - id: plan
    agent: architect
    access: read
    expects: [tasks]
    prompt: |
      Split this spec into as few tasks as can be built and tested apart. Each has its why, and `paths` that take in
      its tests. Give "*coder" as every task's agent: its paths pick the specialist.

      {{ spec }}
  - id: build
    fixer: "*coder"
    steps:
      - id: tasks
        each: plan.tasks
        steps:
          - agent: "*coder"
            prompt: |
              {{ item.brief }}

              Hoist code that you would otherwise copy. If the file that should hold it is outside your paths, copy
              it and say so on a line before your report, which becomes a follow-up task:
              `DUPLICATION-PENDING: what is copied, and where it belongs`

              ## The user's request

              {{ task }}

              ## The intent, which the user approved

              {{ ledger.criteria }}

              {{ ledger }}

              ## The spec, of which this task is one part

              {{ spec }}
            gates: &gates
              - check: all
              - review: spec-reviewer
                prompt: "The spec of the whole work:\n\n{{ spec }}"
              - review: "*quality-reviewer"
              - review: "*review-lite"
                logs: ["*lint*", "*clippy*", "*ruff*", "*vet*"]
                ask_at: S4
                rounds: 3
      - id: whole
        when: not plan.tasks
        agent: "*coder"
        prompt: "{{ task }}\n\n## The intent\n\n{{ ledger.criteria }}\n\n{{ ledger }}\n\n## The spec\n\n{{ spec }}"
        gates: *gates
    gates:
      - use: verify
        with:
          intent: "{{ ledger.criteria }}"
          has_intent: "yes"
          hide: "spec, plan, {{ hide }}"
