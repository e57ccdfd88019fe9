//! Keys, clicks, files and sizes, under Xvfb.

use std::fs;

use crate::desktop::{Desktop, count, folder_with_scene, is};
use crate::program::{Process, zstencil};
use crate::{BACKGROUND, GREEN, PANEL, RED, Rgb, SQUARES};

/// The picture is then 440x600, with 150 pixels to a unit.
const OPEN_SQUARES: &str = "squares.toml --size 800x600";
const ONLY_RED: [u32; 2] = [130, 300];
const BOTH: [u32; 2] = [220, 300];
const ONLY_GREEN: [u32; 2] = [310, 300];
const WHOLE_FRAME: &[([u32; 2], Rgb)] = &[(ONLY_RED, RED), (BOTH, RED), (ONLY_GREEN, GREEN)];

const BLACK: Rgb = [0; 3];
const PANEL_FILL: Rgb = [27; 3];
const ERROR_FILL: Rgb = [0x50, 0x18, 0x18];

// Where the panel's controls are in a window of that size.
const SECOND_PASS: [u32; 2] = [600, 142];
const DEPTH_COMPARE_OP: [u32; 2] = [640, 283];
const ALWAYS_IN_ITS_MENU: [u32; 2] = [600, 462];
const SCENE_TAB: [u32; 2] = [532, 17];
const FIRST_PICTURE_OF_A_LESSON: [u32; 2] = [92, 287];
const NEXT_LESSON: [u32; 2] = [413, 264];
const FLOOR_SWITCH: [u32; 2] = [456, 162];

fn quit(desktop: &Desktop, mut program: Process) {
    desktop.xdotool("key q");
    program.expect_exit(0);
}

/// As an editor does: it writes another file, and renames that.
fn save(desktop: &Desktop, name: &str, text: &str) {
    let draft = desktop.folder().join("draft");
    fs::write(&draft, text).unwrap();
    fs::rename(draft, desktop.folder().join(name)).unwrap();
}

/// A right triangle that fills the lower left half of its bounds, with a colour at each vertex.
fn triangle(color: &str) -> String {
    format!("v 0 0 0 {color}\nv 1 0 0 {color}\nv 0 1 0 {color}\nf 1 2 3\n")
}

#[test]
fn keys_and_clicks_step_through_edit_and_question_a_frame() {
    let desktop = Desktop::start();
    let (program, window) = desktop.open(OPEN_SQUARES);
    desktop.expect_pixels("the whole frame shows", WHOLE_FRAME);

    desktop.xdotool("key Down");
    desktop.expect_pixels("green is not drawn yet", &[(BOTH, RED), (ONLY_GREEN, BACKGROUND)]);
    desktop.expect_title(&window, "squares.toml - after pass 1 of 2 - zstencil");
    desktop.xdotool("key 3");
    desktop.expect("the stencil shows red's mark and a legend", |screen| {
        let marked = !is(screen, BOTH, BLACK) && !is(screen, BOTH, RED);
        marked && is(screen, ONLY_GREEN, BLACK) && is(screen, [428, 13], PANEL_FILL)
    });
    desktop.xdotool("key 1");
    desktop.click(SECOND_PASS);
    desktop.expect_pixels("the second pass has run", WHOLE_FRAME);

    // The window is left to settle, since egui only knows of a control once it has drawn it.
    program.expect_sleep();
    desktop.click(DEPTH_COMPARE_OP);
    program.expect_sleep();
    desktop.click(ALWAYS_IN_ITS_MENU);
    desktop.expect_pixels("green ignores depth", &[(ONLY_RED, RED), (BOTH, GREEN)]);

    desktop.click([200, 260]);
    desktop.expect_title(
        &window,
        "squares.toml - after pass 2 of 2 - pixel 200,260: green - zstencil",
    );
    let depth_failed = [0xff, 0x8a, 0x80];
    let failure_is_listed = |screen: &image::RgbImage| {
        let near = |found: Rgb| found.iter().zip(depth_failed).all(|(a, b)| a.abs_diff(b) < 40);
        screen.enumerate_pixels().any(|(x, y, pixel)| x < 440 && y > 400 && near(pixel.0))
    };
    desktop.expect("the history has no failure", |screen| {
        is(screen, [12, 587], PANEL_FILL) && !failure_is_listed(screen)
    });
    desktop.xdotool("key r");
    desktop.expect_pixels("the edit is undone", WHOLE_FRAME);
    desktop.expect("the history has a failure", failure_is_listed);

    desktop.xdotool("key Escape h");
    desktop.expect_pixels(
        "the picture fills the window",
        &[([790, 10], BACKGROUND), ([400, 300], RED)],
    );
    quit(&desktop, program);
}

