//! Figures of a bare model, by flags alone.

use std::collections::BTreeSet;

use crate::Folder;

/// It has a name that would be markup, and a character that XML cannot hold.
const HOUSING: &str = "</title><script>&\u{1}";

/// A shaft of 1 x 4 x 1 that stands through a housing of 3 x 2 x 3.
fn assembly() -> Folder {
    let brick = |name: &str, [x, y, z]: [f32; 3]| {
        let corners = (0..8).map(|bits| {
            [x, y, z]
                .into_iter()
                .enumerate()
                .map(move |(axis, half)| if bits >> axis & 1 == 1 { half } else { -half })
        });
        let vertices: String = corners
            .map(|it| format!("v {}\n", Vec::from_iter(it.map(|it| it.to_string())).join(" ")))
            .collect();
        format!(
            "o {name}\n{vertices}f -8 -4 -2 -6\nf -7 -5 -1 -3\nf -8 -7 -3 -4\nf -6 -2 -1 -5\nf -8 -6 -5 -7\nf -4 -3 -1 -2\n"
        )
    };
    let folder = Folder::new();
    folder.write("a.obj", brick(HOUSING, [1.5, 1.0, 1.5]) + &brick("shaft", [0.5, 2.0, 0.5]));
    folder
}

#[test]
fn an_svg_has_named_groups_and_the_names_of_parts_as_text() {
    let folder = assembly();
    for (style, first) in
        [("dashed", "background caps hatching hidden-lines"), ("shaded", "picture hatching")]
    {
        folder.run(&format!("render a.obj --size 320x240 --view iso --lines {style} --section x,z -o a.svg --depth a.npy"));
        let text = String::from_utf8(folder.read("a.svg")).unwrap();
        let svg = roxmltree::Document::parse(&text).unwrap();
        assert_eq!(svg.root_element().attribute("viewBox"), Some("0 0 320 240"));
        let ids: Vec<_> = svg.descendants().filter_map(|node| node.attribute("id")).collect();
        assert_eq!(ids.join(" "), format!("{first} visible-lines cap-outlines"));
        let titles = svg
            .descendants()
            .filter(|node| node.has_tag_name("title"))
            .filter_map(|node| node.text());
        assert_eq!(BTreeSet::from_iter(titles), ["</title><script>&\u{fffd}", "shaft"].into());
        assert_eq!(folder.array::<f32>("a.npy").0, [240, 320]);
    }
    folder.refuses("render a.obj --lines hidden --show depth -o a.svg", 2, "needs a .png");
    assert!(folder.warnings("render a.obj --size 32x32 -o a.svg").contains("no lines"));
    folder.run("render a.obj --size 32x32 --lines hidden --orbit 2 -o turn%d.svg");
    assert_ne!(folder.read("turn0.svg"), folder.read("turn1.svg"));
}

#[test]
fn a_cut_faces_the_view_unless_it_is_flipped_and_a_part_can_be_spared_or_hidden() {
    let folder = assembly();
    // The id in the middle of the picture, all the ids, and by how many tenths the middle stands out of the housing.
    let middle = |flags: &str| {
        folder.run(&format!("render a.obj --size 40x40 {flags} --ids i.npy --depth d.npy"));
        let (ids, depth) = (folder.array::<u32>("i.npy").1, folder.array::<f32>("d.npy").1);
        (
            ids[20 * 40 + 20],
            BTreeSet::from_iter(ids),
            ((depth[20 * 40 + 30] - depth[20 * 40 + 20]) * 10.0).round(),
        )
    };
    let all = BTreeSet::from([0, 1, 2]);
    assert_eq!(middle("--view front --section z --uncut shaft"), (2, all.clone(), 5.0));
    assert_eq!(middle("--view back --section z --uncut shaft"), (2, all.clone(), 5.0));
    assert_eq!(middle("--view front --section -z --uncut shaft"), (1, all, 0.0));
    assert_eq!(middle("--view front --hide shaft"), (1, [0, 1].into(), 0.0));
    folder.refuses("render a.obj --hide shaf -o a.png", 1, "did you mean \"shaft\"?");
    folder.refuses("render a.obj --section x,w -o a.png", 2, "write x, y or z");
}

#[test]
fn the_printed_scene_of_a_model_and_its_flags_draws_the_same_picture() {
    let folder = assembly();
    for flags in [
        "--up z --floor --outline",
        "--view iso --lines shaded --crease 20.3 --section -x=0.1,z --uncut shaft --background #0000",
    ] {
        folder.write("a.toml", folder.run(&format!("scenes a.obj {flags}")));
        folder.run(&format!("render a.obj --size 160x120 {flags} -o flags.png"));
        folder.run("render a.toml --size 160x120 -o scene.png");
        assert!(folder.read("flags.png") == folder.read("scene.png"), "{flags}");
    }
}

#[test]
fn any_scene_takes_a_view_and_a_background() {
    let folder = Folder::new();
    folder.run("render wall.toml --size 40x20 --view front --background #0f08 -o a.png");
    let picture = folder.image("a.png").into_rgba8();
    assert_eq!([picture[(20, 10)].0, picture[(5, 10)].0], [[255, 128, 0, 255], [0, 255, 0, 136]]);
}
