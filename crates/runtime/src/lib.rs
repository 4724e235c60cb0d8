//! Performs the gatecrew engine's effects and keeps the journal.
