//! The headless renderer against two references: a software z-buffer that runs the same plan, and
//! rays that know nothing of plans.

#[path = "../support/mod.rs"]
mod support;

mod kit;
mod models;
mod random;
mod rays;
mod zbuffer;

mod agreement;
mod cameras;
mod combinations;
mod damage;
mod data;
mod devices;
mod edges;
mod figures;
mod flawed;
mod inspection;
mod materials;
mod mirrors;
mod outlines;
mod own_passes;
mod plans;
mod points;
mod portals;
mod poses;
mod precision;
mod projected;
mod shadow_maps;
mod shadows;
mod study;
mod surfaces;
mod tuning;
mod vectors;
mod xray;
