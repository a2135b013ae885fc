//! Sorts failures into groups, and says how large each group is and how it ranks.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::extent::Extent;
use super::overview::Overview;
use super::wording;
use crate::base::counts::count;
use crate::intake::habits::Framework;
use crate::suspect::{Change, Suspect, suspect_of_group};
use crate::track::{CauseId, Failure};

/// What the members of a group have in common.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GroupKey {
    /// Their first suspect is this new version of a package, or of the jail.
    Upgrade(Box<Change>),
    Family(CauseId),
    Cause(CauseId),
    /// The group is one failure.
    Single,
}

/// Failures that are shown together, the most damaging first. There is at least one. A member is an
/// [`Overview`], or a type that holds one.
pub struct Group<'a, Member = Overview> {
    pub key: GroupKey,
    pub members: Vec<&'a Member>,
}

/// A title, if the list needs one, and members with the words that stand beside each.
pub type Section<'a, Member> = (Option<String>, Vec<(&'a Member, String)>);

/// Puts each member into one group, and returns the groups with the most damaging first.
///
/// An upgrade stands above families and causes. Each of the three needs two ports.
pub fn groups<'a, Member: AsRef<Overview>>(
    members: impl IntoIterator<Item = &'a Member>,
) -> Vec<Group<'a, Member>> {
    let mut by_upgrade: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for member in members {
        let overview: &'a Overview = member.as_ref();
        by_upgrade
            .entry(overview.upgrade().and_then(Change::upgrade))
            .or_default()
            .push(member);
    }
    let (mut groups, mut rest) = (Vec::new(), Vec::new());
    for members in by_upgrade.into_values() {
        let group = Group::new(GroupKey::Single, members);
        match group.members[0]
            .as_ref()
            .upgrade()
            .filter(|_| group.ports() > 1)
        {
            Some(change) => groups.push(Group {
                key: GroupKey::Upgrade(Box::new(change.clone())),
                ..group
            }),
            None => rest.extend(group.members),
        }
    }
    groups.extend(groups_by_error(rest));
    groups.sort_by_cached_key(Group::rank);
    groups
}

/// The same, with families and causes only. A family whose members all have one cause is shown as
/// that cause, which says more.
pub fn groups_by_error<'a, Member: AsRef<Overview>>(
    members: impl IntoIterator<Item = &'a Member>,
) -> Vec<Group<'a, Member>> {
    let mut by_id: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for member in members {
        let failure = &member.as_ref().failure;
        by_id
            .entry(failure.family_id.or(failure.cause))
            .or_default()
            .push(member);
    }
    let mut groups = Vec::new();
    for (id, members) in by_id {
        let mut group = Group::new(GroupKey::Single, members);
        let causes: BTreeSet<_> = group.failures().map(|failure| failure.cause).collect();
        group.key = match (
            id.filter(|_| group.ports() > 1),
            &Vec::from_iter(causes)[..],
        ) {
            (Some(_), [Some(cause)]) => GroupKey::Cause(*cause),
            (Some(family), _) => GroupKey::Family(family),
            (None, _) => {
                groups.extend(group.members.into_iter().map(Group::single));
                continue;
            }
        };
        groups.push(group);
    }
    groups.sort_by_cached_key(Group::rank);
    groups
}

/// How many ports these failures keep from building, at least. A port counts once, by the target on
/// which it blocks the most, however many errors it has.
pub fn blocks<'a>(failures: impl Iterator<Item = &'a Failure>) -> usize {
    let mut by_port: BTreeMap<_, BTreeMap<&str, usize>> = BTreeMap::new();
    for failure in failures {
        let by_target = by_port.entry((&failure.farm, &failure.port)).or_default();
        for on_target in failure.failing() {
            *by_target.entry(&on_target.target).or_default() += on_target.skipped as usize;
        }
    }
    by_port
        .values()
        .filter_map(|by_target| by_target.values().max())
        .sum()
}

impl<'a, Member: AsRef<Overview>> Group<'a, Member> {
    /// `members` must not be empty.
    pub fn new(key: GroupKey, mut members: Vec<&'a Member>) -> Self {
        members.sort_by_cached_key(|member| {
            let failure = &(*member).as_ref().failure;
            (Reverse(failure.skipped()), &failure.port, failure.since)
        });
        Group { key, members }
    }

    pub fn single(member: &'a Member) -> Self {
        Group::new(GroupKey::Single, vec![member])
    }

