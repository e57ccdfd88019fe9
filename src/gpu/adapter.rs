//! Physical devices: what each can do, and which to take.

use ash::{khr, vk};

use super::Tuning;
use super::instance::{Instance, NO_DRIVER, Validation};
use crate::error::{Error, Result, ensure};
use crate::geometry::Size;
use crate::plan::DepthFormat;

/// Which device to open, and how.
#[derive(Clone, Debug, Default)]
pub struct DeviceOptions {
    /// Its index, or part of its name. The default is the best real GPU, else lavapipe.
    pub device: Option<String>,
    /// Switches the Khronos layer on, with synchronization validation, and collects its messages.
    pub validation: Option<Validation>,
    /// Whether its frames take short cuts.
    pub tuning: Tuning,
    /// Pretends that the device lacks these, to show what a lesser one would do.
    pub hidden_formats: Vec<DepthFormat>,
    /// Likewise.
    pub hidden_features: Vec<Feature>,
}

impl DeviceOptions {
    /// Every device that can draw.
    pub fn adapters(&self) -> Result<Vec<Adapter>> {
        Adapter::list(&*Instance::new(self.validation.clone(), &[])?, |_, _| true)
    }

    pub(super) fn choose(&self, adapters: &[Adapter]) -> Result<Adapter> {
        let mut adapter = Adapter::choose(adapters, self.device.as_deref())?.clone();
        adapter.formats.retain(|format| !self.hidden_formats.contains(format));
        adapter.features.retain(|feature| !self.hidden_features.contains(feature));
        Ok(adapter)
    }
}

/// An optional feature. It is enabled if the device has it, and missed only by a frame that uses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    /// Mirrors and planar shadows clip by it.
    ShaderClipDistance,
    /// Shadow volumes reach past the far plane by it.
    DepthClamp,
    /// For a pass's `bias.clamp`.
    DepthBiasClamp,
    /// For a pass's `polygon_mode`.
    FillModeNonSolid,
    /// Without it, `explain` cannot count samples.
    OcclusionQueryPrecise,
    /// Without it, MSAA does not smooth where translucent surfaces cross, nor any in a w-buffer.
    SampleRateShading,
    /// Without it, a mesh may have no more than 2^24 vertices.
    FullDrawIndexUint32,
    /// For point clouds.
    LargePoints,
    /// For `polygon_mode = "point"`. Only a portability driver, such as MoltenVK, may lack it.
    PointPolygons,
    /// Without it, ids and normals take a drawing apart from that of colour.
    IndependentBlend,
    /// For a pass that collects its fragments. Without it, translucency is always peeled.
    FragmentStoresAndAtomics,
}

impl Feature {
    /// Every one.
    pub const ALL: [Self; 11] = [
        Self::ShaderClipDistance,
        Self::DepthClamp,
        Self::DepthBiasClamp,
        Self::FillModeNonSolid,
        Self::OcclusionQueryPrecise,
        Self::SampleRateShading,
        Self::FullDrawIndexUint32,
        Self::LargePoints,
        Self::PointPolygons,
        Self::IndependentBlend,
        Self::FragmentStoresAndAtomics,
    ];

    /// `subset` holds what only a portability driver may lack.
    pub(super) fn flag<'a>(
        self,
        features: &'a mut vk::PhysicalDeviceFeatures,
        subset: &'a mut vk::PhysicalDevicePortabilitySubsetFeaturesKHR,
    ) -> &'a mut vk::Bool32 {
        match self {
            Self::ShaderClipDistance => &mut features.shader_clip_distance,
            Self::DepthClamp => &mut features.depth_clamp,
            Self::DepthBiasClamp => &mut features.depth_bias_clamp,
            Self::FillModeNonSolid => &mut features.fill_mode_non_solid,
            Self::OcclusionQueryPrecise => &mut features.occlusion_query_precise,
            Self::SampleRateShading => &mut features.sample_rate_shading,
            Self::FullDrawIndexUint32 => &mut features.full_draw_index_uint32,
            Self::LargePoints => &mut features.large_points,
            Self::IndependentBlend => &mut features.independent_blend,
            Self::FragmentStoresAndAtomics => &mut features.fragment_stores_and_atomics,
            Self::PointPolygons => &mut subset.point_polygons,
        }
    }
}

