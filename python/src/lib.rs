//! `lanepipe._native`. The package checks and flattens arrays, and this fills them. It holds no algorithm.

#![cfg(feature = "python")]

mod camera;
mod card;
mod dlpack;
mod error;
mod gradients;
mod pictures;
mod queries;
mod scene;
mod workers;

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    lanepipe::device::cpu::check_lanes().map_err(error::Error::from)?;
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<scene::Scene>()?;
    module.add_class::<dlpack::Loan>()?;
    module.add_class::<dlpack::Memory>()?;
    module.add_class::<gradients::Gradients>()?;

    module.add_function(wrap_pyfunction!(dlpack::download, module)?)?;
    module.add_function(wrap_pyfunction!(camera::load_cameras, module)?)?;
    module.add_function(wrap_pyfunction!(camera::save_cameras, module)?)?;
    module.add_function(wrap_pyfunction!(camera::calibration, module)?)?;
    module.add_function(wrap_pyfunction!(camera::posed_camera, module)?)?;

    module.add_function(wrap_pyfunction!(pictures::png, module)?)
}
