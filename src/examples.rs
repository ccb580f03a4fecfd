//! The examples at the end of each `--help`.

use clap::Command;

/// What follows `lanepipe`. Each stands under the command that it begins with.
const EXAMPLES: &[&str] = &[
    "demo -o pictures",
    "raster model.glb --msaa 8 -o picture.png",
    "raster model.glb --camera view.json --ids ids.npy --depth depth.npy",
    "raster model.glb --animation Walk --frames 48 -o walk.png",
    "raster model.glb --views 100 --size 800x800 --background none -o r.png --poses transforms.json",
    "trace model.glb --mode path --spp 256 -o picture.png",
    "trace model.glb --mode path --spp 256 --ground --background white -o figure.png",
    "trace model.glb --camera sparse/0 --depth depth.npy --normals normals.npy",
    "trace model.glb --mode path --device cuda:all --time 1.5",
    "trace model.glb --rays rays.npy --ids ids.npy --depth t.npy",
    "voxelize model.obj --grid 256 --mode solid -o solid.npy",
    "voxelize model.obj --grid 128 --target distance -o sdf.npy",
    "view model.glb --mode path",
    "info model.glb",
    "scenes",
    "devices",
    "verify --device cuda",
    "verify model.glb --device emu --checks",
    "bench raster model.glb --size 1280x720 --timeline timeline.json",
    "bench raster builtin:slivers --size 320x180 --device emu",
    "bench trace model.glb --set diffuse --bvh sbvh --json",
    "bench voxelize model.glb --grid 1024 --mode solid",
    "bench points model.glb --query distance",
    "bench gradients model.glb --size 512x512",
    "bench suite --device emu -o run.json",
    "bench suite --manifest cases.toml --no-builtin --list",
    "bench compare before.json after.json --require counters --html report.html",
    "bench compare before.json after.json --only voxels --junit results.xml",
    "bench history runs/*.json --html history.html",
    "bench intrinsics model.glb",
    "bench sweep model.glb",
    "bench card -o report.json",
    "bench interop --size 1920x1080",
    "explain builtin:cornell --pixel 1000,700",
    "ptx path/to/crate",
    "completions bash > ~/.local/share/bash-completion/completions/lanepipe",
    "completions fish > ~/.config/fish/completions/lanepipe.fish",
];

pub fn add_to(program: Command) -> Command {
    add_under(program, "")
}

/// `path` is the names that lead to `command`, each followed by a space.
fn add_under(command: Command, path: &str) -> Command {
    if command.has_subcommands() {
        return command.mut_subcommands(|it| {
            let path = format!("{path}{} ", it.get_name());
            add_under(it, &path)
        });
    }
    let own = EXAMPLES.iter().filter(|example| format!("{example} ").starts_with(path));
    command
        .after_help(own.fold("Examples:".to_owned(), |text, it| format!("{text}\n  lanepipe {it}")))
}

#[test]
#[cfg(feature = "viewer")]
fn every_example_parses_and_every_command_has_one() {
    for example in EXAMPLES {
        let words =
            ["lanepipe"].into_iter().chain(example.split(' ').take_while(|&word| word != ">"));
        crate::command_line().try_get_matches_from(words).unwrap_or_else(|error| panic!("{error}"));
    }
    let mut commands = vec![crate::command_line()];
    while let Some(command) = commands.pop() {
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        assert!(command.has_subcommands() || help.contains("lanepipe"), "{}", command.get_name());
        commands.extend(command.get_subcommands().cloned());
    }
}
