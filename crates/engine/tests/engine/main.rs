//! The engine against a world in memory: examples for each rule, and a seeded simulation.

mod checks;
mod limits;
mod redirects;
mod reviews;
mod rig;
mod scene;
mod simulation;
mod turn;
mod world;
