//! The library's enums as choices of the command line and of the panel: the name of each value, and its
//! line of `--help`. They are listed here so that the library itself needs no clap.

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::inspect::{Language, Show};
use crate::plan::{DepthFormat, DepthMode};
use crate::scene::{Axis, LineStyle, StandardView};
use crate::{Mechanism, Output, Tuning};

macro_rules! choices {
    ($($kind:ident { $($value:ident: $name:literal $(, $help:literal)?;)* })*) => {$(
        impl ValueEnum for $kind {
            fn value_variants<'a>() -> &'a [Self] {
                &[$(Self::$value),*]
            }

            fn to_possible_value(&self) -> Option<PossibleValue> {
                Some(match self {
                    $(Self::$value => PossibleValue::new($name)$(.help($help))?,)*
                })
            }
        }
    )*};
}

choices! {
    Axis {
        X: "x";
        Y: "y";
        Z: "z";
    }
    DepthFormat {
        Auto: "auto", "D32_SFLOAT_S8_UINT if the device has it, else D24_UNORM_S8_UINT";
        D32s8: "d32s8", "D32_SFLOAT_S8_UINT";
        D24s8: "d24s8", "D24_UNORM_S8_UINT";
        D32: "d32", "D32_SFLOAT, with no stencil";
        D16: "d16", "D16_UNORM, with no stencil";
    }
    DepthMode {
        Reversed: "reversed", "Near is 1 and far is 0, which suits floating point";
        Standard: "standard", "Near is 0 and far is 1";
        Linear: "linear", "A w-buffer: depth is proportional to distance, and the fragment shader writes it";
    }
    Language {
        Rust: "rust", "With the crate ash";
        C: "c", "C99, with vulkan/vulkan.h";
    }
    Output {
        Color: "color";
        Depth: "depth";
        Ids: "ids";
        Stencil: "stencil";
        Normals: "normals";
        Amodal: "amodal";
    }
    LineStyle {
        Wireframe: "wireframe", "Every triangle edge, over the shaded surface";
        Hidden: "hidden", "The visible creases, borders and silhouettes";
        Dashed: "dashed", "The hidden ones too, dashed";
        Haloed: "haloed", "All of them, with a gap where one passes behind another";
        Silhouette: "silhouette", "Silhouettes only";
        Shaded: "shaded", "The visible ones, over the shaded surface";
    }
    Mechanism {
        DepthTest: "depth-test", "The last object drawn wins";
        StencilTest: "stencil-test", "Reflections and shadows leave their surfaces, and shadows darken twice";
        DepthBias: "depth-bias", "Lines z-fight with their surfaces, and a shadow map has acne";
        Sorting: "sorting", "Objects are drawn in file order, translucent ones too";
        Culling: "culling", "Everything is sent to the device; the picture stays the same";
    }
    Show {
        Color: "color", "The scene";
        Depth: "depth", "Distance, from bright and near to dark and far";
        Stencil: "stencil", "Each stencil value in its own colour";
        Ids: "ids", "Each id in its own colour";
        Overdraw: "overdraw", "How often each pixel is shaded";
        ZFighting: "z-fighting", "Where two objects are closer than the depth buffer can tell";
        ShadowMap: "shadow-map", "The last shadow map that is drawn: depth as the light sees it";
        Tests: "tests", "Where the last pass passed, failed the stencil test, or failed the depth test";
    }
    StandardView {
        Front: "front";
        Back: "back";
        Left: "left";
        Right: "right";
        Top: "top";
        Bottom: "bottom";
        Iso: "iso";
    }
    Tuning {
        Auto: "auto", "Those that pay on the device";
        Off: "off", "None: the device gets just the passes that `explain` lists";
        Gpu: "gpu", "Those for a GPU, whatever the device is";
        Cpu: "cpu", "Those for a CPU, whatever the device is";
    }
}
