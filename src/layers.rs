//! How many layers of translucency to peel. Only the device can tell how many surfaces lie behind one
//! another in a pixel. So a frame peels a guessed number, with an occlusion query on each layer, and is
//! drawn again with more unless the last one came up empty.

use crate::error::{Result, ensure};
use crate::gpu::Readback;
use crate::plan::OcclusionQuery;

/// One more than the most translucent surfaces that may lie behind one another.
const MAX_LAYERS: u32 = 256;

/// It learns from each frame, since the next is usually much like it.
pub struct LayerGuess(u32);

/// What the queries of one drawing say.
#[derive(Clone, Copy, Default)]
pub struct LayerCount {
    /// The layers that were looked for.
    peeled: u32,
    /// Those that held anything.
    pub filled: u32,
}

impl LayerCount {
    pub fn of(readback: &Readback) -> Self {
        let mut count = Self::default();
        for &(query, samples) in &readback.counts {
            if let OcclusionQuery::Layer(layer) = query {
                count.peeled = count.peeled.max(layer);
                count.filled = count.filled.max(if samples > 0 { layer } else { 0 });
            }
        }
        count
    }
}

impl Default for LayerGuess {
    fn default() -> Self {
        Self(4)
    }
}

impl LayerGuess {
    pub fn guess(&self) -> u32 {
        self.0
    }

    /// Whether a drawing peeled every layer. Either way, this improves the next guess.
    pub fn were_enough(&mut self, LayerCount { peeled, filled }: LayerCount) -> Result<bool> {
        if peeled == 0 {
            return Ok(true);
        }
        let enough = filled < peeled;
        ensure!(
            filled < MAX_LAYERS,
            BadInput,
            "a pixel has more than {} translucent surfaces behind one another; make some of them opaque",
            MAX_LAYERS - 1
        );
        // One layer must come up empty, and one more is for what the next frame may add.
        self.0 = (if enough { filled + 2 } else { 3 * peeled }).min(MAX_LAYERS);
        Ok(enough)
    }
}

#[cfg(test)]
mod tests {
    use crate::{Options, Renderer, Scene, Size};

    #[test]
    fn a_plan_has_every_layer_of_more_panes_than_were_guessed() {
        let pane =
            |y| format!("{{ shape = 'quad', position = [0, 0.0{y}, 0], color = '#ffffff40' }},");
        let scene =
            Scene::from_toml(&format!("object = [{}]", String::from_iter((0..6).map(pane))))
                .unwrap();
        let options = Options { size: Size::new(32, 24), ..Options::default() };
        let plan = Renderer::new().unwrap().plan(&scene, scene.camera(), &options).unwrap();
        assert_eq!(plan.passes().len(), 2 * 6);
    }

    #[test]
    fn a_plan_keeps_the_panes_of_one_view_although_the_ball_in_another_has_fewer_layers() {
        let pane = |z| {
            format!(
                "{{ shape = 'quad', rotation = [90, 0, 0], position = [-3.5, 0, -3.{z}], color = '#ffffff40' }},"
            )
        };
        let scene = Scene::from_toml(&format!(
            "camera = {{ eye = [0, 0, 6], target = [0, 0, 0] }}
             object = [
                 {{ shape = 'quad', rotation = [90, 0, 0], scale = 4, position = [0, 0, -2], mirror = 1 }},
                 {{ shape = 'sphere', position = [3, 0, 12], color = '#ff000080' }}, {}
             ]",
            String::from_iter((0..3).map(pane))
        ))
        .unwrap();
        let options = Options { size: Size::new(96, 54), ..Options::default() };
        let plan = Renderer::new().unwrap().plan(&scene, scene.camera(), &options).unwrap();
        assert!(plan.find_pass("translucent / layer 3 blend").is_ok());
        assert!(plan.find_pass("object 1 / translucent / layer 3 blend").is_err());
    }
}
