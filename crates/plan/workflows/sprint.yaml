description: An architect plans a sprint from its spec. Developers and testers work in parallel, for up to 5 iterations.

# `gatecrew sprint` sets these from the latest sprint's folder and the Testing section of its spec.
inputs:
  number: # of the folder in .claude/sprint
  qa: optional # required, optional or skip
  ui: optional # the same
  ui_mode: automated # or manual
  folder: .claude/sprint/{{ number }} # only a shorthand for the rest of this file
files:
  spec: "{{ folder }}/specs.md"
  goals: .claude/project-goals.md
choices:
  # Who tests the user interface.
  ui_by:
    ui == skip: nobody
    ui_mode == manual: person
    else: agent
include: ["{{ folder }}", .claude/project-map.md]
escalate:
  blocked: project-architect
  design_flaw: project-architect
  spec_gap: project-architect
  unclear: project-architect

steps:
  - when: not spec
    ask: There is no spec in {{ folder }}/specs.md. Run the sprint without one?

  - id: sprint
    repeat: 5
    # It ends when the architect plans nothing more and has read every test report, and the last required one is good.
    until: >-
      not (plan.tasks or final-qa.ran or final-ui.ran or final-ui-by-hand.ran or test.failed or ui-test.failed
      or (final-qa.failed and not test.fresh) or (final-ui.failed and not ui-test.fresh))
    steps:
      # 1. The architect plans.
      - id: plan
        agent: project-architect
        expects: [tasks]
        paths: ["{{ folder }}/**", .claude/project-map.md]
        changes: optional
        prompt: |
          Plan iteration {{ iteration }} of sprint {{ number }}.

          Its folder is {{ folder }}/.
          The sprint pauses unless you end it by iteration 5. Building and testing can share an iteration, unless your
          instructions keep them apart.
          Write the contract and the specs there, and return tasks for what remains, or none to end the sprint.
          Test agents start when the tasks that they name have merged, or after all if they name none.
          No task can merge with a failing check. The marked part of status.md is rewritten for you; keep your own
          notes outside it. Read .claude/project-map.md if it exists, and keep it true: it is your map of the project
          for later sprints.

          Testing: QA is {{ qa }}; UI testing is {{ ui }} and {{ ui_mode }}.

          ## The spec

          {{ spec }}

          {{ goals }}

          ## Tasks so far

          {{ work.summary }}

          ## The last reports

          {{ work }}
          {{ final-qa }}
          {{ final-ui }}
          {{ final-ui-by-hand }}
      - write: "{{ folder }}/status.md"
        text: |
          <!-- gatecrew: rewritten from here -->
          # Sprint {{ number }} status

          Iteration {{ iteration }}. The architect says: {{ plan.summary }}

          ## Done

          {{ work.summary }}
          {{ final-qa.summary }} {{ final-ui.summary }}{{ final-ui-by-hand.summary }}

          ## Remaining

          The sprint ends when required testing and the checks pass, and the architect has no task to list here.
          {{ plan.tasks }}
          <!-- gatecrew: end -->

      # 2. Its tasks run in parallel. Each takes one of these steps, or none if the spec skips its kind of testing.
      - id: work
        each: plan.tasks
        last: [qa-test-agent, ui-test-agent, "*-diagnostics-agent"]
        steps:
          - id: build
            when: not item.manual and item.agent not in [qa-test-agent, ui-test-agent, *-diagnostics-agent]
            agent: "{{ item.agent }}"
            changes: optional
            prompt: |
              {{ item.brief }}

              This is a task of the sprint in {{ folder }}/. Work from the files that the task names.
              If it names none, work from api-contract.md in that folder and the spec there that is
              named for your own domain. The other specs are for other agents. Change nothing in that folder.
            gates:
              - check: all
          - id: test
            when: not item.manual and item.agent == qa-test-agent and qa == required
            agent: "{{ item.agent }}"
            expects: [tests]
            # Some testers leave a report there, or a file that says that they have finished.
            paths: &tests ["@tests", "{{ folder }}/*report*", "{{ folder }}/.*-done"]
            changes: optional
            prompt: &test-it |
              Test the work of the sprint in {{ folder }}/. Work from the files that the task names.
              If it names none, work from api-contract.md in that folder and your own test spec there.
              Don't fix the product. Only passing tests can merge, so when a test shows a fault, count it as failed,
              put the case in your report and take the test out: the architect will have the fault fixed.
              No other agent works in this folder while you do, so don't wait for one.

              {{ item.brief }}
            gates:
              - check: all
          - id: ui-test
            when: not item.manual and item.agent == ui-test-agent and ui_by == agent and ui == required
            agent: "{{ item.agent }}"
            expects: [tests]
            paths: *tests
            changes: optional
            prompt: *test-it
            gates:
              - check: all
          # The architect alone judges these reports, so they may have any form.
          - id: optional-test
            when: >-
              not item.manual and (item.agent == *-diagnostics-agent or (item.agent == qa-test-agent and qa != required and qa != skip)
              or (item.agent == ui-test-agent and ui_by == agent and ui != required))
            agent: "{{ item.agent }}"
            paths: *tests
            changes: optional
            prompt: *test-it
            gates:
              - check: all
          - id: ui-by-hand
            when: item.agent == ui-test-agent and ui != skip and (item.manual or ui_by == person)
            manual: true
            ask: &try-it |
              Manual testing: {{ item.brief }}
              Try the work on the branch {{ branch }}, and answer with what you found. The architect gets it as the report.
              {{ item.reads }}
          - id: by-hand
            when: item.agent != ui-test-agent and item.manual
            manual: true
            ask: *try-it
      - when: plan.tasks
        write: "{{ folder }}/status.md"
        text: |
          <!-- gatecrew: rewritten from here -->
          # Sprint {{ number }} status

          Iteration {{ iteration }} has run.

          ## Done

          {{ work.summary }}

          ## Remaining

          Whatever the reports above leave open. The architect has yet to accept these tasks:
          {{ plan.tasks }}
          <!-- gatecrew: end -->

      # 3. When the architect plans nothing more, required testing is done here, unless a task has done it on the
      # work as it is now. The architect reads the report in one more iteration, in which the step, having just run,
      # is skipped.
      - id: final-qa
        when: qa == required and not (plan.tasks or final-qa.ran or test.fresh or test.failed)
        agent: qa-test-agent
        expects: [tests]
        paths: *tests
        changes: optional
        prompt: &test-it-all |
          Test the work of the sprint in {{ folder }}/ against specs.md and api-contract.md there.
          Don't fix the product. When a test shows a fault, count it as failed, put the case in your report and take the
          test out.
      - id: final-ui
        when: ui == required and ui_by == agent and not (plan.tasks or final-ui.ran or ui-test.fresh or ui-test.failed)
        agent: ui-test-agent
        expects: [tests]
        paths: *tests
        changes: optional
        prompt: *test-it-all
      - id: final-ui-by-hand
        when: ui == required and ui_by == person and not (plan.tasks or final-ui-by-hand.ran or ui-by-hand.fresh)
        manual: true
        ask: |
          Manual testing: try the work on the branch {{ branch }}, then approve, with what you found as the text.
    gates:
      - check: all
        rounds: 5
