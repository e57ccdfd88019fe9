//! The logical device, and the ownership of what it makes.

use std::ffi::{CStr, CString};
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::{Arc, Mutex};

use ash::prelude::VkResult;
use ash::{ext, khr, vk};
use gpu_allocator::AllocationSizes;
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};

use super::adapter::portability_subset;
use super::profile::ShortCut;
use super::{Adapter, Instance, Profile, loader_lock};
use crate::error::{Doing, Result};

pub struct Device {
    pub raw: ash::Device,
    /// The one queue: it draws, copies and presents. Only the owner of the `Gpu` submits to it.
    pub queue: vk::Queue,
    pub adapter: Adapter,
    pub profile: Profile,
    pub allocator: ManuallyDrop<Arc<Mutex<Allocator>>>,
    /// See `lavapipe/shared_pipelines.rs`.
    pub extended_dynamic_state: Option<ext::extended_dynamic_state::Device>,
    debug: Option<ext::debug_utils::Device>,
    pub instance: Arc<Instance>,
}

impl Device {
    pub fn new(
        instance: Arc<Instance>,
        adapter: Adapter,
        profile: Profile,
        extensions: &[&CStr],
    ) -> Result<Arc<Self>> {
        let mut features = vk::PhysicalDeviceFeatures::default();
        let portability = portability_subset(&instance, adapter.raw);
        let mut subset = portability.unwrap_or_default();
        adapter.features.iter().for_each(|it| *it.flag(&mut features, &mut subset) = vk::TRUE);
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(adapter.queue_family)
            .queue_priorities(&[1.0])];
        let mut info =
            vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_features(&features);

        // A driver that is not quite Vulkan lists this extension, and then it must be enabled.
        let mut extensions: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
        if portability.is_some() {
            extensions.push(khr::portability_subset::NAME.as_ptr());
            info = info.push_next(&mut subset);
        }
        let shares_pipelines = profile.takes(ShortCut::SharedPipelines);
        let mut dynamic = vk::PhysicalDeviceExtendedDynamicStateFeaturesEXT::default()
            .extended_dynamic_state(true);
        if shares_pipelines {
            extensions.push(ext::extended_dynamic_state::NAME.as_ptr());
            info = info.push_next(&mut dynamic);
        }
        let _turn = loader_lock::changing();
        // SAFETY: all that `info` points to outlives the call, and it asks only for what is there.
        let created = unsafe {
            instance.raw.create_device(
                adapter.raw,
                &info.enabled_extension_names(&extensions),
                None,
            )
        };
        let raw = created.doing(format_args!("opening {}", adapter.name))?;

        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: instance.raw.clone(),
            device: raw.clone(),
            physical_device: adapter.raw,
            debug_settings: Default::default(),
            buffer_device_address: false,
            allocation_sizes: AllocationSizes::new(32 << 20, 32 << 20),
        });
        // SAFETY: the device has made nothing yet.
        let allocator = allocator
            .inspect_err(|_| unsafe { raw.destroy_device(None) })
            .doing("creating the allocator")?;
        Ok(Arc::new(Self {
            // SAFETY: the device was created with one queue of this family.
            queue: unsafe { raw.get_device_queue(adapter.queue_family, 0) },
            debug: instance.debug_utils.then(|| ext::debug_utils::Device::new(&instance.raw, &raw)),
            extended_dynamic_state: shares_pipelines
                .then(|| ext::extended_dynamic_state::Device::new(&instance.raw, &raw)),
            allocator: ManuallyDrop::new(Arc::new(Mutex::new(allocator))),
            raw,
            adapter,
            profile,
            instance,
        }))
    }

    /// Takes charge of what a `create_*` call returned. The name goes into its error, or else to
    /// validation messages and capture tools.
    pub fn own<T: Destroy>(self: &Arc<Self>, name: &str, created: VkResult<T>) -> Result<Owned<T>> {
        let raw = created.doing(format_args!("creating {name}"))?;
        if let (Some(debug), Ok(name)) = (&self.debug, CString::new(name)) {
            let info =
                vk::DebugUtilsObjectNameInfoEXT::default().object_handle(raw).object_name(&name);
            let _turn = loader_lock::walking();
            // SAFETY: the handle is new, so no other thread has it. A name that fails is no loss.
            let _ = unsafe { debug.set_debug_utils_object_name(&info) };
        }
        Ok(Owned { raw, device: self.clone() })
    }

    /// Groups the commands that `record` adds under a name, for capture tools.
    pub fn labelled<T>(
        &self,
        commands: vk::CommandBuffer,
        name: &str,
        record: impl FnOnce() -> T,
    ) -> T {
        let (Some(debug), Ok(name)) = (&self.debug, CString::new(name)) else { return record() };
        let turn = loader_lock::walking();
        // SAFETY: the command buffer is recording.
        unsafe {
            debug.cmd_begin_debug_utils_label(
                commands,
                &vk::DebugUtilsLabelEXT::default().label_name(&name),
            )
        };
        drop(turn);
        let result = record();
        let _turn = loader_lock::walking();
        // SAFETY: it closes the label above.
        unsafe { debug.cmd_end_debug_utils_label(commands) };
        result
    }

    /// Whether shaders can read an image of this format.
    pub fn can_sample(&self, format: vk::Format) -> bool {
        // SAFETY: the adapter belongs to this instance.
        let support = unsafe {
            self.instance.raw.get_physical_device_format_properties(self.adapter.raw, format)
        };
        support.optimal_tiling_features.contains(vk::FormatFeatureFlags::SAMPLED_IMAGE)
    }

    /// Ownership cannot see the GPU, so whoever frees what it may be using calls this first.
    pub fn wait_idle(&self) {
        // SAFETY: no other thread is submitting. If the device is lost, it is idle too.
        let _ = unsafe { self.raw.device_wait_idle() };
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        let _turn = loader_lock::changing();
        // SAFETY: every child holds this device, so all are gone. The allocator frees its blocks
        // through the device, so it goes first, and nothing uses it afterwards.
        unsafe {
            ManuallyDrop::drop(&mut self.allocator);
            self.raw.destroy_device(None);
        }
    }
}

