//! Pieces of isl's notation.

/// Words that isl does not accept as names.
const ISL_KEYWORDS: [&str; 18] = [
    "and", "or", "not", "implies", "exists", "min", "max", "rat", "true", "false", "ceild",
    "floord", "mod", "ceil", "floor", "infty", "infinity", "nan",
];

/// Makes `name` an isl identifier that differs from those of dimensions, such as `i0`.
pub fn identifier(name: &str) -> String {
    let clean = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let is_dimension = clean.len() > 1
        && clean.starts_with(['a', 'i', 'p'])
        && clean[1..].bytes().all(|byte| byte.is_ascii_digit());
    match clean {
        _ if !clean.starts_with(|c: char| !c.is_ascii_digit()) => format!("_{clean}"),
        _ if is_dimension || ISL_KEYWORDS.contains(&&*clean.to_lowercase()) => clean + "_",
        _ => clean,
    }
}

/// A list such as `i0, i1, i2`, for isl text.
pub fn variables(prefix: &str, numbers: std::ops::Range<usize>) -> String {
    Vec::from_iter(numbers.map(|number| format!("{prefix}{number}"))).join(", ")
}
