//! Reads animations. One that is broken is left out with a warning, and the model still loads.

use std::collections::HashMap;
use std::sync::Arc;

use gltf_json::Index;
use serde::Deserialize;

use super::accessor::Accessor;
use super::document::Document;
use crate::animation::{Channel, Interpolation, Keyframes, Property};
use crate::error::{ensure, invalid};
use crate::formats::{Warnings, text};
use crate::memory::{self, Grow};
use crate::{Error, Result};

// `gltf-json`'s own types refuse a channel that has no node, which the standard allows.
#[derive(Deserialize)]
struct Declared {
    #[serde(default)]
    name: String,
    channels: Vec<DeclaredChannel>,
    samplers: Vec<Sampler>,
}

#[derive(Deserialize)]
struct DeclaredChannel {
    sampler: usize,
    target: Target,
}

#[derive(Deserialize)]
struct Target {
    node: Option<Index<gltf_json::Node>>,
    path: String,
}

#[derive(Clone, Deserialize, PartialEq, Eq, Hash)]
struct Sampler {
    input: u32,
    output: u32,
    interpolation: Option<String>,
}

/// Each animation's name and channels.
pub(super) fn read(
    document: &Document,
    warnings: &mut Warnings,
) -> Result<Vec<(String, Vec<Channel>)>> {
    let (mut reader, mut all) = (Reader { document, known: HashMap::new() }, Vec::new());
    for (number, declared) in document.animations.iter().enumerate() {
        let declared = Declared::deserialize(declared).map_err(Error::invalid);
        match declared.and_then(|it| Ok((it.name.clone(), reader.channels(&it, warnings)?))) {
            Ok(animation) => all.push(animation),
            Err(cause) => {
                warnings.leave_out(format_args!("animation {number}"), cause)?;
                // It moves nothing, but the others keep their numbers.
                all.push(Default::default());
            }
        }
    }
    Ok(all)
}

struct Reader<'a, 'file> {
    document: &'a Document<'file>,
    /// Channels share keyframes, so that memory follows the file's size.
    known: HashMap<(Sampler, Property), Arc<Keyframes>>,
}

impl Reader<'_, '_> {
    fn channels(&mut self, animation: &Declared, warnings: &mut Warnings) -> Result<Vec<Channel>> {
        let mut channels = Vec::new();
        for DeclaredChannel { sampler, target } in &animation.channels {
            let (node, property) = match (target.node, target.path.as_str()) {
                (Some(node), "translation") => (node, Property::Translation),
                (Some(node), "rotation") => (node, Property::Rotation),
                (Some(node), "scale") => (node, Property::Scale),
                (Some(node), "weights") => (node, Property::Weights),
                (_, path) => {
                    warnings.add(format!("animation channels of {} are ignored: only nodes' transforms and morph weights move", text::quoted(path)));
                    continue;
                }
            };
            self.document.get(node, "node")?;
            let sampler = animation
                .samplers
                .get(*sampler)
                .ok_or_else(|| invalid!("index out of range: there is no sampler {sampler}"))?;
            let key = (sampler.clone(), property);
            if !self.known.contains_key(&key) {
                self.known.insert(key.clone(), self.keyframes(sampler, property)?.into());
            }
            channels.push(Channel {
                node: node.value(),
                property,
                keyframes: self.known[&key].clone(),
            });
        }
        Ok(channels)
    }

    fn keyframes(&self, sampler: &Sampler, property: Property) -> Result<Keyframes> {
        let interpolation = match sampler.interpolation.as_deref() {
            Some("STEP") => Interpolation::Step,
            Some("LINEAR") | None => Interpolation::Linear,
            Some("CUBICSPLINE") => Interpolation::Cubic,
            Some(other) => {
                return Err(invalid!("the interpolation {} is not valid", text::quoted(other)));
            }
        };
        let input = Accessor::new(self.document, Index::new(sampler.input))?;
        let times = memory::collect((0..input.count()).map(|key| input.get_f32::<1>(key)[0]))?;
        let is_finite = |values: &[f32]| values.iter().all(|value| value.is_finite());
        ensure!(
            !times.is_empty() && is_finite(&times) && times.is_sorted(),
            "its times are none, not finite or out of order"
        );

        let output = Accessor::new(self.document, Index::new(sampler.output))?;
        let rows = times.len() * if interpolation == Interpolation::Cubic { 3 } else { 1 };
        // Each weight is an element of its own.
        let (elements, numbers) = match property {
            Property::Weights => ((output.count() / rows).max(1), 1),
            Property::Rotation => (1, 4),
            _ => (1, 3),
        };
        let (output, mut values) =
            (output.covering(rows * elements, numbers, "its output")?, Vec::new());
        for element in 0..rows * elements {
            values.try_extend(output.get_f32::<4>(element).into_iter().take(numbers))?;
        }
        ensure!(is_finite(&values), "its values are not finite");
        Ok(Keyframes {
            times,
            values,
            width: elements * numbers,
            interpolation,
            is_rotation: property == Property::Rotation,
        })
    }
}
