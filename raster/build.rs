//! Widens the standard shader and the setup of small triangles, for the cpu's SIMD lanes.

fn main() {
    let plan = lanepipe_widen::Plan {
        only: &["Triangle::unculled", "DepthPlane::", "Edges::of_small", "Edges::with"],
        left_out: &[
            "FragmentShader::is_drawn",
            "Painter::is_drawn",
            "Painter::solid_color",
            "StandardShader::tone_map",
            "Cull",
            "Key",
            "KeyPlane",
            "ToneMap",
            "select",
            "subpixels",
        ],
        by_hand: &["bias", "cross"],
        shared: &["StandardShader"],
        gathered: &["Premultiplied"],
        ..Default::default()
    };
    plan.write_modules(&[
        "kernels/src/rules/edges.rs",
        "kernels/src/rules/paint.rs",
        "kernels/src/rules/triangle.rs",
        "kernels/src/shader.rs",
    ]);
}
