description: Product owner, architect, developers and QA. Each failure goes back to the role that can mend it.
use: _stack
choices:
  developers:
    side == both: backend-engineer, frontend-engineer
    else: "{{ developer }}"
escalate:
  blocked: architect
  design_flaw: architect
  spec_gap: product-owner
  unclear: product-owner
  contradiction: product-owner
steps:
  - id: spec
    agent: product-owner
    changes: optional
    prompt: "Write the spec for this: {{ task }}"
  - id: design
    agent: architect
    changes: optional
    prompt: |
      Design this, for {{ developers }} to build in that order: {{ task }}

      {{ spec }}
  - id: build
    steps:
      - id: develop
        agent: "{{ developers }}"
        prompt: |
          {{ task }}

          ## The spec

          {{ spec }}

          ## The design

          {{ design }}
    fixes: 3
    fixer: "{{ developers }}"
    gates:
      - check: all
      - agent: qa-engineer
        paths: ["@tests", "@owns"]
        prompt: |
          Test the work against its spec:

          {{ spec }}
        route: { design_flaw: architect, unclear: product-owner }
  - id: drift
    review: architect
    advisory: true
    optional: true
    prompt: |
      List the drift between the code and this spec, as the answers so far amend it. Give one finding for each
      thing that is promised and missing, built and not promised, or built differently. Judge nothing else.

      {{ spec }}
