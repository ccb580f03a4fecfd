//! `lanepipe._native`. The package checks and flattens arrays, and this fills them. It holds no algorithm.

#![cfg(feature = "python")]

mod camera;
mod error;
mod pictures;
mod queries;
mod scene;
mod workers;

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<scene::Scene>()?;
    module.add_function(wrap_pyfunction!(camera::load_camera, module)?)?;
    module.add_function(wrap_pyfunction!(pictures::png, module)?)
}
