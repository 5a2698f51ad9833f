//! The files of a folder never import each other, directly or through other files.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use crate::support::ROOT;

/// A module, or an item in one, from the crate's root.
type Route = Vec<String>;

/// The code of each module, without comments and unit tests.
fn read_modules(folder: &Path, route: &[String], modules: &mut BTreeMap<Route, String>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let own: Route =
            route.iter().cloned().chain((name != "mod" && name != "lib").then_some(name)).collect();
        if path.is_dir() {
            read_modules(&path, &own, modules);
        } else if !path.ends_with("tests.rs") {
            let text = fs::read_to_string(&path).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests").next().unwrap().lines();
            modules.insert(
                own,
                code.map(|line| line.split("//").next().unwrap().to_owned() + "\n").collect(),
            );
        }
    }
}

/// Splits `a::{b, c::{d, e}}` into `a::b`, `a::c::d` and `a::c::e`.
fn expand(tree: &str) -> Vec<Route> {
    let (mut routes, mut current, mut depths): (Vec<Route>, Route, Vec<usize>) = Default::default();
    for piece in tree.split_inclusive(['{', '}', ',', ';']) {
        let (text, mark) = piece.split_at(piece.len() - 1);
        let words = text
            .split(" as ")
            .next()
            .unwrap()
            .split("::")
            .map(str::trim)
            .filter(|word| !word.is_empty());
        let before = current.len();
        current.extend(words.map(String::from));
        if mark == "{" {
            depths.push(before);
            continue;
        }
        routes.extend((current.len() > before).then(|| current.clone()));
        current.truncate(if mark == "}" { depths.pop().unwrap() } else { before });
    }
    routes
}

/// What the module's `use` items name, each with whether the item is only a re-export.
fn imports(module: &Route, code: &str) -> Vec<(Route, bool)> {
    let mut found: Vec<(Route, bool)> = Vec::new();
    let is_declaration =
        |item: &&str| item.split_whitespace().take(2).any(|word| word == "use" || word == "mod");
    let body: String = code.split_inclusive(';').filter(|item| !is_declaration(item)).collect();
    for (start, _) in code.match_indices("use ") {
        let visibility = code[..start].rsplit('\n').next().unwrap();
        if !["", "pub ", "pub(crate) ", "pub(super) "].contains(&visibility) {
            continue;
        }
        for path in expand(&code[start + 4..=start + code[start..].find(';').unwrap()]) {
            let mut route = module.clone();
            for word in path {
                match &*word {
                    "crate" => route.clear(),
                    "super" => _ = route.pop(),
                    "self" => {}
                    _ => route.push(word),
                }
            }
            let mut words = body.split(|c: char| !c.is_alphanumeric() && c != '_');
            let is_used = words.any(|word| route.last().is_some_and(|name| name == word));
            found.push((route, !visibility.is_empty() && !is_used));
        }
    }
    found
}

/// The module that defines an item, found by following re-exports.
fn definer(modules: &BTreeMap<Route, String>, item: &[String]) -> Route {
    let length =
        (0..=item.len()).rev().find(|&length| modules.contains_key(&item[..length])).unwrap();
    let module = item[..length].to_vec();
    let is_source = |route: &Route| {
        route.last() == item.get(length)
            && route.len() > length + 1
            && modules.contains_key(&route[..=length])
            && route.starts_with(&module)
    };
    let source = imports(&module, &modules[&module]).into_iter().map(|each| each.0).find(is_source);
    source.map_or(module, |source| definer(modules, &source))
}

#[test]
fn no_files_of_a_folder_import_each_other() {
    let mut modules: BTreeMap<Route, String> = BTreeMap::new();
    read_modules(&Path::new(ROOT).join("src"), &[], &mut modules);
    // An edge joins two entries of one folder. A subfolder is one entry, and so is `mod.rs`.
    let mut edges: BTreeSet<(String, String)> = BTreeSet::new();
    for (module, code) in &modules {
        for (item, _) in imports(module, code).into_iter().filter(|each| !each.1) {
            let target = definer(&modules, &item);
            let shared = module.iter().zip(&target).take_while(|(a, b)| a == b).count();
            let entry = |route: &Route| route[..route.len().min(shared + 1)].join("/");
            if shared > 0 && target != *module {
                edges.insert((entry(module), entry(&target)));
            }
        }
    }
    assert!(edges.contains(&("analysis/view".into(), "analysis/query".into())), "{edges:#?}");
    // Only the edges on a circle, or between two circles, outlast this.
    loop {
        let all = edges.clone();
        edges.retain(|(from, to)| {
            all.iter().any(|edge| edge.0 == *to) && all.iter().any(|edge| edge.1 == *from)
        });
        if edges.len() == all.len() {
            break;
        }
    }
    assert!(edges.is_empty(), "these imports form a circle: {edges:?}");
}
