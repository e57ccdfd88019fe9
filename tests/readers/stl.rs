use super::*;

pub const TEXT: &str = "solid left part\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\n\
    vertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\nendsolid left part\n";

/// One triangle, with `spare` in its last two bytes.
pub fn binary(header: &[u8], count: u32, spare: u16) -> Vec<u8> {
    let mut header = header.to_vec();
    header.resize(80, b' ');
    let facet = [0f32, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0];
    [&header[..], &count.to_le_bytes(), bytemuck::cast_slice(&facet), &spare.to_le_bytes()].concat()
}

#[test]
fn each_solid_is_a_node() {
    let model = read("a.stl", format!("{TEXT}{}", TEXT.to_uppercase()));
    assert_eq!((names(&model), areas(&model)), (vec!["left part", "LEFT PART"], vec![0.5; 2]));
    assert!(model.meshes[0].normals.is_empty());
}

#[test]
fn a_binary_header_may_start_with_solid() {
    let exact = binary(b"solid part", 1, 0);
    let padded = [&exact[..], b"\n"].concat();
    for bytes in [exact, padded, binary(b"solid with no count", 0, 0)] {
        assert_eq!(areas(&read("a.stl", bytes)), [0.5]);
    }
}

#[test]
fn both_conventions_for_facet_colours_are_read() {
    let colors = |header, spare| read("a.stl", binary(header, 1, spare)).meshes.remove(0).colors;
    assert_eq!(colors(b"VisCAM", 0x801f), [BLUE; 3]);
    assert_eq!(colors(b"COLOR=\xff\xff\xff\xff", 0x001f), [RED; 3]);
    assert_eq!(colors(b"COLOR=\0\0\xff\xff", 0x8000), [BLUE; 3]);
    assert_eq!(colors(b"spaces in the spare bytes", 0x2020), []);
}

#[test]
fn a_damaged_file_is_refused_with_the_place() {
    assert_refused("a.stl", binary(b"solid", u32::MAX, 0), &["4294967295 triangles", "after 1"]);
    assert_refused("a.stl", &TEXT[..TEXT.find("endloop").unwrap()], &["line 6", "inside a facet"]);
    assert_refused("a.stl", TEXT.replace("1 0 0", "inf 0 0"), &["nothing to draw", "vertex 1"]);
    let mut bytes = binary(b"", 1, 0);
    bytes[108..112].copy_from_slice(&f32::NAN.to_le_bytes());
    assert_refused("a.stl", bytes, &["vertex 1", "not finite"]);
}

#[test]
fn a_comment_may_come_before_solid() {
    assert_eq!(areas(&read("a.stl", format!("# made by hand\n\n{TEXT}"))), [0.5]);
}
