//! An X server of a test's own, with hands to work it and eyes to read its screen.

use std::fs;
use std::path::Path;
use std::process::Command;

use image::RgbImage;
use tempfile::TempDir;

use crate::program::{Process, isolated, zstencil};
use crate::{Rgb, SQUARES, poll};

/// It has no window manager, so a window lies at the top left of the screen, with no frame.
pub struct Desktop {
    _server: Process,
    pub display: String,
    /// It holds `squares.toml`, and programs run in it.
    folder: TempDir,
}

pub fn folder_with_scene() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("squares.toml"), SQUARES).unwrap();
    folder
}

impl Desktop {
    pub fn start() -> Self {
        let folder = folder_with_scene();
        // It prints the number of a free display once it is ready, and keeps its screen in a file.
        let arguments =
            "-displayfd 1 -screen 0 1280x800x24 -fbdir . -nolisten tcp -nocursor -noreset";
        let server = Process::start(isolated("Xvfb", folder.path()).args(arguments.split(' ')));
        let number = || {
            let log = server.log();
            log.split_inclusive('\n').find_map(|line| line.strip_suffix('\n')?.parse::<u32>().ok())
        };
        let display = format!(":{}", poll(number, || server.tail()));
        Self { _server: server, display, folder }
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn run(&self, arguments: &str) -> Process {
        Process::start(zstencil(self.folder(), arguments).env("DISPLAY", &self.display))
    }

    /// Starts zstencil, and gives its window the keyboard.
    pub fn open(&self, arguments: &str) -> (Process, String) {
        let program = self.run(arguments);
        let window = self.focus("zstencil", &program);
        (program, window)
    }

    /// Waits for a window of this class, and gives back its id.
    pub fn focus(&self, class: &str, owner: &Process) -> String {
        let find = || self.try_xdotool(&format!("search --onlyvisible --class {class}"));
        let window = poll(find, || format!("no window opens:\n{}", owner.tail()));
        self.xdotool(&format!("windowfocus --sync {window}"));
        window
    }

    fn try_xdotool(&self, arguments: &str) -> Option<String> {
        let mut command = Command::new("xdotool");
        let output = command.args(arguments.split(' ')).env("DISPLAY", &self.display).output();
        let output = output.expect("the window's tests need xdotool; `apt install xdotool`");
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    #[track_caller]
    pub fn xdotool(&self, arguments: &str) {
        assert!(self.try_xdotool(arguments).is_some(), "xdotool {arguments} failed");
    }

    pub fn click(&self, [x, y]: [u32; 2]) {
        self.xdotool(&format!("mousemove {x} {y} click 1"));
    }

    #[track_caller]
    pub fn expect_title(&self, window: &str, wanted: &str) {
        let title = || self.try_xdotool(&format!("getwindowname {window}"));
        poll(|| title().filter(|it| it == wanted), || format!("{:?} is not {wanted:?}", title()));
    }

    /// The screen's file is in the XWD format: a header of big-endian words, a palette, then BGRX.
    pub fn screenshot(&self) -> RgbImage {
        let bytes = fs::read(self.folder().join("Xvfb_screen0")).unwrap();
        let word = |index: usize| u32::from_be_bytes(bytes.as_chunks().0[index]);
        let (start, width, height, stride) = (word(0) + 12 * word(19), word(4), word(5), word(12));
        RgbImage::from_fn(width, height, |x, y| {
            let pixel = &bytes[(start + y * stride + 4 * x) as usize..];
            image::Rgb([pixel[2], pixel[1], pixel[0]])
        })
    }

    /// Waits until the screen is as `claim` says. If it never is, the last screenshot is saved.
    #[track_caller]
    pub fn expect(&self, claim: &str, holds: impl Fn(&RgbImage) -> bool) {
        let give_up = || {
            let name = format!("{}.png", claim.replace(' ', "-"));
            let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
            self.screenshot().save(&path).unwrap();
            let log = fs::read_to_string(self.folder().join("zstencil.log")).unwrap_or_default();
            format!("it is not so that {claim}; see {}\n{log:.2000}", path.display())
        };
        poll(|| holds(&self.screenshot()).then_some(()), give_up);
    }

    #[track_caller]
    pub fn expect_pixels(&self, claim: &str, pixels: &[([u32; 2], Rgb)]) {
        self.expect(claim, |screen| pixels.iter().all(|&(at, color)| is(screen, at, color)));
    }
}

/// Give or take the rounding of a trip through linear light.
pub fn is(screen: &RgbImage, [x, y]: [u32; 2], color: Rgb) -> bool {
    screen[(x, y)].0.into_iter().zip(color).all(|(found, wanted)| found.abs_diff(wanted) <= 1)
}

/// How many pixels have exactly this colour.
pub fn count(screen: &RgbImage, color: Rgb) -> usize {
    screen.pixels().filter(|pixel| pixel.0 == color).count()
}
