//! A bounding volume hierarchy, to find among many boxes the few that matter without looking at each.

use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree, RTreeObject, SelectionFunction};

use super::Bounds;

/// A box, and its index among those given.
type Entry = GeomWithData<Rectangle<[f64; 3]>, usize>;

pub struct BoxTree(RTree<Entry>);

impl BoxTree {
    pub fn new(boxes: impl IntoIterator<Item = Bounds>) -> Self {
        let entry = |(index, Bounds { min, max })| {
            Entry::new(Rectangle::from_corners(min.into(), max.into()), index)
        };
        Self(RTree::bulk_load(boxes.into_iter().enumerate().map(entry).collect()))
    }

    /// The indices of the boxes that pass a `test`, in ascending order. The test must also pass every
    /// box around one that it passes, because that is how whole branches are left out.
    pub fn find(&self, test: impl Fn(&Bounds) -> bool) -> Vec<usize> {
        let found = self.0.locate_with_selection_function(Test(test));
        let mut indices = Vec::from_iter(found.map(|entry| entry.data));
        indices.sort_unstable();
        indices
    }

    /// Whether more than one box passes such a `test`. It stops at the second.
    pub fn has_several(&self, test: impl Fn(&Bounds) -> bool) -> bool {
        self.0.locate_with_selection_function(Test(test)).nth(1).is_some()
    }
}

struct Test<F>(F);

impl<F: Fn(&Bounds) -> bool> SelectionFunction<Entry> for Test<F> {
    fn should_unpack_parent(&self, around: &AABB<[f64; 3]>) -> bool {
        self.0(&Bounds { min: around.lower().into(), max: around.upper().into() })
    }

    fn should_unpack_leaf(&self, entry: &Entry) -> bool {
        self.should_unpack_parent(&entry.envelope())
    }
}

#[cfg(test)]
mod tests {
    use glam::DVec3;

    use super::*;

    #[test]
    fn it_finds_what_a_look_at_every_box_finds() {
        let place = |index: u32| (DVec3::new(0.618, 0.377, 0.233) * f64::from(index)).fract();
        let boxes = Vec::from_iter((0..500).map(|it| Bounds::around([place(it)]).grown(0.05)));
        let tree = BoxTree::new(boxes.clone());
        for point in (500..520).map(place) {
            let is_near = |bounds: &Bounds| bounds.distance_to(point) < 0.2;
            let expected = Vec::from_iter((0..boxes.len()).filter(|&it| is_near(&boxes[it])));
            assert!(!expected.is_empty());
            assert_eq!(tree.find(is_near), expected);
        }
        assert_eq!(BoxTree::new([]).find(|_| true), [0; 0]);
    }
}