    pub fn overviews(&self) -> impl Iterator<Item = &'a Overview> + Clone {
        self.members.iter().map(|member| (*member).as_ref())
    }

    pub fn failures(&self) -> impl Iterator<Item = &'a Failure> + Clone {
        self.overviews().map(|overview| &overview.failure)
    }

    /// The failure whose excerpt stands for the group.
    pub fn first(&self) -> &'a Failure {
        &self.members[0].as_ref().failure
    }

    /// What to give to `show`.
    pub fn id(&self) -> String {
        match &self.key {
            GroupKey::Family(id) | GroupKey::Cause(id) => id.to_string(),
            GroupKey::Upgrade(change) => change.name.clone(),
            GroupKey::Single => self.first().id.to_string(),
        }
    }

    pub fn kind(&self) -> &'static str {
        match self.key {
            GroupKey::Upgrade(_) => "upgrade",
            GroupKey::Family(_) => "family",
            GroupKey::Cause(_) => "cause",
            GroupKey::Single => "failure",
        }
    }

    /// Its error in one line.
    pub fn title(&self) -> String {
        match (&self.key, &self.first().family) {
            (GroupKey::Upgrade(change), _) => change.plainly(),
            (GroupKey::Family(_), Some(family)) => family.title(),
            _ => wording::brief(self.first()),
        }
    }

    /// Its error and its size, as in `libxml2 2.11.9 -> 2.14.5 broke 12 ports`.
    pub fn heading(&self) -> String {
        let ports = self.size();
        if self.is_upgrade() {
            format!("{} broke {ports}", self.title())
        } else {
            format!("{}, in {ports}", wording::capitalised(&self.title()))
        }
    }

    /// How many ports fail. A port with two errors counts once.
    pub fn ports(&self) -> usize {
        self.failures()
            .map(|failure| (&failure.farm, &failure.port))
            .collect::<BTreeSet<_>>()
            .len()
    }

    /// What its members' farms call a port.
    pub fn noun(&self) -> &'static str {
        Framework::of_all(self.failures().map(|failure| failure.framework)).port()
    }

    /// How many ports fail, in their farm's words.
    pub fn size(&self) -> String {
        count(self.ports(), self.noun())
    }

    pub fn blocks(&self) -> usize {
        blocks(self.failures())
    }

    /// How many ports have no package because of it.
    pub fn damage(&self) -> usize {
        self.ports() + self.blocks()
    }

    /// Sorts the most damaging group first, and of two alike the one that fails on more targets.
    pub fn rank(&self) -> impl Ord + use<'a, Member> {
        let first = self.first();
        (
            Reverse((self.damage(), first.targets().len())),
            &first.port,
            first.since,
        )
    }

    pub fn extent(&self) -> Extent {
        Extent::of_all(self.overviews().map(|overview| &overview.extent))
    }

    pub fn is_upgrade(&self) -> bool {
        matches!(self.key, GroupKey::Upgrade(_))
    }

    /// The members of an upgrade by family or cause, followed by those that have neither.
    pub fn parts(&self) -> Vec<Group<'a, Member>> {
        let mut parts = groups_by_error(self.members.iter().copied());
        parts.sort_by_key(|part| part.key == GroupKey::Single);
        parts
    }

    /// The members as they are listed under the group, each with what its error adds. An upgrade
    /// has a list with a title for each family and cause, and one for the other errors.
    pub fn sections(&self) -> Vec<Section<'a, Member>> {
        let listed = |group: &Self| {
            group
                .members
                .iter()
                .copied()
                .zip(group.differences())
                .collect()
        };
        if !self.is_upgrade() {
            return vec![(None, listed(self))];
        }
        let (singles, parts): (Vec<_>, Vec<_>) = self
            .parts()
            .into_iter()
            .partition(|part| part.key == GroupKey::Single);
        let title = |title: &str, group: &Self| Some(format!("{title} ({})", group.size()));
        let mut sections: Vec<_> = parts
            .iter()
            .map(|part| (title(&part.title(), part), listed(part)))
            .collect();
        if !singles.is_empty() {
            let others = Group::new(
                self.key.clone(),
                singles
                    .into_iter()
                    .flat_map(|single| single.members)
                    .collect(),
            );
            sections.push((
                title("Other errors", &others).filter(|_| !parts.is_empty()),
                listed(&others),
            ));
        }
        sections
    }

    /// A single failure's suspects, or the first suspect that most members have.
    pub fn suspects(&self) -> Vec<Suspect> {
        match &self.members[..] {
            [only] => only.as_ref().suspects.clone(),
            _ => Vec::from_iter(
                suspect_of_group(
                    self.overviews()
                        .filter_map(|overview| overview.suspects.first()),
                )
                .cloned(),
            ),
        }
    }

    /// The advice that holds for every member, if they all have the same.
    pub fn advice(&self) -> Option<String> {
        if let [only] = &self.members[..] {
            return only.as_ref().advice();
        }
        self.members[0].as_ref().general_advice().filter(|first| {
            self.overviews()
                .all(|other| other.general_advice().as_ref() == Some(first))
        })
    }

    /// The notes that every member has.
    pub fn common_notes(&self) -> Vec<&'a String> {
        let is_common = |note: &&String| {
            self.overviews()
                .all(|overview| overview.notes.contains(note))
        };
        self.members[0]
            .as_ref()
            .notes
            .iter()
            .filter(is_common)
            .collect()
    }

    /// For each member, what its error has that the title lacks, such as a function's name.
    pub fn differences(&self) -> Vec<String> {
        match self.key {
            GroupKey::Upgrade(_) => self.failures().map(wording::brief).collect(),
            GroupKey::Family(_) => wording::differences(self.failures()),
            GroupKey::Cause(_) | GroupKey::Single => vec![String::new(); self.members.len()],
        }
    }
}
