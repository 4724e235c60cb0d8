description: Build a tracker's issue, one task for each sub-issue, and report back on each.
inputs:
  issue:
  all: "false"
escalate:
  question: coordinator
  blocked: coordinator
  unclear: coordinator
  spec_gap: coordinator
  contradiction: coordinator
  design_flaw: coordinator
steps:
  - id: parent
    tracker: read
    issue: "{{ issue }}"
    untagged: all
  - id: begin
    tracker: move
    to: in_progress
  - id: tasks
    each: parent.tasks
    steps:
      - id: person
        when: item.manual
        tracker: wait
      - id: build
        when: not item.manual
        steps:
          - id: file
            when: not item.issue
            tracker: create
          - id: start
            tracker: move
            to: in_progress
          - id: derive
            when: not item.criteria
            agent: refiner
            access: read
            expects: [criteria]
            prompt: |
              This issue has no acceptance criteria. Write them, for what it asks and nothing more.

              {{ item.brief }}
          - id: work
            agent: "{{ item.agent }}"
            prompt: |
              {{ item.brief }}

              {{ derive.criteria }}
            gates:
              - check: all
              - review: reviewer
                claims: ["{{ item.criteria }}", "{{ derive.criteria }}"]
                rewind:
                  - id: improve
                    agent: refiner
                    access: read
                    prompt: |
                      The attempt in this folder missed the criteria named in the findings, and will be thrown away.
                      Write what the issue should also have said, for a fresh start. Every criterion stays.

                      {{ item.brief }}

                      {{ derive.criteria }}
                  - id: note
                    tracker: append
                    text: |
                      ## Refined after an attempt fell short

                      {{ improve }}
    merged:
      - id: report
        tracker: comment
        text: |
          **Agent:** {{ item.agent }}

          **Status:** passed its gates, and merged into {{ branch }}

          **Summary:** {{ work.summary }}

          **Files changed**

          {{ item.files }}

          **Criteria**

          {{ item.checklist }}
      # Agents hold no credentials, so they only prepare a release. A person ships it, and closes its issue.
      - id: ship
        when: item.type == deploy
        tracker: wait
      - id: finish
        when: item.type != deploy
        tracker: move
        to: done
    gates:
      - check: all
      - review: reviewer
        only_unseen: true
  - id: end
    tracker: move
    to: in_review
