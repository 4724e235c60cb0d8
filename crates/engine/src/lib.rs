//! The gatecrew engine: gates, rounds and limits, with no I/O.
