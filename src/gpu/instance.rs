//! The loader, the instance and the validation layer.

use std::ffi::{CStr, c_char, c_void};
use std::sync::{Arc, Mutex};

use ash::{ext, khr, vk};

use super::loader_lock;
use crate::error::{Doing, Error, Result, ensure};

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";
pub(super) const NO_DRIVER: &str = "there is no Vulkan driver; install your GPU's, or lavapipe, which needs no GPU \
    (on Debian and Ubuntu: `apt install mesa-vulkan-drivers`)";
pub(super) const CANNOT_PRESENT: &str = "no Vulkan driver can present to this display; install one that can \
    (on Debian and Ubuntu: `apt install mesa-vulkan-drivers`), or use `zstencil render`";

/// Collects what the validation layer says. A clone that outlives the renderer also hears of leaks.
#[derive(Clone, Debug, Default)]
pub struct Validation(Arc<Mutex<Vec<String>>>);

impl Validation {
    /// Every warning and error so far.
    pub fn messages(&self) -> Vec<String> {
        self.0.lock().map(|messages| messages.clone()).unwrap_or_default()
    }
}

pub struct Instance {
    pub raw: ash::Instance,
    /// Whether objects can be named, and commands labelled.
    pub debug_utils: bool,
    messenger: vk::DebugUtilsMessengerEXT,
    /// The messenger points into this.
    pub validation: Option<Validation>,
    /// The loader's library stays open until this drops, so it comes last.
    pub entry: ash::Entry,
}

/// Opens the Vulkan loader. macOS does not search the folders that the SDK and Homebrew put it in.
fn load_vulkan() -> Option<ash::Entry> {
    let folders: &[_] =
        if cfg!(target_os = "macos") { &["/usr/local/lib", "/opt/homebrew/lib"] } else { &[] };
    let mut paths = folders.iter().map(|folder| format!("{folder}/libvulkan.1.dylib"));
    // SAFETY: the system's Vulkan loader is trusted to initialise itself soundly.
    unsafe {
        ash::Entry::load().ok().or_else(|| paths.find_map(|path| ash::Entry::load_from(path).ok()))
    }
}

impl Instance {
    /// A window adds its surface extensions. Headless rendering needs none.
    pub fn new(
        validation: Option<Validation>,
        surface_extensions: &[*const c_char],
    ) -> Result<Arc<Self>> {
        let entry = load_vulkan().ok_or_else(|| {
            Error::Unsupported(
                "there is no Vulkan loader; install it with a driver (on Debian and Ubuntu: \
                 `apt install libvulkan1 mesa-vulkan-drivers`; on macOS: the Vulkan SDK)"
                    .into(),
            )
        })?;
        // SAFETY: a query with no preconditions.
        let available = unsafe { entry.enumerate_instance_extension_properties(None) }?;
        let has = |name: &CStr| available.iter().any(|it| it.extension_name_as_c_str() == Ok(name));

        // Without the portability extension and flag, the loader hides drivers such as MoltenVK.
        let optional = [
            ext::debug_utils::NAME,
            khr::get_physical_device_properties2::NAME,
            khr::portability_enumeration::NAME,
        ];
        let mut extensions: Vec<_> =
            optional.into_iter().filter(|name| has(name)).map(CStr::as_ptr).collect();
        extensions.extend_from_slice(surface_extensions);
        let flags = match has(khr::portability_enumeration::NAME) {
            true => vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR,
            false => vk::InstanceCreateFlags::empty(),
        };
        let application = vk::ApplicationInfo::default()
            .application_name(c"zstencil")
            .api_version(vk::API_VERSION_1_0);
        let mut info =
            vk::InstanceCreateInfo::default().application_info(&application).flags(flags);

        let layers = [VALIDATION_LAYER.as_ptr()];
        let synchronization = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
        let mut features =
            vk::ValidationFeaturesEXT::default().enabled_validation_features(&synchronization);
        // Chained to the instance, this messenger hears its creation and destruction.
        let mut chained = validation.as_ref().map(messenger_info);
        if let Some(chained) = &mut chained {
            // SAFETY: a query with no preconditions.
            let present = unsafe { entry.enumerate_instance_layer_properties() }?;
            ensure!(
                present.iter().any(|layer| layer.layer_name_as_c_str() == Ok(VALIDATION_LAYER)),
                Unsupported,
                "validation needs the Khronos layer; install it (on Debian and Ubuntu: `apt install vulkan-validationlayers`)"
            );
            extensions.push(ext::validation_features::NAME.as_ptr());
            info = info.enabled_layer_names(&layers).push_next(&mut features).push_next(chained);
        }
        let turn = loader_lock::changing();
        // SAFETY: all that `info` points to outlives the call.
        let created =
            unsafe { entry.create_instance(&info.enabled_extension_names(&extensions), None) };
        drop(turn);
        let raw = match created {
            Err(vk::Result::ERROR_INCOMPATIBLE_DRIVER) => Err(Error::Unsupported(NO_DRIVER.into())),
            Err(vk::Result::ERROR_EXTENSION_NOT_PRESENT) if !surface_extensions.is_empty() => {
                Err(Error::Unsupported(CANNOT_PRESENT.into()))
            }
            other => other.doing("creating the Vulkan instance"),
        }?;

        let debug_utils = has(ext::debug_utils::NAME);
        let mut instance = Self {
            raw,
            debug_utils,
            messenger: Default::default(),
            validation: validation.clone(),
            entry,
        };
        if let Some(validation) = &validation {
            let debug = ext::debug_utils::Instance::new(&instance.entry, &instance.raw);
            // SAFETY: the instance keeps the list of messages alive for as long as the messenger.
            let created =
                unsafe { debug.create_debug_utils_messenger(&messenger_info(validation), None) };
            instance.messenger = created.doing("creating the validation messenger")?;
        }
        Ok(Arc::new(instance))
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        let _turn = loader_lock::changing();
        // SAFETY: every device and surface holds this instance, so all of them are gone.
        unsafe {
            if self.messenger != vk::DebugUtilsMessengerEXT::null() {
                ext::debug_utils::Instance::new(&self.entry, &self.raw)
                    .destroy_debug_utils_messenger(self.messenger, None);
            }
            self.raw.destroy_instance(None);
        }
    }
}

fn messenger_info(validation: &Validation) -> vk::DebugUtilsMessengerCreateInfoEXT<'static> {
    use vk::{
        DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Type,
    };
    vk::DebugUtilsMessengerCreateInfoEXT::default()
        .message_severity(Severity::WARNING | Severity::ERROR)
        // GENERAL messages come from the loader and the driver, and not from the layer.
        .message_type(Type::VALIDATION | Type::PERFORMANCE)
        .pfn_user_callback(Some(on_message))
        .user_data(Arc::as_ptr(&validation.0).cast_mut().cast())
}

unsafe extern "system" fn on_message(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    user_data: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: `data` is valid during the call, and `user_data` is what `messenger_info` gave.
    let (text, messages) =
        unsafe { ((*data).message_as_c_str(), &*user_data.cast::<Mutex<Vec<String>>>()) };
    if let Ok(mut messages) = messages.lock() {
        messages.push(text.unwrap_or_default().to_string_lossy().into_owned());
    }
    vk::FALSE
}
