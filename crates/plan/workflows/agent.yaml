description: One role, or several with reactive links. `gatecrew agent` fills in the parts.
use: _stack

# `gatecrew agent` sets these from the roles that you name. `gatecrew workflows _parts` shows which role plays what.
inputs:
  # Those who work, in this order. A step is skipped if it has nobody.
  specifier: "" # a product owner that leads
  designer: "" # an architect or a reader that leads, or follows the specifier
  developers: "" # one or more, between commas
  test_writer: ""
  reviewers: "" # those named before QA
  qa: ""
  last_reviewers: "" # those named after QA
  later: "" # developers named after all who judge
  # Those who are on call. Where nobody is, you are asked.
  product_owner: ""
  architect: ""
  fixers: "" # the linked developers
  # Without links, a red check ends the run.
  linked: ""
choices:
  # The stack's developer gets the files that nobody owns, if it is linked.
  first_fixer:
    developer in fixers: "{{ developer }}"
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
    prompt: "{{ task }}\n\n{{ spec }}"

  # Developers build, and then fix what the checks, the reviewers and QA find.
  - id: build
    when: developers or test_writer
    steps:
      - id: develop
        when: developers
        agent: "{{ developers }}"
        prompt: "{{ task }}\n\n{{ spec }}\n\n{{ design }}"
      - id: tests
        when: test_writer
        agent: "{{ test_writer }}"
        prompt: "{{ task }}\n\n{{ spec }}\n\n{{ design }}"
        paths: "@tests"
        changes: optional
    fixer: ["{{ first_fixer }}", "{{ fixers }}"]
    fixes: 3
    gates:
      - when: linked
        check: all
      - &reviewers
        when: reviewers
        review: "{{ reviewers }}"
        prompt: "{{ spec }}\n\n{{ design }}"
      - &qa
        when: qa
        agent: "{{ qa }}"
        prompt: "{{ spec }}\n\n{{ design }}"
        paths: ["@tests", "@owns"]
        route: { design_flaw: "{{ architect }}", unclear: "{{ product_owner }}" }
      - &last_reviewers
        when: last_reviewers
        review: "{{ last_reviewers }}"
        prompt: "{{ spec }}\n\n{{ design }}"

  # With nobody to build, the gates marked & above judge what is there. Developers work only on what they find.
  - id: judge
    when: (reviewers or qa) and not (developers or test_writer)
    fixer: ["{{ first_fixer }}", "{{ fixers }}"]
    fixes: 3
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
    prompt: "{{ task }}\n\n{{ spec }}\n\n{{ design }}"
    gates:
      - check: all
