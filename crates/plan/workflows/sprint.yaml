description: An architect plans a sprint from its spec. Developers and testers work in parallel, for up to 5 iterations.
inputs:
  number: # of the folder in .claude/sprint
  qa: optional # required, optional or skip
  ui: optional
  ui_mode: automated # or manual
files:
  spec: .claude/sprint/{{ number }}/specs.md
  goals: .claude/project-goals.md
include: [".claude/sprint/{{ number }}"]
escalate:
  blocked: project-architect
  design_flaw: project-architect
  spec_gap: project-architect
  unclear: project-architect
steps:
  - when: not spec
    ask: There is no spec in .claude/sprint/{{ number }}/specs.md. Run the sprint without one?
  - id: sprint
    repeat: 5
    until: not plan.tasks and not qa-run and not ui-run and not ui-session
    steps:
      - id: plan
        agent: project-architect
        expects: [tasks]
        paths: [".claude/sprint/{{ number }}/**", .claude/project-map.md]
        changes: optional
        prompt: |
          Plan iteration {{ iteration }} of sprint {{ number }}.

          Its folder is .claude/sprint/{{ number }}/.
          The sprint pauses unless you end it by iteration 5, so ask for building and testing together.
          Write the contract and the specs there, and return tasks for what remains, or none to end the sprint.
          Test agents start when the tasks that they name have merged, or after all if they name none.
          No task can merge with a failing check. status.md is rewritten for you.

          Testing: QA is {{ qa }}; UI testing is {{ ui }} and {{ ui_mode }}.

          ## The spec

          {{ spec }}

          {{ goals }}

          ## Tasks so far

          {{ work.summary }}

          ## The last reports

          {{ work }}
          {{ qa-run }}
          {{ ui-run }}
          {{ ui-session }}
      - write: .claude/sprint/{{ number }}/status.md
        text: |
          # Sprint {{ number }} status

          Iteration {{ iteration }}. The architect says: {{ plan.summary }}

          ## Done

          {{ work.summary }}
          {{ qa-run.summary }} {{ ui-run.summary }}{{ ui-session.summary }}

          ## Remaining

          {{ plan.tasks }}

          The sprint ends when no task is listed here and the checks pass.
      - id: work
        each: plan.tasks
        last: [qa-test-agent, ui-test-agent]
        steps:
          - id: build
            when: not item.manual and item.agent != qa-test-agent and item.agent != ui-test-agent
            agent: "{{ item.agent }}"
            changes: optional
            prompt: |
              {{ item.brief }}

              This is a task of the sprint in .claude/sprint/{{ number }}/. Work from the files listed under
              "Read first". If none is, work from api-contract.md in that folder and the spec there that is
              named for your own domain. The other specs are for other agents. Change nothing in that folder.
            gates:
              - check: all
          - id: test
            when: >-
              not item.manual and item.agent == qa-test-agent and qa != skip
              or not item.manual and item.agent == ui-test-agent and ui != skip and ui_mode != manual
            agent: "{{ item.agent }}"
            changes: optional
            prompt: |
              Test the work of the sprint in .claude/sprint/{{ number }}/. Work from the files listed under
              "Read first". If none is, work from api-contract.md in that folder and your own test spec there.
              Don't fix the product. Only passing tests can merge, so when a test shows a fault, put the case in
              your report and leave the test out: the architect will have the fault fixed.

              {{ item.brief }}
            gates:
              - check: all
          - id: by-hand
            when: >-
              item.manual and item.agent != ui-test-agent
              or item.agent == ui-test-agent and ui != skip and item.manual
              or item.agent == ui-test-agent and ui != skip and ui_mode == manual
            ask: |
              Manual testing: {{ item.brief }}
              Try the work on the branch {{ branch }}, and answer with what you found. The architect gets it as the report.
              {{ item.reads }}
            manual: true
      - when: plan.tasks
        write: .claude/sprint/{{ number }}/status.md
        text: |
          # Sprint {{ number }} status

          Iteration {{ iteration }} has run.

          ## Done

          {{ work.summary }}

          ## Remaining

          Whatever the reports above leave open. The architect has yet to accept these tasks:

          {{ plan.tasks }}

      # Required testing that the architect never asked for is done all the same, and earns another iteration.
      - id: qa-run
        when: qa == required and not plan.tasks and not qa-run and work.summary != *(qa-test-agent)*
        agent: qa-test-agent
        changes: optional
        prompt: &required |
          Test the work of the sprint in .claude/sprint/{{ number }}/ against specs.md and api-contract.md there.
          Don't fix the product. When a test shows a fault, put the case in your report and leave the test out.
      - id: ui-run
        when: >-
          ui == required and ui_mode != manual and not plan.tasks and not ui-run
          and work.summary != *(ui-test-agent)*
        agent: ui-test-agent
        changes: optional
        prompt: *required
      - id: ui-session
        when: >-
          ui == required and ui_mode == manual and not plan.tasks and not ui-session
          and work.summary != *(ui-test-agent)*
        ask: |
          Manual testing: try the work on the branch {{ branch }}, then approve, with what you found as the text.
        manual: true
    gates:
      - check: all
        rounds: 5