/// A Vulkan object that is destroyed when this drops, and keeps its device alive until then.
pub struct Owned<T: Destroy> {
    raw: T,
    pub device: Arc<Device>,
}

impl<T: Destroy> Deref for Owned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.raw
    }
}

impl<T: Destroy> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: this is the only owner, and work in flight keeps what it uses from dropping.
        unsafe { self.raw.destroy(&self.device.raw) }
    }
}

pub trait Destroy: vk::Handle + Copy {
    /// # Safety
    /// `device` made the object, and no pending work uses it.
    unsafe fn destroy(self, device: &ash::Device);
}

macro_rules! destroyed_by {
    ($($handle:ident: $function:ident,)*) => {$(
        impl Destroy for vk::$handle {
            unsafe fn destroy(self, device: &ash::Device) {
                // SAFETY: the caller's promise.
                unsafe { device.$function(self, None) }
            }
        }
    )*};
}

destroyed_by! {
    Buffer: destroy_buffer,
    CommandPool: destroy_command_pool,
    DescriptorPool: destroy_descriptor_pool,
    DescriptorSetLayout: destroy_descriptor_set_layout,
    Fence: destroy_fence,
    Framebuffer: destroy_framebuffer,
    Image: destroy_image,
    ImageView: destroy_image_view,
    Pipeline: destroy_pipeline,
    PipelineCache: destroy_pipeline_cache,
    PipelineLayout: destroy_pipeline_layout,
    QueryPool: destroy_query_pool,
    RenderPass: destroy_render_pass,
    Sampler: destroy_sampler,
    Semaphore: destroy_semaphore,
    ShaderModule: destroy_shader_module,
}
