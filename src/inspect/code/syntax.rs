//! Vulkan's structs and commands, spelled in Rust with ash or in C.

use ash::vk;
use heck::{ToLowerCamelCase, ToShoutySnakeCase, ToUpperCamelCase};

use super::Language::{self, C, Rust};

/// An expression. Its names are ash's, from which those of C follow by rule.
#[derive(Clone, PartialEq)]
pub enum Value {
    /// A number or a variable, which both languages spell alike.
    Word(String),
    Float(f32),
    Bool32(vk::Bool32),
    /// Its type and its name, such as `CompareOp` and `LESS`.
    Enum(&'static str, String),
    /// Its type, and the names of its bits with ` | ` between them.
    Flags(&'static str, String),
    /// Its type, and its fields. A create-info also has an `sType`, and the fields that are left out are zero.
    Struct(&'static str, Vec<(&'static str, Value)>),
    List(Vec<Value>),
    /// A variable that is given as an array of one.
    OneOf(&'static str),
}

/// The Rust types that have a [`Value`]. A `u32` is a number; wrap a `vk::Bool32` by hand.
macro_rules! values {
    ($($kind:ident: $($name:ident)*;)*) => {$($(
        impl From<vk::$name> for Value {
            fn from(value: vk::$name) -> Self {
                Self::$kind(stringify!($name), format!("{value:?}"))
            }
        }
    )*)*};
}

values! {
    Enum: BlendFactor BlendOp CompareOp DynamicState FrontFace PolygonMode PrimitiveTopology StencilOp;
    Flags: ColorComponentFlags CullModeFlags ImageAspectFlags SampleCountFlags StencilFaceFlags;
}

impl From<f32> for Value {
    fn from(number: f32) -> Self {
        Self::Float(number)
    }
}

impl From<u32> for Value {
    fn from(number: u32) -> Self {
        Self::Word(number.to_string())
    }
}

impl From<i32> for Value {
    fn from(number: i32) -> Self {
        Self::Word(number.to_string())
    }
}

impl Value {
    /// Its text, for a place that is indented by `depth` levels.
    pub fn spell(&self, language: Language, depth: usize) -> String {
        match (self, language) {
            (Self::Word(word), _) => word.clone(),
            (Self::Float(number), Rust) => format!("{number:?}"),
            (Self::Float(number), C) => format!("{number:?}f"),
            (Self::Bool32(flag), _) => {
                let prefix = if language == Rust { "vk::" } else { "VK_" };
                format!("{prefix}{}", if *flag == vk::TRUE { "TRUE" } else { "FALSE" })
            }
            (Self::Enum(kind, name), Rust) => format!("vk::{kind}::{name}"),
            (Self::Enum(kind, name), C) => format!("VK_{}_{name}", kind.to_shouty_snake_case()),
            (Self::Flags(kind, bits), _) => flags(kind, bits, language),
            (Self::Struct(kind, fields), _) => structure(kind, fields, language, depth),
            (Self::List(items), _) => {
                let items = items.iter().map(|item| item.spell(language, depth + 1)).collect();
                enclosed(if language == Rust { ["[", "]"] } else { ["{", "}"] }, items, depth)
            }
            (Self::OneOf(name), Rust) => format!("&[{name}]"),
            (Self::OneOf(name), C) => format!("1, &{name}"),
        }
    }

    /// A statement in a function's body that gives it a name. It is a struct, or a list of structs or enums.
    pub fn declare(&self, name: &str, language: Language) -> String {
        let (value, c_name) = (self.spell(language, 1), name.to_lower_camel_case());
        match (self, language) {
            (_, Rust) => format!("    let {name} = {value};\n"),
            (Self::List(items), C) => {
                format!("    const Vk{} {c_name}[] = {value};\n", items[0].kind())
            }
            (_, C) => format!("    const Vk{} {c_name} = {value};\n", self.kind()),
        }
    }

    fn kind(&self) -> &'static str {
        match self {
            Self::Enum(kind, _) | Self::Flags(kind, _) | Self::Struct(kind, _) => kind,
            _ => unreachable!("only Vulkan's own types are declared"),
        }
    }
}

/// A `vkCmd*` command. `name` is ash's, and the command buffer goes before the `arguments`.
pub fn command(name: &str, arguments: &[Value], language: Language) -> String {
    let arguments = Vec::from_iter(arguments.iter().map(|it| it.spell(language, 2))).join(", ");
    match language {
        Rust => format!("    unsafe {{ device.{name}(commands, {arguments}) }};\n"),
        C => format!("    vk{}(commands, {arguments});\n", name.to_upper_camel_case()),
    }
}

fn flags(kind: &str, bits: &str, language: Language) -> String {
    let prefix = kind.trim_end_matches("Flags").to_shouty_snake_case();
    let bit = |name: &str| match language {
        Rust => format!("vk::{kind}::{name}"),
        // ash puts TYPE_ before a name that would begin with a digit.
        C => format!("VK_{prefix}_{}_BIT", name.trim_start_matches("TYPE_")),
    };
    match (bits, language) {
        ("", Rust) if kind == "CullModeFlags" => "vk::CullModeFlags::NONE".to_owned(),
        ("", C) if kind == "CullModeFlags" => "VK_CULL_MODE_NONE".to_owned(),
        ("", Rust) => format!("vk::{kind}::empty()"),
        ("", C) => "0".to_owned(),
        _ => Vec::from_iter(bits.split(" | ").map(bit)).join(" | "),
    }
}

fn structure(kind: &str, fields: &[(&str, Value)], language: Language, depth: usize) -> String {
    let field = |(name, value): &(&str, Value)| match language {
        Rust => format!("{name}: {}", value.spell(language, depth + 1)),
        C => format!(".{} = {}", name.to_lower_camel_case(), value.spell(language, depth + 1)),
    };
    let (mut lines, is_create_info) =
        (Vec::from_iter(fields.iter().map(field)), kind.ends_with("CreateInfo"));
    match language {
        Rust => {
            // These two have fields that are left out: a create-info's `sType`, and the dynamic state of a face.
            lines.extend(
                (is_create_info || kind == "StencilOpState")
                    .then(|| "..Default::default()".to_owned()),
            );
            format!("vk::{kind} {}", enclosed(["{ ", " }"], lines, depth))
                .replace("::default(),", "::default()")
        }
        C => {
            let structure_type =
                format!(".sType = VK_STRUCTURE_TYPE_{}", kind.to_shouty_snake_case());
            lines.splice(..0, is_create_info.then_some(structure_type));
            enclosed(["{", "}"], lines, depth)
        }
    }
}

/// Items between brackets: on one line if they are short, and else on a line each.
fn enclosed([open, close]: [&str; 2], items: Vec<String>, depth: usize) -> String {
    const LONGEST_LINE: usize = 70;
    let line = items.join(", ");
    if line.len() <= LONGEST_LINE && !line.contains('\n') {
        return format!("{open}{line}{close}");
    }
    let indent = "    ".repeat(depth);
    let lines: String = items.iter().map(|item| format!("{indent}    {item},\n")).collect();
    format!("{}\n{lines}{indent}{}", open.trim(), close.trim())
}
