description: One role, or several with reactive links. `gatecrew agent` fills in the parts.
inputs:
  # Those who work, in this order. `developers`, `later` and the reviewers may be several, between commas.
  specifier: ""
  designer: ""
  developers: ""
  test_writer: ""
  reviewers: ""
  qa: ""
  last_reviewers: ""
  later: ""
  # Those who are on call. Where nobody is, the person is asked.
  product_owner: ""
  architect: ""
  fixers: ""
  # Without links, a red check ends the run.
  linked: ""
  stack: "{{ project.stack }}"
files:
  notes: .clean-claude/context.json
choices:
  side:
    stack == *back* or stack == *full*: backend
    stack == *front* or stack == *react* or stack == *vue* or stack == *svelte* or stack == *angular*: frontend
    else: backend
  # For a file that nobody owns.
  first_fixer:
    side == frontend and fixers == *frontend-engineer*: frontend-engineer
    side == backend and fixers == *backend-engineer*: backend-engineer
context: |
  The stack: {{ stack }}

  {{ notes }}
escalate:
  blocked: "{{ architect }}"
  design_flaw: "{{ architect }}"
  spec_gap: "{{ product_owner }}"
  unclear: "{{ product_owner }}"
  contradiction: "{{ product_owner }}"
steps:
  - id: spec
    when: specifier
    agent: "{{ specifier }}"
    changes: optional
  - id: design
    when: designer
    agent: "{{ designer }}"
    changes: optional
    prompt: |
      {{ task }}

      {{ spec }}
  - id: build
    when: developers or test_writer
    steps:
      - id: develop
        when: developers
        agent: "{{ developers }}"
        prompt: &brief |
          {{ task }}

          {{ spec }}

          {{ design }}
      - id: tests
        when: test_writer
        agent: "{{ test_writer }}"
        prompt: *brief
        paths: "@tests"
        changes: optional
    fixes: 3
    fixer: &fixers ["{{ first_fixer }}", "{{ fixers }}"]
    gates:
      - when: linked
        check: all
      - &reviewers
        when: reviewers
        review: "{{ reviewers }}"
        prompt: &agreed |
          {{ spec }}

          {{ design }}
      - &qa
        when: qa
        agent: "{{ qa }}"
        paths: "@tests"
        prompt: *agreed
        route: { design_flaw: "{{ architect }}", unclear: "{{ product_owner }}" }
      - &last_reviewers
        when: last_reviewers
        review: "{{ last_reviewers }}"
        prompt: *agreed
  # A judge leads, so developers work only on what it finds.
  - id: judge
    when: not developers and not test_writer and reviewers or not developers and not test_writer and qa
    fixes: 3
    fixer: *fixers
    gates:
      - *reviewers
      - *qa
      - *last_reviewers
      - when: qa
        check: all
        was_red: fix
  - id: finish
    when: later
    agent: "{{ later }}"
    prompt: *brief
    gates:
      - check: all
