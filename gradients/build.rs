//! Widens the passes that compute most for each pixel, for the cpu's SIMD lanes.

fn main() {
    let plan = lanepipe_widen::Plan {
        only: &["Images::step", "Images::centre", "Mixing::IS_CROSSED", "Mixing::SECOND_GAINS"],
        left_out: &[
            "Gather",
            "PerPixel",
            "Scatter",
            "Sink",
            "Mix",
            "MAX_TRIANGLES",
            "MoveEdges",
            "Frame::add_gradient",
            "gather",
            "get",
            "own_pixel",
            "put",
            "put4",
            "scatter_kernels",
        ],

        shared: &["Images", "Indexer", "Scene", "Analyse", "Forward", "Backward"],
        gathered: &["Pixel"],
        ..Default::default()
    };
    plan.write_modules(&[
        "kernels/src/antialias.rs",
        "kernels/src/mesh.rs",
        "kernels/src/pixels.rs",
        "kernels/src/rasterize.rs",
    ]);
}