#[test]
fn the_lessons_follow_each_other_and_their_buttons_show_the_pictures_of_the_guide() {
    let desktop = Desktop::start();
    let (program, window) = desktop.open(OPEN_SQUARES);
    desktop.expect_pixels("the whole frame shows", WHOLE_FRAME);
    desktop.xdotool("key n");
    desktop.expect_title(&window, "01-draw-order - zstencil");
    desktop.expect_pixels(
        "the text lies below the picture",
        &[([5, 240], [0x20, 0x28, 0x38]), ([5, 590], PANEL_FILL)],
    );
    program.expect_sleep();
    desktop.click(FIRST_PICTURE_OF_A_LESSON);
    desktop.expect_title(&window, "01-draw-order - after pass 1 of 4 - zstencil");
    desktop.xdotool("key 8");
    desktop.expect("the overlay shows where it passed", |screen| {
        let [r, g, _] = screen[(140, 140)].0;
        g / 2 > r
    });
    desktop.click(NEXT_LESSON);
    desktop.expect_title(&window, "02-clear-and-compare - zstencil");
    desktop.expect_pixels("it shows colour again", &[([5, 5], [0x20, 0x28, 0x38])]);
    quit(&desktop, program);
}

#[test]
fn the_panel_answers_while_a_slow_frame_is_drawn() {
    let desktop = Desktop::start();
    let (program, _) = desktop.open(OPEN_SQUARES);
    desktop.expect_pixels("the whole frame shows", WHOLE_FRAME);
    // Every pixel is blended 100,000 times, and the loader's warning tells when that has begun.
    let (objects, names) = (
        "object = [{ name = 'a', shape = 'box', scale = 99, xray = '#fff' }]",
        "'a',".repeat(100_000),
    );
    let pass = format!(
        "pass = [{{ name = 'slow', draw = [{names}], blend = 'add', depth.test = 'always' }}]"
    );
    save(
        &desktop,
        "squares.toml",
        &format!("camera = {{ eye = [0, 0, 99], target = [0, 0, 0] }}\n{objects}\n{pass}"),
    );
    crate::poll(|| program.log().contains("does nothing").then_some(()), || program.tail());
    let before = desktop.screenshot()[(SCENE_TAB[0] - 20, 10)].0;
    desktop.click(SCENE_TAB);
    desktop.expect("the tab is chosen beside the old picture", |screen| {
        !is(screen, [SCENE_TAB[0] - 20, 10], before) && is(screen, BOTH, RED)
    });
}

#[test]
fn every_view_draws_and_is_saved_without_overwriting_a_file() {
    let desktop = Desktop::start();
    let file = |number: u32| desktop.folder().join(format!("zstencil-{number:04}.png"));
    fs::write(file(1), "precious").unwrap();
    let (program, _) = desktop.open(&format!("{OPEN_SQUARES} --msaa 4"));
    desktop.expect_pixels("the whole frame shows", WHOLE_FRAME);
    let mut seen = Vec::new();
    for view in 1..=6 {
        let colors =
            |screen: &image::RgbImage| [ONLY_RED, BOTH, ONLY_GREEN].map(|[x, y]| screen[(x, y)]);
        desktop.xdotool(&format!("key {view}"));
        desktop.expect("the view is a new one", |screen| !seen.contains(&colors(screen)));
        desktop.xdotool("key s");
        let saved = crate::poll(|| image::open(file(view + 1)).ok(), || program.tail()).into_rgb8();
        assert_eq!(saved.dimensions(), (800 - PANEL, 600));
        desktop
            .expect("the screen shows what was saved", |screen| colors(screen) == colors(&saved));
        seen.push(colors(&saved));
    }
    assert_eq!(fs::read_to_string(file(1)).unwrap(), "precious");
    quit(&desktop, program);
}

#[test]
fn dragging_and_the_wheel_move_the_camera() {
    let desktop = Desktop::start();
    let (program, _) = desktop.open(OPEN_SQUARES);
    let drag = |button: u32, [x, y]: [u32; 2]| {
        for step in
            ["mousemove 70 100", &format!("mousedown {button}"), &format!("mousemove {x} {y}")]
        {
            desktop.xdotool(step);
            program.expect_sleep();
        }
        desktop.xdotool(&format!("mouseup {button}"));
    };
    desktop.expect_pixels("the whole frame shows", WHOLE_FRAME);
    drag(3, [70, 250]);
    desktop.expect_pixels("it has panned", &[(BOTH, BACKGROUND), ([220, 450], RED)]);
    desktop.xdotool("key Home");
    desktop.expect_pixels("the scene's camera is back", WHOLE_FRAME);

    // Half the picture's height is a quarter turn, which takes what is nearest to the right.
    drag(1, [370, 100]);
    desktop.expect_pixels(
        "it has turned",
        &[([70, 300], GREEN), (BOTH, BACKGROUND), ([370, 300], RED)],
    );
    desktop.xdotool("key F2");
    desktop.expect_pixels("it is seen from the back", &[(BOTH, GREEN), ([410, 300], RED)]);
    desktop.xdotool("key Home click --repeat 6 4");
    desktop.expect_pixels("it has zoomed", &[([220, 200], RED)]);
    quit(&desktop, program);
}

