//! The CSV of counts, which a report and a [counting program](crate::instrument) both write.

/// The names of the columns.
pub const HEADER: [&str; 4] = ["array", "element", "reads", "writes"];
/// This stands for the element in the one row of an array that was not measured, since it is exact.
pub const WHOLE_ARRAY: &str = "all";

/// A spreadsheet runs a cell as a formula if it starts with one of these, unless `'` comes first.
const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

/// The first cell of the rows of an array, quoted where CSV needs that.
pub fn cell(name: &str) -> String {
    let guard = if name.starts_with(FORMULA_STARTS) { "'" } else { "" };
    let mut out = ::csv::Writer::from_writer(Vec::new());
    out.write_record([format!("{guard}{name}")]).expect("a vector takes any bytes");
    let line = out.into_inner().expect("a vector takes any bytes");
    String::from_utf8_lossy(&line[..line.len() - 1]).into_owned()
}

/// The name of the array that a first cell stands for, once CSV's quotes are removed.
pub fn name(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| rest.starts_with(FORMULA_STARTS)).unwrap_or(cell)
}
