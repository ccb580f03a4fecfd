//! Decides the most lanes that this build has code for.

fn main() {
    let is_set = |name, value| std::env::var(name).is_ok_and(|it| it == value);
    let most = if !is_set("OPT_LEVEL", "2") && !is_set("OPT_LEVEL", "3") {
        // Wide code needs inlining. Without, it is slower than scalar code and takes many minutes to compile.
        1
    } else if is_set("PROFILE", "debug") {
        // A second width would double the time to compile the pipelines' cpu paths.
        8
    } else {
        16
    };
    println!("cargo::rustc-env=MOST_LANES={most}");
    println!("cargo::rerun-if-changed=build.rs");
}
