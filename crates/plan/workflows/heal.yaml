description: Runs the checks, and sends each failure to the developer that fits. Calls nobody if they are green.
task: Make the red checks pass by fixing their causes
inputs:
  checks: all
  stack: "{{ project.stack }}"
files:
  notes: .clean-claude/context.json
choices:
  developer:
    stack == *back* or stack == *full*: backend-engineer
    stack == *front* or stack == *react* or stack == *vue* or stack == *svelte* or stack == *angular*: frontend-engineer
    else: backend-engineer
context: |
  The stack: {{ stack }}

  {{ notes }}
steps:
  - id: heal
    check: "{{ checks }}"
    was_red: fix
    fixer: ["{{ developer }}", backend-engineer, frontend-engineer, devops-engineer]
