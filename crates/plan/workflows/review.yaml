description: Four analyzers read the code together. Their findings are merged, and block nothing.
task: Review the whole project
inputs:
  # `gatecrew review` puts the project's own code_review_* roles here, if it has any.
  analyzers: duplicates-analyzer, dead-code-analyzer, error-handling-analyzer, security-analyzer
steps:
  - id: analyze
    review: "{{ analyzers }}"
    prompt: Keep to the files or the subject that the task names.
    optional: true
    advisory: true
    save: code-review
