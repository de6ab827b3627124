//! What reins takes from MoveIt's SRDF.

use std::collections::BTreeMap;

use roxmltree::{Document, Node};

/// The names of the states that may serve as home, the best first.
const HOME_NAMES: [&str; 3] = ["home", "ready", "default"];

#[derive(Default)]
pub struct Srdf {
    /// The pairs of links that need no check.
    pub disabled: Vec<[String; 2]>,
    /// The link that its end effector is on.
    pub tip: Option<String>,
    pub homes: Vec<BTreeMap<String, f64>>,
}

impl Srdf {
    /// An error is a clause.
    pub fn parse(text: &str) -> Result<Self, String> {
        let document = Document::parse(text.trim_start()).map_err(|error| format!("it is no valid XML ({error})"))?;
        let all = |tag: &'static str| document.root_element().children().filter(move |node| node.has_tag_name(tag));
        if document.descendants().any(|node| node.tag_name().namespace().is_some_and(|space| space.contains("xacro"))) {
            return Err("it is a xacro file; expand it with `xacro FILE > arm.srdf`, and give that".to_owned());
        }
        if !document.root_element().has_tag_name("robot") || all("link").next().is_some() {
            return Err("it is no SRDF; give the .srdf file of the arm's MoveIt config".to_owned());
        }
        let text = |node: Node, name: &str| node.attribute(name).map(str::to_owned);
        let angle = |joint: Node| Some((text(joint, "name")?, joint.attribute("value")?.trim().parse().ok()?));
        let named = |name| all("group_state").filter(move |state| state.attribute("name") == Some(name));
        let states = HOME_NAMES.into_iter().flat_map(named);
        let pair = |node| Some([text(node, "link1")?, text(node, "link2")?]);
        Ok(Self {
            disabled: all("disable_collisions").filter_map(pair).collect(),
            tip: all("end_effector").find_map(|node| text(node, "parent_link")),
            homes: states.map(|state| state.children().filter_map(angle).collect()).collect(),
        })
    }

    pub(super) fn disables(&self, one: &str, other: &str) -> bool {
        self.disabled.iter().any(|pair| *pair == [one, other] || *pair == [other, one])
    }
}
