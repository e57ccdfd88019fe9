//! The lessons, read from `docs/guide.md`, so that the guide and the window have one text.
//!
//! A lesson is a section whose heading starts with its number. Its paragraphs are its text. Each of its pictures, with
//! the command that draws it, becomes a button that shows the same in the window.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use clap::Parser as _;
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use crate::app::args::{Cli, Command, FrameArgs};
use crate::inspect::Show;
use crate::scene::BUILT_IN;

pub static LESSONS: LazyLock<Vec<Lesson>> =
    LazyLock::new(|| read(include_str!("../../../docs/guide.md")));

#[derive(Default)]
pub struct Lesson {
    pub number: u32,
    /// With the number.
    pub title: String,
    /// The first scene that it links to.
    pub scene: PathBuf,
    pub paragraphs: Vec<Vec<Span>>,
    pub exhibits: Vec<Exhibit>,
}

pub enum Span {
    Text(String),
    Code(String),
}

/// One picture of the guide.
pub struct Exhibit {
    pub caption: String,
    pub scene: PathBuf,
    pub show: Show,
    pub frame: FrameArgs,
}

/// The index of the lesson that a built-in scene belongs to. Its name starts with that lesson's number.
pub fn lesson_of(scene: &Path) -> Option<usize> {
    let (name, _) = BUILT_IN.iter().find(|(name, _)| Path::new(name) == scene)?;
    let number: u32 = name.split('-').next()?.parse().ok()?;
    LESSONS.iter().position(|lesson| lesson.number == number)
}

fn read(guide: &str) -> Vec<Lesson> {
    let events: Vec<_> = Parser::new_ext(guide, Options::ENABLE_TABLES).collect();
    let starts_section =
        |event: &Event| matches!(event, Event::Start(Tag::Heading { level: HeadingLevel::H2, .. }));
    events.chunk_by(|_, next| !starts_section(next)).filter_map(lesson).collect()
}

fn lesson(section: &[Event]) -> Option<Lesson> {
    let (mut lesson, mut spans) = (Lesson::default(), Vec::new());
    let (mut pictures, mut commands) = (Vec::new(), HashMap::new());
    for event in section {
        match event {
            Event::Start(Tag::Paragraph | Tag::CodeBlock(_)) => spans.clear(),
            Event::Text(text) => spans.push(Span::Text(text.to_string())),
            Event::Code(code) => spans.push(Span::Code(code.to_string())),
            Event::SoftBreak => spans.push(Span::Text(" ".into())),
            Event::End(TagEnd::Heading(_)) => lesson.title = plain(&spans),
            Event::End(TagEnd::Paragraph) => lesson.paragraphs.push(std::mem::take(&mut spans)),
            Event::Start(Tag::Link { dest_url, .. }) if lesson.scene.as_os_str().is_empty() => {
                let scene =
                    dest_url.strip_prefix("../scenes/").and_then(|it| it.strip_suffix(".toml"));
                lesson.scene = scene.unwrap_or_default().into();
            }
            Event::Start(Tag::Image { dest_url, .. }) => {
                spans.clear();
                pictures
                    .push((PathBuf::from(dest_url.trim_start_matches("images/")), String::new()));
            }
            Event::End(TagEnd::Image) => pictures.last_mut()?.1 = plain(&spans),
            Event::End(TagEnd::CodeBlock) => {
                commands.extend(plain(&spans).lines().filter_map(command))
            }
            _ => {}
        }
    }
    lesson.number = lesson.title.split('.').next()?.parse().ok()?;
    let captioned = |(file, caption)| Some(Exhibit { caption, ..commands.remove(&file)? });
    lesson.exhibits = pictures.into_iter().filter_map(captioned).collect();
    Some(lesson)
}

/// The file that a line of the shell renders, and what that shows. It has no caption yet.
fn command(line: &str) -> Option<(PathBuf, Exhibit)> {
    let Some(Command::Render(args)) = Cli::try_parse_from(shlex::split(line)?).ok()?.command else {
        return None;
    };
    let exhibit = Exhibit {
        caption: String::new(),
        scene: args.scene.scene,
        show: args.show,
        frame: args.frame,
    };
    Some((args.output?, exhibit))
}

fn plain(spans: &[Span]) -> String {
    spans.iter().map(|(Span::Text(text) | Span::Code(text))| text.as_str()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Scene, inspect};

    #[test]
    fn each_lesson_has_its_text_its_scene_and_a_button_for_each_picture() {
        let guide = include_str!("../../../docs/guide.md");
        for (index, lesson) in LESSONS.iter().enumerate() {
            assert_eq!(
                (lesson.number as usize, lesson_of(&lesson.scene)),
                (index + 1, Some(index))
            );
            assert!(lesson.paragraphs.len() >= 2, "{}", lesson.title);
            assert_eq!(
                lesson.exhibits.len(),
                guide.matches(&format!("](images/{:02}-", lesson.number)).count()
            );
            for Exhibit { scene, frame, .. } in &lesson.exhibits {
                assert_eq!(lesson_of(scene), Some(index));
                let scene = Scene::open(scene).unwrap();
                inspect::plan_without_device(&scene, scene.camera(), &frame.options(), 1).unwrap();
            }
        }
        let without_lesson =
            BUILT_IN.iter().filter(|(name, _)| lesson_of(Path::new(name)).is_none());
        assert_eq!(Vec::from_iter(without_lesson.map(|(name, _)| *name)), ["showcase"]);
    }
}
