description: Four analyzers read the code together. Their findings are merged, and block nothing.
task: Review the whole project
steps:
  - id: analyze
    review: [duplicates-analyzer, dead-code-analyzer, error-handling-analyzer, security-analyzer]
    prompt: Keep to the files or the subject that the task names.
    optional: true
    advisory: true
    save: code-review
