//! What gatecrew knows about build tools, test runners and test files.
