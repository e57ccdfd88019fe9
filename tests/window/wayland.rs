//! Wayland at scales 1 and 2. libwayland logs each request of the program, which tells the size of
//! its buffers and its title.

use std::path::Path;

use crate::desktop::{Desktop, folder_with_scene};
use crate::program::{Process, isolated, zstencil};
use crate::{GREEN, PANEL, RED, poll};

/// The output's size, in points.
const OUTPUT: [u32; 2] = [600, 380];

fn weston(folder: &Path, scale: u32, x_display: Option<&str>) -> Process {
    let ([width, height], mut command) = (OUTPUT, isolated("weston", folder));
    let kind = match x_display {
        // The kiosk shell resizes a window to fill the output.
        Some(_) => "--backend=x11-backend.so --shell=kiosk-shell.so --use-pixman",
        // With no keyboard, that shell shows no window. No renderer is needed here, and with pixman
        // Weston 10 crashes when winit draws its title bar again at scale 2.
        None => "--backend=headless-backend.so --shell=desktop-shell.so",
    };
    let arguments = format!(
        "{kind} --socket=wayland --no-config --idle-time=0 \
         --width={width} --height={height} --scale={scale}"
    );
    command.args(arguments.split(' ')).envs(x_display.map(|display| ("DISPLAY", display)));
    let weston = Process::start(&mut command);
    poll(|| folder.join("wayland").exists().then_some(()), || weston.tail());
    weston
}

fn client(folder: &Path, arguments: &str) -> Process {
    let mut command = zstencil(folder, arguments);
    Process::start(command.env("WAYLAND_DISPLAY", "wayland").env("WAYLAND_DEBUG", "client"))
}

/// Of `wl_shm_pool.create_buffer(id, offset, width, height, stride, format)`.
fn last_swapchain_size(log: &str) -> Option<[u32; 2]> {
    let all = log.lines().filter_map(|line| {
        let mut numbers = line.split_once(".create_buffer(")?.1.split(", ").skip(2);
        Some([numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?])
    });
    // The title bar and the borders have buffers too, which are thin.
    all.rev().find(|size| size.iter().all(|&side| side > 150))
}

#[test]
fn the_swapchain_has_the_physical_size_on_headless_weston() {
    for scale in [1, 2] {
        let folder = folder_with_scene();
        let _weston = weston(folder.path(), scale, None);
        let mut program = client(folder.path(), "squares.toml --size 300x200 --frames 20");
        program.expect_exit(0);
        let log = program.log();
        assert_eq!(last_swapchain_size(&log), Some([300 * scale, 200 * scale]));
        assert!(scale == 1 || log.contains("set_buffer_scale(2)"));
    }
}

/// Headless Weston has no pointer, so this one shows its output in an X window.
#[test]
fn a_click_inspects_the_pixel_under_the_pointer_at_either_scale() {
    for scale in [1, 2] {
        let desktop = Desktop::start();
        let weston = weston(desktop.folder(), scale, Some(&desktop.display));
        let window = desktop.focus("Weston", &weston);
        desktop.xdotool(&format!("windowmove {window} 0 0"));
        let mut program = client(desktop.folder(), "squares.toml --size 300x200");

        // Red ends 0.2 units right of the centre. The two pixels at its edge must be told apart.
        let (center, unit) = ((OUTPUT[0] - PANEL) * scale / 2, OUTPUT[1] * scale / 4);
        let (edge, y) = (center + unit / 5, OUTPUT[1] * scale / 2);
        desktop.expect_pixels("the edge is sharp", &[([edge - 1, y], RED), ([edge, y], GREEN)]);
        assert_eq!(last_swapchain_size(&program.log()), Some(OUTPUT.map(|points| points * scale)));
        for (x, object) in [(edge - 1, "red"), (edge, "green")] {
            desktop.click([x, y]);
            let title = format!("pixel {x},{y}: {object}");
            let give_up = || format!("no title has {title:?}:\n{}", program.tail());
            poll(|| program.log().contains(&title).then_some(()), give_up);
        }
        program.expect_sleep();
        desktop.xdotool("key q");
        program.expect_exit(0);
    }
}
