//! The library's one error type, which says whose fault a failure is.

use std::fmt::{self, Display};

use ash::vk;

/// Why a scene could not be loaded, or a frame not be drawn. Each message names the place and the way out.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// A scene, model, camera, option or plan is wrong. It would be wrong on any device.
    BadInput(String),
    /// The system has no Vulkan driver, or the device lacks a format, a feature or a size. Another
    /// device may do.
    Unsupported(String),
    /// A Vulkan call failed: memory ran out, or the device was lost.
    Device(String),
    /// The callback of [`Renderer::render_each`](crate::Renderer::render_each) ended its batch
    /// with this error.
    Stopped(CallbackError),
}

/// Any error that a program's own callback may return.
pub type CallbackError = Box<dyn std::error::Error + Send + Sync>;

/// The result of whatever may fail in this library.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// Wraps an error of the file readers. They build their messages with `anyhow`, whose `#` format
    /// prints the whole chain from the file's name to the cause.
    pub(crate) fn bad_input(error: impl Display) -> Self {
        Self::BadInput(format!("{error:#}"))
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::BadInput(text) | Self::Unsupported(text) | Self::Device(text) => {
                f.write_str(text)
            }
            Self::Stopped(cause) => cause.fmt(f),
        }
    }
}

impl std::error::Error for Error {}

impl From<vk::Result> for Error {
    fn from(code: vk::Result) -> Self {
        Self::Device(code.to_string())
    }
}

/// Turns the failure of a Vulkan call into an [`Error::Device`] that says what the call was for.
pub(crate) trait Doing<T> {
    fn doing(self, task: impl Display) -> Result<T>;
}

impl<T, E: Display> Doing<T> for Result<T, E> {
    fn doing(self, task: impl Display) -> Result<T> {
        self.map_err(|cause| Error::Device(format!("{task}: {cause}")))
    }
}

/// Returns an error of this kind, with a formatted message, unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $kind:ident, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::Error::$kind(format!($($message)+)));
        }
    };
}
pub(crate) use ensure;
