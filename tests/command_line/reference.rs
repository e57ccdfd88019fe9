//! `--reference`: pictures in CI.

use super::*;

/// A folder whose `good.png` is the wall's picture, and whose `bad.png` has three pixels 9 levels off.
fn with_references() -> Folder {
    let folder = Folder::new();
    folder.run("render wall.toml --size 8x4 -o good.png");
    let mut picture = folder.image("good.png").into_rgb8();
    picture.pixels_mut().take(3).for_each(|pixel| pixel[1] += 9);
    picture.save(folder.0.path().join("bad.png")).unwrap();
    folder
}

#[test]
fn a_picture_that_differs_exits_with_4_and_is_still_written_with_its_diff() {
    let folder = with_references();
    folder.run("render wall.toml --size 8x4 --reference good.png --tolerance 0");
    folder.run("render wall.toml --size 8x4 --reference bad.png --tolerance 9");
    let words =
        "render wall.toml --size 8x4 --reference bad.png --tolerance 8 -o new.png --diff diff.png";
    folder.refuses(
        words,
        4,
        "bad.png: 3 of 32 pixels differ by more than 8 levels, and by up to 9",
    );
    assert_eq!(folder.read("new.png"), folder.read("good.png"));
    let is_red: Vec<_> =
        folder.image("diff.png").into_rgb8().pixels().map(|it| it.0 == [255, 0, 0]).collect();
    assert_eq!(is_red, Vec::from_iter((0..32).map(|at| at < 3)));
}

#[test]
fn each_frame_of_a_batch_has_its_own_reference() {
    let folder = with_references();
    folder.run("render wall.toml --size 8x4 --orbit 5 -o %d.png");
    folder.run("render wall.toml --size 8x4 --orbit 5 --reference %d.png");
    folder.write("0.png", folder.read("bad.png"));
    folder.refuses(
        "render wall.toml --size 8x4 --orbit 5 --reference %d.png",
        4,
        "error: 0.png: 3 of 32",
    );
    folder.refuses(
        "render wall.toml --size 8x4 --orbit 5 --reference good.png",
        2,
        "put %04d in the name",
    );
}

#[test]
fn a_reference_that_cannot_be_compared_is_bad_input_and_is_never_overwritten() {
    let folder = with_references();
    folder.refuses("render wall.toml --size 9x4 --reference good.png", 1, "give --size 8x4");
    folder.refuses("render wall.toml --size 8x4 --reference none.png", 1, "draw it first with -o");
    folder.refuses(
        "render wall.toml --size 8x4 --reference bad.png -o ./bad.png",
        2,
        "is the reference",
    );
    folder.refuses(
        "render wall.toml --size 8x4 --reference bad.png --diff bad.png",
        2,
        "is the reference",
    );
    assert!(folder.read("bad.png") != folder.read("good.png"));
}
