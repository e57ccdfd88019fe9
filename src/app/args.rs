//! The command line. Its doc comments are the text of `--help`.

use std::ops::Range;
use std::path::PathBuf;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::parser::ValueSource;
use clap::{ArgGroup, Args, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::inspect::{Language, Show};
use crate::plan::{DepthFormat, DepthMode};
use crate::scene::{Axis, LineStyle, Rgba, SectionAt, StandardView, Styling};
use crate::spelling::suggestion;
use crate::{Camera, Mechanism, Options, Size, Tuning};

const EXAMPLES: &str = "\
Examples:
  zstencil                                        open the showcase in a window
  zstencil part.glb --floor --outline             open your own model
  zstencil render part.stl --up z --view iso --lines shaded --section x,y -o figure.svg
  zstencil render scene.toml --orbit 60 -o rgb%04d.png --depth depth%04d.npy
  zstencil explain showcase --pixel 640,500       why is this pixel like this?
  zstencil scenes showcase > mine.toml            start a scene of your own

Exit codes: 0 done, 1 bad input or device failure, 2 bad usage, 3 validation message,
4 the picture differs from its --reference, 130 interrupted.";

/// An explicit Vulkan renderer for depth and stencil techniques
#[derive(Parser)]
#[command(name = "zstencil", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub view: ViewArgs,
    #[command(flatten)]
    pub device: DeviceArgs,
}

impl Cli {
    /// Exits with 2 on bad usage. With no command the arguments are those of `view`, which would
    /// turn a mistyped command into a scene, and swallow flags that come before a command.
    pub fn read() -> Self {
        let mut program = Self::command();
        let commands: Vec<_> =
            program.get_subcommands().map(|it| it.get_name().to_owned()).collect();
        let matches = program.try_get_matches_from_mut(std::env::args_os()).unwrap_or_else(|mut error| {
            let words: Vec<_> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
            if error.kind() == ErrorKind::UnknownArgument && !words.iter().any(|word| commands.contains(word)) {
                let nearest = suggestion(&words[0], commands.iter().map(String::as_str));
                let tip = format!("with no command this is `view`, and it is `render` that writes files{nearest}");
                error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
            }
            error.exit()
        });
        let misplaced = |flag: &&clap::Arg| {
            !flag.is_global_set()
                && matches.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine)
        };
        let flags = Self::command();
        if let (Some(command), Some(flag)) =
            (matches.subcommand_name(), flags.get_arguments().find(misplaced))
        {
            let flag = flag.get_long().map_or("the scene".to_owned(), |name| format!("--{name}"));
            program
                .error(ErrorKind::ArgumentConflict, format!("put {flag} after `{command}`"))
                .exit();
        }
        Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Open a scene in a window (the default)
    View(ViewArgs),
    /// Write colour, depth, normals and masks to files, with no display
    Render(Box<RenderArgs>),
    /// Print a frame's passes with their Vulkan state, or the history of one pixel
    Explain(ExplainArgs),
    /// Measure where each depth format and mode starts to z-fight
    Precision(PrecisionArgs),
    /// Time frames of colour and depth, short of encoding them
    Bench(BenchArgs),
    /// Describe a scene, or with no scene the devices
    Info(InfoArgs),
    /// List the built-in scenes, or print one to edit
    Scenes {
        /// A built-in scene; or a model, to print the scene that it and its flags stand for
        name: Option<PathBuf>,
        #[command(flatten)]
        styling: StylingArgs,
    },
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
#[command(next_help_heading = "Device")]
pub struct DeviceArgs {
    /// The device to use [default: the best real GPU, else lavapipe]
    #[arg(long, global = true, value_name = "NAME_OR_INDEX")]
    pub device: Option<String>,
    /// Run the Khronos validation layer, with synchronization validation
    #[arg(long, global = true)]
    pub validate: bool,
    /// Which short cuts frames take; only the rounding of colours differs, but for stray pixels on an edge
    #[arg(long, global = true, value_name = "WHICH", default_value = "auto")]
    pub tuning: Tuning,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "For a bare model")]
pub struct StylingArgs {
    /// A fitted orthographic camera, in place of the scene's
    #[arg(long, value_name = "SIDE", help_heading = "Frame")]
    view: Option<StandardView>,
    /// The background, such as "#fff", or "#0000" for none
    #[arg(long, value_name = "COLOR", help_heading = "Frame")]
    background: Option<Rgba>,
    /// Stand it on a floor that reflects it and takes its shadow
    #[arg(long)]
    floor: bool,
    /// Draw a band around it
    #[arg(long)]
    outline: bool,
    /// Draw its edges
    #[arg(long, value_name = "STYLE")]
    lines: Option<LineStyle>,
    /// Draw the edges at which the surface turns by more than this [default: 29]
    #[arg(long, value_name = "DEGREES", requires = "lines")]
    crease: Option<f32>,
    /// Cut it across an axis, at its middle or at a coordinate; x,y takes out a quarter, and a sign names the side to remove
    #[arg(long, value_name = "[+|-]x|y|z[=AT]", value_delimiter = ',', allow_hyphen_values = true)]
    section: Vec<SectionAt>,
    /// Leave the part with this name whole in a section; `info` lists the names
    #[arg(long, value_name = "PART", requires = "section")]
    uncut: Vec<String>,
    /// Leave out the part with this name
    #[arg(long, value_name = "PART")]
    hide: Vec<String>,
    /// The model's axis that points up [default: y]
    #[arg(long, value_name = "AXIS")]
    up: Option<Axis>,
}

