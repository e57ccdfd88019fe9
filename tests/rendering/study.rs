//! What a student takes away or is told: a pass as code or as a table, its outcomes, and the warnings.

use std::fs;
use std::process::Command;

use serde_json::json;
use zstencil::inspect::{self, Language, Outcome, Show};
use zstencil::plan::DepthMode;
use zstencil::scene::BUILT_IN;
use zstencil::{Options, Outputs, Scene};

use crate::inspection::{from_the_front, mark_then_test, show, two_cards};
use crate::kit::build;
use crate::support::{renderer, small};

/// Each pass of these scenes as code. Between them they have every kind of draw, clear and blend.
fn every_pass(language: Language) -> Vec<String> {
    let (mut renderer, mut files) = (renderer(), Vec::new());
    let hostile = json!([{ "name": "*/ a\n#error\\", "purpose": "\u{202e}\r\\", "draw": ["near"], "cull": "front_and_back" }]);
    let built_in = ["showcase", "04-depth-bias", "08-stencil-mask", "12-shadow-and-lightmap"]
        .map(|name| Scene::open(name).unwrap());
    for scene in built_in.into_iter().chain([build(&from_the_front(two_cards(), hostile))]) {
        let plan = renderer.plan(&scene, scene.camera(), &Options { msaa: 4, ..small() }).unwrap();
        files.extend(
            (0..plan.passes().len())
                .map(|index| inspect::code(&mut renderer, &plan, index, language).unwrap()),
        );
    }
    files
}

#[track_caller]
fn assert_compiles(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn every_pass_compiles_as_c() {
    let folder = tempfile::tempdir().unwrap();
    let mut compiler = Command::new("cc");
    for (number, code) in every_pass(Language::C).iter().enumerate() {
        let file = folder.path().join(format!("{number}.c"));
        fs::write(&file, code).unwrap();
        compiler.arg(file);
    }
    assert_compiles(compiler.args(["-std=c99", "-pedantic", "-Wall", "-Werror", "-fsyntax-only"]));
}

#[test]
fn every_pass_compiles_as_rust() {
    let passes = every_pass(Language::Rust).into_iter().enumerate();
    let modules: String =
        passes.map(|(number, code)| format!("pub mod pass_{number} {{\n{code}}}\n")).collect();
    // The code goes into a crate of its own, as a reader's would. Its folder stays, so that ash is checked only once.
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("printed-passes");
    let manifest = "package = { name = 'passes', edition = '2024' }\nworkspace = {}\n\
                    dependencies.ash = { version = '0.38', default-features = false }\n";
    fs::create_dir_all(folder.join("src")).unwrap();
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    fs::write(folder.join("src/lib.rs"), format!("#![deny(warnings)]\n{modules}")).unwrap();
    assert_compiles(
        Command::new(env!("CARGO")).args(["check", "--quiet", "--offline"]).current_dir(folder),
    );
}

#[test]
fn code_holds_the_state_of_its_own_pass() {
    let (mut renderer, scene) = (renderer(), build(&mark_then_test()));
    let plan = renderer.plan(&scene, scene.camera(), &small()).unwrap();
    let mut code = |index, language| inspect::code(&mut renderer, &plan, index, language);
    let [mark, test] = [0, 1].map(|index| code(index, Language::C).unwrap());
    assert!(mark.contains(".passOp = VK_STENCIL_OP_REPLACE") && !test.contains("REPLACE"));
    assert!(test.contains("vkCmdSetStencilReference(commands, VK_STENCIL_FACE_BACK_BIT, 5);"));
    assert!(code(1, Language::Rust).unwrap().contains("compare_op: vk::CompareOp::EQUAL"));
    assert!(code(2, Language::C).is_err());
}

#[test]
fn explain_claims_no_state_that_a_shader_applies_or_that_no_draw_sets() {
    let mut renderer = renderer();
    let mut passes = |text: &str| {
        let scene = Scene::from_toml(text).unwrap();
        let plan = renderer.plan(&scene, scene.camera(), &small()).unwrap();
        inspect::explain(&mut renderer, &scene, &plan).unwrap().passes
    };
    let lines = passes("object = [{ shape = 'box', lines = {} }]").pop().unwrap();
    assert!(lines.state["depthBiasEnable"] == false && !lines.brief[0].contains("bias"));
    let own = passes(
        "depth.mode = 'linear'\nobject = [{ name = 'a', shape = 'box' }]\npass = [{ name = 'c', clear.stencil = 9 },
         { name = 'd', draw = ['a'], depth.range = [0, 0.5], stencil = { ref = 6, pass = 'replace' } }]",
    );
    assert_eq!(Vec::from_iter(own[0].state.keys()), ["vkCmdClearAttachments"]);
    assert_eq!(own[1].state["maxDepth"], 1.0);
    assert_eq!([&own[0].brief[1], &own[1].brief[1]], ["clear 9", "REPLACE 0x06"]);
}

