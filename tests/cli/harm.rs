//! A run harms no other file and no terminal, however it ends.

use std::io::Cursor;

use crate::fixtures::{FRONT, WEDGE, with_wedge};
use crate::sandbox::Sandbox;

#[test]
fn no_file_that_a_run_reads_is_replaced() {
    let sandbox = with_wedge();
    let mut png = Cursor::new(Vec::new());
    image::RgbImage::new(1, 1).write_to(&mut png, image::ImageFormat::Png).unwrap();
    for name in ["m.png", "unused.png", "turn-0001.png"] {
        sandbox.write(name, png.get_ref());
    }
    let maps = "map_Kd M.PNG\nmap_Ks unused.png\nmap_Ke turn-0001.png";
    sandbox.write("m.mtl", format!("newmtl m\n{maps}\n"));
    sandbox.write("m.obj", format!("mtllib m.mtl\nusemtl m\n{WEDGE}"));
    let camera = r#"{"eye":[0,0,2],"target":[0,0,0],"up":[0,1,0],"yfov_deg":90,"near":1,"far":9}"#;
    sandbox.write("view.json", camera);
    sandbox.write("suite.toml", "[[case]]\nname = 'a'\nscene = 'm.obj'\ncamera = 'view.json'\n");
    for run in [
        "raster m.obj -o m.png",
        "raster m.obj -o ./unused.png",
        "raster m.obj --frames 3 -o turn.png",
        "trace m.obj -o m.png",
        "voxelize m.obj -o m.png",
        "raster wedge.obj --environment m.png -o m.png",
        "bench raster m.obj --camera view.json --timeline view.json",
        "bench suite --manifest suite.toml --no-builtin -o view.json",
    ] {
        sandbox.refuses(run, 1, &["this is an input"]);
    }
}

#[test]
fn a_name_that_is_too_long_fails_before_any_output_is_replaced() {
    let sandbox = with_wedge();
    sandbox.write("a.png", "old");
    sandbox.refuses(&format!("raster {FRONT} -o a.png --ids {}.npy", "n".repeat(300)), 1, &["nnn"]);
}

#[test]
fn names_reach_the_terminal_and_a_slide_as_text() {
    let sandbox = Sandbox::new();
    let name = if cfg!(windows) { "a\u{202e}\u{9b}" } else { "a\u{202e}\u{9b}\x1b[2J" };
    sandbox.write(&format!("{name}.obj"), format!("mtllib m.mtl\nusemtl {name}\n{WEDGE}"));
    sandbox.write("m.mtl", format!("newmtl {name}\nmap_Kd {name}.png\n"));
    std::fs::create_dir(sandbox.path(name)).unwrap();
    let is_text = |text: &str| !text.contains(['\u{202e}', '\u{9b}', '\x1b']);
    for command in [
        "info @.obj",
        "info @.obj --json",
        "info @.ply",
        "info @.obj @",
        "demo --size 4x4 -o @",
        "bench raster @.obj --size 4x4 --runs 1 --json",
        "explain @.obj --size 4x4 --pixel 1,1 -o slide.svg",
    ] {
        let run = sandbox.run(&command.replace('@', name));
        let said = run.stdout + &run.stderr;
        assert!(is_text(&said) && said.contains("202e"), "{command}: {said:?}");
    }
    assert!(is_text(&String::from_utf8(sandbox.read("slide.svg")).unwrap()));
    let facts = sandbox.succeeds(&format!("info {name}.obj --json")).stdout;
    let facts: serde_json::Value = serde_json::from_str(&facts).unwrap();
    assert_eq!(facts["material_names"][0], name);
}

#[cfg(unix)]
mod unix {
    use std::fs::{self, File};
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn a_dangling_link_is_written_through() {
        let sandbox = with_wedge();
        std::os::unix::fs::symlink("target.png", sandbox.path("link.png")).unwrap();
        sandbox.succeeds(&format!("raster {FRONT} -o link.png"));
        assert!(sandbox.path("link.png").is_symlink());
        assert!(sandbox.read("target.png").starts_with(b"\x89PNG"));
    }

    #[test]
    fn standard_output_is_appended_to() {
        let sandbox = with_wedge();
        sandbox.write("log", "so far");
        let log = File::options().append(true).open(sandbox.path("log")).unwrap();
        let mut command = sandbox.command(&format!("raster {FRONT} -o /dev/stdout"));
        assert!(command.stdout(log).status().unwrap().success());
        assert!(sandbox.read("log").starts_with(b"so far\x89PNG"));
    }

    #[test]
    fn a_signal_leaves_no_partial_file() {
        let sandbox = with_wedge();
        let entries = || fs::read_dir(sandbox.path("")).unwrap().map(Result::unwrap);
        // The picture is staged, and then the run waits for a reader of the pipe.
        assert!(Command::new("mkfifo").arg(sandbox.path("pipe")).status().unwrap().success());
        let mut command = sandbox.command(&format!("raster {FRONT} -o a.png --ids pipe"));
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        let is_staged = |entry: fs::DirEntry| {
            entry.file_name().to_string_lossy().ends_with(".part")
                && entry.metadata().is_ok_and(|it| it.len() > 0)
        };
        while !entries().any(is_staged) {
            assert_eq!(child.try_wait().unwrap(), None);
            std::thread::yield_now();
        }
        assert!(Command::new("kill").arg(child.id().to_string()).status().unwrap().success());
        assert_eq!(child.wait().unwrap().signal(), Some(15));
        assert_eq!(entries().count(), 2);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn short_memory_is_one_line() {
        let sandbox = with_wedge();
        for run in [
            "raster builtin:subpixel:90000000",
            "trace wedge.obj --size 16384x16384",
            "voxelize builtin:huge --grid 4096 --fragments -o a.npy",
        ] {
            let line = format!("ulimit -v 800000; exec \"$0\" {run} --device cpu");
            let mut shell = Command::new("sh");
            shell.args(["-c", &line, env!("CARGO_BIN_EXE_lanepipe")]).env("RAYON_NUM_THREADS", "2");
            let output = shell.current_dir(sandbox.path("")).output().unwrap();
            let said = String::from_utf8_lossy(&output.stderr);
            let is_one_line = said.lines().count() == 1 && said.contains("memory");
            assert!(output.status.code() == Some(1) && is_one_line, "{run}: {output:?}");
            assert_eq!(sandbox.files().len(), 1);
        }
    }
}
