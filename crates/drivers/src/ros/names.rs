//! The full name that ROS gives a topic or an action of this node. r2r has no call that tells.

const SEND_GOAL: &str = "/_action/send_goal";

pub struct Names {
    /// The namespace with no slash at its end, so the root is empty.
    namespace: String,
    node: String,
    /// The remap rules, as given after `-r`: `[NODE:][SCHEME://]FROM:=TO`.
    remaps: Vec<String>,
}

impl Names {
    /// Finds the remaps in the process's `arguments`, which ROS has already accepted.
    pub fn new(namespace: &str, node: &str, arguments: &[String]) -> Self {
        let remaps = arguments.windows(2).filter(|pair| ["-r", "--remap"].contains(&pair[0].as_str()));
        let remaps = remaps.map(|pair| pair[1].clone()).collect();
        Self { namespace: namespace.trim_end_matches('/').to_owned(), node: node.to_owned(), remaps }
    }

    pub fn node(&self) -> String {
        self.expand("~")
    }

    pub fn topic(&self, name: &str) -> String {
        self.resolve(name, "rostopic://")
    }

    /// An action's full name, which is where its goals go. It is remapped by its own name first, and then by theirs.
    pub fn action(&self, name: &str) -> String {
        self.resolve(&format!("{}{SEND_GOAL}", self.topic(name)), "rosservice://")
            .trim_end_matches(SEND_GOAL)
            .to_owned()
    }

    /// Expands and remaps a name. The first rule that fits counts, and only once.
    fn resolve(&self, name: &str, scheme: &str) -> String {
        let (name, this_node) = (self.expand(name), format!("{}:", self.node));
        let remapped = self.remaps.iter().filter_map(|rule| rule.split_once(":=")).find(|(from, _)| {
            let from = from.strip_prefix(&this_node).unwrap_or(from);
            self.expand(from.strip_prefix(scheme).unwrap_or(from)) == name
        });
        remapped.map_or(name, |(_, to)| self.expand(to))
    }

    fn expand(&self, name: &str) -> String {
        let Self { namespace, node, .. } = self;
        match name.strip_prefix('~') {
            Some(rest) => format!("{namespace}/{node}{rest}"),
            None if name.starts_with('/') => name.to_owned(),
            None => format!("{namespace}/{name}"),
        }
    }
}
