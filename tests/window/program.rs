//! Processes that end with their test, and zstencil as one of them.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::Duration;

use crate::poll;

/// A process whose output goes to a log file.
pub struct Process {
    child: Child,
    log: PathBuf,
}

/// A command that cannot reach the display of whoever runs the tests.
pub fn isolated(program: &str, folder: &Path) -> Command {
    let mut command = Command::new(program);
    for name in ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET", "WAYLAND_DEBUG"] {
        command.env_remove(name);
    }
    command.current_dir(folder).env("XDG_RUNTIME_DIR", folder).env("WINIT_X11_SCALE_FACTOR", "1");
    command
}

/// On lavapipe, which alone can present to a display that has no GPU.
pub fn zstencil(folder: &Path, arguments: &str) -> Command {
    let mut command = isolated(env!("CARGO_BIN_EXE_zstencil"), folder);
    command.args(arguments.split(' ')).args(["--validate", "--device", "lavapipe"]);
    command
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let name = Path::new(command.get_program()).file_name().unwrap().to_owned();
        let log = command.get_current_dir().unwrap().join(&name).with_extension("log");
        let file = File::create(&log).unwrap();
        let child = command.stdout(file.try_clone().unwrap()).stderr(file).spawn();
        let child = child.unwrap_or_else(|error| {
            panic!("{name:?} does not start ({error}); `apt install xvfb xdotool weston`")
        });
        Self { child, log }
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap()).into_owned()
    }

    /// The end of the log, for a failing test to show.
    pub fn tail(&self) -> String {
        let log = self.log();
        let lines: Vec<_> = log.lines().collect();
        lines[lines.len().saturating_sub(30)..].join("\n")
    }

    #[track_caller]
    pub fn expect_exit(&mut self, code: i32) {
        let log = self.log.clone();
        let give_up = || format!("it does not exit:\n{:.4000}", fs::read_to_string(log).unwrap());
        let status = poll(|| self.child.try_wait().unwrap(), give_up);
        assert_eq!(status.code(), Some(code), "{}", self.tail());
    }

    /// Waits for half a second in which it takes no processor time. On a busy machine a loop may get
    /// none either, so its main thread must also be found asleep.
    #[track_caller]
    pub fn expect_sleep(&self) {
        let sample = || {
            let stat = fs::read_to_string(format!("/proc/{}/stat", self.child.id())).unwrap();
            let fields: Vec<_> = stat.rsplit_once(") ").unwrap().1.split(' ').collect();
            let ticks = |field: usize| fields[field].parse::<u64>().unwrap();
            (fields[0] == "S", ticks(11) + ticks(12))
        };
        let slept = || {
            let before = sample();
            std::thread::sleep(Duration::from_millis(500));
            (before.0 && sample() == before).then_some(())
        };
        poll(slept, || format!("it never sleeps:\n{}", self.tail()));
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.child.try_wait().is_ok_and(|status| status.is_none()) {
            // Asked politely, a display server removes its socket.
            let _ = Command::new("sh").args(["-c", &format!("kill {}", self.child.id())]).status();
            let _ = self.child.wait();
        }
    }
}
