//! A drawing as an SVG file. Each kind of line has a group, which holds its style, so that one change restyles them all.
//! Inside is a group for each part, with the part's name for its title.

use std::fmt::Write as _;
use std::io;

use anyhow::Result;
use base64::Engine;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::{encode, printable};
use crate::drawing::{Drawing, Kind, Layer, Path};
use crate::{Scene, Size, scene::Rgba};

type Attributes = Vec<(&'static str, String)>;

pub fn svg(drawing: &Drawing, scene: &Scene) -> Result<Vec<u8>> {
    let Size { width, height } = drawing.size;
    let size = vec![("width", width.to_string()), ("height", height.to_string())];
    let under = match &drawing.picture {
        Some(frame) => {
            let png = base64::engine::general_purpose::STANDARD
                .encode(encode::picture(frame.size, &frame.color)?);
            (
                "image",
                vec![
                    ("id", "picture".into()),
                    ("xlink:href", format!("data:image/png;base64,{png}")),
                ],
            )
        }
        None => (
            "rect",
            [
                vec![("id", "background".into())],
                paint(["fill", "fill-opacity"], drawing.background),
            ]
            .concat(),
        ),
    };
    let root = vec![
        ("xmlns", "http://www.w3.org/2000/svg".into()),
        ("xmlns:xlink", "http://www.w3.org/1999/xlink".into()),
        ("viewBox", format!("0 0 {width} {height}")),
    ];
    let mut file = Writer::new_with_indent(Vec::new(), ' ', 1);
    file.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    element(&mut file, "svg", &[root, size.clone()].concat()).write_inner_content(|file| {
        element(file, under.0, &[size, under.1].concat()).write_empty()?;
        drawing
            .layers
            .chunk_by(|a, b| a.kind == b.kind)
            .try_for_each(|layers| group(file, layers, scene))
    })?;
    Ok([file.into_inner(), b"\n".to_vec()].concat())
}

fn element<'a>(
    file: &'a mut Writer<Vec<u8>>,
    name: &'a str,
    attributes: &Attributes,
) -> quick_xml::writer::ElementWriter<'a, Vec<u8>> {
    file.create_element(name)
        .with_attributes(attributes.iter().map(|(key, value)| (*key, value.as_str())))
}

/// All the layers of one kind. The group has the style of the first, and each part states only how its own differs.
fn group(file: &mut Writer<Vec<u8>>, layers: &[Layer], scene: &Scene) -> io::Result<()> {
    let name = match layers[0].kind {
        Kind::Caps => "caps",
        Kind::Hatching => "hatching",
        Kind::HiddenLines => "hidden-lines",
        Kind::VisibleLines => "visible-lines",
        Kind::CapOutlines => "cap-outlines",
    };
    let shared = style(&layers[0]);
    element(file, "g", &[vec![("id", name.into())], shared.clone()].concat()).write_inner_content(
        |file| {
            for layer in layers {
                let own = style(layer)
                    .into_iter()
                    .filter(|attribute| !shared.contains(attribute))
                    .collect();
                element(file, "g", &own).write_inner_content(|file| part(file, layer, scene))?;
            }
            Ok(())
        },
    )?;
    Ok(())
}

fn part(file: &mut Writer<Vec<u8>>, layer: &Layer, scene: &Scene) -> io::Result<()> {
    // XML has no way at all to write a control character, or these two.
    let name = printable(scene.name_of(layer.id).unwrap_or_default())
        .replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    file.create_element("title").write_text_content(BytesText::new(&name))?;
    let Some([dash, gap]) = layer.dashes else {
        return element(file, "path", &vec![("d", layer.paths.iter().map(path_data).collect())])
            .write_empty()
            .map(drop);
    };
    for path in &layer.paths {
        let offset = number(path.dash_offset.rem_euclid(dash + gap));
        element(file, "path", &vec![("stroke-dashoffset", offset), ("d", path_data(path))])
            .write_empty()?;
    }
    Ok(())
}

fn style(layer: &Layer) -> Attributes {
    if layer.kind == Kind::Caps {
        return [
            paint(["fill", "fill-opacity"], layer.color),
            vec![("fill-rule", "evenodd".into())],
        ]
        .concat();
    }
    let is_round = matches!(layer.kind, Kind::VisibleLines | Kind::CapOutlines);
    let mut style = paint(["stroke", "stroke-opacity"], layer.color);
    style.extend([
        ("stroke-width", number(layer.width)),
        ("stroke-linecap", if is_round { "round" } else { "butt" }.into()),
        ("stroke-linejoin", "round".into()),
        ("fill", "none".into()),
    ]);
    style.extend(
        layer
            .dashes
            .map(|[dash, gap]| ("stroke-dasharray", format!("{} {}", number(dash), number(gap)))),
    );
    style
}

/// SVG 1.1 has no alpha in a colour, so that goes into a second attribute.
fn paint([color, opacity]: [&'static str; 2], Rgba([r, g, b, a]): Rgba) -> Attributes {
    vec![(color, Rgba([r, g, b, 255]).to_string()), (opacity, number(f32::from(a) / 255.0))]
}

fn path_data(Path { points, .. }: &Path) -> String {
    let is_closed = points.len() > 3 && points.first() == points.last();
    let mut data = String::new();
    // The points that follow a move are lines.
    for (index, point) in points[..points.len() - usize::from(is_closed)].iter().enumerate() {
        let _ = write!(
            data,
            "{}{},{}",
            if index == 0 { "M" } else { " " },
            number(point.x),
            number(point.y)
        );
    }
    data + if is_closed { "Z" } else { "" }
}

fn number(value: f32) -> String {
    ((f64::from(value) * 100.0).round() / 100.0).to_string()
}
