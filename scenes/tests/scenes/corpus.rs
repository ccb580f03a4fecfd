//! A folder of real files, against what other loaders make of them.

use std::path::PathBuf;

use lanepipe_scenes::Scene;

/// `expected.tsv` has a header, then for each file: path, triangles, the six bounds, area.
#[test]
#[ignore = "needs LANEPIPE_FORMATS, a folder of models with an expected.tsv"]
fn every_file_matches_its_row() {
    let folder =
        PathBuf::from(std::env::var_os("LANEPIPE_FORMATS").expect("LANEPIPE_FORMATS is set"));
    let table = std::fs::read_to_string(folder.join("expected.tsv")).unwrap();
    let rows: Vec<&str> = table.lines().skip(1).collect();
    assert!(!rows.is_empty());
    for row in rows {
        let (path, cells) = row.split_once('\t').unwrap();
        let numbers: Vec<f64> =
            cells.split('\t').take(8).map(|cell| cell.parse().unwrap()).collect();
        let scene = Scene::load(folder.join(path)).unwrap();
        println!(
            "{path}: {} materials, {} textures, warnings {:?}",
            scene.materials().len(),
            scene.textures().len(),
            scene.warnings()
        );

        assert_eq!(scene.triangles().len() as f64, numbers[0], "{path}");
        let bounds = scene.bounds();
        for (found, expected) in
            bounds.min.to_array().into_iter().chain(bounds.max.to_array()).zip(&numbers[1..7])
        {
            assert!(
                (f64::from(found) - expected).abs() <= 1e-4 * f64::from(bounds.diagonal()),
                "{path}: {bounds:?}"
            );
        }
        assert!((scene.area() / numbers[7] - 1.0).abs() <= 1e-3, "{path}: area {}", scene.area());
    }
}
