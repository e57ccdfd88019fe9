//! How to treat a device: the workarounds that its driver needs, and the short cuts that pay on it.
//! Both are decided here, once, when the device is opened. No other file asks what a device is.

use ash::vk;

use super::{Adapter, Feature};
use crate::error::{Error, Result};

/// Names short cuts to leave out, with commas between them, so that each one's gain can be measured.
const SKIP_VARIABLE: &str = "ZSTENCIL_SKIP";

/// Google's PCI vendor id, which SwiftShader reports.
const GOOGLE: vk::VendorId = vk::VendorId::from_raw(0x1ae0);

/// Whether frames take short cuts. Depth, ids and stencil are the same with every choice, and colour is
/// within 2 levels but for stray pixels on an edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tuning {
    /// `Cpu` or `Gpu`, whichever the device is.
    #[default]
    Auto,
    /// Every plan is recorded just as the techniques wrote it.
    Off,
    /// The short cuts that pay on a GPU, whatever the device is.
    Gpu,
    /// The short cuts that pay where a CPU draws, as with lavapipe, whatever the device is.
    Cpu,
}

/// One way to be faster. The first group are rewrites of a plan, and each has a file in `tuning/`.
/// `docs/performance.md` gives what each gains.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShortCut {
    DeadSteps,
    Crop,
    SilhouetteLoops,
    MarkByComplement,
    SharedViews,
    MirrorScissor,
    MergeWires,
    NoStencil,
    TriangleCulling,
    OcclusionCulling,
    SnapshotCulling,
    DilationCulling,
    SortedLayers,
    AdaptiveMsaa,

    /// See `lavapipe/srgb.rs`.
    SrgbInShader,
    /// See `lavapipe/pacing.rs`.
    Pacing,
    /// See `lavapipe/shared_pipelines.rs`.
    SharedPipelines,
    /// See `lavapipe/host.rs`.
    HugePages,
    /// Meshes are drawn from the staging buffer, since a CPU has no faster memory to copy them to.
    NoStaging,
    /// A batch lends the arrays where the device has put them: see `frame/lent.rs`.
    Lending,
    /// Several renderers draw at once in a batch: see `workers.rs`.
    Workers,
}

#[derive(Clone, Debug)]
pub struct Profile {
    /// A workaround. Under MSAA, lavapipe 22 lets half a pixel past the top and the left of a scissor.
    /// Where that edge shows, the fragment shader enforces it too.
    pub scissor_leaks: bool,
    /// A workaround. SwiftShader applies `gl_ClipDistance` as part of the fragment shader, so a pipeline that
    /// has none, as for a pass that writes only depth or stencil, clips nothing. Such a pass gets one.
    pub clipping_needs_fragment_shader: bool,
    /// A workaround. Under MSAA, SwiftShader gives each sample the depth that lies at its mirror image, left to
    /// right, in the pixel. Lines, which read the depth of one sample, must know where that is.
    pub sample_depths_are_mirrored: bool,
    short_cuts: Vec<ShortCut>,
}

impl Profile {
    pub fn new(adapter: &Adapter, tuning: Tuning) -> Result<Self> {
        use ShortCut::*;
        let is_lavapipe = adapter.is_cpu() && adapter.vendor == vk::VendorId::MESA;
        let is_swiftshader = adapter.is_cpu() && adapter.vendor == GOOGLE;
        let for_cpu = tuning == Tuning::Cpu || (tuning == Tuning::Auto && adapter.is_cpu());

        let mut short_cuts = Vec::new();
        if tuning != Tuning::Off {
            // A GPU spends most of a headless frame sending pixels to the host.
            short_cuts.extend([DeadSteps, Crop]);
        }
        if tuning != Tuning::Off && !for_cpu {
            // A GPU fills the pixels around what is drawn, and converts depth, far sooner than the host does.
            short_cuts.push(Lending);
        }
        if for_cpu {
            // A CPU spends about a hundred nanoseconds on a triangle that shows nothing, and the host
            // can find that out in five. A GPU is faster than either.
            short_cuts.extend([
                TriangleCulling,
                OcclusionCulling,
                SnapshotCulling,
                DilationCulling,
            ]);
            short_cuts.extend([SilhouetteLoops, MarkByComplement, MirrorScissor, MergeWires]);
            short_cuts.extend([NoStencil, SrgbInShader, NoStaging, Workers]);
            // Adaptive MSAA draws colour and the G-buffer at once, which needs this feature.
            short_cuts.extend(adapter.has(Feature::IndependentBlend).then_some(AdaptiveMsaa));
        }
        if for_cpu && is_lavapipe {
            short_cuts.extend([Pacing, HugePages, SharedViews]);
            short_cuts.extend(adapter.has_extended_dynamic_state.then_some(SharedPipelines));
            // It needs `gl_FragCoord.z` to be the very depth that the rasterizer stores in each sample.
            // Vulkan does not promise that: SwiftShader gives every sample the depth of the pixel's centre.
            let needs = [Feature::SampleRateShading, Feature::FragmentStoresAndAtomics];
            short_cuts.extend(needs.into_iter().all(|it| adapter.has(it)).then_some(SortedLayers));
        }
        let mut profile = Self {
            scissor_leaks: is_lavapipe,
            clipping_needs_fragment_shader: is_swiftshader,
            sample_depths_are_mirrored: is_swiftshader,
            short_cuts,
        };
        profile.skip(&std::env::var(SKIP_VARIABLE).unwrap_or_default())?;
        Ok(profile)
    }

    pub fn takes(&self, short_cut: ShortCut) -> bool {
        self.short_cuts.contains(&short_cut)
    }

    #[cfg(test)]
    pub fn keep_only(&mut self, short_cuts: &[ShortCut]) {
        self.short_cuts.retain(|it| short_cuts.contains(it));
    }

    fn skip(&mut self, names: &str) -> Result<()> {
        for name in names.split(',').map(str::trim).filter(|name| !name.is_empty()) {
            let is_named = |it: &ShortCut| format!("{it:?}").eq_ignore_ascii_case(name);
            let index = self.short_cuts.iter().position(is_named).ok_or_else(|| {
                let known = &self.short_cuts;
                Error::BadInput(format!(
                    "{SKIP_VARIABLE} names {name:?}, which is not among {known:?}"
                ))
            })?;
            self.short_cuts.remove(index);
        }
        Ok(())
    }
}
