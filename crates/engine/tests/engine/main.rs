//! The engine against a world in memory: examples for each rule, and a seeded simulation.

mod checks;
mod clean_passes;
mod detection;
mod escalations;
mod imports;
mod issues;
mod limits;
mod merges;
mod mutations;
mod panels;
mod proofs;
mod redirects;
mod restarts;
mod reviews;
mod rig;
mod scale;
mod scene;
mod simulation;
mod steps;
mod tasks;
mod telling;
mod telling_apart;
mod turn;
mod untested;
mod verdicts;
mod world;
