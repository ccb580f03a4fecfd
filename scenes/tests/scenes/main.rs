//! The crate as its users see it.

mod animation;
mod builtin;
mod calibrated;
mod camera;
mod exporters;
mod finishes;
mod fixtures;
mod gltf;
mod mutation;
mod obj;
mod output;
mod ply;
mod scene;
mod stl;
mod tables_device;
mod tables_lights;
mod tables_surfaces;
mod twins;
