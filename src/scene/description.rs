//! A scene as its file states it. Each field is a key of the TOML form.

use std::path::PathBuf;
use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3, EulerRot};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::matrix::{Rows, affine};
use super::{Camera, Rgba, Shape, UserPass};
use crate::geometry::Size;
use crate::model::Model;
use crate::state::{Blend, DepthFormat, DepthMode};

/// A whole scene. Right-handed, y up, angles in degrees.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Description {
    /// With alpha, the picture has an alpha channel.
    pub background: Rgba,
    /// Past this many mirrors and portals, one inside another, the next shows its own colour.
    pub mirror_bounces: u32,
    /// What ids count.
    pub ids: Numbering,
    /// The default frames the scene.
    pub camera: Camera,
    /// The depth buffer.
    pub depth: DepthSettings,
    /// With none, a light moves with the camera.
    #[serde(rename = "light")]
    pub lights: Vec<Light>,
    /// What there is to see.
    #[serde(rename = "object")]
    pub objects: Vec<Object>,
    /// If there are any, they run in place of the techniques.
    #[serde(rename = "pass")]
    pub passes: Vec<UserPass>,
}

impl Default for Description {
    fn default() -> Self {
        Self {
            background: Rgba::hex(0x202838),
            mirror_bounces: 2,
            ids: Numbering::Objects,
            camera: Camera::default(),
            depth: DepthSettings::default(),
            lights: Vec::new(),
            objects: Vec::new(),
            passes: Vec::new(),
        }
    }
}

/// What gets an id, from 1 in file order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Numbering {
    /// Each object.
    Objects,
    /// Each placed mesh of each object.
    Meshes,
}

/// The depth buffer that a scene asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct DepthSettings {
    /// The default asks the device.
    pub format: DepthFormat,
    /// The default is `reversed`, or `standard` for a scene with its own passes.
    pub mode: Option<DepthMode>,
    /// Imitates a buffer of 8 to 24 bits.
    pub bits: Option<u32>,
}

/// A white light, with a direction or a position.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Light {
    /// The way the light travels.
    pub direction: Option<DVec3>,
    /// Where a lamp stands.
    pub position: Option<DVec3>,
    /// How much its shadows darken every opaque surface, from 0 to 1.
    pub volume_shadow: Option<f32>,
    /// The same, by a shadow map. The light must have a direction.
    pub shadow_map: Option<f32>,
}

/// A shape or a model, its place, and its techniques.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Object {
    /// What other objects and passes call it.
    pub name: Option<String>,
    /// A built-in shape.
    pub shape: Option<Shape>,
    /// A model file, relative to the scene file.
    pub model: Option<PathBuf>,
    /// A model that a program made, in place of a file.
    #[serde(skip)]
    pub geometry: Option<Arc<Model>>,
    /// Applied first.
    pub scale: Scale,
    /// About the fixed x, then y, then z axis.
    pub rotation: DVec3,
    /// Applied last.
    pub position: DVec3,
    /// In place of `rotation` and `position`: the rows of the model-to-world matrix.
    pub pose: Option<Rows>,
    /// Replaces a model's own colours. With alpha, the object is translucent.
    pub color: Option<Rgba>,
    /// An image file or a built-in pattern, which multiplies the colour.
    pub texture: Option<PathBuf>,
    /// The diameter of a point cloud's discs, before `scale`. The default closes the surface.
    pub point_size: Option<f32>,
    /// Shows exactly its colour.
    pub unlit: bool,
    /// False draws nothing and casts no shadow. It can still serve as a mask.
    pub visible: bool,
    /// False leaves it out when the default camera frames the scene.
    pub framed: bool,
    /// Hides what lies behind it, and shows the background.
    pub depth_only: bool,
    /// False opts out of casting shadows.
    pub casts_shadow: bool,
    /// How much each light's shadows darken this flat object, from 0 to 1.
    pub receives_shadow: Option<f32>,
    /// The share of this flat object's colour that is reflected, from 0 to 1.
    pub mirror: Option<f32>,
    /// Makes this flat object a window onto another place.
    pub portal: Option<Portal>,
    /// The colour that shows where another object hides it.
    pub xray: Option<Rgba>,
    /// Keeps it inside or outside the pixels that another object covers.
    pub mask: Option<Mask>,
    /// Paints it onto another object.
    pub decal: Option<Decal>,
    /// A band around its silhouette.
    pub outline: Option<Outline>,
    /// A wireframe or a line drawing.
    pub lines: Option<Lines>,
    /// Cuts away what lies on the normal's side of all these planes. A file may give one by itself.
    #[serde(deserialize_with = "one_or_many")]
    pub section: Vec<Section>,
    /// The names of the parts of its model that the section leaves whole, as a drawing does shafts and bolts.
    pub uncut: Vec<String>,
    /// The names of the parts of its model that are left out. They keep their ids.
    pub hide: Vec<String>,
}

impl Default for Object {
    fn default() -> Self {
        Self {
            name: None,
            shape: None,
            model: None,
            geometry: None,
            scale: Scale::Uniform(1.0),
            rotation: DVec3::ZERO,
            position: DVec3::ZERO,
            pose: None,
            color: None,
            texture: None,
            point_size: None,
            unlit: false,
            visible: true,
            framed: true,
            depth_only: false,
            casts_shadow: true,
            receives_shadow: None,
            mirror: None,
            portal: None,
            xray: None,
            mask: None,
            decal: None,
            outline: None,
            lines: None,
            section: Vec::new(),
            uncut: Vec::new(),
            hide: Vec::new(),
        }
    }
}

