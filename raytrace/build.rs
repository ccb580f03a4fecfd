//! Widens the triangle test, the integrators and the film, for the cpu's SIMD lanes.

fn main() {
    let plan = lanepipe_widen::Plan {
        left_out: &[
            "ground",
            "Ground",
            "Answer",
            "HitFilter",
            "Opaque",
            "Aabb",
            "Search::offer",
            "Search::consider",
            "Search::answer",
            "ShearedRay::intersect",
            "is_usable",
            "NO_TRIANGLE",
            "select",
            "Wave",
            "Lens",
            "Path::arriving",
            "Job::last_bounce",
            "heat",
            "heat_of",
            "rows",
            "unblocked",
        ],
        by_hand: &["just_past", "min", "max", "swap_if"],
        shared: &["Job", "Mode", "Developer"],
        gathered: &["Ray", "Hit", "Path"],
        ..Default::default()
    };
    plan.write_modules(&[
        "kernels/src/bounds.rs",
        "kernels/src/ray.rs",
        "kernels/src/triangle.rs",
        "kernels/src/render/job.rs",
        "kernels/src/render/film.rs",
        "kernels/src/render/integrator/mod.rs",
    ]);
}