impl StylingArgs {
    pub fn styling(&self) -> Styling {
        let Self { view, background, floor, outline, lines, crease, section, uncut, hide, up } =
            self.clone();
        Styling { view, background, floor, outline, lines, crease, section, uncut, hide, up }
    }
}

#[derive(Args)]
pub struct SceneArgs {
    /// A .toml scene, a model (glTF, GLB, OBJ, STL, PLY) or a built-in scene's name
    pub scene: PathBuf,
    #[command(flatten)]
    pub styling: StylingArgs,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Frame")]
pub struct FrameArgs {
    /// Width and height in pixels [default: the camera's, or 1280x720]
    #[arg(long, value_name = "WxH")]
    pub size: Option<Size>,
    /// Samples in each pixel; they smooth colour only [default: 4; 1 in a window on a CPU device]
    #[arg(long, value_name = "N", value_parser = samples)]
    pub msaa: Option<u32>,
    /// The depth buffer's format [default: the scene's, or auto]
    #[arg(long, value_name = "FORMAT")]
    pub depth_format: Option<DepthFormat>,
    /// How distance becomes depth [default: the scene's, or reversed]
    #[arg(long, value_name = "MODE")]
    pub depth_mode: Option<DepthMode>,
    /// The nearest distance that is drawn [default: the camera's, or fitted]
    #[arg(long, value_name = "DISTANCE", value_parser = positive)]
    pub near: Option<f64>,
    /// The farthest distance that is drawn [default: the camera's, or fitted]
    #[arg(long, value_name = "DISTANCE", value_parser = positive)]
    pub far: Option<f64>,
    /// Stop after the pass with this number or name in `explain`
    #[arg(long, value_name = "PASS")]
    pub until: Option<String>,
    /// Switch a mechanism off, to see what it is for
    #[arg(long, value_name = "MECHANISM", value_delimiter = ',')]
    pub without: Vec<Mechanism>,
}

impl FrameArgs {
    /// The camera, with `--size`, `--near` and `--far` in place of its own.
    pub fn camera(&self, own: &Camera) -> Camera {
        let sized = self.size.map_or_else(|| own.clone(), |size| own.resized(size));
        Camera { near: self.near.or(own.near), far: self.far.or(own.far), ..sized }
    }

