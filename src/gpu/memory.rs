//! Buffers and images, with the memory behind them.

use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use gpu_allocator::MemoryLocation;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme};

use super::device::{Device, Owned};
use super::lavapipe::host::prefer_huge_pages;
use super::profile::ShortCut;
use crate::error::{Doing, Result};
use crate::geometry::{Rect, Size};

/// A piece of one of the allocator's blocks. Those that the host can map are always coherent, so
/// nothing here flushes or invalidates.
struct Memory {
    allocation: Allocation,
    device: Arc<Device>,
}

impl Memory {
    fn new(
        device: &Arc<Device>,
        name: &str,
        requirements: vk::MemoryRequirements,
        location: MemoryLocation,
        linear: bool,
    ) -> Result<Self> {
        let allocation_scheme = AllocationScheme::GpuAllocatorManaged;
        let request =
            AllocationCreateDesc { name, requirements, location, linear, allocation_scheme };
        let megabytes = requirements.size >> 20;
        let allocated = device.allocator.lock().doing("locking the allocator")?.allocate(&request);
        let allocation = allocated.doing(format_args!(
            "there is no room for {megabytes} MB of {name}; try a smaller size or less MSAA"
        ))?;
        if device.profile.takes(ShortCut::HugePages) {
            allocation.mapped_slice().inspect(|bytes| prefer_huge_pages(bytes));
        }
        Ok(Self { allocation, device: device.clone() })
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if let Ok(mut allocator) = self.device.allocator.lock() {
            allocator
                .free(std::mem::take(&mut self.allocation))
                .expect("it came from this allocator");
        }
    }
}

pub struct Buffer {
    pub raw: Owned<vk::Buffer>,
    pub size: usize,
    memory: Memory,
}

impl Buffer {
    pub fn new(
        device: &Arc<Device>,
        name: &str,
        size: usize,
        usage: vk::BufferUsageFlags,
        location: MemoryLocation,
    ) -> Result<Self> {
        let info = vk::BufferCreateInfo::default().size(size.max(1) as u64).usage(usage);
        // SAFETY: the buffer is new, and is bound once, to memory that meets its requirements.
        unsafe {
            let raw = device.own(name, device.raw.create_buffer(&info, None))?;
            let memory = Memory::new(
                device,
                name,
                device.raw.get_buffer_memory_requirements(*raw),
                location,
                true,
            )?;
            device.raw.bind_buffer_memory(
                *raw,
                memory.allocation.memory(),
                memory.allocation.offset(),
            )?;
            Ok(Self { raw, size, memory })
        }
    }

    pub fn bytes(&self) -> &[u8] {
        self.memory.allocation.mapped_slice().expect("only host-visible buffers are read")
    }

    pub fn write(&mut self, offset: usize, bytes: &[u8]) {
        let mapped = self
            .memory
            .allocation
            .mapped_slice_mut()
            .expect("only host-visible buffers are written");
        mapped[offset..][..bytes.len()].copy_from_slice(bytes);
    }
}

/// A 2D image with a view of all its levels.
pub struct Image {
    // A view is destroyed before its image, and an image before its memory.
    pub view: Owned<vk::ImageView>,
    pub raw: Owned<vk::Image>,
    /// All that the format has. Barriers must name depth and stencil together.
    pub aspects: vk::ImageAspectFlags,
    _memory: Memory,
}

#[derive(Clone, Copy)]
pub struct ImageSpec {
    pub size: Size,
    pub format: vk::Format,
    pub usage: vk::ImageUsageFlags,
    pub samples: u32,
    pub levels: u32,
    pub flags: vk::ImageCreateFlags,
}

impl ImageSpec {
    /// With one sample and one mip level.
    pub fn new(size: Size, format: vk::Format, usage: vk::ImageUsageFlags) -> Self {
        Self { size, format, usage, samples: 1, levels: 1, flags: Default::default() }
    }
}

impl Image {
    pub fn new(device: &Arc<Device>, name: &str, spec: ImageSpec) -> Result<Self> {
        use vk::ImageAspectFlags as Aspect;
        let aspects = match spec.format {
            vk::Format::D32_SFLOAT_S8_UINT | vk::Format::D24_UNORM_S8_UINT => {
                Aspect::DEPTH | Aspect::STENCIL
            }
            vk::Format::D32_SFLOAT | vk::Format::D16_UNORM => Aspect::DEPTH,
            _ => Aspect::COLOR,
        };
        // An attachment's view has every aspect. A shader reads only one.
        let viewed = if spec.usage.contains(vk::ImageUsageFlags::SAMPLED) {
            aspects & !Aspect::STENCIL
        } else {
            aspects
        };
        let info = vk::ImageCreateInfo::default()
            .flags(spec.flags)
            .image_type(vk::ImageType::TYPE_2D)
            .format(spec.format)
            .extent(extent(spec.size).into())
            .mip_levels(spec.levels)
            .array_layers(1)
            .samples(vk::SampleCountFlags::from_raw(spec.samples))
            .usage(spec.usage);
        // SAFETY: the image is new, and is bound to fitting memory before its view is made.
        unsafe {
            let raw = device.own(name, device.raw.create_image(&info, None))?;
            let requirements = device.raw.get_image_memory_requirements(*raw);
            let memory = Memory::new(device, name, requirements, MemoryLocation::GpuOnly, false)?;
            device.raw.bind_image_memory(
                *raw,
                memory.allocation.memory(),
                memory.allocation.offset(),
            )?;
            let view = create_view(&raw, name, spec.format, levels(viewed, 0..spec.levels))?;
            Ok(Self { view, raw, aspects, _memory: memory })
        }
    }

    /// A view of its first level in another aspect or format. It must be dropped before the image.
    pub fn other_view(
        &self,
        name: &str,
        format: vk::Format,
        aspects: vk::ImageAspectFlags,
    ) -> Result<Owned<vk::ImageView>> {
        create_view(&self.raw, name, format, levels(aspects, 0..1))
    }
}

fn create_view(
    image: &Owned<vk::Image>,
    name: &str,
    format: vk::Format,
    range: vk::ImageSubresourceRange,
) -> Result<Owned<vk::ImageView>> {
    let info = vk::ImageViewCreateInfo::default()
        .image(**image)
        .view_type(vk::ImageViewType::TYPE_2D)
        .format(format)
        .subresource_range(range);
    // SAFETY: the image is bound to memory, has these aspects and levels, and allows this format.
    image.device.own(name, unsafe { image.device.raw.create_image_view(&info, None) })
}

pub fn rect(rect: Rect) -> vk::Rect2D {
    vk::Rect2D {
        offset: vk::Offset2D { x: rect.left as i32, y: rect.top as i32 },
        extent: extent(rect.size()),
    }
}

pub fn extent(size: Size) -> vk::Extent2D {
    vk::Extent2D { width: size.width, height: size.height }
}

pub fn levels(aspect_mask: vk::ImageAspectFlags, range: Range<u32>) -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange {
        aspect_mask,
        base_mip_level: range.start,
        level_count: range.len() as u32,
        base_array_layer: 0,
        layer_count: 1,
    }
}

pub fn level(aspect_mask: vk::ImageAspectFlags, mip_level: u32) -> vk::ImageSubresourceLayers {
    vk::ImageSubresourceLayers { aspect_mask, mip_level, base_array_layer: 0, layer_count: 1 }
}
