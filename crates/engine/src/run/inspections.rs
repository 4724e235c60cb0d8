//! What has been found out about trees, so that it is asked for once.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use gatecrew_plan::CodeProfile;
use gatecrew_protocol::{Compare, Compared, Inspected, Probed, Recall, Recalled, Spoil, Spoiled, Tree};

use crate::run::executor::Background;

/// A change, from one tree to another.
pub(crate) type Change = (Tree, Tree);

#[derive(Default)]
pub(crate) struct Inspections {
    pub changes: HashMap<Change, Rc<Inspected>>,
    /// By a tree and the paths within it.
    pub profiles: HashMap<(Tree, Vec<String>), CodeProfile>,
    /// The latest comparison of each change's tests.
    pub comparisons: HashMap<Change, (Compare, Compared)>,
    pub recalls: Vec<(Recall, Recalled)>,
    /// The waivers of other runs that this one has listed.
    pub recalled_waivers: HashSet<String>,
    pub probes: HashMap<Change, Background<Probed>>,
    /// By a change and the names of the checks that were tried on it.
    pub spoils: BTreeMap<(Change, Vec<String>), Background<Spoiled>>,
    /// Those that make tests unusable.
    pub test_spoils: Vec<(Spoil, Background<Spoiled>)>,
}
