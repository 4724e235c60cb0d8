//! The agent programs that gatecrew drives.