    pub fn options(&self) -> Options {
        let defaults = Options::default();
        Options {
            size: self.size.unwrap_or(defaults.size),
            msaa: self.msaa.unwrap_or(defaults.msaa),
            depth_format: self.depth_format,
            depth_mode: self.depth_mode,
            until: self.until.clone(),
            without: self.without.clone(),
            ..defaults
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Many frames")]
pub struct CameraArgs {
    /// One frame for each camera in this JSON array, or in nerfstudio's transforms.json
    #[arg(long, value_name = "FILE", conflicts_with_all = ["orbit", "view"])]
    pub cameras: Option<PathBuf>,
    /// A turntable of N frames
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    pub orbit: Option<u32>,
    /// Only the frames from A up to, and not including, B
    #[arg(long, value_name = "A..B", value_parser = frame_range)]
    pub frame_range: Option<Range<usize>>,
}

#[derive(Args)]
pub struct ViewArgs {
    /// A .toml scene, a model (glTF, GLB, OBJ, STL, PLY) or a built-in scene's name
    #[arg(default_value = "showcase")]
    pub scene: PathBuf,
    /// Draw N frames without pause, then exit
    #[arg(long, value_name = "N")]
    pub frames: Option<u64>,
    /// What the picture shows
    #[arg(long, value_name = "WHAT", default_value = "color")]
    pub show: Show,
    #[command(flatten)]
    pub frame: FrameArgs,
    #[command(flatten)]
    pub styling: StylingArgs,
}

#[derive(Args)]
#[command(group = ArgGroup::new("outputs").required(true).multiple(true))]
#[command(
    after_help = "With many frames, each file name needs a number in it, such as depth%04d.npy."
)]
pub struct RenderArgs {
    /// The picture: .png; or a drawing's lines as strokes: .svg
    #[arg(short, long, value_name = "FILE", group = "outputs")]
    pub output: Option<PathBuf>,
    /// Distance along the view axis, 0 for nothing: .npy, .exr or 16-bit .png
    #[arg(long, value_name = "FILE", group = "outputs")]
    pub depth: Option<PathBuf>,
    /// Each object's number from 1, 0 for nothing: .npy or 16-bit .png
    #[arg(long, value_name = "FILE", group = "outputs")]
    pub ids: Option<PathBuf>,
    /// The stencil buffer: .npy or 8-bit .png
    #[arg(long, value_name = "FILE", group = "outputs")]
    pub stencil: Option<PathBuf>,
    /// Unit normals in world space, height x width x 3: .npy
    #[arg(long, value_name = "FILE", group = "outputs")]
    pub normals: Option<PathBuf>,
    /// Where each object would show if nothing hid it, ids x height x width: .npy
    #[arg(long, value_name = "FILE", group = "outputs")]
    pub amodal: Option<PathBuf>,
    /// A translucent fragment counts in depth, ids and normals from this alpha up
    #[arg(long, value_name = "ALPHA", default_value_t = Options::default().alpha_cutoff, value_parser = fraction, conflicts_with = "until")]
    pub alpha_cutoff: f32,
    /// Compare the picture with this one, and exit with 4 if they differ: .png
    #[arg(long, value_name = "FILE", group = "outputs")]
    pub reference: Option<PathBuf>,
    /// The levels by which a channel may differ from the reference
    #[arg(long, value_name = "LEVELS", default_value = "2", requires = "reference")]
    pub tolerance: u8,
    /// A picture of where the two differ: .png
    #[arg(long, value_name = "FILE", requires = "reference")]
    pub diff: Option<PathBuf>,
    /// The cameras used, with pose and intrinsics, as --cameras reads them
    #[arg(long, value_name = "FILE", group = "outputs")]
    pub save_cameras: Option<PathBuf>,
    /// The steps of a depth .png in one scene unit
    #[arg(long, value_name = "STEPS", default_value = "1000", value_parser = positive)]
    pub depth_scale: f64,
    /// What the picture shows
    #[arg(long, value_name = "WHAT", default_value = "color", requires = "output")]
    pub show: Show,
    #[command(flatten)]
    pub frame: FrameArgs,
    #[command(flatten)]
    pub cameras: CameraArgs,
    #[command(flatten)]
    pub scene: SceneArgs,
}

#[derive(Args)]
pub struct ExplainArgs {
    /// Print the history of this pixel, counted from the top left
    #[arg(long, value_name = "X,Y", value_parser = pixel)]
    pub pixel: Option<[u32; 2]>,
    /// Print the pass with this number or name in full
    #[arg(long, value_name = "PASS", conflicts_with = "pixel")]
    pub pass: Option<String>,
    /// Print that pass's create-infos and commands as code
    #[arg(long, value_name = "LANGUAGE", requires = "pass", conflicts_with = "json")]
    pub code: Option<Language>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub frame: FrameArgs,
    #[command(flatten)]
    pub scene: SceneArgs,
}

#[derive(Args)]
pub struct PrecisionArgs {
    /// The near plane
    #[arg(long, default_value = "0.1", allow_negative_numbers = true)]
    pub near: f64,
    /// The far plane
    #[arg(long, default_value = "10000", allow_negative_numbers = true)]
    pub far: f64,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// Also plot it: .png
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Args)]
pub struct BenchArgs {
    /// The arrays to read back
    #[arg(long, value_name = "OUTPUT", value_delimiter = ',', default_value = "color,depth")]
    pub outputs: Vec<crate::Output>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub frame: FrameArgs,
    #[command(flatten)]
    pub cameras: CameraArgs,
    #[command(flatten)]
    pub scene: SceneArgs,
}

#[derive(Args)]
pub struct InfoArgs {
    /// A .toml scene, a model or a built-in scene's name
    pub scene: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub styling: StylingArgs,
}

fn samples(text: &str) -> Result<u32, &'static str> {
    text.parse()
        .ok()
        .filter(|count| [1, 2, 4, 8, 16].contains(count))
        .ok_or("choose 1, 2, 4, 8 or 16")
}

fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|value: &f64| value.is_finite() && *value > 0.0)
        .ok_or("write a number above 0")
}

fn fraction(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|value| (0.0..=1.0).contains(value))
        .ok_or("write a number from 0 to 1")
}

fn pixel(text: &str) -> Result<[u32; 2], &'static str> {
    (text.split_once(',').and_then(|(x, y)| Some([x.trim().parse().ok()?, y.trim().parse().ok()?])))
        .ok_or("write a column and a row, such as 640,360")
}

fn frame_range(text: &str) -> Result<Range<usize>, &'static str> {
    let end = |text: &str, open| if text.is_empty() { Some(open) } else { text.parse().ok() };
    (text.split_once("..").and_then(|(first, last)| Some(end(first, 0)?..end(last, usize::MAX)?)))
        .filter(|range| !range.is_empty())
        .ok_or("write the first frame and the one after the last, such as 0..100")
}