#[test]
fn the_passes_of_each_lesson_copied_as_tables_draw_that_lesson() {
    let mut renderer = renderer();
    for (name, text) in BUILT_IN {
        let Some(end) = text.find("\n[[pass]]").or(text.find("\npass = [")) else { continue };
        let scene = Scene::open(name).unwrap();
        // A table must be the same whichever way the buffer runs in the window that it is copied from.
        let reversed = Options { depth_mode: Some(DepthMode::Reversed), ..small() };
        let plan = renderer.plan(&scene, scene.camera(), &reversed).unwrap();
        let tables: String = (0..plan.passes().len())
            .map(|index| inspect::pass_table(&scene, &plan, index).unwrap())
            .collect();
        let pasted = Scene::from_toml(&format!("{}\n{tables}", &text[..end])).unwrap();
        assert!(
            renderer.render(&pasted, &small()).unwrap()
                == renderer.render(&scene, &small()).unwrap(),
            "{tables}"
        );
    }
}

#[test]
fn the_passes_of_a_technique_copied_as_tables_draw_its_picture() {
    let text = "object = [{ name = 'wall', shape = 'box' }, { name = 'ball', shape = 'sphere', position = [0, 0, -1], xray = '#f008' }]\n";
    let (mut renderer, scene) = (renderer(), Scene::from_toml(text).unwrap());
    let plan = renderer.plan(&scene, scene.camera(), &small()).unwrap();
    let tables: String = (0..plan.passes().len())
        .map(|index| inspect::pass_table(&scene, &plan, index).unwrap())
        .collect();
    let pasted =
        renderer.render(&Scene::from_toml(&format!("{text}{tables}")).unwrap(), &small()).unwrap();
    let original = renderer.render_plan(&plan, Outputs::ALL).unwrap();
    assert!(
        pasted.color.iter().zip(original.color).all(|(&a, b)| crate::kit::alike(a, b)),
        "{tables}"
    );
}

#[test]
fn the_overlay_tells_which_test_stopped_each_pixel() {
    // The far card's left half is hidden, and only its top quarter has the stencil value that it needs.
    let passes = json!([
        { "name": "near", "draw": ["near"] },
        { "name": "mark", "scissor": [0, 0, 160, 50], "clear": { "stencil": 1 } },
        { "name": "far", "draw": ["far"], "stencil": { "test": "equal", "pass": "zero", "depth_fail": "zero" } },
    ]);
    let shown = show(&mut renderer(), &from_the_front(two_cards(), passes), &small(), Show::Tests);
    let legend = Vec::from_iter(shown.legend.iter().map(|(_, meaning)| &**meaning));
    assert_eq!(
        legend,
        ["passed: 200", "failed the depth test: 200", "failed the stencil test: 1200"]
    );
    let [r, g, _, _] = shown.color[45 * 160 + 100];
    assert!(g / 2 > r);
}

#[test]
fn a_history_has_the_clears_and_the_depth_of_a_fragment_that_failed() {
    let passes = json!([{ "name": "both", "clear": { "stencil": 3 }, "draw": ["near", "far"] }]);
    let (mut renderer, scene) = (renderer(), build(&from_the_front(two_cards(), passes)));
    let plan = renderer.plan(&scene, scene.camera(), &small()).unwrap();
    let events = inspect::history(&mut renderer, &scene, &plan, [80, 60]).unwrap();
    let outcomes =
        Vec::from_iter(events.iter().map(|event| (event.number, event.outcome, event.stencil)));
    assert_eq!(
        outcomes,
        [Outcome::Cleared, Outcome::Passed, Outcome::DepthFailed].map(|outcome| (1, outcome, 3))
    );
    for (event, distance) in events[1..].iter().zip([4.0, 6.0]) {
        let own = event.fragment_depth.unwrap();
        assert!((f64::from(own) - plan.mapping.depth(distance)).abs() < 1e-6);
        assert!(event.depth_test.as_ref().unwrap().starts_with(&format!("fragment {own} LESS")));
    }
}

#[test]
fn passes_warn_of_idle_keys_unwritten_bits_and_a_reference_outside_its_mask() {
    let warnings = |object: &str, passes: &str| {
        let text =
            format!("object = [{{ name = 'a', shape = 'box', {object} }}]\npass = [{passes}]");
        Scene::from_toml(&text).unwrap().warnings().join("\n")
    };
    let write = "{ name = 'w', stencil = { ref = 1, pass = 'replace' } }";
    let test = |state: &str| format!("{{ name = 't', stencil = {{ test = 'equal', {state} }} }}");
    assert!(warnings("outline = {}", write).contains("`outline` of \"a\" does nothing"));
    assert_eq!(warnings("", &format!("{write}, {}", test("ref = 1"))), "");
    for passes in [
        test("ref = 1"),
        format!("{}, {write}", test("ref = 1")),
        format!("{write}, {}", test("ref = 2")),
    ] {
        assert!(warnings("", &passes).contains("nothing so far has written"), "{passes}");
    }
    assert!(
        warnings("", &format!("{write}, {}", test("ref = 2, read_mask = 1")))
            .contains("outside its `read_mask`")
    );
    assert_eq!(
        warnings("", &format!("{write}, {}", test("ref = 3, read_mask = 1, pass = 'replace'"))),
        ""
    );
}
