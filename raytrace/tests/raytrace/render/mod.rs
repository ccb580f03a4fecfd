//! Pictures. The conformance cases tie the kernels to the cpu, which these tests tie to the truth.

mod alpha;
mod figures;
mod light;
mod losses;
mod renderer;
mod studio;
