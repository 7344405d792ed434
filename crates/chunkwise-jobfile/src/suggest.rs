//! Hints for a name that is not known.

/// Bounds the work for each problem, so that a file full of them is still reported quickly.
const MAX_CANDIDATES: usize = 200;
const MAX_NAME_BYTES: usize = 100;
const MAX_LISTED: usize = 12;

/// The known name that `name` is probably a slip for.
pub(crate) fn nearest<'k>(name: &str, known: impl Iterator<Item = &'k str>) -> Option<&'k str> {
    if name.len() > MAX_NAME_BYTES {
        return None;
    }
    let (name, slips) = (name.to_lowercase(), name.len().div_ceil(3));
    known
        .take(MAX_CANDIDATES)
        .filter(|known| known.len().abs_diff(name.len()) <= slips)
        .map(|known| (strsim::osa_distance(&name, &known.to_lowercase()), known))
        .filter(|(distance, _)| *distance <= slips)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, known)| known)
}

/// Names the nearest of the `known` names, or else lists them as the `plural` that there are.
pub(crate) fn hint<'k>(
    name: &str,
    plural: &str,
    known: impl Iterator<Item = &'k str> + Clone,
) -> String {
    if let Some(nearest) = nearest(name, known.clone()) {
        return format!("did you mean `{nearest}`?");
    }
    let mut listed: Vec<_> = known.take(MAX_LISTED + 1).map(crate::document::quoted).collect();
    if let Some(beyond) = listed.get_mut(MAX_LISTED) {
        "and more".clone_into(beyond);
    }
    if listed.is_empty() {
        return format!("the job file declares no {plural}");
    }
    format!("the {plural} are {}", listed.join(", "))
}