#[test]
fn a_saved_scene_reloads_and_a_broken_one_keeps_the_picture() {
    let desktop = Desktop::start();
    let (program, window) = desktop.open(OPEN_SQUARES);
    desktop.expect_pixels("the whole frame shows", WHOLE_FRAME);

    save(&desktop, "squares.toml", &SQUARES.replace("#c04020", "#2040c0"));
    let blue = [0x20, 0x40, 0xc0];
    desktop.expect_pixels("red has turned blue", &[(BOTH, blue)]);

    let cannot_render = format!("depth = {{ format = 'd16' }}\n{SQUARES}");
    for broken in ["[[object]]\nshap = 'box'", &cannot_render] {
        let before = desktop.screenshot()[(BOTH[0], BOTH[1])].0;
        save(&desktop, "squares.toml", broken);
        desktop.expect_title(&window, "squares.toml - error - zstencil");
        desktop.expect("the error shows beside the last good picture", |screen| {
            count(screen, ERROR_FILL) > 1000 && is(screen, BOTH, before)
        });
        program.expect_sleep();
        fs::write(desktop.folder().join("squares.toml"), SQUARES).unwrap();
        desktop.expect("it is mended", |it| count(it, ERROR_FILL) == 0 && is(it, BOTH, RED));
    }
    quit(&desktop, program);
}

#[test]
fn a_bare_model_reloads_and_takes_a_floor() {
    let desktop = Desktop::start();
    save(&desktop, "part.obj", &triangle("1 0 0"));
    let (program, _) = desktop.open("part.obj --size 800x600");
    let mostly = |screen: &image::RgbImage, channel: usize| {
        let vivid = |pixel: Rgb| pixel[channel] > 80 && pixel[1] < 30;
        screen.pixels().filter(|pixel| vivid(pixel.0)).count() > 10_000
    };
    desktop.expect("the model is red", |screen| mostly(screen, 0));
    save(&desktop, "part.obj", &triangle("0 0 1"));
    desktop.expect("the model is blue", |screen| mostly(screen, 2));

    let background = desktop.screenshot()[(5, 5)].0;
    desktop.click(SCENE_TAB);
    program.expect_sleep();
    desktop.click(FLOOR_SWITCH);
    desktop.expect("it has a floor", |screen| !is(screen, [220, 590], background));
    quit(&desktop, program);
}

/// X11 has no windows of 0x0 or 120x0. The swapchain's own tests cover those sizes.
#[test]
fn it_sleeps_at_any_size_and_while_minimised_and_then_draws_again() {
    let desktop = Desktop::start();
    let (program, window) = desktop.open(OPEN_SQUARES);
    desktop.expect_pixels("the whole frame shows", WHOLE_FRAME);
    for size in ["120 1", "1 1", "1 120"] {
        desktop.xdotool(&format!("windowsize {window} {size}"));
        desktop
            .expect_pixels("a sliver shows the background", &[([0, 0], BACKGROUND), (BOTH, BLACK)]);
        program.expect_sleep();
    }
    desktop.xdotool(&format!("windowunmap --sync {window} windowsize {window} 800 600"));
    program.expect_sleep();
    desktop.xdotool(&format!("windowmap --sync {window} windowfocus --sync {window}"));
    desktop.expect_pixels("drawing has resumed", WHOLE_FRAME);
    program.expect_sleep();
    quit(&desktop, program);
}

#[test]
fn a_hundred_frames_with_resizes_give_no_validation_message() {
    let desktop = Desktop::start();
    // It would go on for ever, so that the resizes cannot come too late. Each takes a frame or more.
    let (program, window) = desktop.open("squares.toml --size 200x150 --frames 1000000000");
    for frame in 0..100 {
        let (width, height) = (200 + 2 * frame, 150 + frame % 7 * 20);
        desktop.xdotool(&format!("windowsize {window} {width} {height}"));
        let corner = [width - 1, height - 1];
        desktop.expect_pixels("it fills the new size", &[(corner, BACKGROUND)]);
    }
    quit(&desktop, program);
    desktop.run("view squares.toml --size 640x200 --frames 100").expect_exit(0);
}

#[test]
fn what_cannot_be_shown_ends_a_run_of_frames_with_its_cause() {
    let desktop = Desktop::start();
    for (arguments, cause) in [
        ("squares.toml --depth-format d16", "needs a stencil buffer"),
        ("squares.toml --until nera", "\"near\""),
        ("missing.toml", "missing.toml: cannot be read"),
    ] {
        let mut program = desktop.run(&format!("{arguments} --size 200x150 --frames 3"));
        program.expect_exit(1);
        assert!(program.log().contains(cause), "{}", program.log());
    }
}

#[test]
fn with_no_display_it_says_to_render_instead() {
    let folder = folder_with_scene();
    let mut program = Process::start(&mut zstencil(folder.path(), "squares.toml"));
    program.expect_exit(1);
    let log = program.log();
    assert!(log.contains("zstencil render") && log.lines().count() == 1, "{log}");
}
