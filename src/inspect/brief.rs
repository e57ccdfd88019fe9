//! A pass's depth, stencil and colour state, each in a few words, for a row of `explain`'s table.

use ash::vk::{CompareOp, StencilOp};

use super::state::channels;
use crate::geometry::Rgba;
use crate::plan::{Bias, Clear, Pass, Stencil};

/// `clear` is the one that comes before the pass.
pub fn brief(pass: &Pass, clear: Option<&Clear>) -> [String; 3] {
    let cleared = [
        clear.and_then(|clear| clear.depth).map(|depth| depth.to_string()),
        clear.and_then(|clear| clear.stencil).map(|stencil| stencil.to_string()),
        clear.and_then(|clear| clear.color).map(|color| Rgba::from_linear(color).to_string()),
    ];
    let drawn = if pass.is_empty() {
        Default::default()
    } else {
        [depth(pass), stencil(pass), color(pass)]
    };
    std::array::from_fn(|column| {
        let mut words =
            Vec::from_iter(cleared[column].iter().map(|value| format!("clear {value}")));
        words.extend_from_slice(&drawn[column]);
        if words.is_empty() { "-".to_owned() } else { words.join(", ") }
    })
}

fn depth(pass: &Pass) -> Vec<String> {
    let words = [
        (pass.depth.enabled(), format!("{:?}", pass.depth.compare_op)),
        (pass.depth.write, "write".to_owned()),
        (pass.rasterizer_bias() != Bias::NONE, "bias".to_owned()),
    ];
    words.into_iter().filter_map(|(applies, word)| applies.then_some(word)).collect()
}

fn stencil(pass: &Pass) -> Vec<String> {
    let mut words = Vec::new();
    if !pass.stencil_enabled() {
        return words;
    }
    let test = |it: Stencil| (it.compare_op, it.reference & it.compare_mask, it.compare_mask);
    for (face, state) in [("", Some(pass.stencil)), ("back ", pass.stencil_back)] {
        let Some(state) = state else { continue };
        let Stencil { compare_op, reference, compare_mask, write_mask, .. } = state;
        let is_new_test = if face.is_empty() {
            compare_op != CompareOp::ALWAYS
        } else {
            test(state) != test(pass.stencil)
        };
        // A mask of all eight bits changes nothing, and is left out.
        let [compare_mask, write_mask] = [compare_mask, write_mask]
            .map(|mask| if mask == u8::MAX { String::new() } else { format!("&{mask:#04x}") });
        if is_new_test {
            words.push(format!("{face}{compare_op:?} {reference:#04x}{compare_mask}"));
        }
        for (outcome, op) in
            [("fail ", state.fail_op), ("depth fail ", state.depth_fail_op), ("", state.pass_op)]
        {
            match op {
                StencilOp::KEEP => {}
                StencilOp::REPLACE => {
                    words.push(format!("{face}{outcome}REPLACE {reference:#04x}{write_mask}"))
                }
                _ => words.push(format!("{face}{outcome}{op:?}{write_mask}")),
            }
        }
    }
    words
}

fn color(pass: &Pass) -> Vec<String> {
    match pass.color.blend {
        _ if !pass.paints() => Vec::new(),
        Some(blend) => vec![format!("{blend:?}").to_lowercase()],
        None => vec![channels(pass.color.write_mask)],
    }
}
