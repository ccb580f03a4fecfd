//! Widens `lanepipe-shading`.

fn main() {
    let plan = lanepipe_widen::Plan {
        left_out: &[
            "cull",
            "instances",
            "lens",
            "ToneMap",
            "Twins::flags",
            "Material::is_thin_glass",
            "Rgba::from_srgba8",
            "View::weights_within",
            "SceneView::mesh",
            "SceneView::form",
            "SceneView::suits",
            "SceneView::placed",
            "data_at",
            "heat",
            // These are in `by_hand.rs`.
            "SceneView::indexed_vertices",
            "SceneView::corners",
            "SceneView::material",
            "SceneView::with_material",
            "SceneView::is_twin",
            "Textures::bilinear",
            "Textures::texel",
        ],
        by_hand: &["min", "max", "varying", "polynomial", "first_where", "pack_bytes", "albedo_at"],
        outlined: &["Textures::sample", "SceneView::finished", "reflectance"],
        shared: &["Textures", "Lights", "Emitters", "Environment", "Twins", "ShadeMode", "Film"],
        keeping: &["SceneView", "View"],
        rows: &["Material", "Finish", "Texture", "Punctual"],
        gathered: &["Rgba", "Level"],
        ..Default::default()
    };
    plan.write("../src/lib.rs");
}