impl Object {
    /// Its `pose`, or else its rotation and position.
    pub(crate) fn world_from_scaled(&self) -> DAffine3 {
        let [x, y, z] = self.rotation.to_array().map(f64::to_radians);
        let rotation = DQuat::from_euler(EulerRot::ZYX, z, y, x);
        self.pose
            .as_ref()
            .map_or(DAffine3::from_rotation_translation(rotation, self.position), affine)
    }

    /// Its scale, and then its pose.
    pub fn world_from_model(&self) -> DAffine3 {
        // A quad has no thickness to lose, so people write 0 for it. Keep the matrix invertible.
        let scale = self.scale.factors();
        let scale =
            DVec3::select(scale.cmpeq(DVec3::ZERO), DVec3::splat(1e-6 * scale.length()), scale);
        self.world_from_scaled() * DAffine3::from_scale(scale)
    }
}

/// One factor, or one for each axis.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(untagged, expecting = "a scale is a number, or three numbers such as [2, 1, 2]")]
#[allow(missing_docs)]
pub enum Scale {
    Uniform(f64),
    Axes(DVec3),
}

impl Scale {
    /// For x, y and z.
    pub fn factors(self) -> DVec3 {
        match self {
            Self::Uniform(factor) => DVec3::splat(factor),
            Self::Axes(factors) => factors,
        }
    }
}

/// Where an object exists, by the name of the key object.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mask {
    /// Only in the pixels that the key covers.
    Inside(String),
    /// Only in the others.
    Outside(String),
}

/// Where and how a decal is painted.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { on = \"wall\" }")]
pub struct Decal {
    /// The name of its base.
    pub on: String,
    /// The higher layer wins; of two alike, the later object.
    #[serde(default)]
    pub layer: i64,
    /// `multiply` and `add` make a lightmap.
    #[serde(default)]
    pub blend: Blend,
    /// The decal is a box, and paints whatever of its base lies inside it and faces its +y.
    #[serde(default)]
    pub project: bool,
}

/// Where a portal leads.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { to = \"exit\" }")]
pub struct Portal {
    /// The name of the flat object from whose front it looks out.
    pub to: String,
}

/// A band around a silhouette.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, expecting = "a table such as { width = 3 }")]
pub struct Outline {
    /// Orange by default.
    pub color: Rgba,
    /// In pixels. The default is 3, and grows with a picture larger than 1280x720.
    pub width: Option<f32>,
}

impl Default for Outline {
    fn default() -> Self {
        Self { color: Rgba::hex(0xff9919), width: None }
    }
}

impl Outline {
    /// Its width in a picture of this size.
    pub fn pixels(&self, size: Size) -> f32 {
        self.width.unwrap_or(3.0 * size.drawing_scale())
    }
}

/// A wireframe or a line drawing.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, expecting = "a table such as { style = \"hidden\" }")]
pub struct Lines {
    /// Which edges, and on what.
    pub style: LineStyle,
    /// The default stands out from what the lines lie on.
    pub color: Option<Rgba>,
    /// In pixels. The default is 1 for a wireframe and 2 for a drawing, and grows with a picture larger than 1280x720.
    pub width: Option<f32>,
    /// A drawing shows the edges at which the surface turns by more than this many degrees: 29 by default.
    pub crease: Option<f32>,
}

impl Lines {
    /// Their width in a picture of this size.
    pub fn pixels(&self, size: Size) -> f32 {
        let usual = if self.style == LineStyle::Wireframe { 1.0 } else { 2.0 };
        self.width.unwrap_or(usual * size.drawing_scale())
    }
}

/// All but `Wireframe` are drawings, which show creases, borders and silhouettes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LineStyle {
    /// Every triangle edge, over the shaded surface.
    #[default]
    Wireframe,
    /// The visible creases, borders and silhouettes.
    Hidden,
    /// The hidden ones too, dashed.
    Dashed,
    /// All of them, with a gap where one passes behind another.
    Haloed,
    /// Silhouettes only.
    Silhouette,
    /// The visible ones, over the shaded surface.
    Shaded,
}

impl LineStyle {
    /// Whether the surface under the lines is left blank.
    pub(crate) fn is_blank(self) -> bool {
        !matches!(self, Self::Wireframe | Self::Shaded)
    }
}

/// A cutting plane, in world space.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table such as { point = [0, 0, 0], normal = [1, 0, 0] }"
)]
pub struct Section {
    /// On the plane.
    pub point: DVec3,
    /// Points to the side that is removed.
    pub normal: DVec3,
    /// The default is each part's own colour, hatched.
    pub cap: Option<Rgba>,
}

/// An untagged enum would do this too, but would hide which key of a table is wrong.
fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Section>, D::Error> {
    struct Planes;

    impl<'de> Visitor<'de> for Planes {
        type Value = Vec<Section>;

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str(
                "a table such as { point = [0, 0, 0], normal = [1, 0, 0] }, or a list of them",
            )
        }

        fn visit_map<A: MapAccess<'de>>(self, one: A) -> Result<Self::Value, A::Error> {
            Ok(vec![Section::deserialize(MapAccessDeserializer::new(one))?])
        }

        fn visit_seq<A: SeqAccess<'de>>(self, many: A) -> Result<Self::Value, A::Error> {
            Vec::deserialize(SeqAccessDeserializer::new(many))
        }

        fn visit_unit<E>(self) -> Result<Self::Value, E> {
            Ok(Vec::new())
        }
    }

    deserializer.deserialize_any(Planes)
}
