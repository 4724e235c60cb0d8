//! Git workspaces for gatecrew.
