description: Breaks the code one place at a time, and says which breaks the tests miss.
task: Mutate the project
inputs:
  paths: "**" # or `changed`
  judge: ""
steps:
  - mutate: "{{ paths }}"
    judge: "{{ judge }}"