/// A physical device that can draw.
#[derive(Clone, Debug)]
pub struct Adapter {
    /// Its place in the loader's list.
    pub index: usize,
    /// As the driver gives it.
    pub name: String,
    /// Discrete, integrated, virtual or CPU.
    pub kind: vk::PhysicalDeviceType,
    /// The depth formats that it can draw to, the best first.
    pub formats: Vec<DepthFormat>,
    /// The optional features that it has.
    pub features: Vec<Feature>,
    pub(super) has_extended_dynamic_state: bool,
    pub(super) vendor: vk::VendorId,
    pub(crate) limits: vk::PhysicalDeviceLimits,
    pub(super) raw: vk::PhysicalDevice,
    pub(super) queue_family: u32,
}

impl Adapter {
    /// Those with a queue family that draws, computes and `suits`.
    pub(super) fn list(
        instance: &Instance,
        suits: impl Fn(vk::PhysicalDevice, u32) -> bool,
    ) -> Result<Vec<Self>> {
        // SAFETY: the instance is alive.
        let devices = unsafe { instance.raw.enumerate_physical_devices() }.unwrap_or_default();
        ensure!(!devices.is_empty(), Unsupported, "{NO_DRIVER}");
        let describe = |(index, raw)| {
            // SAFETY: queries of a device that this instance listed.
            let (properties, mut features, families) = unsafe {
                (
                    instance.raw.get_physical_device_properties(raw),
                    instance.raw.get_physical_device_features(raw),
                    instance.raw.get_physical_device_queue_family_properties(raw),
                )
            };
            let all_of_it =
                vk::PhysicalDevicePortabilitySubsetFeaturesKHR::default().point_polygons(true);
            let mut subset = portability_subset(instance, raw).unwrap_or(all_of_it);
            let draws_to = |format: &DepthFormat| {
                // SAFETY: as above.
                let support =
                    unsafe { instance.raw.get_physical_device_format_properties(raw, format.vk()) };
                support
                    .optimal_tiling_features
                    .contains(vk::FormatFeatureFlags::DEPTH_STENCIL_ATTACHMENT)
            };
            let draws = |family: u32| {
                let needed = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
                families[family as usize].queue_flags.contains(needed)
            };
            Some(Self {
                index,
                name: properties
                    .device_name_as_c_str()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into_owned(),
                kind: properties.device_type,
                formats: DepthFormat::ALL.into_iter().filter(draws_to).collect(),
                features: Feature::ALL
                    .into_iter()
                    .filter(|feature| *feature.flag(&mut features, &mut subset) == vk::TRUE)
                    .collect(),
                has_extended_dynamic_state: has_extension(
                    instance,
                    raw,
                    ash::ext::extended_dynamic_state::NAME,
                ),
                vendor: vk::VendorId::from_raw(properties.vendor_id as i32),
                limits: properties.limits,
                raw,
                queue_family: (0..families.len() as u32)
                    .find(|&family| draws(family) && suits(raw, family))?,
            })
        };
        Ok(devices.into_iter().enumerate().filter_map(describe).collect())
    }

    /// The fraction of a pixel to which its rasterizer snaps vertices, from `subPixelPrecisionBits`.
    /// It is 1/256 on most devices, and Vulkan allows 1/16.
    pub fn subpixel(&self) -> f32 {
        0.5_f32.powi(self.limits.sub_pixel_precision_bits as i32)
    }

