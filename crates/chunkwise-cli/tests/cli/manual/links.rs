//! Each link of the docs leads somewhere.

use std::fs::read_to_string;

use super::{all_pages, root};

/// As GitHub makes them of the headings.
fn anchors(page: &str) -> impl Iterator<Item = String> {
    page.lines().filter(|line| line.starts_with('#')).map(|line| {
        let heading = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        heading.chars().filter(|&it| it.is_alphanumeric() || "-_".contains(it)).collect()
    })
}

#[test]
fn each_link_leads_to_a_file_and_its_heading() {
    let mut broken = Vec::new();
    for name in all_pages() {
        let page = root().join(&name);
        for rest in read_to_string(&page).unwrap().split("](").skip(1) {
            let link = rest.split(')').next().unwrap();
            let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
            let file = if path.is_empty() { page.clone() } else { page.with_file_name(path) };
            let has_anchor = || anchors(&read_to_string(&file).unwrap()).any(|it| it == anchor);
            if !(file.exists() && (anchor.is_empty() || has_anchor())) {
                broken.push(format!("{name}: {link}"));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
