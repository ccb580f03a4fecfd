//! What may change in a case before it fails. Patterns of names may have `*` and `?`.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

/// One `[[policy]]` of a manifest. What it sets overrides earlier rules.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rule {
    /// The names of the cases that it is for, if not all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cases: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub improvements_pass: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_percent: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_floor_ms: Option<f64>,
    /// The percentage by which each counter may change. The longest pattern that fits counts.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub counters: BTreeMap<String, f64>,
    /// The counters that never fail.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ignore: Vec<String>,
    /// An error in a manifest. A run from a later release may have some.
    #[serde(flatten, skip_serializing)]
    pub unknown: BTreeMap<String, IgnoredAny>,
}

impl Rule {
    pub(crate) fn check(&self) -> Result<()> {
        let times = [("time_percent", self.time_percent), ("time_floor_ms", self.time_floor_ms)];
        let counters = self.counters.iter().map(|(name, &percent)| (name.as_str(), Some(percent)));
        for (name, value) in times.into_iter().chain(counters) {
            ensure!(
                value.is_none_or(|value| value.is_finite() && value >= 0.0),
                "[[policy]]: {name:?} must be a number from 0 up"
            );
        }
        Ok(())
    }

    fn counter_percent(&self, counter: &str) -> Option<f64> {
        let fitting = self.counters.iter().filter(|(pattern, _)| matches(pattern, counter));
        fitting.max_by_key(|(pattern, _)| pattern.len()).map(|(_, &percent)| percent)
    }
}

/// The rules for one case, the latest first.
pub struct Policy<'a>(Vec<&'a Rule>);

impl<'a> Policy<'a> {
    pub fn of(rules: &'a [Rule], case: &str) -> Self {
        let fits = |rule: &&Rule| rule.cases.as_ref().is_none_or(|pattern| matches(pattern, case));
        Self(rules.iter().rev().filter(fits).collect())
    }

    pub fn get<T>(&self, field: impl Fn(&Rule) -> Option<T>) -> Option<T> {
        self.0.iter().copied().find_map(field)
    }

    pub fn allows(&self, counter: &str, [before, after]: [u64; 2]) -> bool {
        let percent = self.get(|rule| rule.counter_percent(counter)).unwrap_or(0.0);
        let is_welcome = after < before && self.get(|rule| rule.improvements_pass) == Some(true);
        is_welcome
            || self.0.iter().flat_map(|rule| &rule.ignore).any(|pattern| matches(pattern, counter))
            || before.abs_diff(after) as f64 * 100.0 <= percent * before as f64
    }
}

/// Of unknown keys, and of patterns that fit nothing and so may be misspelt.
pub fn warnings(rules: &[Rule], cases: &[&str], counters: &[&str]) -> Vec<String> {
    let idle = |kind, pattern: &String, names: &[&str]| {
        let is_idle = !names.is_empty() && !names.iter().any(|name| matches(pattern, name));
        is_idle.then(|| format!("[[policy]]: {pattern:?} fits no {kind} of these runs"))
    };
    let of_cases = rules.iter().filter_map(|rule| idle("case", rule.cases.as_ref()?, cases));
    let patterns = rules.iter().flat_map(|rule| rule.counters.keys().chain(&rule.ignore));
    let unknown = rules.iter().flat_map(|rule| rule.unknown.keys());
    let unknown = unknown.map(|key| format!("[[policy]]: the key {key:?} is unknown, and ignored"));
    unknown
        .chain(of_cases)
        .chain(patterns.filter_map(|pattern| idle("counter", pattern, counters)))
        .collect()
}

fn matches(pattern: &str, name: &str) -> bool {
    WildMatch::new(pattern).matches(name)
}
