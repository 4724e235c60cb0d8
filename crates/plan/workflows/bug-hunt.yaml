description: One hunter for each subsystem. A bug is reported only with a test that fails, and the branch holds those tests.
task: Hunt for bugs
advisory: true
steps:
  - id: hunt
    each: project.subsystems
    steps:
      - agent: bug-hunter
        prompt: "{{ task }}\n\n{{ item.brief }}"
        paths: "@tests"
        changes: optional
        optional: true
        proves: true