    /// The one with this index or part of a name; or else the best real GPU, or else a CPU.
    pub fn choose<'a>(adapters: &'a [Self], wanted: Option<&str>) -> Result<&'a Self> {
        let Some(wanted) = wanted else {
            use vk::PhysicalDeviceType as Kind;
            let order = [
                Kind::DISCRETE_GPU,
                Kind::INTEGRATED_GPU,
                Kind::VIRTUAL_GPU,
                Kind::OTHER,
                Kind::CPU,
            ];
            let best = adapters
                .iter()
                .min_by_key(|adapter| order.iter().position(|&kind| kind == adapter.kind));
            return best.ok_or_else(|| {
                Error::Unsupported(
                    "no Vulkan device can draw here; `zstencil info` lists the devices".into(),
                )
            });
        };
        // lavapipe calls its device llvmpipe.
        let part = wanted.to_lowercase().replace("lavapipe", "llvmpipe");
        let by_index = adapters.iter().find(|adapter| wanted.parse() == Ok(adapter.index));
        let by_name =
            || adapters.iter().find(|it| part.len() > 1 && it.name.to_lowercase().contains(&part));
        by_index.or_else(by_name).ok_or_else(|| {
            let names: Vec<_> = adapters
                .iter()
                .map(|adapter| format!("{}: {}", adapter.index, adapter.name))
                .collect();
            Error::BadInput(format!(
                "there is no device {wanted:?}; choose from {}",
                names.join(", ")
            ))
        })
    }

    /// Whether it draws on the host's own cores, as lavapipe does.
    pub fn is_cpu(&self) -> bool {
        self.kind == vk::PhysicalDeviceType::CPU
    }

    /// Resolves `Auto`. Vulkan promises one of the two stencil formats, but not which.
    pub fn depth_format(&self, wanted: DepthFormat) -> Result<DepthFormat> {
        let fits = |format: &DepthFormat| {
            *format == wanted || (wanted == DepthFormat::Auto && format.has_stencil())
        };
        self.formats.iter().copied().find(fits).ok_or_else(|| {
            let names: Vec<_> = self.formats.iter().map(ToString::to_string).collect();
            let (device, names) = (&self.name, names.join(", "));
            Error::Unsupported(format!(
                "{device} has no depth format {wanted}; these work: {names}"
            ))
        })
    }

    /// Refuses an image that is too wide or too high for it.
    pub fn check_size(&self, size: Size) -> Result<()> {
        let (name, limits) = (&self.name, &self.limits);
        let width = limits.max_framebuffer_width.min(limits.max_image_dimension2_d);
        let height = limits.max_framebuffer_height.min(limits.max_image_dimension2_d);
        ensure!(
            size.width <= width && size.height <= height,
            Unsupported,
            "{name} cannot draw an image of {size}; choose a size from 1x1 to {width}x{height}"
        );
        Ok(())
    }

    /// The sample counts that colour, depth and stencil all have, and that shaders can read.
    pub fn sample_counts(&self) -> Vec<u32> {
        let limits = &self.limits;
        let counts = limits.framebuffer_color_sample_counts
            & limits.framebuffer_depth_sample_counts
            & limits.framebuffer_stencil_sample_counts
            & limits.sampled_image_depth_sample_counts
            & limits.sampled_image_stencil_sample_counts;
        [1, 2, 4, 8, 16].into_iter().filter(|count| counts.as_raw() & count != 0).collect()
    }

    pub(crate) fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }
}

fn has_extension(instance: &Instance, device: vk::PhysicalDevice, name: &std::ffi::CStr) -> bool {
    // SAFETY: the device belongs to this instance.
    let extensions = unsafe { instance.raw.enumerate_device_extension_properties(device) };
    extensions.unwrap_or_default().iter().any(|it| it.extension_name_as_c_str() == Ok(name))
}

/// What a driver that is not quite Vulkan can do of the rest, or `None` for any other driver.
pub(super) fn portability_subset(
    instance: &Instance,
    device: vk::PhysicalDevice,
) -> Option<vk::PhysicalDevicePortabilitySubsetFeaturesKHR<'static>> {
    if !has_extension(instance, device, khr::portability_subset::NAME) {
        return None;
    }
    let query = khr::get_physical_device_properties2::Instance::new(&instance.entry, &instance.raw);
    let mut subset = vk::PhysicalDevicePortabilitySubsetFeaturesKHR::default();
    let mut all = vk::PhysicalDeviceFeatures2::default().push_next(&mut subset);
    // SAFETY: the subset extension depends on this one, which the instance therefore has.
    unsafe { query.get_physical_device_features2(device, &mut all) };
    Some(subset)
}
